"""One run's likelihood, as compiled loops see it: points in, scores and slopes out."""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import call_kernel, inline, jit, part_of_caller
from freqlearn.engine.compile.likelihood import LANES, MOST_LANES
from freqlearn.engine.rows import Prepared, fill_rows


class Surface(NamedTuple):
    """One run's rows, and the scale on which its points are given."""

    rows: ndarray
    inputs: ndarray
    box: ndarray  # the search scale's lower and upper ends; zeros if the points are the parameters


class Points(NamedTuple):
    """Points, a row each, and what a kernel found there. Slopes are on the points' own scale."""

    at: ndarray
    nll: ndarray  # the negative log likelihood; infinite where a probability is not one
    parameters: ndarray
    gradient: ndarray  # of the nll
    information: ndarray  # Fisher's, for each point a matrix of which the lower triangle is filled
    capped: ndarray  # 1 where two exponents of one choice reach a cap, and so lose their difference


def new_points(n: int, k: int, slopes: bool, capped: bool = False) -> Points:
    """Room for `n` points in `k` dimensions, and for the rest of the last set of lanes."""
    n = (n + MOST_LANES - 1) // MOST_LANES * MOST_LANES
    m = n if slopes else 0
    at, parameters, gradient = np.zeros((n, k)), np.zeros((n, k)), np.zeros((m, k))
    return Points(at, np.zeros(n), parameters, gradient, np.zeros((m, k, k)), np.zeros(n * capped))


@inline
def evaluate(kernel: int, surface: Surface, points: Points, n: int) -> None:
    """Score the first `n` points."""
    nll, capped = points.nll, points.capped
    given = (points.at, n, surface.box, surface.rows, surface.inputs, len(surface.rows))
    results = (nll, points.parameters, points.gradient, points.information, capped, len(capped))
    call_kernel(kernel, given + results)
    for row in range(n):
        if np.isnan(nll[row]):
            nll[row] = np.inf


@inline
def copy_vector(source: ndarray, target: ndarray) -> None:
    """Far quicker to compile than numba's own assignment to a slice."""
    for n in range(len(target)):
        target[n] = source[n]


@inline
def copy_point(source: Points, row: int, target: Points, to: int) -> None:
    """Copy a point with its score, and with its slopes if the target has room for them."""
    target.nll[to] = source.nll[row]
    for i in range(target.at.shape[1]):
        target.at[to, i] = source.at[row, i]
        target.parameters[to, i] = source.parameters[row, i]
        if len(target.gradient):
            target.gradient[to, i] = source.gradient[row, i]
            for j in range(i + 1):
                target.information[to, i, j] = source.information[row, i, j]


def score_one(kernel: int, prepared: Prepared, point: ndarray) -> float:
    """One point's score on the first run. It spares a fit the compiling of the loop below."""
    rows, inputs = prepared.room_for_rows(np.zeros(1, int))
    n_rows, lanes = fill_rows(prepared, 0, 1.0, rows, inputs), new_points(1, len(point), True)
    lanes.at[0] = point
    given = (lanes.at, 1, np.zeros((2, len(point))), rows, inputs, n_rows, *lanes[1:], 0)
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(given))(kernel)
    call(*(each.ctypes.data if isinstance(each, ndarray) else each for each in given))
    return lanes.nll[0]


def score_points(
    kernel: int, slopes: bool, prepared: Prepared, runs: ndarray, units: ndarray, at: ndarray
) -> Points:
    """Score each row of parameters on the run, and in the unit, in the same row of the others."""
    n, k = at.shape
    room = Surface(*prepared.room_for_rows(runs), np.zeros((2, k)))
    found = new_points(n, k, slopes)
    found.at[:n] = at
    _score_points(kernel, prepared, runs, units, room, new_points(LANES, k, slopes), found)
    return Points(*(each[:n] for each in found))


@part_of_caller
def surface_of(prepared: Prepared, run: int, unit: float, room: Surface) -> Surface:
    """One run's surface, written over the one in `room`."""
    n_rows = fill_rows(prepared, run, unit, room.rows, room.inputs)
    return Surface(room.rows[:n_rows], room.inputs[:n_rows], room.box)


@jit
def _score_points(
    kernel: int,
    prepared: Prepared,
    runs: ndarray,
    units: ndarray,
    room: Surface,
    lanes: Points,
    found: Points,
) -> None:
    first = 0
    while first < len(runs):
        stop = first + 1
        while stop < len(runs) and runs[stop] == runs[first] and units[stop] == units[first]:
            stop += 1
        surface = surface_of(prepared, runs[first], units[first], room)
        for row in range(first, stop, LANES):
            n = min(LANES, stop - row)
            for lane in range(n):
                copy_vector(found.at[row + lane], lanes.at[lane])
            evaluate(kernel, surface, lanes, n)
            for lane in range(n):
                copy_point(lanes, lane, found, row + lane)
        first = stop
