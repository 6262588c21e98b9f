"""The accounts, how they are fitted, and their populations as stored for the forecasts."""

from functools import cache

import numpy as np
import pandas as pd

from freqlearn.estimation.hierarchical.empirical import PopulationFit, fit_population
from freqlearn.estimation.hierarchical.population import Population
from freqlearn.models import Model, account
from freqlearn.models.counts import COUNTS
from freqlearn.paths import PROJECT
from freqlearn.simulation.conditions import simulate_conditions
from freqlearn.simulation.learners import simulate
from freqlearn.studies import don2019, hu2025
from freqlearn.studies.don2019.design import SAMPLE_SIZES

FOLDER = PROJECT / "data" / "forecasts"
SOURCES = ("Don et al.", "Hu & Worthy")
ACCOUNTS = ("nothing", *COUNTS, *(f"average + {name}" for name in COUNTS if name != "average"))
_HU_SAMPLE_SIZE = 495


def load_trials() -> dict[str, pd.DataFrame]:
    """Both papers' trials, by the names in `SOURCES`.

    >>> [trials["participant"].nunique() for trials in load_trials().values()]
    [133, 495]
    """
    return dict(zip(SOURCES, [don2019.load_trials(), hu2025.load_trials()], strict=True))


def fit_account(trials: pd.DataFrame, model: Model, *, seed: int = 1) -> PopulationFit:
    """`fit_population`, with likings that are 0 on average, share a spread, and go with nothing.

    If they could have a mean, a liking for A would swallow the effect that is to be explained.

    >>> trials = play_again(stored_population("sum", SOURCES[0]), SOURCES[0], seed=1)
    >>> fitted = fit_account(trials, account("sum", repetition=False))
    >>> float(fitted.population.summary.loc["liking_A", "typical"])
    0.0
    """
    likings = [name for name in model.parameters if name.startswith("liking_")]
    return fit_population(
        trials,
        model,
        independent=likings,
        fixed_means=dict.fromkeys(likings, 0),
        shared_spread=likings,
        seed=seed,
    )


def stored_population(name: str, source: str, resample: int = 0) -> Population:
    """An account's population as fitted to one of the `SOURCES`, or to a resample of its people.

    >>> float(stored_population("sum", "Don et al.").summary.loc["liking_A", "typical"])
    0.0
    """
    tables = _stored()
    if (name, source, resample) not in tables:
        raise ValueError(f"No population is stored for {name!r}, {source!r}, {resample}.")
    return Population(account(name), tables[name, source, resample])


@cache
def _stored() -> dict[object, pd.DataFrame]:
    table = pd.read_csv(FOLDER / "populations.csv", index_col="parameter")
    return dict(list(table.groupby(["account", "source", "resample"])))


def play_again(population: Population, design: str, *, seed: int) -> pd.DataFrame:
    """Simulate the whole study of one of the `SOURCES`, with a new learner for every run.

    >>> len(play_again(stored_population("sum", "Hu & Worthy"), "Don et al.", seed=1))
    33250
    """
    if design not in SOURCES:
        raise ValueError(f"The designs are {' and '.join(SOURCES)}, and not {design!r}.")
    seeds = iter(np.random.default_rng(seed).integers(2**63, size=6).tolist())

    def learners(n: int, first: int = 1) -> pd.DataFrame:
        return population.new_people(n, seed=next(seeds)).assign(
            participant=range(first, first + n)
        )

    if design == SOURCES[0]:
        runs = [
            simulate(population.model, don2019.TASKS[n], learners(size, 100 * n), seed=next(seeds))
            for n, size in SAMPLE_SIZES.items()
        ]
        return pd.concat(runs, ignore_index=True)
    both = pd.concat(learners(_HU_SAMPLE_SIZE).assign(condition=name) for name in hu2025.TASKS)
    return simulate_conditions(population.model, hu2025.TASKS, both, seed=next(seeds))
