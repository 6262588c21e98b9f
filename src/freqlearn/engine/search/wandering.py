"""A crowd that wanders over the good part of a rough likelihood, uphill too.

Shakes go straight, so they miss a narrow optimum that lies further along a bent ridge or edge. Here
each point steps by part of the way between two others, and so follows the shape of the crowd.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import part_of_caller
from freqlearn.engine.compile.likelihood import MOST_LANES
from freqlearn.engine.search.descent import within
from freqlearn.engine.search.shaking import uniform
from freqlearn.engine.surface import Points, Surface, copy_vector, evaluate, new_points

CROWD = MOST_LANES
STRIDES = 16  # in a round
MOVED = 0.7  # the share of parameters that a stride changes
JITTER, PROBE = 0.3, 0.1  # on the search scale: added to a stride, and the reach of a probe
CLIMB = 6.0  # in log likelihood: the most that one stride may lose


class Crowd(NamedTuple):
    """A row for each point."""

    at: ndarray
    nll: ndarray
    tried: Points


def new_crowd(k: int) -> Crowd:
    return Crowd(np.zeros((CROWD, k)), np.zeros(CROWD), new_points(CROWD, k, False))


@part_of_caller
def set_out(
    kernel: int,
    surface: Surface,
    jumps: ndarray,
    near_cliff: bool,
    luck: ndarray,
    crowd: Crowd,
    elites: Points,
    n_elites: int,
) -> float:
    """Put the crowd on the elites. Returns the roughness: what a small step from the best loses.

    The step is in the parameters with `jumps`, or `near_cliff` in all of them.
    """
    tried, lost = crowd.tried, 0.0
    for row in range(CROWD):
        crowd.nll[row] = elites.nll[row % n_elites]
        for i in range(len(jumps)):
            crowd.at[row, i] = elites.at[row % n_elites, i]
            step = PROBE * (2 * uniform(luck) - 1) * (jumps[i] | near_cliff)
            tried.at[row, i] = within(surface.box, i, elites.at[0, i] + step)
    evaluate(kernel, surface, tried, np.int64(CROWD))
    for row in range(CROWD):
        lost += min(abs(tried.nll[row] - elites.nll[0]), 100.0)  # one may be infinite
    return lost / CROWD


@part_of_caller
def wander(kernel: int, surface: Surface, luck: ndarray, crowd: Crowd, found: Points) -> None:
    """Move the crowd on, and leave the best place that each of its points tried in `found`."""
    box, at, tried = surface.box, crowd.at, crowd.tried
    for stride in range(STRIDES):
        for row in range(CROWD):
            a, b, length = (
                int(uniform(luck) * CROWD),
                int(uniform(luck) * CROWD),
                uniform(luck),
            )
            for i in range(box.shape[1]):
                draw = uniform(luck) / MOVED
                step = (at[a, i] - at[b, i] + JITTER * (2 * draw - 1)) * (draw < 1)
                tried.at[row, i] = within(box, i, at[row, i] + length * step)
        evaluate(kernel, surface, tried, np.int64(CROWD))
        for row in range(CROWD):
            if stride == 0 or tried.nll[row] < found.nll[row]:
                found.nll[row] = tried.nll[row]
                copy_vector(tried.at[row], found.at[row])
            draw = uniform(luck)
            if tried.nll[row] < crowd.nll[row] + CLIMB * draw * draw:
                crowd.nll[row] = tried.nll[row]
                copy_vector(tried.at[row], at[row])
