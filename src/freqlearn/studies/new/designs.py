"""The four studies that test the forecasts, and how an account carries over to each."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from freqlearn.estimation.hierarchical.population import Population
from freqlearn.models import Model, account
from freqlearn.tasks import Phase, Task


class Study(NamedTuple):
    """Each group's task and size, and the study's arguments of `account`."""

    tasks: Mapping[int, Task]
    sizes: Mapping[int, int]
    settings: Mapping[str, Any]

    def model(self, name: str, **changes: Any) -> Model:
        """The account of this name, as it meets this study."""
        return account(name, self.tasks[1].options, **{**self.settings, **changes})


def learners(population: Population, model: Model, n: int, seed: int) -> pd.DataFrame:
    """`n` members of a four-option population, with a liking for each option that `model` likes."""
    likings = [name for name in model.parameters if name.startswith("liking_")]
    # Likings go with nothing else, so other members' can stand in for further options.
    drawn = population.new_people(n * (1 + len(likings)), seed=seed)
    spare = np.reshape(drawn["liking_A"].to_numpy()[n:], (len(likings), n))
    own = drawn.iloc[:n].assign(**dict(zip(likings, spare, strict=True)))
    return own[list(model.parameters)].assign(unit=model.unit)


_APART = {"A": 0.65, "B": 0.35, "C": 0.8, "D": 0.2}
_ALIKE = {"A": 0.7, "B": 0.3, "C": 0.7, "D": 0.3}
_TESTS = (
    Phase("test", dict.fromkeys(["AB", "CD", "CA", "AD", "CB", "BD"], 20), feedback=False),
    Phase("four-choice", {"ABCD": 20}, feedback=False),
)


def _pairs(means: Mapping[str, float], ab: int, cd: int) -> Task:
    return Task(means, (Phase("training", {"AB": ab, "CD": cd}), *_TESTS))


def _cues(means: Mapping[str, float], *showings: int) -> Task:
    """To pass on the cue A is to choose the option a, which never pays."""
    offers = {cue + cue.lower(): n for cue, n in zip(means, showings, strict=True)}
    return Task({**means, **dict.fromkeys("abcd", 0)}, (Phase("training", offers), *_TESTS))


_DECKS: dict[str, dict[float, float]] = {
    "A": {200: 0.8, -1050: 0.2},
    "B": {100: 0.8, -650: 0.2},
    "C": {-200: 0.8, 1050: 0.2},
    "D": {-100: 0.8, 650: 0.2},
}
_TWELVE = dict(zip("ABCDEFGHIJKL", [86, 50, 14] * 2 + [50, 32, 14] * 2, strict=True))


def _triplets(blocked: int) -> Task:
    """D cannot be chosen on `blocked` of its 45 trials, and J on one more."""
    learning = {"ABC": 45, "DEF": 45 - blocked, "(D)EF": blocked}
    learning |= {"GHI": 45, "JKL": 44 - blocked, "(J)KL": blocked + 1}
    transfer = {first + second: 2 for first, second in combinations(_TWELVE, 2)}
    phases = Phase("training", learning, "complete"), Phase("test", transfer, feedback=False)
    return Task(_TWELVE, phases, sd=4)


# As in both papers, the unit is twice the SD of a random chooser's rewards, and the start is their
# mean. Zero stays where it is, so a loss lowers a sum.
STUDIES = {
    "Pairs": Study(
        {1: _pairs(_APART, 100, 50), 2: _pairs(_APART, 75, 75), 3: _pairs(_ALIKE, 100, 50)},
        {1: 35, 2: 36, 3: 38},
        {},
    ),
    "Single cues": Study(
        {
            1: _cues(_APART, 84, 56, 42, 28),
            2: _cues(_APART, 70, 35, 70, 35),
            3: _cues(_ALIKE, 84, 56, 42, 28),
        },
        {1: 44, 2: 46, 3: 42},
        {"liked": "ABCD"},
    ),
    "Gambling": Study(
        {1: Task(_DECKS, (Phase("training", {"ABCD": 100}),))}, {1: 113}, {"unit": 830, "start": 0}
    ),
    "Blocked": Study(
        {1: _triplets(22), 2: _triplets(33)},
        {1: 100, 2: 100},
        {"unit": 50, "start": 0.82, "complete": True},
    ),
}
