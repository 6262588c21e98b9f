"""The population's likelihood, with each run's parameters summed out over weighted particles."""

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize
from scipy.special import logsumexp

from freqlearn.engine.sample.chain import Target, at_position, new_particles
from freqlearn.engine.sample.cohort import Cohort
from freqlearn.engine.sample.particles import Particles, weigh
from freqlearn.engine.sample.population import (
    SPREAD,
    Moments,
    gradient,
    log_prior,
    new_gaussian,
)
from freqlearn.engine.sample.sampler import sharing
from freqlearn.engine.sample.tuning import COMPONENTS, make_proposals

DIGITS = 3  # kept of a position, which hides the last bits that differ between processors


class Marginal:
    """Particles for each run of a target that has one run a person."""

    def __init__(
        self, target: Target, position: ndarray, near: ndarray, size: int, rng: np.random.Generator
    ) -> None:
        """Draw `size` of them around the values `near`, by component, run and parameter."""
        self.target, runs = target, target.cohort.run[:, 0].copy()
        proposals, nobody = make_proposals(target, position[None], near), near[0] * np.nan
        with sharing(1) as share:
            self.particles = new_particles(target, proposals, runs, nobody, size, rng, share)

    def most_probable(self, start: ndarray, runs: ndarray | slice, steps: int) -> ndarray:
        """The position that these runs make most probable, in at most so many steps."""
        layout, cohort = self.target.layout, Cohort(*(x[runs] for x in self.target.cohort))
        particles, room = Particles(*(x[runs] for x in self.particles)), new_gaussian(layout)
        n, k, size = particles.values.shape
        nobody, scratch = np.zeros((n, k)), np.empty((2 + k, max(k, size)))
        # A step of 1 is then about one standard error, which is what the optimiser first assumes.
        scale = np.where(layout.kind == SPREAD, 1.5, 2) / np.sqrt(n)

        def depth(step: ndarray) -> tuple[float, ndarray]:
            position, slopes = start + scale * step, np.empty(len(start))
            population = at_position(layout, position)
            sums = np.full((1, 1, 1), float(n)), np.zeros((1, 1, k)), np.zeros((1, k, k))
            moments = Moments(population.coefficients, *sums)
            height = weigh(layout, population, cohort, nobody, 0, particles, moments, scratch)
            gradient(layout, position, moments, room, slopes)
            return -height - log_prior(layout, position), -scale * slopes

        options = {"maxiter": steps, "gtol": 0.02, "ftol": 0, "maxcor": 30}
        found = minimize(depth, 0 * start, jac=True, method="L-BFGS-B", options=options)
        return np.round(start + scale * found.x, DIGITS)

    def log_evidence(self, position: ndarray, runs: ndarray | slice = slice(None)) -> ndarray:
        """The log probability of each run's choices."""
        return logsumexp(self._log_weights(position, runs), axis=1)

    def _log_weights(self, position: ndarray, runs: ndarray | slice) -> ndarray:
        population = at_position(self.target.layout, position)
        gaps = population.whiten[0] @ (self.particles.values[runs] - population.coefficients.T)
        # The proposals' densities lack the same power of 2 pi as this one does, so the two cancel.
        density = -0.5 * np.einsum("nkm,nkm->nm", gaps, gaps) - population.log_scale[0]
        return self.particles.log_weight[runs] + density - np.log(density.shape[1])

    def resampled(self, position: ndarray, rng: np.random.Generator) -> ndarray:
        """Draws from each run's posterior, for the next particles to be `near`."""
        logs = self._log_weights(position, slice(None))
        ends = np.exp(logs - logsumexp(logs, axis=1, keepdims=True)).cumsum(axis=1)
        marks = (rng.permutation(COMPONENTS) + rng.random((len(ends), 1))) / COMPONENTS
        chosen = (ends[:, None, :-1] < marks[..., None]).sum(axis=2)
        drawn = np.take_along_axis(self.particles.values, chosen[:, None], axis=2)
        return drawn.transpose(2, 0, 1)
