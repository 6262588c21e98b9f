"""Many candidate values for each person, so that the population can move without being held back.

Given one value for each person, the population is pinned far more tightly than the data pin it.
So each run gets *particles*: its present value, and draws from a fixed proposal that resembles its
posterior. The population then moves with the choice among them summed out, at no further cost in
likelihoods, and at the end each run picks one. This is exact for any number of particles.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit
from freqlearn.engine.compile.exact import exp, log
from freqlearn.engine.sample.cohort import ABSENT, MANY_VALUES, Cohort, Likelihoods, People, score
from freqlearn.engine.sample.matrices import dot
from freqlearn.engine.sample.population import Gaussian, Layout, Moments, residuals
from freqlearn.engine.surface import Points


class Proposals(NamedTuple):
    """For each run, an even mixture of normal distributions. The axes are run and component."""

    centre: ndarray
    root: ndarray  # the precision's Cholesky factor
    log_height: ndarray  # the logarithm of that root's determinant
    information: ndarray  # the likelihood's part of the precision


class Particles(NamedTuple):
    """For one condition. The first axis is the person, and the last the particle."""

    values: ndarray  # with the parameter as the middle axis
    nll: ndarray
    log_weight: ndarray  # the likelihood over the proposal's density
    weight: ndarray  # times the population's density, scaled to sum to 1: see `weigh`


@jit
def pick(weights: ndarray, luck: float) -> int:
    """An index, in proportion to the weights."""
    left = 0.0
    for weight in weights:
        left += weight
    left *= luck
    chosen = 0
    for n in range(len(weights)):
        chosen = n if left >= 0 and weights[n] > 0 else chosen
        left -= weights[n]
    return chosen


@jit
def exponentiate(values: ndarray) -> float:
    """Turn logarithms into shares that sum to 1, in place. Returns the logarithm of their sum."""
    highest, total = -np.inf, 0.0
    for value in values:
        highest = value if value > highest else highest
    for n in range(len(values)):
        values[n] = exp(values[n] - highest)
    for value in values:
        total += value
    inverse = 1 / total
    for n in range(len(values)):
        values[n] *= inverse
    return highest + log(total)


@jit
def _component_logs(
    proposals: Proposals, run: int, component: int, values: ndarray, part: ndarray, logs: ndarray
) -> None:
    """One component's log density at each of some points, which are columns of `values`."""
    root, centre = proposals.root[run, component], proposals.centre[run, component]
    for m in range(len(logs)):
        logs[m] = proposals.log_height[run, component]
    for a in range(len(root)):
        for m in range(len(logs)):
            part[m] = 0
        for b in range(a, len(root)):
            factor, middle = root[b, a], centre[b]
            for m in range(len(logs)):
                part[m] += factor * (values[b, m] - middle)
        for m in range(len(logs)):
            logs[m] -= 0.5 * part[m] * part[m]


@jit
def draw_particles(
    first: int,
    stop: int,
    likelihoods: Likelihoods,
    proposals: Proposals,
    runs: ndarray,
    present: ndarray,
    luck: ndarray,
    particles: Particles,
    points: Points,
    room: ndarray,
) -> None:
    """Turn the standard normal draws in the particles' values into draws from each run's proposal.

    Each component gets as many. A person's `present` value, unless it is NaN, replaces a draw of a
    component that could have made it.
    """
    (k, size), n_components = particles.values.shape[1:], proposals.centre.shape[1]
    part, logs, density, heights = room[0], room[1], room[2], room[3, :n_components]
    for person in range(first, stop):
        run, values = runs[person], particles.values[person]
        if run == ABSENT:
            continue
        each = size // n_components
        for component in range(n_components):
            root, centre = proposals.root[run, component], proposals.centre[run, component]
            for m in range(component * each, (component + 1) * each):
                for a in range(k - 1, -1, -1):
                    for b in range(a + 1, k):
                        values[a, m] -= root[b, a] * (values[b, m] - centre[b])
                    values[a, m] = centre[a] + values[a, m] / root[a, a]
        if not np.isnan(present[person, 0, 0]):
            for component in range(n_components):
                one = heights[component : component + 1]
                _component_logs(proposals, run, component, present[person], part, one)
            exponentiate(heights)
            place = each * pick(heights, luck[person])
            for a in range(k):
                values[a, place] = present[person, a, 0]

        for m in range(size):
            density[m] = 1e-300
            for a in range(k):
                points.at[m, a] = values[a, m]
        for component in range(n_components):
            _component_logs(proposals, run, component, values, part, logs)
            for m in range(size):
                density[m] += exp(logs[m])
        score(likelihoods, run, np.int64(MANY_VALUES), points, size)
        for m in range(size):
            particles.nll[person, m] = points.nll[m]
            particles.log_weight[person, m] = -points.nll[m] - log(density[m] / n_components)


