"""Global search for one run's optimum.

1. Screen points spread over the box, and refine the best of each region.
2. If the choice rule has caps, look along their edges.
3. Shake the best distinct optima, and refine the best point of each shake, while that gains.
4. Refine the best optima again, in full precision.

Every run gets the same points and the same random numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import called_twice, jit, part_of_caller
from freqlearn.engine.compile.elementary import DRAFT, Precision
from freqlearn.engine.compile.likelihood import LANES
from freqlearn.engine.objective import Part
from freqlearn.engine.rows import Prepared
from freqlearn.engine.search.cliffs import RAYS, Rays, find_cliffs, new_rays
from freqlearn.engine.search.descent import Walker, descend, new_walker
from freqlearn.engine.search.plan import POLISH, Plan, across, make_plan, scatter, search_box, widen
from freqlearn.engine.search.profile import SWEEP, flag_undetermined
from freqlearn.engine.search.shaking import ELITES, gather_elites, lowest, shake
from freqlearn.engine.surface import (
    Points,
    Surface,
    copy_point,
    copy_vector,
    evaluate,
    new_points,
    surface_of,
)

GAIN = 0.003  # in log likelihood: the least that counts as progress
SPOT_CHECKS = 8


class Found(NamedTuple):
    """One row a run."""

    nll: ndarray  # infinite if the model is undefined somewhere within its bounds
    parameters: ndarray  # the best ones, or in that case where it is undefined
    undetermined: ndarray  # for each parameter
    guide: ndarray  # the lowest nll according to the kernels that guided the search

    @classmethod
    def empty(cls, n: int, k: int) -> "Found":
        return cls(np.full(n, np.inf), np.zeros((n, k)), np.zeros((n, k), bool), np.zeros(n))


class _Settings(NamedTuple):
    values: int  # the two kernels that guide the search
    slopes: int
    exact: int  # and the one that ends it, with slopes
    bounds: ndarray  # lower bounds, upper bounds
    box: ndarray  # the same on the search scale
    plan: Plan
    scatter: ndarray  # the points to screen, in the unit cube
    seed: ndarray


class Search:
    """The search for one part of an objective, ready for any of its runs."""

    def __init__(
        self, part: Part, unit: float, effort: float, seed: int, precision: Precision
    ) -> None:
        checked, program = part.checked, part.checked.program
        self.prepared, self.unit = part.prepared, float(unit)
        self.plan = plan = make_plan(program, effort, meets_ties=precision is not DRAFT)
        self.jumps = np.array([name in program.jumps for name in program.parameters], bool)
        slopes = bool(program.parameters)
        self.settings = _Settings(
            checked.likelihood_kernel(False, precision),
            checked.likelihood_kernel(slopes, precision),
            checked.likelihood_kernel(slopes, few=precision is DRAFT),
            np.reshape(list(program.parameters.values()), (-1, 2)).T.copy(),
            search_box(program),
            plan,
            scatter(plan.screened, len(program.parameters), plan.starts, seed),
            np.random.SeedSequence(seed).generate_state(1, np.uint64),
        )

    def fill(self, runs: ndarray, found: Found) -> None:
        """Fill in these runs' rows."""
        plan, k = self.plan, len(self.jumps)
        _search_runs(
            self.prepared,
            runs,
            self.unit,
            self.settings,
            Surface(*self.prepared.room_for_rows(runs), np.zeros((2, k))),
            new_walker(self.jumps),
            new_rays(k),
            new_points(
                max(plan.screened, plan.shakes * plan.proposals, SWEEP * k * k, RAYS), k, False
            ),
            new_points(max(plan.starts, ELITES + max(plan.shakes, LANES), k * k), k, True),
            np.zeros(1, np.uint64),
            found,
        )


@jit
def _search_runs(
    prepared: Prepared,
    runs: ndarray,
    unit: float,
    settings: _Settings,
    room: Surface,
    walker: Walker,
    rays: Rays,
    cloud: Points,  # many points, scored without slopes
    points: Points,  # the few that are refined
    luck: ndarray,
    found: Found,
) -> None:
    for run in runs:
        surface, luck[0] = surface_of(prepared, run, unit, room), settings.seed[0]
        widen(settings.box, surface.inputs, prepared.conventions.is_amount, surface.box)
        found.guide[run] = _optimise(settings, walker, rays, surface, luck, cloud, points)
        found.nll[run] = cloud.nll[0]
        copy_vector(cloud.parameters[0], found.parameters[run])
        flag_undetermined(
            settings.values,
            settings.slopes,
            walker,
            surface,
            settings.bounds,
            found.parameters[run],
            cloud,
            points,
            found.undetermined[run],
        )


