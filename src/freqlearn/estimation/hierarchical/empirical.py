"""`fit_population`: the most probable population, for when sampling all of them is too slow."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import logsumexp

from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.sample.chain import Target, at_position
from freqlearn.engine.sample.cohort import Likelihoods
from freqlearn.engine.sample.population import NOT_FREE
from freqlearn.engine.sample.tuning import COMPONENTS
from freqlearn.estimation.hierarchical.marginal import Marginal
from freqlearn.estimation.hierarchical.population import Population
from freqlearn.estimation.hierarchical.predictors import Predictors
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.estimation.hierarchical.sampling import ConvergenceError
from freqlearn.estimation.hierarchical.structure import Assumptions, Structure
from freqlearn.estimation.splits import check_test
from freqlearn.models import Model, get_model
from freqlearn.simulation.design import check_count
from freqlearn.trials import CodedTrials, TrialError, code_trials
from freqlearn.units import unit_of_fit

FEW, MANY = 128, 512  # particles for each run: on the way, and at the end
SHORT, LONG = 5, 30  # steps of the optimiser, likewise
WINDOW, MOST_ROUNDS = 4, 100  # it stops when a window of rounds gains nothing on the one before
FOLDS = 5
BATCHES = 4  # of `MANY` particles for the evidence, whose spread gives its Monte Carlo error


def fit_population(
    trials: pd.DataFrame,
    model: str | Model,
    *,
    priors: Priors | None = None,
    independent: Sequence[str] = (),
    fixed_means: Mapping[str, float] | None = None,
    shared_spread: Sequence[str] = (),
    unit: float | None = None,
    seed: int | None = None,
) -> PopulationFit:
    """Find the most probable population, with each run's parameters integrated out.

    This is empirical Bayes. Its arguments and its priors mean what they do in `fit_hierarchical`,
    except that there is one population, from which every run is drawn afresh. It gives no
    intervals, and is much faster for models with many parameters.

    Examples
    --------
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 200})])
    >>> trials = simulate("cumulative", task, {"c": [0.02, 0.04, 0.08] * 10}, seed=1)
    >>> fitted = fit_population(trials, "cumulative", seed=1)
    >>> fitted.population.summary["typical"].round(2).tolist()
    [0.04]
    """
    model, coded = get_model(model), code_trials(trials.copy())
    if coded.runs["participant"].nunique() < FOLDS:
        raise TrialError(f"A population needs {FOLDS} or more participants. For fewer, use fit.")
    assumptions = Assumptions(
        priors or Priors(), True, independent, fixed_means or {}, shared_spread
    )
    runs = pd.DataFrame({"participant": range(len(coded.runs))})
    structure = Structure(model, runs, Predictors({}, runs), assumptions)
    return PopulationFit(structure, coded, unit, np.random.default_rng(seed))


class PopulationFit:
    """The result of `fit_population`. Its `population` is the most probable one."""

    def __init__(
        self, structure: Structure, coded: CodedTrials, unit: float | None, rng: np.random.Generator
    ) -> None:
        self._structure, self._coded, self.model = structure, coded, structure.model
        self._objective = Objective(self.model, Runs.of(coded))
        self.unit, self._seed = unit_of_fit([self._objective], unit)[0], int(rng.integers(2**63))
        self._person, self._participants = pd.factorize(coded.runs["participant"])
        self._position, self._marginal = self._climb(self._target(self._objective), rng)
        self.population = self._population(self._position)

    def __repr__(self) -> str:
        return f"{self.model.name}\n{self.population.summary.round(3).to_string()}"

    def evidence(self, test: pd.Series | None = None) -> pd.DataFrame:
        """Each person's ``log_evidence`` under a population fitted without them, and its ``se``.

        The people are left out in five folds, which are the same for every model. The error is
        Monte Carlo error. Join several models' tables for `compare_models`. With `test`, as in
        ``trials["phase"] == "test"``, only those last trials of each run count, given the earlier.
        """
        batches, objective = self._log_evidence, self._objective
        columns = {"n_trials": objective.n_scored(), "checksum": objective.checksums()}
        found = [batches]
        if test is not None:
            earlier = ~check_test(self._coded, test)
            # By run, so that the runs keep their order.
            by_run = np.argsort(self._coded.run[earlier], kind="stable")
            coded = code_trials(self._coded.table[earlier].iloc[by_run])
            objective = Objective(self.model, Runs.of(coded))
            columns["n_trials"] = columns["n_trials"] - objective.n_scored()
            found.append(self._left_out(self._target(objective), rounds=WINDOW + 1))
        whole, *given = (logsumexp(each, axis=0) - np.log(BATCHES) for each in found)
        variance = sum(each.var(axis=0, ddof=1) for each in found) / BATCHES
        table = pd.DataFrame({"log_evidence": whole - sum(given), "se": variance, **columns})
        table = table.groupby(self._person).sum().assign(se=lambda rows: np.sqrt(rows["se"]))
        table.insert(0, "participant", self._participants)
        table.insert(1, "model", self.model.name)
        return table

    def resampled(self, n: int) -> list[Population]:
        """The most probable populations for `n` samples of the people, drawn with replacement."""
        rng, count, found = np.random.default_rng([self._seed, 0]), len(self._participants), []
        for _ in range(check_count(n)):
            times = np.bincount(rng.integers(count, size=count), minlength=count)[self._person]
            runs = np.repeat(np.arange(len(times)), times)
            found.append(self._population(self._marginal.most_probable(self._position, runs, LONG)))
        return found

    def _target(self, objective: Objective) -> Target:
        structure = self._structure
        return Target(Likelihoods.of(objective, self.unit), structure.cohort, structure.layout)

    def _climb(self, target: Target, rng: np.random.Generator) -> tuple[ndarray, Marginal]:
        # Start with mild learners: weights and rates low, and signed parameters near the middle.
        layout, signed = target.layout, self._structure.low < 0
        position, free = np.zeros(len(layout.kind)), layout.coefficient[0] != NOT_FREE
        position[layout.coefficient[0, free]] = np.where(signed, 0, -2)[free]
        position[layout.spread] = np.where(signed, -1, 0.3)
        first = at_position(layout, position)
        noise = rng.standard_normal((COMPONENTS, len(self._person), len(signed)))
        near = first.coefficients + noise * np.diag(first.root[0])
        heights: list[float] = []
        while _still_rising(heights):
            if len(heights) == MOST_ROUNDS:
                raise ConvergenceError(
                    f"Model {self.model.name!r}: the population was still improving after "
                    f"{MOST_ROUNDS} rounds. Fix a parameter, or narrow its priors."
                )
            marginal = Marginal(target, position, near, FEW, rng)
            heights.append(marginal.log_evidence(position).sum())
            if not np.isfinite(heights[-1]):
                raise self.model.error("its probabilities are not numbers for some run.")
            position = marginal.most_probable(position, slice(None), min(len(heights), SHORT))
            near = marginal.resampled(position, rng)
        for _ in range(2):
            marginal = Marginal(target, position, near, MANY, rng)
            position = marginal.most_probable(position, slice(None), LONG)
            near = marginal.resampled(position, rng)
        return position, marginal

    @cached_property
    def _folds(self) -> list[tuple[ndarray, ndarray]]:
        """Each fold's runs, and the position that is most probable without them."""
        folds = [self._person % FOLDS == fold for fold in range(FOLDS)]
        return [(own, self._marginal.most_probable(self._position, ~own, LONG)) for own in folds]

    @cached_property
    def _log_evidence(self) -> ndarray:
        return self._left_out(self._marginal.target, rounds=0)

    def _left_out(self, target: Target, rounds: int) -> ndarray:
        """By batch and run. The particles first get so many rounds to adapt to the target."""
        rng, marginal, found = np.random.default_rng([self._seed, 1, rounds]), self._marginal, []
        for size in [FEW] * rounds + [MANY] * BATCHES:
            near = marginal.resampled(self._position, rng)
            marginal = Marginal(target, self._position, near, size, rng)
            if size == MANY:
                found.append(np.empty(len(self._person)))
                for own, position in self._folds:
                    found[-1][own] = marginal.log_evidence(position, own)
        return np.array(found)

    def _population(self, position: ndarray) -> Population:
        gaussian, names = at_position(self._structure.layout, position), list(self.model.parameters)
        table = pd.DataFrame(gaussian.root[0] @ gaussian.root[0].T, names, names)
        return Population(self.model, table.assign(mean=gaussian.coefficients[0]), self.unit)


def _still_rising(heights: list[float]) -> bool:
    latest, before = heights[-WINDOW:], heights[-2 * WINDOW : -WINDOW]
    return len(heights) < 3 * WINDOW or sum(latest) > sum(before)
