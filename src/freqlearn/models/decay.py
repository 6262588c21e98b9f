"""Rules that add rewards up."""

import numpy as np
from numpy import ndarray

from freqlearn.models.utility import prospect_utility


def cumulative_rule(value: ndarray, choice: int, reward: float) -> None:
    """The chosen option's value is the sum of all its rewards.

    >>> import numpy as np
    >>> value = np.array([2.0, 2.0])
    >>> cumulative_rule(value, choice=0, reward=1)
    >>> value.tolist()
    [3.0, 2.0]
    """
    value[choice] += reward


def decay_rule(value: ndarray, choice: int, reward: float, decay: float) -> None:
    """Every value loses a fraction `decay`, then the chosen one gains the reward.

    >>> import numpy as np
    >>> value = np.array([2.0, 2.0])
    >>> decay_rule(value, choice=0, reward=1, decay=0.25)
    >>> value.tolist()
    [2.5, 1.5]
    """
    value *= 1 - decay
    value[choice] += reward


def decay_pvl_rule(
    value: ndarray, choice: int, reward: float, decay: float, gamma: float, lambda_: float
) -> None:
    """The Decay rule on the reward's prospect utility.

    >>> import numpy as np
    >>> value = np.array([2.0, 2.0])
    >>> decay_pvl_rule(value, choice=0, reward=9, decay=0.5, gamma=0.5, lambda_=2)
    >>> value.tolist()
    [4.0, 1.0]
    """
    decay_rule(value, choice, prospect_utility(reward, gamma, lambda_), decay)


def decay_win_rule(
    value: ndarray, average: ndarray, choice: int, reward: float, alpha: float
) -> None:
    """The Decay rule on wins: rewards above the running average. One rate serves both.

    >>> import numpy as np
    >>> value, average = np.zeros(2), np.array(10.0)
    >>> decay_win_rule(value, average, choice=0, reward=30, alpha=0.5)
    >>> value.tolist(), average.tolist()
    ([1.0, 0.0], 20.0)
    """
    decay_rule(value, choice, win(reward, average), alpha)
    average += alpha * (reward - average)


def win(reward: float, average: ndarray) -> float:
    """1 for a reward above the average, and otherwise 0."""
    return (reward > average) * 1.0  # type: ignore[return-value]


def decay_forgone_rule(
    value: ndarray, choice: int, reward: float, forgone: ndarray, decay: float, w: float
) -> None:
    """The Decay rule. Each other option gains `w` times what it was shown to pay.

    >>> value = np.array([2.0, 2.0])
    >>> decay_forgone_rule(value, 0, reward=1, forgone=np.array([np.nan, 4]), decay=0.5, w=0.5)
    >>> value.tolist()
    [2.0, 3.0]
    """
    decay_rule(value, choice, reward, decay)
    value += w * np.where(np.isnan(forgone), 0, forgone)
