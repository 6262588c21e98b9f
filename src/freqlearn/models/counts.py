"""Six things that a learner might count, each as a rule with one `rate`."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.models.combination import renamed
from freqlearn.models.decay import decay_rule, decay_win_rule, win
from freqlearn.models.declaration import Rule
from freqlearn.models.delta import delta_rule


def count_choices(value: ndarray, choice: int, rate: float) -> None:
    """A fading count of how often each option was chosen."""
    decay_rule(value, choice, 1, rate)


def count_share(value: ndarray, choice: int, offered: ndarray, rate: float) -> None:
    """A running share of the times on offer that each option was chosen."""
    value[offered] += rate * ((offered == choice) - value[offered])


def count_showings(value: ndarray, offered: ndarray, rate: float) -> None:
    """A fading count of how often each option was on the screen."""
    value *= 1 - rate
    value[offered] += 1


def outcomes_shown(choice: int, reward: float, forgone: ndarray) -> ndarray:
    """What each option was shown to pay, chosen or not. NaN for an option that was not shown."""
    outcomes = forgone.copy()
    outcomes[choice] = reward
    return outcomes


def _average_all(value: ndarray, choice: int, reward: float, forgone: ndarray, rate: float) -> None:
    outcomes = outcomes_shown(choice, reward, forgone)
    value += np.where(np.isnan(outcomes), 0, rate * (outcomes - value))


def _sum_all(value: ndarray, choice: int, reward: float, forgone: ndarray, rate: float) -> None:
    decay_rule(value, choice, reward, rate)
    value += np.where(np.isnan(forgone), 0, forgone)


def _wins_all(
    value: ndarray, usual: ndarray, choice: int, reward: float, forgone: ndarray, rate: float
) -> None:
    outcomes = outcomes_shown(choice, reward, forgone)
    shown = ~np.isnan(outcomes)
    value *= 1 - rate
    value += win(outcomes, usual)  # type: ignore[arg-type]
    usual += rate * (np.where(shown, outcomes, 0).sum() / shown.sum() - usual)


def _share_all(value: ndarray, choice: int, reward: float, forgone: ndarray, rate: float) -> None:
    value *= 1 - rate * ~np.isnan(outcomes_shown(choice, reward, forgone))
    value[choice] += rate


def _showings_all(
    value: ndarray, choice: int, reward: float, forgone: ndarray, rate: float
) -> None:
    value *= 1 - rate
    value += ~np.isnan(outcomes_shown(choice, reward, forgone))


class Count(NamedTuple):
    """A rule for when only the chosen option's outcome is shown, and one for when all are."""

    partial: Rule
    complete: Rule


COUNTS = {
    "average": Count(renamed(delta_rule, alpha="rate"), _average_all),
    "sum": Count(renamed(decay_rule, decay="rate"), _sum_all),
    "wins": Count(renamed(decay_win_rule, alpha="rate", average="usual"), _wins_all),
    "choices": Count(count_choices, count_choices),
    "share": Count(count_share, _share_all),
    "showings": Count(count_showings, _showings_all),
}
