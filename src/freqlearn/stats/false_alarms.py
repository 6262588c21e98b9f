"""Estimates that come with a check of their own test: how often it finds an effect in none."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from scipy.stats import pearsonr

from freqlearn.stats.contrasts import mean_test

N_DRAWS = 1000


def checked_mean(scores: ArrayLike, seed: int = 0) -> pd.Series:
    """A mean with its 95% t interval, and that test's rate of ``false_alarms``.

    The null is the scores less their mean, drawn with replacement. It keeps their skew, which is
    what can make a t-test cry wolf.

    >>> lopsided = [0] * 19 + [1]
    >>> bool(checked_mean(lopsided)["false_alarms"] > 0.1 > checked_mean(range(20))["false_alarms"])
    True
    """
    result, values = mean_test(scores), np.asarray(scores, float)
    n = len(values)
    drawn = np.random.default_rng(seed).choice(values - values.mean(), (N_DRAWS, n))
    margin = stdtrit(n - 1, 0.975) * drawn.std(axis=1, ddof=1) / np.sqrt(n)
    rate = np.mean(abs(drawn.mean(axis=1)) > margin)
    return pd.Series({**result[["estimate", "low", "high"]], "false_alarms": rate})


def checked_correlation(x: pd.Series, y: pd.Series, seed: int = 0) -> pd.Series:
    """Pearson's r with its 95% interval and p, and that test's rate of ``false_alarms``.

    Values are paired by their index. The null is `y` dealt out to other people.

    >>> x = pd.Series([1, 2, 3, 4, 5])
    >>> float(checked_correlation(x, pd.Series([2, 1, 4, 3, 5]))["estimate"].round(2))
    0.8
    """
    if not (x.index.is_unique and x.index.sort_values().equals(y.index.sort_values())):
        raise ValueError("A correlation needs one value of each kind for every person.")
    first, second = x.to_numpy(float), y[x.index].to_numpy(float)
    test = pearsonr(first, second)
    low, high = test.confidence_interval()
    dealt = np.random.default_rng(seed).permuted(np.tile(second, (N_DRAWS, 1)), axis=1)
    rate = np.mean(pearsonr(first, dealt, axis=1).pvalue < 0.05)
    return pd.Series(
        {"estimate": test.statistic, "low": low, "high": high, "p": test.pvalue}
        | {"false_alarms": rate}
    )
