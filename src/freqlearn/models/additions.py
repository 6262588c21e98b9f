"""What can be added to any model: a lapse, a choice trace and a side bias."""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from freqlearn.models.choice import reweigh
from freqlearn.models.combination import in_turn
from freqlearn.models.decay import decay_rule
from freqlearn.models.declaration import Model


def trace_rule(trace: ndarray, choice: int, fading: float) -> None:
    """The Decay rule with every choice counted as a reward of 1.

    >>> import numpy as np
    >>> trace = np.array([0.0, 1.0])
    >>> trace_rule(trace, choice=0, fading=0.5)
    >>> trace.tolist()
    [1.0, 0.5]
    """
    decay_rule(trace, choice, 1, fading)


def _follow_trace(probabilities: ndarray, trace: ndarray, offered: ndarray, stay: float) -> ndarray:
    return reweigh(probabilities, stay * trace[offered])


def _lean(probabilities: ndarray, position: ndarray, offered: ndarray, side: float) -> ndarray:
    return reweigh(probabilities, side * position[offered] / 2)


def _lapse(probabilities: ndarray, offered: ndarray, lapse: float) -> ndarray:
    return (1 - lapse) * probabilities + lapse / len(offered)


def with_choice_trace(model: Model) -> Model:
    """The model with a fading trace of its own choices, which adds ``stay`` and ``fading``.

    Each option's log odds gain ``stay`` times its trace, so a negative ``stay`` favours switching.
    At ``fading=1`` only the last choice counts. Like the values, the trace stands still on a trial
    without feedback.

    Examples
    --------
    >>> from freqlearn import get_model
    >>> with_choice_trace(get_model("delta")).fix(fading=1)
    Model('delta_trace', c: 0 to 5, alpha: 0 to 1, stay: -5 to 5)
    """
    return _extended(
        model,
        "trace",
        {"stay": (-5, 5), "fading": (0, 1)},
        start={**model.start, "trace": 0},
        update=in_turn(model.update, trace_rule),
        adjust=(_follow_trace, *model.adjust),
    )


def with_side_bias(model: Model) -> Model:
    """The model with ``side``: the log odds by which the right of the screen beats the left.

    The trials need the column ``on_screen``.

    Examples
    --------
    >>> from freqlearn import get_model
    >>> with_side_bias(get_model("cumulative"))
    Model('cumulative_side', c: 0 to 5, side: -5 to 5)
    """
    return _extended(model, "side", {"side": (-5, 5)}, adjust=(_lean, *model.adjust))


def with_lapse(model: Model) -> Model:
    """The model with ``lapse``: the share of its choices that are random, whatever else is added.

    Examples
    --------
    >>> from freqlearn import get_model
    >>> with_lapse(get_model("cumulative"))
    Model('cumulative_lapse', c: 0 to 5, lapse: 0 to 1)
    """
    return _extended(model, "lapse", {"lapse": (0, 1)}, adjust=(*model.adjust, _lapse))


#: By the ending that each gives a model's name.
ADDITIONS: dict[str, Callable[[Model], Model]] = {
    "lapse": with_lapse,
    "trace": with_choice_trace,
    "side": with_side_bias,
}


def _extended(
    model: Model, ending: str, parameters: dict[str, tuple[float, float]], **changes: Any
) -> Model:
    if taken := {ending, *parameters} & {*model.parameters, *model.starts, *model.settings}:
        raise model.error(f"adding a {ending} needs the name {min(taken)!r}, which is taken.")
    return model.replace(
        name=f"{model.name}_{ending}", parameters={**model.parameters, **parameters}, **changes
    )
