"""Two moves that need no good proposal: each person alone, and everyone with the population."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit
from freqlearn.engine.compile.likelihood import LANES
from freqlearn.engine.sample.cohort import ABSENT, VALUES, Cohort, Likelihoods, People, score
from freqlearn.engine.sample.matrices import cholesky, solve_upper
from freqlearn.engine.sample.particles import Proposals, exponentiate, pick
from freqlearn.engine.sample.population import Gaussian, Layout, log_prior, residuals, unpack
from freqlearn.engine.surface import Points

LONGEST_WANDER = 2.2  # in standard deviations, for one parameter


@jit
def wander(
    first: int,
    stop: int,
    likelihoods: Likelihoods,
    proposals: Proposals,
    layout: Layout,
    population: Gaussian,
    cohort: Cohort,
    steps: ndarray,
    luck: ndarray,
    people: People,
    points: Points,
    root: ndarray,
    nll: ndarray,
    room: ndarray,
) -> None:
    """Each person picks among their values and `LANES` others, all drawn around one random centre.

    All their conditions move at once, since a trait's value in one pins its value in the others.
    `steps` holds standard normal draws, by person, candidate and dimension. The last leads to the
    centre, so that the present value is like any other candidate.
    """
    n, k = len(root), likelihoods.bounds.shape[1]
    residual, weights = room[0, :n], room[1, : LANES + 1]
    for person in range(first, stop):
        runs, pattern, values = cohort.run[person], cohort.pattern[person], people.values[person]
        precision, present = population.precision[pattern], layout.present[pattern]
        component, step = int(luck[person, 0] * proposals.centre.shape[1]), steps[person]
        for a in range(n):
            for b in range(a + 1):
                root[a, b] = precision[a, b]
                if present[a] and a // k == b // k:
                    root[a, b] += proposals.information[runs[a // k], component, a % k, b % k]
        cholesky(root, root)
        length = LONGEST_WANDER / np.sqrt(n) * (0.15 + 0.85 * luck[person, 1])
        for lane in range(LANES):
            for a in range(n):
                step[lane, a] = length * (step[lane, a] + step[LANES, a]) * present[a]
            solve_upper(root, step[lane])

        for lane in range(LANES + 1):
            weights[lane] = 0
        for condition, run in enumerate(runs):
            if run != ABSENT:
                for lane in range(LANES):
                    for a in range(condition * k, (condition + 1) * k):
                        points.at[lane, a - condition * k] = values[a] + step[lane, a]
                score(likelihoods, run, np.int64(VALUES), points, np.int64(LANES))
            for lane in range(LANES):
                nll[condition, lane] = points.nll[lane] if run != ABSENT else 0
                weights[lane] -= nll[condition, lane]
            weights[LANES] -= people.nll[person, condition]

        residuals(population.coefficients, cohort.x[person], present, values, residual)
        for a in range(n):
            pull = 0.0
            for b in range(n):
                pull += precision[a, b] * residual[b]
            for lane in range(LANES):
                slope = pull
                for b in range(n):
                    slope += 0.5 * precision[a, b] * step[lane, b]
                weights[lane] -= step[lane, a] * slope
        exponentiate(weights)
        chosen = pick(weights, luck[person, 2])
        if chosen < LANES:
            for condition in range(len(runs)):
                people.nll[person, condition] = nll[condition, chosen]
            for a in range(n):
                values[a] += step[chosen, a]


@jit
def compare(
    layout: Layout,
    positions: ndarray,
    population: Gaussian,
    room: Gaussian,
    shifts: ndarray,
    stretches: ndarray,
    log_priors: ndarray,
) -> None:
    """Write how the coefficients and the roots at each position differ from the population's."""
    for lane in range(len(positions)):
        unpack(layout, positions[lane], room)
        log_priors[lane] = log_prior(layout, positions[lane])
        for term, a in np.ndindex(room.coefficients.shape):
            shifts[lane, term, a] = room.coefficients[term, a] - population.coefficients[term, a]
        for pattern, a, b in np.ndindex(room.root.shape):
            stretches[lane, pattern, a, b] = (
                room.root[pattern, a, b] - population.root[pattern, a, b]
            )


@jit
def carry(
    first: int,
    stop: int,
    likelihoods: Likelihoods,
    layout: Layout,
    population: Gaussian,
    cohort: Cohort,
    shifts: ndarray,
    stretches: ndarray,
    people: People,
    carried: People,
    points: Points,
    room: ndarray,
) -> None:
    """Where each of `LANES` other populations would have the people, who keep their places in it.

    `shifts` and `stretches` are from `compare`. `carried` has the lane as its last axis.
    """
    n, k = people.values.shape[1], likelihoods.bounds.shape[1]
    residual, place = room[0, :n], room[1, :n]
    for person in range(first, stop):
        pattern, x, values = cohort.pattern[person], cohort.x[person], people.values[person]
        residuals(population.coefficients, x, layout.present[pattern], values, residual)
        for a in range(n):
            place[a] = 0
            for b in range(a + 1):
                place[a] += population.whiten[pattern, a, b] * residual[b]
        for condition in range(n // k):
            run, moved = cohort.run[person, condition], False
            for lane in range(LANES):
                for a in range(condition * k, (condition + 1) * k):
                    change = 0.0
                    for term in range(len(x)):
                        change += x[term] * shifts[lane, term, a]
                    for b in range(a + 1):
                        change += stretches[lane, pattern, a, b] * place[b]
                    moved |= change != 0
                    carried.values[person, a, lane] = points.at[lane, a - condition * k] = (
                        values[a] + change
                    )
            moved &= run != ABSENT
            if moved:
                score(likelihoods, run, np.int64(VALUES), points, np.int64(LANES))
            for lane in range(LANES):
                carried.nll[person, condition, lane] = (
                    points.nll[lane] if moved else people.nll[person, condition]
                )
