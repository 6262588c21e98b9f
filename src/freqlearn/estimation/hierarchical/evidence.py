"""Each person's evidence under a population that was fitted without them.

The evidence under each draw of the population comes from importance sampling. Reweighting the
draws by its inverse takes the person out, and Pareto smoothing says whether that can be trusted.
Where it cannot, the population is fitted again without them.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import logsumexp
lazy from arviz_stats.base import array_stats

from freqlearn.engine.objective import Objective
from freqlearn.engine.parallel import run_all
from freqlearn.engine.sample.chain import Target, at_position, new_particles
from freqlearn.engine.sample.cohort import ABSENT, Cohort
from freqlearn.engine.sample.particles import Proposals
from freqlearn.engine.sample.population import Gaussian
from freqlearn.engine.sample.sampler import sharing
from freqlearn.estimation.hierarchical.structure import Structure

BATCHES = 8  # independent ones, whose spread gives the Monte Carlo error
PARTICLES, KEPT = 512, 64  # for each run in a batch: drawn, and kept after resampling
POPULATIONS = 480  # draws
LEAST_ESS, OWN_PARTICLES = (
    12,
    16,
)  # with fewer effective particles, a draw gets its own, so many a batch
HIGHEST_K = 0.7  # the Pareto shape above which smoothing fails
FOLDS = 5  # refits, at most
PEOPLE_A_PIECE = 16


class Evidence:
    def __init__(
        self,
        structure: Structure,
        objective: Objective,
        unit: float,
        target: Target,
        proposals: Proposals,
        rng: np.random.Generator,
    ) -> None:
        self.structure, self.objective, self.unit = structure, objective, unit
        self.target, self.proposals, self.rng = target, proposals, rng

    def left_out(self, positions: ndarray, refit: Callable[[ndarray], ndarray]) -> pd.DataFrame:
        """A row for each person. `refit` gives the positions of a fit to some of them."""
        everyone = np.arange(len(self.target.cohort.run))
        table = self._summaries(everyone, positions, _without_the_person)
        table["refitted"] = ~(table["pareto_k"] <= HIGHEST_K)
        for fold in range(min(FOLDS, table["refitted"].sum())):
            some = np.flatnonzero(table["refitted"])[fold::FOLDS]
            anew = self._summaries(some, refit(np.setdiff1d(everyone, some)), _as_they_are)
            table.loc[some, ["log_evidence", "se"]] = anew[["log_evidence", "se"]].to_numpy()
        return table

    def _summaries(
        self,
        people: ndarray,
        positions: ndarray,
        summarise: Callable[[ndarray], tuple[ndarray, ndarray]],
    ) -> pd.DataFrame:
        flat = positions.reshape(-1, positions.shape[-1])
        chosen = flat[np.linspace(0, len(flat) - 1, POPULATIONS).astype(int)]
        each = [at_position(self.target.layout, position) for position in chosen]
        populations = Gaussian(*map(np.array, zip(*each, strict=True)))
        cohort = Cohort(*(column[people] for column in self.target.cohort))
        values, log_weights = self._particles(cohort, populations)

        def work(piece: tuple[ndarray, np.random.Generator]) -> ndarray:
            some, rng = piece
            found = np.array(
                [
                    self._under_each(
                        populations, Cohort(*(x[n] for x in cohort)), values[n], log_weights[n], rng
                    )
                    for n in some
                ]
            )
            pooled = logsumexp(found, axis=1) - np.log(BATCHES)
            estimate, k = summarise(pooled)
            # Each batch of particles, and each stretch of the chains, gives an estimate of its own.
            log_weight = -pooled if summarise is _without_the_person else np.zeros_like(pooled)
            by_batch = logsumexp(found + log_weight[:, None], axis=2)
            stretches = (
                x.reshape(len(some), BATCHES, -1) for x in (pooled + log_weight, log_weight)
            )
            by_stretch = np.subtract(*(logsumexp(x, axis=2) for x in stretches))
            variance = (by_batch.var(axis=1, ddof=1) + by_stretch.var(axis=1, ddof=1)) / BATCHES
            return np.column_stack([estimate, np.sqrt(variance), k])

        parts = np.array_split(np.arange(len(people)), -(-len(people) // PEOPLE_A_PIECE))
        rows = run_all(work, list(zip(parts, self.rng.spawn(len(parts)), strict=True)), "Evidence")
        return pd.DataFrame(np.concatenate(rows), columns=["log_evidence", "se", "pareto_k"])

    def _particles(self, cohort: Cohort, populations: Gaussian) -> tuple[ndarray, ndarray]:
        """By person, batch and particle: values, and weights that stand for the likelihood.

        Each run's are resampled on their own, so that the runs' inefficiencies do not multiply.
        """
        (n, n_conditions), k = cohort.run.shape, self.target.likelihoods.bounds.shape[1]
        values = np.zeros((n, BATCHES, KEPT, n_conditions * k))
        log_weights = np.full((n, BATCHES, KEPT), -np.log(KEPT))
        means, roots = cohort.x @ populations.coefficients.mean(axis=0), populations.root[:, 0]
        covariance = (roots @ roots.swapaxes(1, 2)).mean(axis=0) + np.diag(
            populations.coefficients[:, 0].var(axis=0)
        )
        with sharing(1) as share:
            for condition, batch in np.ndindex(n_conditions, BATCHES):
                own, has = (
                    slice(condition * k, (condition + 1) * k),
                    cohort.run[:, condition] != ABSENT,
                )
                if not has.any():
                    continue
                runs, nobody = cohort.run[has, condition], np.full((has.sum(), k), np.nan)
                drawn = new_particles(
                    self.target, self.proposals, runs, nobody, PARTICLES, self.rng, share
                )
                gaps = drawn.values - means[has, own, None]
                guide = -0.5 * (gaps * (np.linalg.inv(1.5 * covariance[own, own]) @ gaps)).sum(
                    axis=1
                )
                total = logsumexp(drawn.log_weight + guide, axis=1, keepdims=True)
                ends = np.exp(drawn.log_weight + guide - total).cumsum(axis=1)
                marks = (self.rng.permutation(KEPT) + self.rng.random((len(runs), 1))) / KEPT
                kept = np.array(
                    [np.searchsorted(x[:-1], y) for x, y in zip(ends, marks, strict=True)]
                )
                values[has, batch, :, own] = np.take_along_axis(
                    drawn.values, kept[:, None], 2
                ).swapaxes(1, 2)
                log_weights[has, batch] += (
                    total - np.log(PARTICLES) - np.take_along_axis(guide, kept, 1)
                )
        return values, log_weights

    def _under_each(
        self,
        populations: Gaussian,
        person: Cohort,
        values: ndarray,
        log_weights: ndarray,
        rng: np.random.Generator,
    ) -> ndarray:
        """One person's log evidence, by batch and population."""
        present = self.target.layout.present[person.pattern]
        means = person.x @ populations.coefficients * present
        whiten, middle = populations.whiten[:, person.pattern], means.mean(axis=0)
        # One product whitens every particle's distance from every population's mean.
        both = np.concatenate([whiten, -whiten @ (means - middle)[..., None]], axis=2)
        points = np.column_stack(
            [(values - middle).reshape(BATCHES * KEPT, -1), np.ones(BATCHES * KEPT)]
        )
        squares = (points[:, :, None] * points[:, None]).reshape(len(points), -1)
        logs = squares @ (-0.5 * both.swapaxes(1, 2) @ both).reshape(POPULATIONS, -1).T
        logs += log_weights.reshape(-1, 1)
        highest = logs.max(axis=0)
        weights = np.exp(np.maximum(logs - highest, -600, out=logs), out=logs)
        sums = weights.reshape(BATCHES, KEPT, -1).sum(axis=1)
        # The proposals' densities lack the same power of 2 pi as these do, so the two cancel.
        found = np.log(sums) + highest - populations.log_scale[:, person.pattern]

        # Where a population is far narrower than the rest, the particles miss it.
        narrow = np.flatnonzero(
            sums.sum(axis=0) ** 2 < LEAST_ESS * np.einsum("ms,ms->s", weights, weights)
        )
        typical = np.median(populations.log_scale[:, person.pattern])
        if len(narrow := narrow[populations.log_scale[narrow, person.pattern] < typical]):
            noise = rng.standard_normal((len(narrow), BATCHES * OWN_PARTICLES, len(present)))
            drawn = means[narrow, None] + noise @ populations.root[narrow, person.pattern].swapaxes(
                1, 2
            )
            points = self.structure.natural(drawn).reshape(noise[..., 0].size, len(person.run), -1)
            nll = sum(
                self.objective.scores(np.full(len(points), run), points[:, n], self.unit).nll
                for n, run in enumerate(person.run)
                if run != ABSENT
            )
            own = logsumexp(-np.reshape(nll, (len(narrow), BATCHES, -1)), axis=2)
            found[:, narrow] = own.T - np.log(OWN_PARTICLES)
        return found


def _as_they_are(log_evidence: ndarray) -> tuple[ndarray, ndarray]:
    return logsumexp(log_evidence, axis=1) - np.log(POPULATIONS), np.zeros(len(log_evidence))


def _without_the_person(log_evidence: ndarray) -> tuple[ndarray, ndarray]:
    log_weights, k = array_stats.psislw(
        log_evidence
    )  # it takes the likelihoods, not their inverses
    return logsumexp(log_weights + log_evidence, axis=1) - logsumexp(log_weights, axis=1), k
