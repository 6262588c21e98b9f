"""Every run's optimum: the search guided by drafts, and again exactly where they may mislead."""

import math
import os
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.elementary import DRAFT, EXACT, Precision
from freqlearn.engine.objective import Objective, Part
from freqlearn.engine.parallel import run_all
from freqlearn.engine.runs import Runs
from freqlearn.engine.search.optimum import Found, Search
from freqlearn.engine.search.plan import make_plan
from freqlearn.engine.search.sharing import SharedOptima
from freqlearn.paths import SHARED_FITS_VARIABLE

EVALUATED_TRIALS_A_PIECE = 40_000_000  # a few hundredths of a second
WORTH_SHARING = 1500  # likelihoods a fit
# How far below and above the exact optimum a draft's may lie, for each 200 of log likelihood.
TOO_GOOD, TOO_BAD = 0.003, 0.1
MANY_REPEATS = 0.05  # of a run's rewards


class _Job(NamedTuple):
    part: Part
    unit: float
    runs: ndarray
    found: Found


def find_optima(
    objectives: list[Objective], units: list[float], effort: float, seed: int
) -> list[Found]:
    """For each objective, in its unit of reward. All have the same runs."""
    runs, results, jobs, shares = objectives[0].runs, [], [], []
    for objective, unit in zip(objectives, units, strict=True):
        results.append(found := Found.empty(len(runs.options), len(objective.model.parameters)))
        for part in objective.parts:
            left = part.members
            if os.environ.get(SHARED_FITS_VARIABLE) and _is_slow(part, effort):
                shared = SharedOptima(part, unit, effort, seed)
                left = shared.fill(found)
                shares.append((shared, found))
            jobs.append(_Job(part, unit, left, found))
    _search([_among(job, _suit_drafts(job.part, runs)) for job in jobs], DRAFT, effort, seed)
    _search([_among(job, _in_doubt(job.found)) for job in jobs], EXACT, effort, seed)
    for shared, found in shares:
        shared.add(found)
    return results


def _is_slow(part: Part, effort: float) -> bool:
    return make_plan(part.checked.program, effort, meets_ties=False).cost > WORTH_SHARING


def _among(job: _Job, wanted: ndarray) -> _Job:
    return job._replace(runs=job.runs[wanted[job.runs]])


def _search(jobs: list[_Job], precision: Precision, effort: float, seed: int) -> None:
    pieces = []
    for part, unit, runs, found in jobs:
        if len(runs):
            search = Search(part, unit, effort, seed, precision)
            size = np.diff(part.prepared.trials.starts)[runs].sum() * search.plan.cost
            n = min(math.ceil(size / EVALUATED_TRIALS_A_PIECE), len(runs))
            pieces += [(search, some, found) for some in np.array_split(runs, n)]
    run_all(lambda piece: Search.fill(*piece), pieces, "Fitting")


def _suit_drafts(part: Part, runs: Runs) -> ndarray:
    """A value that meets one reward again and again comes to tie with it, and sooner in a draft.

    That matters only where a rule compares them.
    """
    if not part.checked.program.jumps:
        return np.ones(len(runs.options), bool)
    repeats = np.append(False, runs.reward[1:] == runs.reward[:-1]) & ~runs.trials.fresh
    return runs.total(repeats) <= MANY_REPEATS * runs.total(~np.isnan(runs.reward))


def _in_doubt(found: Found) -> ndarray:
    """Those that no draft was tried on, and those on which it was undefined or wrong."""
    with np.errstate(invalid="ignore"):
        gap = (found.nll - found.guide) / np.maximum(found.guide / 200, 1)
    return ~((gap < TOO_GOOD) & (gap > -TOO_BAD))
