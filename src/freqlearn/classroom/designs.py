"""The designs that the site's game offers, and what people and models do in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.ledger import printed
from freqlearn.stats import share_interval
from freqlearn.studies import don2019, hu2025
from freqlearn.tasks import Phase, Task

#: Don et al.'s Experiment 3 in 100 trials, with most of the test spent on the critical pair.
SHORT_TASK = Task(
    don2019.TASKS[3].means,
    (
        Phase("training", {"AB": 48, "CD": 24}),
        Phase("test", {"CA": 16, "CB": 4, "AD": 4, "BD": 4}, feedback=False),
    ),
)

#: The pair that comes up often loses points. The planning chapter explains the choice.
LOSSES_TASK = Task(
    {"A": -0.6, "B": -1.0, "C": 0.3, "D": -0.1},
    (
        Phase("training", {"AB": 120, "CD": 40}),
        Phase("test", dict.fromkeys(["CA", "CB", "DA", "DB"], 10), feedback=False),
    ),
    sd=0.43,
)

#: The task behind each value of the ``condition`` column in a player's file.
TASKS = {
    "Short": SHORT_TASK,
    "Don with feedback": don2019.TASKS[1],
    "Don without feedback": don2019.TASKS[3],
    **hu2025.TASKS,
    "Losses": LOSSES_TASK,
}


class Design(NamedTuple):
    """What a player can pick. Several conditions are played in a random order."""

    title: str
    conditions: tuple[str, ...]


DESIGNS = {
    "short": Design("Short version", ("Short",)),
    "don2019-1": Design("Don et al., Experiments 1 and 2", ("Don with feedback",)),
    "don2019-3": Design("Don et al., Experiment 3", ("Don without feedback",)),
    "hu2025-1": Design("Hu & Worthy, one game", ("Frequency",)),
    "hu2025": Design("Hu & Worthy, both games", hu2025.CONDITIONS),
    "losses": Design("A new experiment", ("Losses",)),
}

# Each range holds the mean that both papers print for that parameter.
_PLAUSIBLE = {
    "delta": {"c": (1.0, 2.0), "alpha": (0.1, 0.5)},
    "decay": {"c": (0.2, 0.8), "decay": (0.05, 0.3)},
}


def plausible_learners(model: str, n: int, *, seed: int | None = None) -> pd.DataFrame:
    """Parameters for `n` Delta or Decay learners, uniform around the papers' printed means.

    Examples
    --------
    >>> plausible_learners("decay", 100, seed=0).agg(["min", "max"]).round(1).to_dict("list")
    {'c': [0.2, 0.8], 'decay': [0.1, 0.3]}
    """
    if model not in _PLAUSIBLE:
        raise ValueError(f"There are ranges for 'delta' and 'decay', but not for {model!r}.")
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: rng.uniform(*span, n) for name, span in _PLAUSIBLE[model].items()})


def published_preferences() -> pd.DataFrame:
    """The share of C choices on CA trials, from the means and SDs that the papers print.

    Returns
    -------
    pandas.DataFrame
        For each study: whether AB was shown more often than CD (``unequal``), ``n``,
        ``estimate``, ``sd``, ``se``, and the 95% interval ``low`` to ``high``.

    Examples
    --------
    >>> published_preferences()["estimate"].tolist()
    [0.43, 0.415, 0.541]
    """
    sources = {
        "Don et al.": (True, "don2019.sample.n", "don2019.ca"),
        "Hu & Worthy, Frequency": (True, "hu2025.sample.analysed", "hu2025.ca.frequency"),
        "Hu & Worthy, Baseline": (False, "hu2025.sample.analysed", "hu2025.ca.baseline"),
    }
    table = pd.DataFrame(
        [
            (unequal, int(printed(n)), printed(f"{ca}.mean"), printed(f"{ca}.sd"))
            for unequal, n, ca in sources.values()
        ],
        index=pd.Index(sources, name="study"),
        columns=["unequal", "n", "estimate", "sd"],
    )
    se = table["sd"] / np.sqrt(table["n"])
    return table.assign(se=se, **share_interval(table["estimate"], se, table["n"] - 1))
