"""Seeded, simulated stand-ins for the three files. Nothing in them comes from a real person."""

import numpy as np
import pandas as pd

from freqlearn.simulation.learners import simulate
from freqlearn.studies.don2019.data import COLUMNS, OFFERS, OPTIONS
from freqlearn.studies.don2019.design import SAMPLE_SIZES, whole_task
lazy from freqlearn.studies.don2019.models import MODELS

# Half of the learners follow each rule, so that the cohort takes no side.
_RANGES = {
    "delta": {"c": (0.5, 2.0), "alpha": (0.05, 0.6)},
    "decay": {"c": (0.1, 0.8), "decay": (0.05, 0.4)},
}


def stand_in(experiment: int) -> pd.DataFrame:
    """Simulated learners, in the columns and codes of one experiment's file.

    >>> stand_in(1).shape
    (8250, 6)
    """
    random = np.random.default_rng([2019, experiment])
    task, size = whole_task(experiment), SAMPLE_SIZES[experiment]
    groups = []
    for (name, ranges), n in zip(_RANGES.items(), (size // 2, size - size // 2), strict=True):
        learners = pd.DataFrame({key: random.uniform(*ends, n) for key, ends in ranges.items()})
        groups.append(simulate(MODELS[name], task, learners, seed=int(random.integers(2**31))))
    trials = pd.concat(groups, ignore_index=True)
    person = np.repeat(np.arange(size), task.n_trials)
    return pd.DataFrame(
        {
            "subnum": person + 1,
            "optSeen": trials["options"].map({name: code for code, name in OFFERS.items()}),
            "response": trials["choice"].map({name: code for code, name in OPTIONS.items()}),
            "reward": trials["reward"],
            "gender": random.integers(0, 2, size)[person],
            "age": random.integers(18, 23, size)[person],
        },
        dtype=float,
    )[COLUMNS]
