"""Don et al.'s eight models, with the conventions that reproduce their Table 2.

The paper states the cap (footnote 1). The start values and the unscored first trial are inferred
from its printed results.
"""

import numpy as np
from numpy import ndarray

from freqlearn.models import Model, get_model, inverse_temperature, softmax

START_VALUES = {
    "average": 0.5,
    "cumulative": 0.0,
    "delta": 0.5,
    "decay": 0.0,
    "delta_decay_rate": 0.5,
    "delta_asymmetric": 0.5,
    "delta_uncertainty": 0.5,
    "decay_uncertainty": 0.0,
}


def capped_softmax(value: ndarray, offered: ndarray, c: float, cap: float = 700) -> ndarray:
    """The softmax of footnote 1: values count from the lowest, and exponents stop at `cap`.

    When both offered options reach the cap, the choice between them is random.
    """
    exponents = inverse_temperature(c) * (value[offered] - value.min())
    return softmax(np.minimum(exponents, cap))


def _as_published(name: str, start: float) -> Model:
    model = get_model(name)
    model = model.replace(start={**model.start, "value": start}, first_trial="unscored", unit=1)
    return model.with_choice_rule(capped_softmax)


MODELS = {name: _as_published(name, start) for name, start in START_VALUES.items()}
