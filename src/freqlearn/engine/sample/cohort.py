"""Everyone's runs, laid out once so that any can be scored at any time."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit
from freqlearn.engine.compile.exact import logistic
from freqlearn.engine.compile.likelihood import MOST_LANES
from freqlearn.engine.objective import Objective
from freqlearn.engine.rows import fill_rows
from freqlearn.engine.surface import Points, Surface, evaluate

ABSENT = -1
VALUES, SLOPES, MANY_VALUES = range(3)  # the kinds of kernel


class Likelihoods(NamedTuple):
    """Each run's kernels and rows. Its rows begin at its start, in the kernel's own width."""

    kernel: ndarray  # by kind and run
    start: ndarray
    length: ndarray
    rows: ndarray
    inputs: ndarray
    bounds: ndarray  # lower bounds, upper bounds
    no_box: ndarray

    @classmethod
    def of(cls, objective: Objective, unit: float) -> Likelihoods:
        runs, parts = objective.runs, objective.parts
        room = np.diff(runs.trials.starts) + runs.total(runs.trials.fresh)
        start, length = np.cumsum(room) - room, np.empty_like(room)
        width = max(part.prepared.conventions.row_width for part in parts)
        rows = np.zeros((room.sum(), width), np.int32)
        inputs = np.zeros((room.sum(), max(part.prepared.inputs.shape[1] for part in parts)))
        kernel = np.empty((3, len(room)), np.int64)
        for checked, prepared, members in parts:
            kernel[VALUES, members] = checked.likelihood_kernel()
            kernel[SLOPES, members] = checked.likelihood_kernel(slopes=True)
            kernel[MANY_VALUES, members] = checked.likelihood_kernel(at_once=MOST_LANES)
            widths = (prepared.conventions.row_width, prepared.inputs.shape[1])
            for run in members.tolist():
                own = (
                    whole[start[run] :].ravel()[: room[run] * n].reshape(-1, n)
                    for whole, n in zip((rows, inputs), widths, strict=True)
                )
                length[run] = fill_rows(prepared, run, float(unit), *own)
        bounds = np.array(list(objective.model.parameters.values()), float).T.copy()
        return cls(kernel, start, length, rows, inputs, bounds, np.zeros_like(bounds))


class Cohort(NamedTuple):
    """The people, a row each."""

    x: ndarray  # their predictors, of which the first is 1
    pattern: ndarray  # of conditions done
    run: ndarray  # for each condition, or ABSENT


class People(NamedTuple):
    """Where a chain has the people."""

    values: ndarray  # by dimension, as log odds
    nll: ndarray  # by condition


@jit
def score(likelihoods: Likelihoods, run: int, kind: int, points: Points, n: int) -> None:
    """Score the first `n` points, which are given as log odds and are left as parameters."""
    low, high = likelihoods.bounds[0], likelihoods.bounds[1]
    for row in range(n):
        for i in range(len(low)):
            points.at[row, i] = low[i] + (high[i] - low[i]) * logistic(points.at[row, i])
    rows = slice(likelihoods.start[run], likelihoods.start[run] + likelihoods.length[run])
    surface = Surface(likelihoods.rows[rows], likelihoods.inputs[rows], likelihoods.no_box)
    evaluate(likelihoods.kernel[kind, run], surface, points, n)
