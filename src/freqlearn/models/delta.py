"""Rules that learn each option's average reward."""

import numpy as np
from numpy import ndarray

from freqlearn.models.utility import prospect_utility


def average_rule(
    value: ndarray, total: ndarray, count: ndarray, choice: int, reward: float
) -> None:
    """The chosen option's value becomes the mean of all its rewards.

    >>> import numpy as np
    >>> value, total, count = np.zeros((3, 2))
    >>> for reward in (1, 0):
    ...     average_rule(value, total, count, choice=0, reward=reward)
    >>> value.tolist()
    [0.5, 0.0]
    """
    total[choice] += reward
    count[choice] += 1
    value[choice] = total[choice] / count[choice]


def delta_rule(value: ndarray, choice: int, reward: float, alpha: float) -> None:
    """The chosen option's value moves a fraction `alpha` of the way to the reward.

    >>> import numpy as np
    >>> value = np.array([0.5, 0.5])
    >>> delta_rule(value, choice=0, reward=1, alpha=0.5)
    >>> value.tolist()
    [0.75, 0.5]
    """
    value[choice] += alpha * (reward - value[choice])


def forgetful_delta_rule(
    value: ndarray, choice: int, reward: float, alpha: float, retention: float
) -> None:
    """The Delta rule, with every value keeping only a fraction `retention` of itself.

    >>> import numpy as np
    >>> value = np.array([0.5, 0.5])
    >>> forgetful_delta_rule(value, choice=0, reward=1, alpha=0.5, retention=0.5)
    >>> value.tolist()
    [0.5, 0.25]
    """
    error = reward - value[choice]
    value *= retention
    value[choice] += alpha * error


def asymmetric_delta_rule(
    value: ndarray, choice: int, reward: float, alpha_pos: float, alpha_neg: float
) -> None:
    """The Delta rule, with one rate for good surprises and one for bad.

    >>> import numpy as np
    >>> value = np.array([0.5, 0.5])
    >>> asymmetric_delta_rule(value, choice=0, reward=0, alpha_pos=1, alpha_neg=0.5)
    >>> value.tolist()
    [0.25, 0.5]
    """
    error = reward - value[choice]
    value[choice] += alpha_pos * np.maximum(error, 0) + alpha_neg * np.minimum(error, 0)


def delta_pvl_rule(
    value: ndarray, choice: int, reward: float, alpha: float, gamma: float, lambda_: float
) -> None:
    """The Delta rule on the reward's prospect utility.

    >>> import numpy as np
    >>> value = np.zeros(2)
    >>> delta_pvl_rule(value, choice=0, reward=9, alpha=0.5, gamma=0.5, lambda_=2)
    >>> value.tolist()
    [1.5, 0.0]
    """
    delta_rule(value, choice, prospect_utility(reward, gamma, lambda_), alpha)


def delta_forgone_rule(
    value: ndarray, choice: int, reward: float, forgone: ndarray, alpha: float, alpha_forgone: float
) -> None:
    """The Delta rule, with a rate of its own for what other options were shown to pay.

    >>> value = np.zeros(2)
    >>> delta_forgone_rule(value, 0, 1, np.array([np.nan, 1]), alpha=0.5, alpha_forgone=0.25)
    >>> value.tolist()
    [0.5, 0.25]
    """
    delta_rule(value, choice, reward, alpha)
    value += alpha_forgone * np.where(np.isnan(forgone), 0, forgone - value)
