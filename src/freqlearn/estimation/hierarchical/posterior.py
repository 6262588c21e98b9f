"""What `fit_hierarchical` returns."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
lazy from arviz_base import from_dict

from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.sample.chain import Target
from freqlearn.engine.sample.cohort import Cohort, Likelihoods
from freqlearn.estimation.hierarchical.evidence import Evidence
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.estimation.hierarchical.sampling import ConvergenceError, Drawn, diagnose, sample
from freqlearn.estimation.hierarchical.structure import Populations, Structure
from freqlearn.simulation.design import check_count
from freqlearn.trials import CodedTrials

Values = Mapping[str, object]


class Posterior:
    """The result of `fit_hierarchical`.

    In every table, ``estimate`` is the posterior median and ``low`` to ``high`` its 95% interval.
    Tables have a ``condition`` column if the trials have one. Spreads, effects and correlations are
    of the parameters' log odds within their bounds, and all else is on their own scales.
    """

    def __init__(
        self,
        structure: Structure,
        coded: CodedTrials,
        unit: float,
        drawn: Drawn,
        seed: int,
        max_draws: int,
    ) -> None:
        self.model, self.unit = structure.model, unit
        self._structure, self._coded, self._drawn = structure, coded, drawn
        self._seed, self._max_draws = seed, max_draws

    def __repr__(self) -> str:
        n, table = len(self._structure.participants), self.population.round(3).to_string()
        return f"{self.model.name}, for the typical one of {n} participants\n{table}"

    @property
    def priors(self) -> Priors:
        """The priors that were used."""
        return self._structure.assumptions.priors

    @property
    def population(self) -> pd.DataFrame:
        """The typical person: the population's median, at the average of any predictors."""
        return self._table("population")

    @property
    def spreads(self) -> pd.DataFrame:
        """Each parameter's standard deviation between people, beyond what predictors explain."""
        return self._table("spreads")

    @property
    def effects(self) -> pd.DataFrame:
        """The change in each parameter for one unit of each ``term`` of the formula."""
        return self._table("effects")

    @property
    def correlations(self) -> pd.DataFrame:
        """Between people, of each ``parameter`` with each ``other_parameter``."""
        return self._table("correlations")

    @property
    def reliability(self) -> pd.DataFrame:
        """Each parameter's test-retest correlation, for conditions that the same people did."""
        table = self.correlations
        same = table["parameter"] == table.pop("other_parameter")
        return table[same].reset_index(drop=True)

    @property
    def changes(self) -> pd.DataFrame:
        """The typical person in each ``other_condition``, less the same in ``condition``."""
        labels, draws = self._quantities["population"]
        if len(self._structure.conditions) < 2:
            raise ValueError("A change needs two conditions. For groups, use .difference().")
        names = labels["parameter"]
        pairs = [(a, b) for a, b in itertools.combinations(labels.index, 2) if names[a] == names[b]]
        first, second = map(list, zip(*pairs, strict=True))
        labels = labels.iloc[first].assign(other_condition=labels["condition"].array[second])
        return _summary(labels, draws[..., second] - draws[..., first])

    def typical(self, **values: object) -> pd.DataFrame:
        """The typical person with these values of the predictors, as in ``group="patients"``."""
        return _summary(self._structure.labels(), self._typical(values))

    def difference(self, first: Values, second: Values) -> pd.DataFrame:
        """`typical` at the `first` values less that at the `second`, as between two groups."""
        return _summary(self._structure.labels(), self._typical(first) - self._typical(second))

    @property
    def participants(self) -> pd.DataFrame:
        """Each run's parameters."""
        structure, k = self._structure, len(self.model.parameters)
        ends = structure.natural(np.quantile(self._people, [0.5, 0.025, 0.975], axis=0))
        labels = structure.runs.loc[structure.runs.index.repeat(k)].reset_index(drop=True)
        estimate, low, high = self._by_run(ends).reshape(3, -1)
        parameter = list(self.model.parameters) * len(structure.runs)
        return labels.assign(parameter=parameter, estimate=estimate, low=low, high=high)

    def draws(self, n: int = 100) -> pd.DataFrame:
        """`n` draws of each run's parameters, for `simulate` and `predict`. Up to 500."""
        people, runs = self._people, self._structure.runs
        if check_count(n) > len(people):
            raise ValueError(f"There are only {len(people)} draws of each person.")
        chosen = people[np.linspace(0, len(people) - 1, n).astype(int)].astype(float)
        labels = runs.iloc[np.tile(np.arange(len(runs)), n)].assign(
            draw=np.arange(n).repeat(len(runs))
        )
        return self._learners(labels, self._by_run(self._structure.natural(chosen)))

    def new_people(self, n: int, *, seed: int | None = None, **values: object) -> pd.DataFrame:
        """`n` people who were not in the study, each from another draw of the population.

        They have the predictors of participants drawn at random, apart from any `values` given.
        """
        structure, rng = self._structure, np.random.default_rng(seed)
        coefficients, roots = (x.reshape(-1, *x.shape[2:]) for x in self._populations[:2])
        x = structure.predictors.with_values(values)
        draw, person = rng.integers([[len(roots)], [len(x)]], size=(2, check_count(n)))
        noise = rng.standard_normal((n, 1, roots.shape[1]))
        log_odds = (x[person, :, None] * coefficients[draw]).sum(1) + (roots[draw] * noise).sum(2)
        conditions = structure.labels().drop(columns="parameter")[:: len(self.model.parameters)]
        labels = pd.DataFrame({"participant": np.arange(1, n + 1)}).merge(conditions, how="cross")
        return self._learners(labels, structure.natural(log_odds))

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """Each person's ``log_evidence`` under a population fitted without them, and its ``se``.

        Join several models' tables for `compare_models`. The error is Monte Carlo error. A person
        with a ``pareto_k`` above 0.7 is ``refitted``: the population is sampled again without them.
        """
        structure, objective = self._structure, Objective(self.model, Runs.of(self._coded))
        target = Target(Likelihoods.of(objective, self.unit), structure.cohort, structure.layout)
        rng = np.random.default_rng([self._seed, 1])

        def refit(people: ndarray) -> ndarray:
            others = target._replace(cohort=Cohort(*(column[people] for column in target.cohort)))
            drawn = sample(
                structure, others, self._people[-1, people].astype(float), rng, self._max_draws
            )
            if drawn.problem:
                raise ConvergenceError(
                    f"In a refit for the evidence, {drawn.problem}", None, drawn.diagnostics
                )
            return drawn.positions

        evidence = Evidence(structure, objective, self.unit, target, self._drawn.proposals, rng)
        table = evidence.left_out(self._drawn.positions, refit)
        table.insert(0, "participant", structure.participants)
        table.insert(1, "model", self.model.name)
        scored = {"n_trials": objective.n_scored(), "checksum": objective.checksums()}
        return table.join(pd.DataFrame(scored).groupby(structure.person).sum())

    def to_arviz(self) -> Any:
        """The draws as a ``DataTree``, for ArviZ's plots and summaries.

        The group ``posterior`` has every draw of the population. ``participants`` has the people's,
        thinned to at most 256 a chain.
        """
        groups: dict[str, dict[str, ndarray]] = {"posterior": {}}
        coords, dims = {}, {}
        for name, (labels, draws) in self._quantities.items():
            if len(labels):
                groups["posterior"][name], dims[name] = draws, [f"{name}_label"]
                coords[f"{name}_label"] = labels.astype(str).agg(", ".join, axis=1).tolist()
        runs = self._structure.runs.astype(str).agg(", ".join, axis=1).tolist()
        people = self._by_run(self._structure.natural(self._drawn.people))
        groups["participants"] = dict(
            zip(self.model.parameters, np.moveaxis(people, -1, 0), strict=True)
        )
        dims |= {name: ["run"] for name in self.model.parameters}
        return from_dict(groups, coords=coords | {"run": runs}, dims=dims)

    @cached_property
    def _populations(self) -> Populations:
        return self._structure.populations(self._drawn.positions)

    @cached_property
    def _quantities(self) -> dict[str, tuple[pd.DataFrame, ndarray]]:
        return self._structure.quantities(self._populations)

    @property
    def _people(self) -> ndarray:
        return self._drawn.people.reshape(-1, *self._drawn.people.shape[2:])

    def _table(self, name: str) -> pd.DataFrame:
        return _summary(*self._quantities[name])

    def _typical(self, values: Values) -> ndarray:
        x = self._structure.predictors.with_values(values).mean(axis=0)
        return self._structure.natural(x @ self._populations.coefficients)

    def _by_run(self, values: ndarray) -> ndarray:
        """From a person and a dimension as the last axes to a run and a parameter."""
        by_condition = values.reshape(*values.shape[:-1], -1, len(self.model.parameters))
        return by_condition[..., self._structure.person, self._structure.condition, :]

    def _learners(self, labels: pd.DataFrame, points: ndarray) -> pd.DataFrame:
        values = dict(zip(self.model.parameters, points.reshape(len(labels), -1).T, strict=True))
        return labels.reset_index(drop=True).assign(model=self.model.name, **values, unit=self.unit)


def _summary(labels: pd.DataFrame, draws: ndarray) -> pd.DataFrame:
    estimate, low, high = (
        np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)) if len(labels) else np.empty((3, 0))
    )
    return labels.reset_index(drop=True).assign(
        estimate=estimate, low=low, high=high, **diagnose(draws)
    )
