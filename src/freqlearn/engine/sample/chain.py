"""One Markov chain. Each step leaves the posterior as it is, and has its own strength.

1. `glide`: the population, by Hamiltonian Monte Carlo over everyone's particles.
2. `wander`: each person near their present value, where particles are poor.
3. `settle`: the population given the people, which works whatever the tuning.
4. `carry`: one number of the population with the people in tow, for a spread near 0.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.likelihood import LANES
from freqlearn.engine.sample import moves
from freqlearn.engine.sample.cohort import ABSENT, Cohort, Likelihoods, People
from freqlearn.engine.sample.matrices import solve_lower, solve_upper
from freqlearn.engine.sample.particles import (
    Particles,
    Proposals,
    choose_particles,
    draw_particles,
    exponentiate,
    pick,
    weigh,
)
from freqlearn.engine.sample.population import (
    Gaussian,
    Layout,
    Moments,
    gradient,
    log_prior,
    new_gaussian,
    slice_each,
    unpack,
)
from freqlearn.engine.surface import new_points

LEAPS = 4  # in one glide
SLICE_ATTEMPTS = 40
#: Calls a function with the ends of each share of the people, perhaps on several threads.
Share = Callable[[Callable[[int, int], None], int], None]


class Target(NamedTuple):
    """What is sampled."""

    likelihoods: Likelihoods
    cohort: Cohort
    layout: Layout


class Tuning(NamedTuple):
    """What warm-up learns. All chains share it, and it is fixed while draws are kept."""

    proposals: Proposals
    n_particles: int
    mass: ndarray  # by condition: the Cholesky factor of the population's precision in a glide
    leap: ndarray  # by condition: the length of one
    spacing: ndarray  # for each number of the position: between the places tried by `carry`
    carry_chance: ndarray  # and how often it is carried


class Sweep(NamedTuple):
    """What one sweep tells about the tuning."""

    position: ndarray
    slopes: ndarray  # by condition, at the start of the glide
    accepted: ndarray  # by condition
    carried: ndarray  # by how many spacings each number was carried, or NaN


def at_position(layout: Layout, position: ndarray) -> Gaussian:
    population = new_gaussian(layout)
    unpack(layout, position, population)
    return population


def new_particles(
    target: Target,
    proposals: Proposals,
    runs: ndarray,
    present: ndarray,
    size: int,
    rng: np.random.Generator,
    share: Share,
) -> Particles:
    """Particles for these runs, which include the `present` values unless those are NaN."""
    n, k = present.shape
    particles = Particles(rng.standard_normal((n, k, size)), *np.empty((3, n, size)))
    given = (target.likelihoods, proposals, runs, present.reshape(n, k, 1).copy(), rng.random(n))
    share(
        lambda first, stop: draw_particles(
            first, stop, *given, particles, new_points(size, k, False), np.empty((4, size))
        ),
        n,
    )
    return particles


class Chain:
    def __init__(
        self,
        target: Target,
        position: ndarray,
        people: People,
        rng: np.random.Generator,
        share: Share,
    ) -> None:
        self.target, self.position, self.people = target, position, people
        self.rng, self.share, self.room = rng, share, new_gaussian(target.layout)
        x, pattern, _ = target.cohort
        self.k, products = target.likelihoods.bounds.shape[1], x[:, :, None] * x[:, None, :]
        self.xx = np.array([products[pattern == n].sum(0) for n in range(len(self.room.root))])

    def sweep(self, tuning: Tuning) -> Sweep:
        glides = []
        for condition in range(self.people.nll.shape[1]):
            runs = self.target.cohort.run[:, condition].copy()
            present = self.people.values[:, condition * self.k : (condition + 1) * self.k]
            particles = new_particles(
                self.target,
                tuning.proposals,
                runs,
                present,
                tuning.n_particles,
                self.rng,
                self.share,
            )
            glides.append(self.glide(tuning, condition, particles))
            choose_particles(runs, condition, particles, self.rng.random(len(runs)), self.people)
        self.wander(tuning.proposals)
        self.settle(particles)
        carried = np.full(len(self.position), np.nan)
        counts = (tuning.carry_chance + self.rng.random(len(carried))).astype(int)
        for n in self.rng.permutation(np.repeat(np.arange(len(counts)), counts)):
            carried[n] = self.carry(n, tuning.spacing[n])
        slopes, accepted = map(np.array, zip(*glides, strict=True))
        return Sweep(self.position.copy(), slopes, accepted, carried)

    def density(
        self, position: ndarray, condition: int, particles: Particles
    ) -> tuple[float, Moments]:
        _, cohort, layout = self.target
        population, (n_patterns, n) = at_position(layout, position), layout.present.shape
        xr, rr = np.zeros((n_patterns, *layout.coefficient.shape)), np.zeros((n_patterns, n, n))
        moments = Moments(population.coefficients, self.xx, xr, rr)
        room = np.empty((2 + self.k, max(n, particles.nll.shape[1])))
        total = weigh(
            layout, population, cohort, self.people.values, condition, particles, moments, room
        )
        return total + log_prior(layout, position), moments

    def glide(self, tuning: Tuning, condition: int, particles: Particles) -> tuple[ndarray, bool]:
        """Leaves the particles weighed for wherever the population ends up."""
        mass = tuning.mass[condition]
        leap = tuning.leap[condition] * self.rng.uniform(0.6, 1.2)

        def height_and_slopes(position: ndarray, particles: Particles) -> tuple[float, ndarray]:
            height, moments = self.density(position, condition, particles)
            slopes = np.empty(len(position))
            gradient(self.target.layout, position, moments, self.room, slopes)
            return height, slopes

        def whitened(slopes: ndarray) -> ndarray:
            solve_lower(mass, force := slopes.copy())
            return force

        position, speed = self.position.copy(), self.rng.standard_normal(len(self.position))
        height, first_slopes = height_and_slopes(position, particles)
        level = height - math.fsum(speed * speed) / 2 - self.rng.standard_exponential()
        slopes, trial = first_slopes, particles._replace(weight=np.empty_like(particles.weight))
        with np.errstate(all="ignore"):  # a glide that flies off is rejected
            for _ in range(LEAPS):
                speed = speed + leap / 2 * whitened(slopes)
                solve_upper(mass, step := leap * speed)
                position = position + step
                height, slopes = height_and_slopes(position, trial)
                speed = speed + leap / 2 * whitened(slopes)
            accepted = bool(height - (speed * speed).sum() / 2 > level)
        if accepted:
            self.position, particles.weight[:] = position, trial.weight
        return first_slopes, accepted

    def wander(self, proposals: Proposals) -> None:
        (likelihoods, cohort, layout), (n, width) = self.target, self.people.values.shape
        given = (likelihoods, proposals, layout, at_position(layout, self.position), cohort)
        luck = self.rng.standard_normal((n, LANES + 1, width)), self.rng.random((n, 3))

        def work(first: int, stop: int) -> None:
            room = map(np.empty, [(width, width), (width // self.k, LANES), (2, width + LANES)])
            points = new_points(LANES, self.k, False)
            moves.wander(first, stop, *given, *luck, self.people, points, *room)

        self.share(work, n)

    def settle(self, any_particles: Particles) -> None:
        _, moments = self.density(self.position, ABSENT, any_particles)
        luck = self.rng.random((len(self.position), SLICE_ATTEMPTS))
        slice_each(self.target.layout, self.position, moments, self.room, luck)

    def carry(self, n: int, spacing: float) -> float:
        """Pick among evenly spaced values of one number, with the present one at a random place."""
        (likelihoods, cohort, layout), people = self.target, self.people
        offsets = np.arange(LANES + 1.0) - self.rng.integers(LANES + 1)
        offsets = np.append(offsets[offsets != 0], 0) * self.rng.choice([0.5, 1, 2])
        positions = np.tile(self.position, (LANES + 1, 1))
        positions[:, n] += spacing * offsets
        now = at_position(layout, self.position)
        shifts, stretches = (np.empty((LANES + 1, *each.shape)) for each in now[:2])
        weights = np.empty(LANES + 1)
        moves.compare(layout, positions, now, self.room, shifts, stretches, weights)
        carried = People(*(np.empty((*each.shape, LANES)) for each in people))

        def work(first: int, stop: int) -> None:
            room = new_points(LANES, self.k, False), np.empty((2, people.values.shape[1]))
            given = (likelihoods, layout, now, cohort, shifts, stretches)
            moves.carry(first, stop, *given, people, carried, *room)

        self.share(work, len(people.values))
        weights[:LANES] -= (carried.nll - people.nll[..., None]).reshape(-1, LANES).sum(axis=0)
        exponentiate(weights := np.fmax(weights, -np.inf))
        if (chosen := pick(weights, self.rng.random())) < LANES:
            self.position = positions[chosen]
            self.people = People(*(each[..., chosen].copy() for each in carried))
        return offsets[chosen]
