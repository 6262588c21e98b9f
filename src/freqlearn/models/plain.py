"""What a model means: its rules, run one trial at a time on plain NumPy arrays.

The engine is a faster way to the same numbers, and is checked against this.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.models.declaration import Model

State = dict[str, ndarray]


class Trial(NamedTuple):
    """One trial. Options are numbered from 0, in sorted order."""

    fresh: bool  # whether learning starts here
    before: dict[str, Any]  # `offered`, and the columns that are known before the choice
    choice: int | None  # None: no answer
    after: dict[str, Any]  # `reward` and the other columns; empty without feedback


def run_plainly(
    model: Model, parameters: dict[str, Any], n_options: int, trials: Iterable[Trial]
) -> Iterator[tuple[State, ndarray]]:
    """For each trial: the state before the choice, and each offered option's probability."""
    for trial in trials:
        if trial.fresh:
            state, had_feedback = start_state(model, parameters, n_options, 0), False

        known = parameters | trial.before
        yield copies(state), model.probabilities(state | copies(known))

        if trial.choice is None:
            continue
        known = known | {"choice": trial.choice} | trial.after
        rule = model.update if trial.after else model.without_feedback
        if trial.after and not had_feedback:
            had_feedback = True
            if model.starts_from_reward:
                state = start_state(model, parameters, n_options, known["reward"])
            if model.first_trial == "start":
                continue
        if rule is not None:
            model.call(rule, state | copies(known))


def start_state(model: Model, parameters: dict[str, Any], n_options: int, reward: float) -> State:
    """Each state variable at its start value, given the first reward."""
    known = parameters | {"first_reward": np.float64(reward)}
    return {
        name: np.full(shape, model.call(start, known) if callable(start) else start, float)
        for shape, starts in ((n_options, model.start), ((), model.shared))
        for name, start in starts.items()
    }


def copies(arrays: dict[str, Any]) -> dict[str, Any]:
    """Copies, so that only changes to the state outlast a rule."""
    return {name: each.copy() for name, each in arrays.items()}
