"""Optima at the edge of a cap.

Where two exponents reach a cap, the choice between them is random, so the likelihood has a plateau.
It ends in a cliff, and along the top of that runs a trench far too narrow for screening to hit.
So rays are sent out from the plateau, and each is halved again and again to find where it leaves.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, part_of_caller
from freqlearn.engine.compile.likelihood import MOST_LANES
from freqlearn.engine.search.plan import across
from freqlearn.engine.search.shaking import lowest, uniform
from freqlearn.engine.surface import Points, Surface, copy_vector, evaluate, new_points

RAYS = MOST_LANES
VOLLEYS, HALVINGS = 16, 12  # at most, and of each ray
PATIENCE, GAIN = 4, 0.02  # volleys, and what counts as progress in one
# In log likelihood: how far a plateau may lag at first, how far a trench may at the end, and how
# much worse than its ray's origin a point is if it is over the cliff.
FIRST_LAG, LAST_LAG, DROP = 160.0, 10.0, 6.0


class Rays(NamedTuple):
    """A row for each ray."""

    inside: ndarray  # its two ends
    outside: ndarray
    limit: ndarray  # a point with a higher nll is over the cliff
    tried: Points


def new_rays(k: int) -> Rays:
    inside, outside = np.zeros((2, RAYS, k))
    return Rays(inside, outside, np.zeros(RAYS), new_points(RAYS, k, False, capped=True))


@part_of_caller
def find_cliffs(
    kernel: int, surface: Surface, care: int, goal: float, luck: ndarray, rays: Rays, found: Points
) -> bool:
    """Leave each ray's best capped point in `found`. Returns whether any comes near the `goal`."""
    box, tried, k = surface.box, rays.tried, surface.box.shape[1]
    for ray in range(RAYS):
        found.nll[ray] = np.inf
    for _ in range(care * (k + k // 2)):  # it takes extreme parameters to reach a cap
        for ray in range(RAYS):
            for i in range(k):
                tried.at[ray, i] = _anywhere(box, i, 0.6, luck)
        _try(kernel, surface, tried, found)
    best, idle = np.inf, 0
    for volley in range(1, VOLLEYS + 1):
        before, best = best, found.nll[lowest(found.nll, np.int64(0), np.int64(RAYS))]
        idle = 0 if best < before - GAIN else idle + 1
        if idle >= PATIENCE or not best < goal + care * FIRST_LAG / (volley * np.sqrt(volley)):
            break
        _aim(box, found, luck, rays)
        for _ in range(HALVINGS):
            for ray in range(RAYS):
                for i in range(k):
                    tried.at[ray, i] = 0.5 * (rays.inside[ray, i] + rays.outside[ray, i])
            _try(kernel, surface, tried, found)
            for ray in range(RAYS):
                on_top = tried.capped[ray] > 0 and tried.nll[ray] < rays.limit[ray]
                copy_vector(tried.at[ray], rays.inside[ray] if on_top else rays.outside[ray])
    return best < goal + care * LAST_LAG


@inline
def _anywhere(box: ndarray, axis: int, overshoot: float, luck: ndarray) -> float:
    """A place on one axis. What overshoots lands on a bound."""
    return across(box, axis, min(max((1 + 2 * overshoot) * uniform(luck) - overshoot, 0.0), 1.0))


@inline
def _try(kernel: int, surface: Surface, tried: Points, found: Points) -> None:
    evaluate(kernel, surface, tried, np.int64(RAYS))
    for ray in range(RAYS):
        if tried.capped[ray] > 0 and tried.nll[ray] < found.nll[ray]:
            found.nll[ray] = tried.nll[ray]
            copy_vector(tried.at[ray], found.at[ray])


@part_of_caller
def _aim(box: ndarray, found: Points, luck: ndarray, rays: Rays) -> None:
    """Each ray starts from the best of a few points found so far, and changes some parameters."""
    for ray in range(RAYS):
        origin, rivals = ray, 0
        while rivals < 3 or found.nll[origin] == np.inf:
            other, rivals = int(uniform(luck) * RAYS), rivals + 1
            origin = other if found.nll[other] < found.nll[origin] else origin
        rays.limit[ray], axis = found.nll[origin] + DROP, int(uniform(luck) * box.shape[1])
        for i in range(box.shape[1]):
            rays.inside[ray, i] = rays.outside[ray, i] = found.at[origin, i]
            if i == axis or uniform(luck) < 0.4:
                rays.outside[ray, i] = _anywhere(box, i, 0.2, luck)