@part_of_caller
def _optimise(
    settings: _Settings,
    walker: Walker,
    rays: Rays,
    surface: Surface,
    luck: ndarray,
    cloud: Points,
    points: Points,
) -> float:
    """Leave the best point, or one at which the model is undefined, first in the `cloud`.

    Returns the lowest score that the guiding kernels gave, or infinity if they failed.
    """
    plan, spare, no, zero = settings.plan, walker.tried, np.bool_(False), np.int64(0)
    for row in range(plan.screened):
        for i in range(surface.box.shape[1]):
            cloud.at[row, i] = across(surface.box, i, settings.scatter[row, i])
    evaluate(settings.values, surface, cloud, plan.screened)
    if _finds_undefined(settings.scatter, cloud) or _misleads(settings, surface, cloud, spare):
        return np.inf
    n = _add_starts(cloud, plan.screened, plan.starts, np.inf, points, zero)
    best = descend(settings.slopes, walker, surface, plan, points, zero, n, np.inf, no)

    for _ in range(plan.cliffs):
        if not find_cliffs(settings.values, surface, best, luck, rays, cloud):
            break
        first = gather_elites(points, n, plan.window, spare)
        n = _add_starts(cloud, np.int64(RAYS), np.int64(LANES), np.inf, points, first)
        reached = descend(settings.slopes, walker, surface, plan, points, first, n, np.inf, no)
        before, best = best, min(best, reached)
        if abs(reached - before) < GAIN:
            break

    idle, size = 0, plan.shakes * plan.proposals
    for _ in range(plan.rounds):
        first, before = gather_elites(points, n, plan.window, spare), best
        shake(plan, walker, surface.box, points, first, luck, cloud)
        evaluate(settings.values, surface, cloud, size)
        n = _add_starts(cloud, size, plan.shakes, best + plan.hopeless, points, first)
        best = descend(settings.slopes, walker, surface, plan, points, first, n, best, no)
        idle = 0 if best < before - GAIN else idle + 1
        if idle >= plan.patience:
            break

    n = gather_elites(points, n, POLISH.window, spare)
    descend(settings.exact, walker, surface, POLISH, points, zero, n, np.inf, no)
    copy_point(points, lowest(points.nll, zero, n), cloud, zero)
    return best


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
def _misleads(settings: _Settings, surface: Surface, cloud: Points, spare: Points) -> bool:
    """Whether some screened points are far better than the guiding kernel says.

    That could hide an optimum, as where a belief rounds to 1 and never recovers.
    """
    size, misleads = settings.plan.screened, False
    for n in range(SPOT_CHECKS):
        copy_vector(cloud.at[(2 * n + 1) * size // (2 * SPOT_CHECKS)], spare.at[n])
    evaluate(settings.exact, surface, spare, np.int64(SPOT_CHECKS))
    for n in range(SPOT_CHECKS):
        misleads |= cloud.nll[(2 * n + 1) * size // (2 * SPOT_CHECKS)] > 1.05 * spare.nll[n] + 1
    return misleads


@called_twice
def _add_starts(
    cloud: Points, size: int, parts: int, limit: float, points: Points, first: int
) -> int:
    """Add the best point of each part of the cloud, up to a `limit`, and return where they end.

    The best go `first`, to set the pace.
    """
    stop = first
    for part in range(parts):
        row = lowest(cloud.nll, part * size // parts, (part + 1) * size // parts)
        if cloud.nll[row] <= limit:
            place, stop = stop, stop + 1
            while place > first and points.nll[place - 1] > cloud.nll[row]:
                copy_vector(points.at[place - 1], points.at[place])
                points.nll[place] = points.nll[place - 1]
                place -= 1
            copy_vector(cloud.at[row], points.at[place])
            points.nll[place] = cloud.nll[row]
    return stop
