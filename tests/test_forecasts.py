"""The forecasts stay as they were committed, and the scoring rule is the one that it claims."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from freqlearn.paths import PROJECT
from freqlearn.studies import counting
from freqlearn.studies.new.designs import STUDIES, learners
from freqlearn.studies.new.forecasting import KEYS, forecast, stored_forecasts
from freqlearn.studies.new.scoring import measure, miss, score

FROZEN = (PROJECT / "tests/forecasts.sha256").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", FROZEN, ids=lambda line: line.rpartition("/")[2])
def test_a_committed_file_is_never_rewritten(line):
    checksum, name = line.split()
    text = (PROJECT / name).read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest() == checksum


@pytest.mark.parametrize("study", STUDIES)
def test_the_stored_populations_give_the_stored_forecasts(study):
    name = "average + choices"
    populations = [
        counting.stored_population(name, source, n)
        for source in counting.SOURCES
        for n in range(1, 9)
    ]
    again = forecast(populations, study, 1).set_index(KEYS)
    stored = stored_forecasts().query("account == @name").set_index(KEYS)
    assert np.allclose(stored.loc[again.index, again.columns], again, atol=2e-4)


def test_the_miss_is_the_integral_that_defines_it():
    def squared_gap(x):
        return (stats.norm.cdf(x, 0.4, 0.05) - (x >= 0.47)) ** 2

    found = miss(pd.DataFrame({"estimate": [0.4], "sd": 0.05}), pd.Series([0.47]))
    assert found.item() == pytest.approx(integrate.quad(squared_gap, -1, 2, points=[0.47])[0])


def test_each_study_weighs_the_same_however_many_contrasts_it_has():
    forecasts = pd.DataFrame({"account": "x", "study": list("aab"), "estimate": 0.0, "sd": 1e-9})
    table = score(forecasts, pd.Series([0.1, 0.3, 0.6]))
    assert table.loc["x"].to_dict() == pytest.approx({"a": 0.2, "b": 0.6, "Overall": 0.4})


def test_a_contrast_counts_only_answered_trials_of_its_phase_that_offer_its_options():
    trials = pd.DataFrame(
        {
            "participant": 1,
            "phase": ["training", *["test"] * 5],
            "options": ["AC", "AC", "CA", "CA", "CB", "AD"],
            "choice": ["C", "C", "A", None, "C", "A"],
        }
    )
    contrast = pd.Series({"phase": "test", "offer": "CA", "plus": "C", "minus": np.nan})
    assert measure(trials, contrast).item() == 0.5
    contrast[["offer", "minus"]] = np.nan, "B"
    assert measure(trials, contrast).item() == pytest.approx(2 / 3 - 0)


def test_further_options_get_likings_of_their_own_with_the_same_spread():
    population = counting.stored_population("sum", "Hu & Worthy")
    likings = learners(population, STUDIES["Blocked"].model("sum"), 4000, 1).filter(like="liking")
    usual = population.new_people(4000, seed=2)["liking_A"].std()
    assert likings.shape[1] == 12
    assert np.allclose(likings.cov(), usual**2 * np.eye(12), atol=0.1 * usual**2)
