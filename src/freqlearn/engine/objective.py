"""The way into the engine: a model and trials in; likelihoods and slopes at any points out."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from freqlearn.engine.checked import CheckedModel, explained
from freqlearn.engine.compile.calls import jit_briefly
from freqlearn.engine.play import replay
from freqlearn.engine.rows import Prepared
from freqlearn.engine.runs import Runs, Trials
from freqlearn.engine.surface import score_points
from freqlearn.engine.verification import Replayed, are_valid, is_scored, replay_plainly
from freqlearn.models import Model


class Part(NamedTuple):
    """The runs that have one number of options, and so share their kernels."""

    checked: CheckedModel
    prepared: Prepared
    members: ndarray


class Scores(NamedTuple):
    """One row a point. The slopes are in the parameters' own scale, and None unless asked for."""

    nll: ndarray  # the negative log likelihood; infinite where a probability is not one
    gradient: ndarray | None
    information: ndarray | None  # Fisher's


class Objective:
    """One model, prepared for the runs of one table.

    Python calls its methods. Compiled loops, such as the search, take the `parts`.
    """

    def __init__(self, model: Model, runs: Runs) -> None:
        self.model, self.runs, self.parts = model, runs, []
        for n_options, sizes, members in runs.alike():
            checked = CheckedModel(model, n_options, sizes)
            prepared = Prepared(checked.conventions, runs.trials, runs.inputs(model, n_options))
            self.parts.append(Part(checked, prepared, members))

    @functools.cached_property
    def scored(self) -> ndarray:
        """Whether each trial is in the likelihood."""
        return is_scored(self.runs.trials, self.model.first_trial == "scored")

    def n_scored(self) -> ndarray:
        """How many of each run's choices are in its likelihood."""
        return self.runs.total(self.scored)

    def checksums(self) -> ndarray:
        """For each run, a number that stands for its scored offers and choices, in order."""
        sums = np.zeros(len(self.runs.options), np.int64)
        _checksums(self.runs.trials, self.scored, sums)
        return sums

    def scores(
        self, runs: ndarray, points: ndarray, units: ArrayLike = 1.0, slopes: bool = False
    ) -> Scores:
        """Score each point on the run, and in the unit of reward, in the same row of the others."""
        (n, k), units = points.shape, np.full(len(runs), units, float)
        self.require_rewards(runs, units)
        nll, gradient, information = np.empty(n), np.empty((n, k)), np.empty((n * slopes, k, k))
        for checked, prepared, members in self.parts:
            here = np.flatnonzero(np.isin(runs, members)) if self.parts[1:] else slice(None)
            kernel = checked.likelihood_kernel(slopes)
            found = score_points(kernel, slopes, prepared, runs[here], units[here], points[here])
            nll[here] = found.nll
            if slopes:
                lower = found.information
                gradient[here] = found.gradient
                information[here] = lower + np.tril(lower, -1).transpose(0, 2, 1)
        return Scores(nll, gradient, information) if slopes else Scores(nll, None, None)

    def replay(
        self, points: ndarray, units: ndarray, plain: bool = False
    ) -> Iterator[tuple[Part, Replayed]]:
        """Each part's trials, from a point and a unit for every run. What is invalid is NaN."""
        self.require_rewards(np.arange(len(units)), units)
        for part in self.parts:
            runs = part.members
            if plain:
                each = [self._plainly(part, run, points[run], units[run]) for run in runs]
                probabilities, states = map(np.concatenate, zip(*each, strict=True))
                probabilities[~are_valid(probabilities)] = np.nan
            else:
                kernel = part.checked.step_kernel()
                probabilities, states = replay(
                    kernel, part.prepared, runs, units[runs], points[runs]
                )
            yield part, Replayed(probabilities, states)

    def _plainly(self, part: Part, run: int, point: ndarray, unit: float) -> Replayed:
        conventions, trials, inputs = part.prepared
        rows = slice(*trials.starts[run : run + 2])
        own = Trials(np.array([0, rows.stop - rows.start]), *(x[rows] for x in trials[1:]))
        inputs = inputs[rows] / np.where(conventions.is_amount, unit, 1)
        with explained(self.model), np.errstate(all="ignore"):
            return replay_plainly(self.model, part.checked.n_options, own, inputs, point)

    def require_rewards(self, runs: ndarray, units: ndarray) -> None:
        """Refuse rewards for which the model is not defined."""
        if self.model.binary_rewards:
            for unit in np.unique(units):
                rows = self.runs.rows_of(np.unique(runs[units == unit]))
                require_binary(self.model, self.runs.reward[rows] / unit)


@jit_briefly
def _checksums(trials: Trials, scored: ndarray, sums: ndarray) -> None:
    for run in range(len(sums)):
        total = 0
        for t in range(trials.starts[run], trials.starts[run + 1]):
            for n in range(trials.size[t] * scored[t]):
                total = total * 1_000_003 + 2 * trials.offered[t, n] + (n == trials.slot[t]) + 1
        sums[run] = total % 999_999_937  # short enough to come through a spreadsheet whole


def require_binary(model: Model, rewards: ndarray) -> None:
    if model.binary_rewards and (abs(rewards * (1 - rewards)) > 1e-12).any():
        raise model.error("it counts wins and losses, so every reward must be 0 or 1.")
