"""Sample until the population's numbers have converged, by ArviZ's diagnostics."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
lazy from arviz_stats.base import array_stats

from freqlearn.engine.parallel import progress
from freqlearn.engine.sample.chain import Target
from freqlearn.engine.sample.particles import Proposals
from freqlearn.engine.sample.sampler import CHAINS, Sampler, sharing
from freqlearn.estimation.hierarchical.structure import Structure
from freqlearn.wording import ExplainedError

LEAST_ESS, HIGHEST_R_HAT = 400, 1.01
WARM_UP = (8, 8, 12, 20, 40)  # sweeps, after each of which the sampler is tuned
FIRST_BLOCK = 150  # sweeps
SLOW = 10  # sweeps for each effective draw, above which it is worth tuning again
MOST_PARTICLES = 256
NOUNS = {
    "population": "mean",
    "spreads": "spread",
    "effects": "effect",
    "correlations": "correlation",
}


class ConvergenceError(ExplainedError, RuntimeError):
    """The chains did not agree within the limit.

    `draws` has what they drew, as an ArviZ ``DataTree``, and `diagnostics` each number's ``ess``
    and ``r_hat``.
    """

    def __init__(
        self, message: str, draws: Any = None, diagnostics: pd.DataFrame | None = None
    ) -> None:
        super().__init__(message)
        self.draws, self.diagnostics = draws, diagnostics


class Drawn(NamedTuple):
    positions: ndarray  # by chain and draw
    people: ndarray  # by chain, thinned draw, person and dimension
    proposals: Proposals
    diagnostics: pd.DataFrame

    @property
    def problem(self) -> str | None:
        """What has not converged, in words."""
        table = self.diagnostics
        failed = table[(table["ess"] < LEAST_ESS) | (table["r_hat"] > HIGHEST_R_HAT)]
        if failed.empty:
            return None
        worst = failed.loc[failed["ess"].idxmin()]
        return (
            f"after {self.positions.shape[1]:,} draws from each of {CHAINS} chains, "
            f"{worst['name']} has an ESS of {worst['ess']:.0f} and an R-hat of "
            f"{worst['r_hat']:.3f}, where {LEAST_ESS} and {HIGHEST_R_HAT} are needed."
        )


def diagnose(draws: ndarray) -> dict[str, ndarray]:
    """Bulk ``ess`` and rank ``r_hat``, of draws by chain, draw and label. NaN for a constant."""
    found = {name: np.full(draws.shape[-1], np.nan) for name in ("ess", "r_hat")}
    if (varies := np.ptp(draws, axis=(0, 1)) > 0).any():
        by_label = np.moveaxis(draws[..., varies], -1, 0)
        found["ess"][varies], found["r_hat"][varies] = (
            array_stats.ess(by_label),
            array_stats.rhat(by_label),
        )
    return found


def sample(
    structure: Structure, target: Target, start: ndarray, rng: np.random.Generator, max_draws: int
) -> Drawn:
    """Stops when the population has converged, or at `max_draws` for each chain."""
    label, block = f"Sampling {structure.model.name}", min(FIRST_BLOCK, max_draws)
    with sharing(CHAINS) as share, progress(label, CHAINS * (sum(WARM_UP) + block)) as bar:
        sampler, chances_to_retune = Sampler(target, start, rng, share), 2
        for window in WARM_UP:
            sampler.run(window, bar.update)
            sampler.retune()
        while True:
            sampler.run(block, bar.update)
            drawn = _drawn(structure, sampler)
            n, ess = drawn.positions.shape[1], drawn.diagnostics["ess"].min()
            if drawn.problem is None or n >= max_draws:
                return drawn._replace(people=sampler.people())
            if ess < CHAINS * n / SLOW and chances_to_retune:
                sampler.retune()
                if sampler.tuning.carry_chance.sum() < 2:  # then the particles are what is slow
                    more = min(2 * sampler.tuning.n_particles, MOST_PARTICLES)
                    sampler.tuning = sampler.tuning._replace(n_particles=more)
                block, chances_to_retune = min(2 * n, max_draws), chances_to_retune - 1
            else:
                block = min(n if ess < LEAST_ESS / 2 else n // 3, max_draws - n)
            bar.total = bar.n + CHAINS * block


def _drawn(structure: Structure, sampler: Sampler) -> Drawn:
    positions, tables = sampler.positions(), []
    for kind, (labels, draws) in structure.quantities(structure.populations(positions)).items():
        names = [f"the {NOUNS[kind]} of {_in_words(row)}" for row in labels.to_dict("records")]
        tables.append(pd.DataFrame({"table": kind, "name": names, **diagnose(draws)}))
    diagnostics = pd.concat(tables, ignore_index=True)
    return Drawn(positions, np.empty(0), sampler.tuning.proposals, diagnostics)


def _in_words(label: dict[str, Any]) -> str:
    first, second = (
        f"{label[f'{x}parameter']}"
        + (f" in {label[f'{x}condition']}" if "condition" in label else "")
        if f"{x}parameter" in label
        else ""
        for x in ("", "other_")
    )
    return (
        f"{label['term']} on {first}"
        if "term" in label
        else first + f" with {second}" * bool(second)
    )
