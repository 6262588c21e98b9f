"""Global search for one run's optimum.

1. Screen points spread over the box, and refine the best of each region.
2. Shake the best distinct optima, and refine the best point of each shake.
3. Repeat step 2 until it stops gaining.

Every run gets the same points and the same random numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit, part_of_caller
from freqlearn.engine.objective import Part
from freqlearn.engine.rows import Prepared
from freqlearn.engine.search.descent import Walker, descend, new_walker
from freqlearn.engine.search.plan import Plan, across, make_plan, scatter, search_box, widen
from freqlearn.engine.search.profile import SWEEP, flag_undetermined
from freqlearn.engine.search.shaking import ELITES, SAME, gather_elites, lowest, shake
from freqlearn.engine.surface import (
    Points,
    Surface,
    copy_point,
    copy_vector,
    evaluate,
    new_points,
    surface_of,
)


class Found(NamedTuple):
    """One row a run."""

    nll: ndarray  # infinite if the model is undefined somewhere within its bounds
    parameters: ndarray  # the best ones, or in that case where it is undefined
    undetermined: ndarray  # for each parameter


class _Settings(NamedTuple):
    values: int  # the two kernels
    slopes: int
    bounds: ndarray  # lower bounds, upper bounds
    box: ndarray  # the same on the search scale
    jumps: ndarray
    plan: Plan
    scatter: ndarray  # the points to screen, in the unit cube
    seed: ndarray


class Search:
    """The search for one part of an objective, ready for any of its runs."""

    def __init__(self, part: Part, unit: float, effort: float, seed: int) -> None:
        program = part.checked.program
        self.prepared, self.unit = part.prepared, float(unit)
        self.plan = plan = make_plan(program, effort)
        self.settings = _Settings(
            part.checked.likelihood_kernel(),
            part.checked.likelihood_kernel(slopes=bool(program.parameters)),
            np.reshape(list(program.parameters.values()), (-1, 2)).T.copy(),
            search_box(program),
            np.array([name in program.jumps for name in program.parameters], bool),
            plan,
            scatter(plan.screened, len(program.parameters), plan.starts, seed),
            np.random.SeedSequence(seed).generate_state(1, np.uint64),
        )

    def __call__(self, runs: ndarray) -> Found:
        shape = (len(runs), len(self.settings.jumps))
        found = Found(np.empty(len(runs)), np.empty(shape), np.zeros(shape, bool))
        plan, k = self.plan, shape[1]
        _search_runs(
            self.prepared,
            runs,
            self.unit,
            self.settings,
            Surface(*self.prepared.room_for_rows(runs), np.zeros((2, k))),
            new_walker(self.settings.slopes, self.settings.jumps),
            new_points(max(plan.screened, plan.shakes * plan.proposals, SWEEP * k * k), k, False),
            new_points(max(plan.starts, ELITES + plan.shakes, k * k), k, True),
            np.zeros(1, np.uint64),
            found,
        )
        return found


@jit
def _search_runs(
    prepared: Prepared,
    runs: ndarray,
    unit: float,
    settings: _Settings,
    room: Surface,
    walker: Walker,
    cloud: Points,  # many points, scored without slopes
    points: Points,  # the few that are refined
    luck: ndarray,
    found: Found,
) -> None:
    for n in range(len(runs)):
        surface, luck[0] = surface_of(prepared, runs[n], unit, room), settings.seed[0]
        widen(settings.box, surface.inputs, prepared.conventions.is_amount, surface.box)
        _optimise(settings, walker, surface, luck, cloud, points)
        found.nll[n] = cloud.nll[0]
        copy_vector(cloud.parameters[0], found.parameters[n])
        flag_undetermined(
            settings.values,
            walker,
            surface,
            settings.bounds,
            found.parameters[n],
            cloud,
            points,
            found.undetermined[n],
        )


@part_of_caller
def _optimise(
    settings: _Settings,
    walker: Walker,
    surface: Surface,
    luck: ndarray,
    cloud: Points,
    points: Points,
) -> None:
    """Leave the best point, or one at which the model is undefined, first in the `cloud`."""
    plan, box = settings.plan, surface.box
    idle, best, first, stop, size = 0, np.inf, np.int64(0), plan.starts, plan.screened
    for turn in range(1 + plan.rounds):
        if turn == 0:
            for row in range(size):
                for i in range(box.shape[1]):
                    cloud.at[row, i] = across(box, i, settings.scatter[row, i])
        else:
            first = gather_elites(points, stop, walker.tried)
            stop, size = first + plan.shakes, plan.shakes * plan.proposals
            shake(plan, walker, box, points, first, luck, cloud)
        evaluate(settings.values, surface, cloud, size)
        if turn == 0 and _finds_undefined(settings.scatter, cloud):
            return
        _pick_starts(cloud, size, points, first, stop)
        before = best
        best = descend(walker, surface, plan, points, first, stop, best, np.bool_(False))
        idle = 0 if best < before - SAME else idle + 1
        if idle >= plan.patience:
            break
    copy_point(points, lowest(points.nll, np.int64(0), stop), cloud, np.int64(0))


@part_of_caller
def _finds_undefined(scatter: ndarray, cloud: Points) -> bool:
    """Put a screened point with no likelihood first. A bound, as at 0 / 0, is passed over."""
    for row in range(len(scatter)):
        if cloud.nll[row] == np.inf:
            on_bounds = 0
            for share in scatter[row]:
                on_bounds += share == 0 or share == 1
            if on_bounds == 0:
                copy_point(cloud, row, cloud, np.int64(0))
                return True
    return False


@part_of_caller
def _pick_starts(cloud: Points, size: int, points: Points, first: int, stop: int) -> None:
    """Take the best point of each part of the cloud. The best go first, to set the pace."""
    parts = stop - first
    for part in range(parts):
        row = lowest(cloud.nll, part * size // parts, (part + 1) * size // parts)
        place = first + part
        while place > first and points.nll[place - 1] > cloud.nll[row]:
            copy_vector(points.at[place - 1], points.at[place])
            points.nll[place] = points.nll[place - 1]
            place -= 1
        copy_vector(cloud.at[row], points.at[place])
        points.nll[place] = cloud.nll[row]
