"""Local search: damped Fisher scoring within a box, from many starts at once."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import called_twice, inline, part_of_caller
from freqlearn.engine.compile.likelihood import LANES
from freqlearn.engine.search.linear import factorise, solve
from freqlearn.engine.search.plan import Plan
from freqlearn.engine.surface import Points, Surface, copy_point, copy_vector, evaluate, new_points

FIRST_JUMP_DAMPING = 0.1
NONE = -1
STRAGGLERS = 6  # so few points cost as much as a full set of lanes


class Walker(NamedTuple):
    """Room for the work of a descent, made once for many runs. Most arrays have a row a lane."""

    jumps: ndarray  # for each parameter, whether the likelihood is discontinuous in it
    next_at: ndarray  # where the lane goes next
    tried: Points  # those of the busy lanes, packed together
    owner: ndarray  # the point that the lane follows, or NONE
    steps: ndarray
    damping: ndarray  # for all parameters
    jump_damping: ndarray  # and more for those with jumps
    promised: ndarray  # the gain that the last step was expected to bring
    step: ndarray  # these three serve one lane at a time
    ridge: ndarray
    factor: ndarray


def new_walker(jumps: ndarray) -> Walker:
    k = len(jumps)
    return Walker(
        jumps,
        np.zeros((LANES, k)),
        new_points(LANES, k, slopes=True),
        np.zeros(LANES, np.int64),
        np.zeros(LANES, np.int64),
        np.zeros(LANES),
        np.zeros(LANES),
        np.zeros(LANES),
        np.zeros(k),
        np.zeros(k),
        np.zeros((k, k)),
    )


@inline
def within(box: ndarray, axis: int, place: float) -> float:
    return min(max(place, box[0, axis]), box[1, axis])


@inline
def move(point: ndarray, step: ndarray, length: float, box: ndarray, target: ndarray) -> None:
    """Step away from a point, stopping at the walls of the box."""
    for i in range(len(step)):
        target[i] = within(box, i, point[i] + length * step[i])


@part_of_caller
def _propose(
    walker: Walker, lane: int, plan: Plan, box: ndarray, points: Points, held: int
) -> float:
    """Fill in the next step of a lane's point, and return the gain that it promises."""
    row, step, ridge = walker.owner[lane], walker.step, walker.ridge
    point, gradient, information = points.at[row], points.gradient[row], points.information[row]
    for i in range(len(step)):
        steepness, curvature = abs(gradient[i]), information[i, i]
        # The gradient's part keeps steps short where the surface is nearly straight.
        ridge[i] = walker.damping[lane] * (curvature + 0.1) + steepness / plan.longest_step + 1e-9
        if walker.jumps[i]:
            ridge[i] += walker.jump_damping[lane] * (curvature + steepness)
        if i == held or point[i] == box[0 if gradient[i] > 0 else 1, i]:
            ridge[i] = np.inf
    gain, attempts = 0.0, 2
    while attempts > 0:
        factorise(information, ridge, walker.factor)
        for i in range(len(step)):
            step[i] = -gradient[i]
        gain, blocked = 0.5 * solve(walker.factor, step), False
        for i in range(len(step)):
            if step[i] != 0 and point[i] == box[0 if step[i] < 0 else 1, i]:
                ridge[i], blocked = np.inf, True
        attempts = attempts - 1 if blocked else 0
    return gain


@part_of_caller
def _adapt(walker: Walker, lane: int, gained: float) -> None:
    """Lengthen the steps while they keep their promise, and shorten them when they fail."""
    if gained > 0.3 * walker.promised[lane]:
        walker.damping[lane] *= 0.2
    elif gained > 0:
        walker.damping[lane] = walker.damping[lane] * 2 + 0.001
    else:
        walker.damping[lane] = walker.damping[lane] * 4 + 0.01
        # The step probably crossed a jump. Creep up to it while the other parameters converge.
        walker.jump_damping[lane] = walker.jump_damping[lane] * 40 + 7


@called_twice
def descend(
    kernel: int,  # with slopes
    walker: Walker,
    surface: Surface,
    plan: Plan,
    points: Points,
    first: int,
    stop: int,
    goal: float,
    profiling: bool,
) -> float:
    """Move points `first` to `stop` downhill, score them, and return the lowest score yet.

    Each lane follows one point until it converges, or gains too slowly to reach `goal`. The next
    point then takes the lane. Usually the goal is the lowest score yet. When `profiling` it stays
    as it is, reaching it is enough, and point n holds parameter n % k still.
    """
    owner, steps, tried = walker.owner, walker.steps, walker.tried
    waiting = first
    for lane in range(LANES):
        owner[lane] = NONE
    while True:
        n_busy = np.int64(0)
        for lane in range(LANES):
            if owner[lane] == NONE and waiting < stop:
                owner[lane], steps[lane] = waiting, 0
                walker.damping[lane], walker.jump_damping[lane] = plan.damping, FIRST_JUMP_DAMPING
                copy_vector(points.at[waiting], walker.next_at[lane])
                waiting += 1
            if owner[lane] != NONE:
                copy_vector(walker.next_at[lane], tried.at[n_busy])
                n_busy += 1
        if n_busy == 0:
            return goal
        evaluate(kernel, surface, tried, n_busy)
        for n in range(0 if profiling else n_busy):
            goal = min(goal, tried.nll[n])
        n, haste = -1, plan.haste * (plan.straggling if n_busy <= STRAGGLERS else 1)
        for lane in range(LANES):
            row = owner[lane]
            if row == NONE:
                continue
            n += 1
            gained = points.nll[row] - tried.nll[n]
            if steps[lane] == 0 or gained > 0:
                copy_point(tried, n, points, row)
            if steps[lane] > 0:
                _adapt(walker, lane, gained)
            steps[lane] += 1
            held, behind = row % len(walker.step) if profiling else NONE, points.nll[row] - goal
            walker.promised[lane] = _propose(walker, lane, plan, surface.box, points, held)
            needed = plan.tolerance + behind * haste * steps[lane]
            if walker.promised[lane] > needed and steps[lane] < plan.steps and behind >= 0:
                move(points.at[row], walker.step, 1.0, surface.box, walker.next_at[lane])
            else:
                owner[lane] = NONE
