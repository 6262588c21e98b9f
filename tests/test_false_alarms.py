import numpy as np
import pandas as pd
import pytest

from freqlearn import stats


def test_a_sound_test_cries_wolf_one_time_in_twenty_whatever_the_effect():
    rng = np.random.default_rng(1)
    x = pd.Series(rng.normal(3, 1, 200))
    y = x + rng.normal(size=200)
    for result in (stats.checked_mean(x), stats.checked_correlation(x, y)):
        assert result["low"] > 0.5
        assert result["false_alarms"] == pytest.approx(0.05, abs=0.025)


def test_one_outlier_makes_a_mean_cry_wolf():
    """A resample that lacks the outlier has a mean below zero and no spread at all."""
    rate = stats.checked_mean([0] * 19 + [1])["false_alarms"]
    assert rate == pytest.approx(0.95**20, abs=0.05)


def test_a_correlation_pairs_people_by_name():
    x = pd.Series([1, 2, 3, 4, 5], list("abcde"))
    assert stats.checked_correlation(x, x[::-1])["estimate"] == pytest.approx(1)
    with pytest.raises(ValueError, match="every person"):
        stats.checked_correlation(x, x[1:])
