"""Warm-up: learning from the chains' past how to propose. It changes only their speed."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit
from freqlearn.engine.compile.exact import log, logistic
from freqlearn.engine.sample.chain import Sweep, Target, Tuning, at_position
from freqlearn.engine.sample.cohort import ABSENT, SLOPES, Likelihoods, score
from freqlearn.engine.sample.matrices import cholesky, solve_lower, solve_upper
from freqlearn.engine.sample.particles import Proposals
from freqlearn.engine.sample.population import SPREAD
from freqlearn.engine.surface import Points, new_points

COMPONENTS = 16  # of a run's proposal, each of which stands on one of its past values
BROAD = 3  # of these cover the whole population instead, so that a person can change modes
# A value that strays where the proposal is thin stays there for long. So the population's part of
# each component is widened, and in every other component the likelihood's part too.
WIDER_POPULATION, WIDER_LIKELIHOOD = 1.4, 3.0  # in variance
TOWARD_MODE = 0.5  # of a Newton step: without it, the mixture has twice the posterior's variance
LONGEST_STEP = 1.5  # in standard deviations
ACCEPTANCE = 0.8  # of glides, to aim for
LONGEST_LEAP = 0.55
SPACINGS_CARRIED = 2.5  # on average, to aim for
COST_OF_CARRY = 0.25  # as a share of a sweep
MOST_CARRIES = 2  # of one number in one sweep


def first_tuning(target: Target, positions: ndarray, past: ndarray) -> Tuning:
    (n, n_conditions), size = target.cohort.run.shape, positions.shape[1]
    return Tuning(
        make_proposals(target, positions, past),
        COMPONENTS * (2 if target.likelihoods.bounds.shape[1] <= 2 else 4),
        np.tile(np.eye(size) * np.sqrt(n), (n_conditions, 1, 1)),
        np.full(n_conditions, 0.4),
        np.full(size, 0.3 / np.sqrt(n)),
        np.full(size, min(1, 2 / size)),
    )


def retune(target: Target, tuning: Tuning, sweeps: Sweep, past: ndarray) -> Tuning:
    """From the sweeps, by chain and sweep, and `COMPONENTS` past values of everyone."""
    positions, slopes, accepted, carried = (each.reshape(-1, *each.shape[2:]) for each in sweeps)
    tries = np.count_nonzero(~np.isnan(carried), axis=0)
    distance = (np.nansum(abs(carried), axis=0) + SPACINGS_CARRIED) / (tries + 1)
    jump = np.nansum((carried * tuning.spacing) ** 2, axis=0) / np.maximum(tries, 1)
    # Carry the slowest numbers, and those only if a carry moves them well for what it costs.
    variance = positions.var(axis=0) + 1e-12
    pace = (np.diff(sweeps.position, axis=1) ** 2).mean(axis=(0, 1)) / variance + 1e-12
    worth = jump / variance / pace / COST_OF_CARRY
    least = np.where(target.layout.kind == SPREAD, 0.4, 0.2) / len(pace)
    chance = np.clip((worth * pace.min() / pace) ** 2, least, MOST_CARRIES)
    return tuning._replace(
        proposals=make_proposals(target, positions, past),
        mass=np.array([_mass(each) for each in slopes.transpose(1, 0, 2)]),
        leap=np.minimum(tuning.leap * (1 + accepted.mean(axis=0) - ACCEPTANCE), LONGEST_LEAP),
        spacing=tuning.spacing * (distance / SPACINGS_CARRIED),
        carry_chance=chance,
    )


def _mass(slopes: ndarray) -> ndarray:
    """The mean curvature of a density is the covariance of its slopes."""
    slopes = np.nan_to_num(slopes)
    n, size = slopes.shape
    products = sum(row[:, None] * row for row in slopes) / n
    trust = n / (n + size)
    cholesky(mass := trust * products + (1 - trust) * np.diag(np.diag(products)), mass)
    return mass


def make_proposals(target: Target, positions: ndarray, past: ndarray) -> Proposals:
    """A normal distribution near each past value, as curved as the posterior is there."""
    likelihoods, cohort, layout = target
    population = at_position(layout, np.median(positions, axis=0))
    shape, k = (len(likelihoods.start), COMPONENTS), likelihoods.bounds.shape[1]
    matrices = np.zeros((2, *shape, k, k))
    proposals = Proposals(np.empty((*shape, k)), matrices[0], np.zeros(shape), matrices[1])
    means = (cohort.x[:, :, None] * population.coefficients).sum(axis=1)
    for condition, runs in enumerate(cohort.run.T):
        own, has = slice(condition * k, (condition + 1) * k), runs != ABSENT
        root = population.root[0, own]
        cholesky(covariance := (root[:, None] * root).sum(axis=2), covariance)
        inverse = np.eye(k)
        for row in inverse:
            solve_lower(covariance, row)
            solve_upper(covariance, row)
        proposals.centre[runs[has]] = past[:, has, own].transpose(1, 0, 2)
        room = new_points(COMPONENTS, k, True), np.empty(k), np.empty(k)
        _curve(likelihoods, runs[has], means[has, own].copy(), inverse, proposals, *room)
    return proposals


@jit
def _curve(
    likelihoods: Likelihoods,
    runs: ndarray,
    means: ndarray,
    precision: ndarray,
    proposals: Proposals,
    points: Points,
    stretch: ndarray,
    step: ndarray,
) -> None:
    k, bounds = len(step), likelihoods.bounds
    for person, run in enumerate(runs):
        for n in range(COMPONENTS):
            for a in range(k):
                points.at[n, a] = proposals.centre[run, n, a]
        score(likelihoods, run, np.int64(SLOPES), points, np.int64(COMPONENTS))
        for n in range(COMPONENTS):
            centre, root = proposals.centre[run, n], proposals.root[run, n]
            information, is_broad = proposals.information[run, n], n < BROAD
            for a in range(k):
                stretch[a] = (
                    (bounds[1, a] - bounds[0, a]) * logistic(centre[a]) * logistic(-centre[a])
                )
                step[a] = -points.gradient[n, a] * stretch[a]
                is_broad |= not abs(step[a]) + points.information[n, a, a] < 1e12
            for a in range(k):
                for b in range(k):
                    step[a] -= precision[a, b] * (centre[b] - means[person, b])
                for b in range(a + 1):
                    curvature = points.information[n, a, b] * stretch[a] * stretch[b]
                    information[a, b] = 0 if is_broad else curvature
                    root[a, b] = information[a, b] / (WIDER_LIKELIHOOD if n % 2 else 1)
                    root[a, b] += precision[a, b] / WIDER_POPULATION
            cholesky(root, root)
            solve_lower(root, step)
            length = 1e-9
            for a in range(k):
                length += step[a] * step[a]
                proposals.log_height[run, n] += log(root[a, a])
            solve_upper(root, step)
            share = min(TOWARD_MODE, LONGEST_STEP / np.sqrt(length))
            for a in range(k):
                centre[a] = means[person, a] if is_broad else centre[a] + share * step[a]
