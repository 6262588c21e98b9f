"""Which numbers describe a population, and where the sampler keeps each."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from freqlearn.engine.sample.chain import at_position
from freqlearn.engine.sample.cohort import ABSENT, Cohort
from freqlearn.engine.sample.population import COEFFICIENT, CORRELATION, NOT_FREE, SPREAD, Layout
from freqlearn.estimation.hierarchical.predictors import Predictors
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.models import Model

MAX_DIMENSIONS = 16  # parameters times conditions


@dataclass(frozen=True)
class Assumptions:
    """The arguments of `fit_hierarchical` that shape the population."""

    priors: Priors = field(default_factory=Priors)
    correlated: bool = True
    independent: Sequence[str] = ()
    fixed_means: Mapping[str, float] = field(default_factory=dict)
    shared_spread: Sequence[str] = ()


class Populations(NamedTuple):
    """Draws of the population as log odds. The leading axes are those of the positions."""

    coefficients: ndarray  # by predictor and dimension
    roots: ndarray  # the covariance's Cholesky factor
    spreads: ndarray
    correlations: ndarray


class Structure:
    """A *dimension* is one parameter in one condition. They go condition by condition."""

    def __init__(
        self, model: Model, runs: pd.DataFrame, predictors: Predictors, assumptions: Assumptions
    ) -> None:
        self.model, self.runs, self.predictors = model, runs, predictors
        self.assumptions, names = assumptions, list(model.parameters)
        self.person, self.participants = pd.factorize(runs["participant"])
        self.condition, self.conditions = np.zeros(len(runs), int), [None]
        if "condition" in runs:
            self.condition, conditions = pd.factorize(runs["condition"], sort=True)
            self.conditions = list(conditions)
        self.dimensions = [(name, n) for n in range(len(self.conditions)) for name in names]
        self._check()
        self.low, self.high = np.array(
            [model.parameters[name] for name, _ in self.dimensions], float
        ).T

        run = np.full((len(self.participants), len(self.conditions)), ABSENT)
        run[self.person, self.condition] = np.arange(len(runs))
        did = np.vstack([np.ones(len(self.conditions), bool), run != ABSENT])
        patterns, pattern = np.unique(~did, axis=0, return_inverse=True)  # the full one comes first
        self.cohort = Cohort(predictors.matrix(predictors.people), pattern.ravel()[1:].copy(), run)
        linked = connected_components(did[1:].T @ did[1:])[1]  # through people who did both
        self.layout = self._layout(np.repeat(~patterns, len(names), axis=1), linked)

    def _check(self) -> None:
        model, assumptions = self.model, self.assumptions
        if not model.parameters:
            raise model.error("it has no parameter to estimate.")
        if len(self.dimensions) > MAX_DIMENSIONS:
            raise model.error(
                f"{len(model.parameters)} parameters in {len(self.conditions)} conditions are more "
                f"than the limit of {MAX_DIMENSIONS} in all. Fit fewer conditions at a time."
            )
        for argument, named in {
            "priors": assumptions.priors.parameters,
            "formula": self.predictors.formulas,
            **{x: getattr(assumptions, x) for x in ("independent", "fixed_means", "shared_spread")},
        }.items():
            if isinstance(named, str) or set(named) - set(model.parameters):
                raise model.error(f"`{argument}` must list some of {', '.join(model.parameters)}.")
        for name, value in assumptions.fixed_means.items():
            low, high = model.parameters[name]
            if not low < value < high:
                raise model.error(f"a fixed mean of {name} must lie inside {low:g} to {high:g}.")

    def _layout(self, present: ndarray, linked: ndarray) -> Layout:
        assumptions, priors, n = self.assumptions, self.assumptions.priors, len(self.dimensions)
        numbers: dict[tuple[object, ...], tuple[int, float, float, float]] = {}

        def place(
            key: tuple[object, ...], kind: int, centre: float, scale: float, shape: float
        ) -> int:
            numbers.setdefault((kind, *key), (kind, centre, scale, shape))
            return list(numbers).index((kind, *key))

        coefficient = np.full((1 + len(self.predictors.names), n), NOT_FREE)
        fixed_mean, spread, blocks = np.zeros(n), np.zeros(n, np.int64), []
        for a, (name, condition) in enumerate(self.dimensions):
            if name in assumptions.fixed_means:
                share = (assumptions.fixed_means[name] - self.low[a]) / (self.high[a] - self.low[a])
                fixed_mean[a] = round(logit(share), 10)
            else:
                prior = priors.of("mean", name), priors.of("mean_sd", name)
                coefficient[0, a] = place((a,), COEFFICIENT, *prior, 0)
            for term in self.predictors.terms.get(name, []):
                row = 1 + self.predictors.names.index(term)
                coefficient[row, a] = place(
                    (a, row), COEFFICIENT, 0, priors.of("effect_sd", name), 0
                )
            owner = assumptions.shared_spread[0] if name in assumptions.shared_spread else name
            prior = priors.of("spread_scale", owner), priors.of("spread_df", owner)
            spread[a] = place((owner, condition), SPREAD, 0, *prior)
            together = (linked[condition], "" if assumptions.correlated else name)
            blocks.append(a if name in assumptions.independent else together)

        correlation = np.full((n, n), NOT_FREE)
        for b, a in itertools.combinations(range(n), 2):
            if blocks[a] == blocks[b]:
                later = blocks[b + 1 :].count(blocks[b])  # the LKJ prior, as a vine of beta priors
                shape = priors.correlation + (later - 1) / 2
                correlation[a, b] = place((a, b), CORRELATION, 0, 1, shape)
        kind, *prior_columns = np.array(list(numbers.values()), float).T.copy()
        return Layout(
            coefficient,
            fixed_mean,
            spread,
            correlation,
            present,
            kind.astype(np.int64),
            *prior_columns,
        )

    def populations(self, positions: ndarray) -> Populations:
        """What these positions stand for."""
        lead, flat = positions.shape[:-1], positions.reshape(-1, positions.shape[-1])
        each = [at_position(self.layout, position) for position in flat]
        coefficients = np.reshape(
            [x.coefficients for x in each], (*lead, *self.layout.coefficient.shape)
        )
        roots = np.reshape([x.root[0] for x in each], (*lead, *self.layout.correlation.shape))
        spreads = np.sqrt((roots**2).sum(axis=-1))
        unit = roots / spreads[..., None]
        return Populations(coefficients, roots, spreads, unit @ unit.swapaxes(-1, -2))

    def natural(self, log_odds: ndarray) -> ndarray:
        """Values by dimension, on the parameters' own scales."""
        return self.low + (self.high - self.low) * expit(log_odds)

    def labels(self) -> pd.DataFrame:
        """Each dimension's ``condition``, if there are any, and ``parameter``."""
        table = pd.DataFrame([(self.conditions[n], name) for name, n in self.dimensions])
        table = table.set_axis(["condition", "parameter"], axis=1)
        return table if "condition" in self.runs else table[["parameter"]]

    def quantities(self, populations: Populations) -> dict[str, tuple[pd.DataFrame, ndarray]]:
        """Each kind of number: its labels, and its draws, with the label as the last axis."""
        labels, layout, predictors = self.labels(), self.layout, self.predictors
        term, of_term = np.nonzero(layout.coefficient[1:] != NOT_FREE)
        first, second = np.nonzero(layout.correlation.T != NOT_FREE)
        pairs = labels.iloc[second].add_prefix("other_").reset_index(drop=True)
        return {
            "population": (labels, self.natural(populations.coefficients[..., 0, :])),
            "spreads": (labels, populations.spreads),
            "effects": (
                labels.iloc[of_term]
                .assign(term=[predictors.names[n] for n in term])
                .reset_index(drop=True),
                populations.coefficients[..., 1 + term, of_term] / predictors.scale[term],
            ),
            "correlations": (
                labels.iloc[first].reset_index(drop=True).join(pairs),
                populations.correlations[..., first, second],
            ),
        }
