"""Choice rules: from values to the probability of each option on offer."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

ChoiceRule = Callable[[ndarray, ndarray, float], ndarray]


def softmax(exponents: ndarray) -> ndarray:
    """Probabilities in proportion to ``exp(exponents)``, without overflow.

    Examples
    --------
    >>> import numpy as np
    >>> softmax(np.log([3.0, 1.0])).round(2).tolist()
    [0.75, 0.25]
    """
    if isinstance(exponents, list | tuple) or getattr(exponents, "dtype", None) == np.object_:
        exponents = np.stack(list(exponents))
    if hasattr(exponents, "softmax"):  # while a rule is being compiled
        return exponents.softmax()
    weights = np.exp(exponents - np.max(exponents))
    return weights / np.sum(weights)


def reweigh(probabilities: ndarray, bias: ndarray) -> ndarray:
    """Probabilities in proportion to ``probabilities * exp(bias)``.

    For a softmax, that is the same as adding `bias` to its exponents.

    Examples
    --------
    >>> import numpy as np
    >>> reweigh(np.array([0.5, 0.5]), np.log([3.0, 1.0])).round(2).tolist()
    [0.75, 0.25]
    """
    if (exponents := getattr(probabilities, "exponents", None)) is not None:  # while compiling
        return softmax(exponents + bias)
    weights = probabilities * softmax(bias)
    return weights / np.sum(weights)


def inverse_temperature(c: float) -> float:
    """Beta for the consistency `c`: 0 (random choice) at c = 0, and 242 at c = 5.

    Examples
    --------
    >>> inverse_temperature(2)
    8
    """
    return 3**c - 1


def softmax_choice(value: ndarray, offered: ndarray, c: float) -> ndarray:
    """The softmax of the offered options' values.

    Examples
    --------
    >>> import numpy as np
    >>> softmax_choice(np.array([0.6, 0.4, 0.8, 0.2]), np.array([2, 0]), c=2).round(3).tolist()
    [0.832, 0.168]
    """
    return softmax(inverse_temperature(c) * value[offered])
