"""Proposals around the best optima so far, which follow ridges and cross jumps."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import called_twice, inline, part_of_caller
from freqlearn.engine.search.descent import Walker, move
from freqlearn.engine.search.linear import factorise, solve, solve_upper
from freqlearn.engine.search.plan import OVERSHOOT, Plan, across
from freqlearn.engine.surface import Points, copy_point

ELITES = 24  # optima that are shaken, at most
APART = 0.25  # optima closer than this on the search scale, or
SAME = 1e-3  # than this in likelihood, count as one
LEAST_CURVATURE = 0.2  # added to the information, so that a flat direction has a finite error
GENTLER = 0.6  # for a parameter without jumps, which the descent will mend anyway


@inline
def uniform(state: ndarray) -> float:
    """Knuth's 64-bit linear congruential generator, which is plenty for a search."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) / 9007199254740992.0


@inline
def lowest(values: ndarray, first: int, stop: int) -> int:
    best = first
    for row in range(first, stop):
        if values[row] < values[best]:
            best = row
    return best


@called_twice
def gather_elites(points: Points, n: int, window: float, spare: Points) -> int:
    """Move the distinct points within `window` of the best to the front, and count them."""
    kept, nll = np.int64(0), points.nll
    while kept < min(ELITES, n):
        row = lowest(nll, kept, n)
        if kept > 0 and not nll[row] < nll[0] + window:
            break
        repeat = False
        for other in range(kept):
            distance = 0.0
            for i in range(points.at.shape[1]):
                distance = max(distance, abs(points.at[row, i] - points.at[other, i]))
            repeat |= distance < APART or nll[row] - nll[other] < SAME
        if repeat:
            nll[row] = np.inf
            continue
        copy_point(points, row, spare, np.int64(0))
        copy_point(points, kept, points, row)
        copy_point(spare, np.int64(0), points, kept)
        kept += 1
    return int(kept)


@part_of_caller
def shake(
    plan: Plan,
    walker: Walker,
    box: ndarray,
    elites: Points,
    n_elites: int,
    luck: ndarray,
    cloud: Points,
) -> None:
    """Fill the cloud. A shake has moves of one kind and size, or the shortest would always win."""
    for first in range(0, plan.shakes * plan.proposals, plan.proposals):
        rank, kind = uniform(luck), uniform(luck)
        elite = int(rank * rank * rank * n_elites)  # the better ones more often
        for i in range(len(walker.ridge)):
            walker.ridge[i] = LEAST_CURVATURE
        factorise(elites.information[elite], walker.ridge, walker.factor)
        proposals = cloud.at[first : first + plan.proposals]
        if kind < plan.sweeps + plan.near_top:
            _sweep(walker, box, elites.at[elite], kind < plan.near_top, luck, proposals)
        else:
            _jostle(walker, box, elites.at[elite], plan.spread, luck, proposals)


@part_of_caller
def _sweep(
    walker: Walker, box: ndarray, point: ndarray, near_top: bool, luck: ndarray, proposals: ndarray
) -> None:
    """One parameter crosses a quarter of its range, or goes ever nearer to its upper bound."""
    step, start, axis, draws = walker.step, uniform(luck), 0, 0
    while draws == 0 or (draws < 3 and not walker.jumps[axis]):
        axis, draws = int(uniform(luck) * len(step)), draws + 1
    for i in range(len(step)):
        step[i] = i == axis
    if uniform(luck) < 0.7:
        solve(walker.factor, step)  # the other parameters follow along the ridge
    for n in range(len(proposals)):
        if near_top:
            share = (2 * start + n / len(proposals)) / 3
            fraction = 1 - 0.01 * share**16  # down to the last bit, a few powers of ten at a time
        else:
            fraction = start + 0.25 * n / len(proposals)
            fraction = (fraction - int(fraction)) * (1 + 2 * OVERSHOOT) - OVERSHOOT
        length = (across(box, axis, fraction) - point[axis]) / step[axis]
        move(point, step, length, box, proposals[n])


@part_of_caller
def _jostle(
    walker: Walker, box: ndarray, point: ndarray, spread: float, luck: ndarray, proposals: ndarray
) -> None:
    """Random steps, scaled by the standard errors."""
    step, scale, size = walker.step, walker.ridge, uniform(luck)
    for i in range(len(step)):
        scale[i] = np.sqrt(walker.factor[i, i]) * (1 if walker.jumps[i] else GENTLER)
    for n in range(len(proposals)):
        for i in range(len(step)):
            step[i] = (2 * uniform(luck) - 1) * scale[i]
        solve_upper(walker.factor, step)
        move(point, step, spread * (0.008 + size * size), box, proposals[n])
