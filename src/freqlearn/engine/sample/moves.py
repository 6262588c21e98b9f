"""Two moves that need no good proposal: each person alone, and everyone with the population."""

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit
from freqlearn.engine.compile.likelihood import LANES
from freqlearn.engine.sample.cohort import ABSENT, Cohort, Likelihoods, People, score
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
    condition: int,
    steps: ndarray,
    luck: ndarray,
    people: People,
    points: Points,
    root: ndarray,
    room: ndarray,
) -> None:
    """Each person picks among their value and `LANES` others, all drawn around one random centre.

    `steps` holds standard normal draws, by person, candidate and parameter. The last leads to the
    centre, so that the present value is like any other candidate.
    """
    n, k = people.values.shape[1], len(root)
    at, residual, weights = condition * k, room[0, :n], room[1, : LANES + 1]
    for person in range(first, stop):
        run, pattern, values = (
            cohort.run[person, condition],
            cohort.pattern[person],
            people.values[person],
        )
        if run == ABSENT:
            continue
        precision, step = population.precision[pattern], steps[person]
        component = int(luck[person, 0] * proposals.centre.shape[1])
        for a in range(k):
            for b in range(a + 1):
                root[a, b] = proposals.information[run, component, a, b] + precision[at + a, at + b]
        cholesky(root, root)
        length = LONGEST_WANDER / np.sqrt(k) * (0.15 + 0.85 * luck[person, 1])
        for lane in range(LANES):
            for a in range(k):
                step[lane, a] = length * (step[lane, a] + step[LANES, a])
            solve_upper(root, step[lane])
            for a in range(k):
                points.at[lane, a] = values[at + a] + step[lane, a]
        score(likelihoods, run, np.int64(0), points, np.int64(LANES))

        residuals(
            population.coefficients, cohort.x[person], layout.present[pattern], values, residual
        )
        weights[LANES] = -people.nll[person, condition]
        for lane in range(LANES):
            weights[lane] = -points.nll[lane]
        for a in range(k):
            pull = 0.0
            for b in range(n):
                pull += precision[at + a, b] * residual[b]
            for lane in range(LANES):
                slope = pull
                for b in range(k):
                    slope += 0.5 * precision[at + a, at + b] * step[lane, b]
                weights[lane] -= step[lane, a] * slope
        exponentiate(weights)
        chosen = pick(weights, luck[person, 2])
        if chosen < LANES:
            people.nll[person, condition] = points.nll[chosen]
            for a in range(k):
                values[at + a] += step[chosen, a]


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
                score(likelihoods, run, np.int64(0), points, np.int64(LANES))
            for lane in range(LANES):
                carried.nll[person, condition, lane] = (
                    points.nll[lane] if moved else people.nll[person, condition]
                )
