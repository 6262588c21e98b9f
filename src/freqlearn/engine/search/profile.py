"""Which parameters the data leave undetermined.

A parameter is undetermined if the model fits about as well with it held half its range away, and
the others fitted again. So each flag rests on a point that was found, and on no approximation.
"""

import math

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, part_of_caller
from freqlearn.engine.compile.references import by_reference
from freqlearn.engine.search.descent import Walker, descend
from freqlearn.engine.search.plan import PROFILE, across
from freqlearn.engine.search.shaking import lowest
from freqlearn.engine.surface import Points, Surface, copy_vector, evaluate

AS_WELL = 1.92  # in log likelihood: the edge of a 95% interval
SWEEP = 8  # starts along each other parameter
NEAR_BOUND = 1e-3  # of a parameter's range
MAKES_UP = 5  # times: see `flag_undetermined`


@inline
def _of_range(bounds: ndarray, i: int, value: float) -> float:
    return (value - bounds[0, i]) / (bounds[1, i] - bounds[0, i])


@inline
def _logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


@inline
def _share(box: ndarray, i: int, at: float) -> float:
    """How far through its range a parameter is, at this point of the search scale."""
    start, end = _logistic(box[0, i]), _logistic(box[1, i])
    return (_logistic(at) - start) / (end - start)


@inline
def _half_away(box: ndarray, i: int, share: float) -> float:
    start, end = _logistic(box[0, i]), _logistic(box[1, i])
    there = start + (share + 0.5 if share <= 0.5 else share - 0.5) * (end - start)
    # Rounding hides the last bits of exp and log, which differ between computers.
    return min(max(np.rint(4096 * math.log(there / (1 - there))) / 4096, box[0, i]), box[1, i])


@part_of_caller
def flag_undetermined(
    values: int,  # the two kernels
    slopes: int,
    walker: Walker,
    surface: Surface,
    bounds: ndarray,
    estimates: ndarray,
    cloud: Points,
    points: Points,
    flags: ndarray,
) -> None:
    """Set the `flags` of the optimum that is first in the `cloud`.

    If an undetermined parameter ran to a bound, as c does while alpha shrinks to make up for it,
    then the bound set that other estimate too. So it is flagged as well.
    """
    k, box, goal = len(estimates), surface.box, cloud.nll[0] + AS_WELL
    n_sweeps = k * max(k - 1, 1)  # sweep n holds parameter n % k, and tries places for another
    for row in range(n_sweeps * SWEEP - 1, -1, -1):  # the optimum in row 0 is overwritten last
        sweep, place = divmod(row, SWEEP)
        held, other = sweep % k, (sweep + 1 + sweep // k) % k
        copy_vector(cloud.at[0], cloud.at[row])
        if place > 0:
            cloud.at[row, other] = across(box, other, place / SWEEP)
        cloud.at[row, held] = _half_away(box, held, _of_range(bounds, held, estimates[held]))
    evaluate(values, surface, cloud, n_sweeps * SWEEP)
    for sweep in range(n_sweeps):
        row = lowest(cloud.nll, sweep * SWEEP, (sweep + 1) * SWEEP)
        copy_vector(cloud.at[row], points.at[sweep])
        points.nll[sweep] = cloud.nll[row]
    if k > 1:
        plan, first, profiling = by_reference(PROFILE), np.int64(0), np.bool_(True)
        descend(slopes, walker, surface, plan, points, first, n_sweeps, goal, profiling)

    for i in range(k):
        flags[i] = False
    for sweep in range(n_sweeps):
        if points.nll[sweep] < goal:
            held = sweep % k
            flags[held], share = True, _of_range(bounds, held, estimates[held])
            for other in range(k if min(share, 1 - share) < NEAR_BOUND else 0):
                was = _of_range(bounds, other, estimates[other])
                flags[other] |= _share(box, other, points.at[sweep, other]) > MAKES_UP * was > 0
