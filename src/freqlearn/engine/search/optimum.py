"""Global search for one run's optimum.

1. Screen points spread over the box, and refine the best of each region.
2. If the choice rule has caps, look along their edges.
3. Shake the best distinct optima, and refine the best point of each shake, while that gains. The
   rougher the likelihood, the longer; and for the hardest models, wander over it too.
4. Refine the best optima again, in full precision.

Every run gets the same points and the same random numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import called_twice, jit_briefly, part_of_caller
from freqlearn.engine.compile.elementary import DRAFT, Precision
from freqlearn.engine.compile.likelihood import LANES, MOST_LANES
from freqlearn.engine.compile.references import by_reference
from freqlearn.engine.objective import Part
from freqlearn.engine.rows import Prepared
from freqlearn.engine.search.cliffs import RAYS, Rays, find_cliffs, new_rays
from freqlearn.engine.search.descent import Walker, descend, new_walker
from freqlearn.engine.search.plan import (
    POLISH,
    Plan,
    across,
    make_plan,
    rounds_due,
    scatter,
    search_box,
    widen,
)
from freqlearn.engine.search.profile import SWEEP, flag_undetermined
from freqlearn.engine.search.shaking import ELITES, gather_elites, lowest, shake
from freqlearn.engine.search.wandering import CROWD, Crowd, new_crowd, set_out, wander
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
NEAR = 1.0  # how far behind the best a cliff's optimum is still worth wandering along
SPOT_CHECKS = 8


class Found(NamedTuple):
    """One row a run."""

    nll: ndarray  # infinite if the model is undefined somewhere within its bounds
    parameters: ndarray  # the best ones, or in that case where it is undefined
    undetermined: ndarray  # for each parameter
    guide: ndarray  # the lowest nll according to the kernels that guided the search

    @classmethod
    def empty(cls, n: int, k: int) -> Found:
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


class _Room(NamedTuple):
    """What the search writes on, run after run."""

    cloud: Points  # many points, scored without slopes
    points: Points  # the few that are refined
    walker: Walker
    rays: Rays
    crowd: Crowd
    luck: ndarray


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
            checked.likelihood_kernel(False, precision, MOST_LANES),
            checked.likelihood_kernel(slopes, precision),
            checked.likelihood_kernel(slopes, at_once=1 if precision is DRAFT else LANES),
            np.reshape(list(program.parameters.values()), (-1, 2)).T.copy(),
            search_box(program),
            plan,
            scatter(plan.screened, len(program.parameters), plan.starts, seed),
            np.random.SeedSequence(seed).generate_state(1, np.uint64),
        )

    def fill(self, runs: ndarray, found: Found) -> None:
        """Fill in these runs' rows."""
        plan, k = self.plan, len(self.jumps)
        many = max(plan.screened, plan.shakes * plan.proposals, SWEEP * k * k, RAYS, CROWD)
        few = max(plan.starts, ELITES + max(plan.shakes, CROWD), k * k)
        room = _Room(
            new_points(many, k, slopes=False),
            new_points(few, k, slopes=True),
            new_walker(self.jumps),
            new_rays(k),
            new_crowd(k),
            np.zeros(1, np.uint64),
        )
        blank = Surface(*self.prepared.room_for_rows(runs), np.zeros((2, k)))
        _search_runs(self.prepared, runs, self.unit, self.settings, blank, room, found)


@jit_briefly
def _search_runs(
    prepared: Prepared,
    runs: ndarray,
    unit: float,
    settings: _Settings,
    blank: Surface,
    room: _Room,
    found: Found,
) -> None:
    """One function, since each further level of them would be compiled all over again."""
    settings, room, polish = by_reference(settings), by_reference(room), by_reference(POLISH)
    plan, values, slopes = settings.plan, settings.values, settings.slopes
    cloud, points, walker, luck = room.cloud, room.points, room.walker, room.luck
    spare, no, zero = walker.tried, np.bool_(False), np.int64(0)
    for run in runs:
        surface, luck[0] = by_reference(surface_of(prepared, run, unit, blank)), settings.seed[0]
        widen(settings.box, surface.inputs, prepared.conventions.is_amount, surface.box)

        # 1. Screening
        for row in range(plan.screened):
            for i in range(surface.box.shape[1]):
                cloud.at[row, i] = across(surface.box, i, settings.scatter[row, i])
        evaluate(values, surface, cloud, plan.screened)
        undefined = _undefined_point(settings.scatter, cloud)
        if undefined >= 0 or _misleads(settings, surface, cloud, spare):
            found.nll[run] = found.guide[run] = np.inf
            copy_vector(cloud.parameters[undefined], found.parameters[run])
            continue
        n = _add_starts(cloud, plan.screened, plan.starts, np.inf, points, zero)
        best = descend(slopes, walker, surface, plan, points, zero, n, np.inf, no)

        # 2. Caps
        idle, near_cliff = 0, False
        for _ in range(plan.cliffs):
            if not find_cliffs(values, surface, plan.care, best, luck, room.rays, cloud):
                break
            first, before = gather_elites(points, n, plan.window, spare), best
            n = _add_starts(cloud, np.int64(RAYS), np.int64(LANES), np.inf, points, first)
            reached = descend(slopes, walker, surface, plan, points, first, n, np.inf, no)
            best, near_cliff = min(best, reached), near_cliff or reached < best + NEAR
            idle = 0 if best < before - GAIN else idle + 1
            if idle >= plan.cliff_patience:
                break

        # 3. Shaking and wandering
        idle, rough, crowd = 0, 0.0, room.crowd
        for _ in range(plan.rounds + 2 * plan.wanderings):
            first, before = gather_elites(points, n, plan.window, spare), best
            if idle == 0 and plan.more_patience + plan.wanderings * near_cliff > 0:
                jumps = walker.jumps
                rough = set_out(values, surface, jumps, near_cliff, luck, crowd, points, first)
            end_of_shaking, end_of_wandering = rounds_due(plan, rough)
            if idle < end_of_shaking:
                size, parts = plan.shakes * plan.proposals, plan.shakes
                shake(plan, walker, surface.box, points, first, luck, cloud)
                evaluate(values, surface, cloud, size)
            elif idle < end_of_wandering:
                size = parts = CROWD
                wander(values, surface, luck, crowd, cloud)
            else:
                break
            n = _add_starts(cloud, size, parts, best + plan.hopeless, points, first)
            best = descend(slopes, walker, surface, plan, points, first, n, best, no)
            idle = 0 if best < before - GAIN else idle + 1

        # 4. Full precision
        n = gather_elites(points, n, polish.window, spare)
        descend(settings.exact, walker, surface, polish, points, zero, n, np.inf, no)
        copy_point(points, lowest(points.nll, zero, n), cloud, zero)
        found.nll[run], found.guide[run] = cloud.nll[0], best
        estimates, flags, bounds = found.parameters[run], found.undetermined[run], settings.bounds
        copy_vector(cloud.parameters[0], estimates)
        flag_undetermined(values, slopes, walker, surface, bounds, estimates, cloud, points, flags)


@part_of_caller
def _undefined_point(scatter: ndarray, cloud: Points) -> int:
    """A screened point with no likelihood, or -1. A bound, as at 0 / 0, is passed over."""
    for row in range(len(scatter)):
        if cloud.nll[row] == np.inf:
            on_bounds = 0
            for i in range(scatter.shape[1]):
                on_bounds += (scatter[row, i] == 0) | (scatter[row, i] == 1)
            if on_bounds == 0:
                return row
    return -1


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
