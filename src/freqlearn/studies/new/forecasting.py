"""How the stored forecasts were made. They are only ever checked with this, and never remade."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from freqlearn.estimation.hierarchical.population import Population
from freqlearn.simulation.learners import simulate
from freqlearn.studies.counting.accounts import FOLDER
from freqlearn.studies.new.designs import STUDIES, learners
from freqlearn.studies.new.scoring import measure

KEYS = ["study", "group", "contrast"]
LEARNERS = 400  # from each population, in each group


def contrasts() -> pd.DataFrame:
    """What was forecast: a row for each contrast in each group.

    >>> len(contrasts())
    25
    """
    return pd.read_csv(FOLDER / "contrasts.csv")


def stored_forecasts() -> pd.DataFrame:
    """Each ``account``'s forecast of each contrast: ``estimate``, ``sd``, ``low`` and ``high``.

    >>> stored_forecasts()["account"].nunique()
    13
    """
    return pd.read_csv(FOLDER / "forecasts.csv")


def forecast(
    populations: Sequence[Population], study: str, group: int, *, guessing: bool = False
) -> pd.DataFrame:
    """The forecast of a group's means, from equally plausible populations of one account.

    Its variance is that between the populations, plus that of a mean of as many people as there
    were in the group. When `guessing`, every choice is a lapse.
    """
    design, seed = STUDIES[study], 1000 * list(STUDIES).index(study) + 100 * group
    model = design.model(populations[0].model.name)
    drawn = pd.concat(
        learners(each, model, LEARNERS, seed + n) for n, each in enumerate(populations)
    )
    drawn = drawn.assign(lapse=1.0) if guessing else drawn
    trials = simulate(model, design.tasks[group], drawn, seed=seed + 99)
    wanted, found = contrasts().query("study == @study and group == @group"), []
    for _, contrast in wanted.iterrows():
        values = measure(trials, contrast).to_numpy().reshape(len(populations), LEARNERS)
        within = values.var(axis=1, ddof=1).mean()
        between = max(values.mean(axis=1).var(ddof=1) - within / LEARNERS, 0)
        found.append((values.mean(), np.sqrt(between + within / design.sizes[group])))
    estimate, sd = np.transpose(found)
    ends = {"low": estimate - 1.96 * sd, "high": estimate + 1.96 * sd}
    return wanted[KEYS].assign(estimate=estimate, sd=sd, **ends).round(4)
