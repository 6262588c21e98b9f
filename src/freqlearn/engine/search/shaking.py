"""Proposals around the best optima so far, which follow ridges and cross jumps."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, part_of_caller
from freqlearn.engine.search.descent import Walker, move
from freqlearn.engine.search.linear import factorise, solve, solve_upper
from freqlearn.engine.search.plan import OVERSHOOT, Plan, across
from freqlearn.engine.surface import Points, copy_point

ELITES = 10  # optima that are shaken, at most
WINDOW = 3.0  # and how far behind the best they may be
APART = 0.17  # optima closer than this on the search scale, or
SAME = 1e-3  # than this in likelihood, count as one
LEAST_CURVATURE = 0.2  # added to the information, so that a flat direction has a finite error


@inline
def _uniform(state: ndarray) -> float:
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


@part_of_caller
def gather_elites(points: Points, n: int, spare: Points) -> int:
    """Move the best distinct points to the front, in order, and return how many they are."""
    kept, nll = np.int64(0), points.nll
    while kept < min(ELITES, n):
        row = lowest(nll, kept, n)
        if kept > 0 and not nll[row] < nll[0] + WINDOW:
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
    step, factor, k = walker.step, walker.factor, len(walker.step)
    for i in range(k):
        walker.ridge[i] = LEAST_CURVATURE
    for first in range(0, plan.shakes * plan.proposals, plan.proposals):
        elite = int(_uniform(luck) ** 2 * n_elites)  # the better ones more often
        point, size = elites.at[elite], _uniform(luck)
        factorise(elites.information[elite], walker.ridge, factor)
        if _uniform(luck) < plan.sweeps:  # one parameter crosses a quarter of its range
            axis = int(_uniform(luck) * k)
            for i in range(k):
                step[i] = i == axis
            if _uniform(luck) < 0.5:
                solve(factor, step)  # the other parameters follow along the ridge
            for n in range(plan.proposals):
                fraction = size + 0.25 * n / plan.proposals
                fraction -= int(fraction)
                target = across(box, axis, fraction * (1 + 2 * OVERSHOOT) - OVERSHOOT)
                move(point, step, (target - point[axis]) / step[axis], box, cloud.at[first + n])
        else:  # random steps, scaled by the standard errors
            for n in range(plan.proposals):
                for i in range(k):
                    step[i] = (2 * _uniform(luck) - 1) * np.sqrt(factor[i, i])
                solve_upper(factor, step)
                move(point, step, plan.spread * (0.015 + size * size), box, cloud.at[first + n])