@jit
def weigh(
    layout: Layout,
    population: Gaussian,
    cohort: Cohort,
    values: ndarray,
    condition: int,
    particles: Particles,
    moments: Moments,
    room: ndarray,
) -> float:
    """The people's log density with one condition's particles summed out, or none's if `ABSENT`.

    It also writes the particles' weights, and adds up the people's expected `moments`.
    """
    n, (k, size) = values.shape[1], particles.values.shape[1:]
    at, total = condition * k, 0.0
    residual, gaps, part = room[0, :n], room[2:, :size], room[1, :size]
    for person in range(len(values)):
        pattern, x = cohort.pattern[person], cohort.x[person]
        precision, rr = population.precision[pattern], moments.rr[pattern]
        residuals(population.coefficients, x, layout.present[pattern], values[person], residual)
        has_particles = condition != ABSENT and cohort.run[person, condition] != ABSENT
        for a in range(k * has_particles):
            mean, residual[at + a] = values[person, at + a] - residual[at + a], 0
            for m in range(size):
                gaps[a, m] = particles.values[person, a, m] - mean
        total -= population.log_scale[pattern]
        for a in range(n):
            for b in range(n):
                total -= 0.5 * residual[a] * precision[a, b] * residual[b]

        if has_particles:
            weight = particles.weight[person]
            for m in range(size):
                weight[m] = particles.log_weight[person, m]
            for a in range(k):
                pull, half = 0.0, 0.5 * precision[at + a, at + a]
                for b in range(n):
                    pull += precision[at + a, b] * residual[b]
                for m in range(size):
                    part[m] = pull + half * gaps[a, m]
                for b in range(a):
                    factor = precision[at + a, at + b]
                    for m in range(size):
                        part[m] += factor * gaps[b, m]
                for m in range(size):
                    weight[m] -= part[m] * gaps[a, m]
            total += exponentiate(weight)
            for a in range(k):
                residual[at + a] = dot(weight, gaps[a])
                for m in range(size):
                    part[m] = weight[m] * gaps[a, m]
                for b in range(a + 1):
                    rr[at + a, at + b] += dot(part, gaps[b]) - residual[at + a] * residual[at + b]

        for a in range(n):
            for b in range(a + 1):
                rr[a, b] += residual[a] * residual[b]
            for term in range(len(x)):
                moments.xr[pattern, term, a] += x[term] * residual[a]
    return total


@jit
def choose_particles(
    runs: ndarray, condition: int, particles: Particles, luck: ndarray, people: People
) -> None:
    """Each person takes one particle, by the weights that `weigh` last wrote."""
    k = particles.values.shape[1]
    for person in range(len(runs)):
        if runs[person] != ABSENT:
            chosen = pick(particles.weight[person], luck[person])
            people.nll[person, condition] = particles.nll[person, chosen]
            for a in range(k):
                people.values[person, condition * k + a] = particles.values[person, a, chosen]
