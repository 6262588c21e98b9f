"""Hu & Worthy's models as their stored fits show them to have been run.

In all of them the first trial only sets start values, N in BIC is all 200 trials, the bounds are
moved in by 0.0001, and the softmax is clipped. The hybrids' rules are inferred from the stored
likelihoods, and differ from the paper's description. The textbook hybrids follow that description.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from freqlearn.models import (
    Model,
    decay_rule,
    get_model,
    inverse_temperature,
    softmax,
)
from freqlearn.models.choice import ChoiceRule, softmax_choice
from freqlearn.models.utility import outcome_of

MARGIN = 0.0001


def clipped_softmax(
    value: ndarray, offered: ndarray, c: float, clip: float = 700, floor: float = 1e-12
) -> ndarray:
    """The softmax with each exponent clipped on its own, and probabilities kept off 0 and 1.

    When both offered options pass the clip, the choice between them is random.
    """
    exponents = np.clip(inverse_temperature(c) * value[offered], -clip, clip)
    return np.clip(softmax(exponents), floor, 1 - floor)


def first_outcome(first_reward: float, gamma: float | None = None, lambda_: float = 1) -> float:
    """The first reward, or its utility in a PVL model."""
    return outcome_of(first_reward, gamma, lambda_)


def first_reward_shrunk_if_negative(first_reward: float, alpha_neg: float) -> float:
    """Delta-Asymmetric's start value."""
    return np.maximum(first_reward, 0) + alpha_neg * np.minimum(first_reward, 0)


def first_reward_is_positive(first_reward: float) -> float:
    """Decay-Win's start value, for the options and for the running average."""
    return (first_reward > 0) * 1.0


def blended_value_choice(
    value: ndarray,
    tally: ndarray,
    offered: ndarray,
    c: float,
    w: float,
    choice_rule: ChoiceRule = softmax_choice,
) -> ndarray:
    """Mix the two learners' values, not their probabilities, and choose once."""
    return choice_rule(w * value + (1 - w) * tally, offered, c)


def blended_error_rule(
    value: ndarray, tally: ndarray, choice: int, reward: float, alpha: float, w: float
) -> None:
    """Delta beside Decay, with the prediction error taken from the mixed value."""
    value[choice] += alpha * (reward - (w * value[choice] + (1 - w) * tally[choice]))
    decay_rule(tally, choice, reward, alpha)


def _as_run(name: str, **changes: Any) -> Model:
    model = get_model(name)
    # The paper calls every model's first rate alpha.
    renamed = {old: "alpha" for old in ("decay", "alpha_pos") if old in model.parameters}
    bounds = {
        renamed.get(parameter, parameter): (low + MARGIN, high - MARGIN)
        for parameter, (low, high) in model.parameters.items()
    }
    return model.replace(
        parameters=bounds,
        settings=renamed,
        first_trial="start",
        count_unscored=True,
        unit=1,
        **changes,
    ).with_choice_rule(clipped_softmax)


_FROM_FIRST = {"value": first_outcome}
_BLENDED: dict[str, Any] = {
    "start": {"value": first_outcome, "tally": first_outcome},
    "choose": blended_value_choice,
}

MODELS = {
    model.name: model
    for model in [
        _as_run("delta", start=_FROM_FIRST),
        _as_run("delta_pvl", start=_FROM_FIRST),
        _as_run("delta_asymmetric", start={"value": first_reward_shrunk_if_negative}),
        _as_run("decay", start=_FROM_FIRST),
        _as_run("decay_pvl", start=_FROM_FIRST),
        _as_run(
            "decay_win",
            start={"value": first_reward_is_positive},
            shared={"average": first_reward_is_positive},
        ),
        # The win hybrids keep no running average, and start at 0.
        _as_run("hybrid", shared={}),
    ]
}
HYBRIDS = {
    model.name: model
    for model in [
        MODELS["hybrid"],
        _as_run("hybrid_delta_decay", update=blended_error_rule, **_BLENDED),
        _as_run("hybrid_delta_pvl_decay_pvl", **_BLENDED),
        _as_run("hybrid_delta_decay_win", shared={}),
        _as_run("hybrid_delta_pvl_decay_win", shared={}),
    ]
}
