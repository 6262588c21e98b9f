"""Hu & Worthy's loaders and measures, and their regressions against lme4 where it is stored."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from freqlearn import stats
from freqlearn.paths import PROJECT
from freqlearn.studies import SIMULATED_VARIABLE, hu2025
from freqlearn.studies.downloads import DataUnavailableError
from freqlearn.studies.hu2025 import data
from freqlearn.trials import code_trials
from freqlearn.validation.reliability import paired_parameters

LME4 = PROJECT.parent / "shared" / "reference" / "hu2025" / "lme4.csv"


@pytest.fixture
def trials():
    try:
        return hu2025.load_trials()
    except DataUnavailableError:
        pytest.skip("the participants' data are not here")


def test_a_file_is_recoded_and_unseen_rewards_are_hidden(tmp_path, monkeypatch):
    pairs = ["AB", "CD"] * 60 + ["CA", "BD"] * 40
    keys = {1: [1, 3] * 60 + [1, 2] * 40, 2: [2] + [3] + [1, 4] * 59 + [3, 4] * 40}
    person = {"Age": 20, "Gender": "Male", "Race": "Asian", "Ethnicity": "x", "CESDScore": 9}
    run = {"TrialType": pairs, "Reward": 0.5, "OptionRwdMean": 0.65, "order": "FB", **person}
    pd.concat(
        pd.DataFrame({"Subnum": number, "Condition": condition, "KeyResponse": keys[number], **run})
        for number in keys
        for condition in hu2025.CONDITIONS
    ).to_csv(tmp_path / "trials.csv")
    monkeypatch.setattr(data, "fetch", lambda name: tmp_path / "trials.csv")

    loaded = hu2025.load_trials()
    assert loaded["participant"].unique().tolist() == [2]
    assert loaded["choice"].iloc[[0, 1, 2, 120]].tolist() == list("BCAC")
    assert loaded["better"].iloc[[0, 1, 2, 120, 121]].tolist() == [0, 1, 1, 1, 0]
    assert loaded["reward"].notna().tolist() == ([True] * 120 + [False] * 80) * 2
    assert loaded["block"].iloc[[19, 20, 199, 200]].tolist() == [1, 2, 10, 1]
    people = hu2025.load_participants(exclude=False)
    assert people["excluded"].tolist() == [True, False]
    assert people["order"].tolist() == ["Frequency first"] * 2
    assert "CESDScore" not in [*loaded, *people]

    everybody = hu2025.load_trials(exclude=False)
    everybody["reward"] = 9
    assert hu2025.load_trials(exclude=False)["reward"].max() == 0.5


def test_exclusion_needs_both_conditions():
    run = pd.DataFrame({"participant": 1, "options": ["AB", "AB", "CD"], "choice": list("AAC")})
    varied = run.assign(choice=list("ABC"), condition="y")
    assert hu2025.inattentive(pd.concat([run.assign(condition="x"), varied])) == []


def test_unanswered_trials_are_not_errors():
    run = pd.DataFrame({"participant": 1, "options": "CA", "choice": ["C", "", None, "A"]})
    assert hu2025.summarise_runs(run)["CA"].item() == 0.5


def test_the_stand_in_follows_the_design(monkeypatch):
    monkeypatch.setenv(SIMULATED_VARIABLE, "1")
    monkeypatch.delattr(data, "fetch")
    cohort = hu2025.load_trials()
    assert len(code_trials(cohort).runs) == 2 * len(hu2025.load_participants()) > 900
    counts = cohort.groupby(["condition", "options", "participant"]).size()
    for condition, task in hu2025.TASKS.items():
        for phase in task.phases:
            for pair, n in phase.trials.items():
                assert (counts[condition, pair] == n).all()
    assert (cohort["reward"].isna() == (cohort["phase"] == "test")).all()


def test_the_authors_fits_cover_the_analysed_runs(trials):
    for hybrids, models in [(False, hu2025.MODELS), (True, hu2025.HYBRIDS)]:
        fits = hu2025.load_authors_fits(hybrids=hybrids)
        assert list(fits["model"].unique()) == list(models)
        assert set(fits["participant"]) == set(trials["participant"])
        assert_allclose(fits["bic"], 2 * fits["nll"] + fits["n_parameters"] * np.log(200))
        for name, rows in fits.groupby("model"):
            assert set(rows[list(hu2025.PARAMETERS)].dropna(axis=1)) == set(models[name].parameters)


def paper_tables(trials):
    """The rows behind each stored regression, under the column names that its formula uses."""
    runs = hu2025.summarise_runs(trials).rename(columns={"AB": "ab_accuracy", "CD": "cd_accuracy"})
    rates = hu2025.pair_rates(trials).rename(columns={"options": "pair", "better": "k"})
    rates["n"] = rates["k"] + rates["worse"]
    baseline = rates[rates["condition"] == "Baseline"][["participant", "pair", "rate"]]
    rates = rates.merge(baseline.rename(columns={"rate": "baseline_rate"})).merge(runs)
    frequency = rates[rates["condition"] == "Frequency"]
    fits = hu2025.load_authors_fits().merge(rates[rates["pair"] == "CA"])
    later = fits[fits["condition"] == "Frequency"]
    values = paired_parameters(hu2025.load_authors_fits()).rename(
        columns={"Baseline": "baseline_value", "Frequency": "frequency_value"}
    )
    training = trials[trials["phase"] == "training"].rename(columns={"options": "pair"})
    return {
        "training": training.assign(k=training["better"], n=1),
        "ab_cd": runs,
        "weight": later[later["model"] == "hybrid"],
        **dict.fromkeys(["stability", "stability_mixed"], values),
        **dict.fromkeys(["consistency.overall", "consistency.slopes"], frequency),
        **dict.fromkeys(["decomposition.ab", "decomposition.cd"], rates[rates["pair"] == "CA"]),
        **{f"transfer.{pair.lower()}": rows for pair, rows in rates.groupby("pair")},
        **{
            f"transfer.ca_{condition.lower()}": rows[rows["pair"] == "CA"]
            for condition, rows in rates.groupby("condition")
        },
        **{f"consistency.{pair.lower()}": rows for pair, rows in frequency.groupby("pair")},
        **{
            f"bic.{rule}": later[later["model"].str.startswith(rule)] for rule in ["delta", "decay"]
        },
        **{f"parameters.{name}": fits.dropna(subset=name) for name in hu2025.PARAMETERS},
    }


@pytest.mark.skipif(not LME4.exists(), reason="lme4's fits of the real data are not here")
def test_the_papers_regressions_agree_with_lme4(trials):
    tables = paper_tables(trials)
    stored = pd.read_csv(LME4).query("not name.str.startswith('refit')")
    for name, expected in stored.groupby("name"):
        formula, engine = expected.iloc[0][["formula", "engine"]]
        pooled = name in ("consistency.overall", "consistency.slopes")
        reference = {"pair": "CA"} if pooled else None
        table = getattr(stats, engine)(formula, tables[name], reference=reference).table
        table.index = [re.sub(r"[\[\]]", "", term) for term in table.index]
        table = table.loc[expected["term"].replace("(Intercept)", "Intercept")]
        if engine == "glmer":
            assert_allclose(table["estimate"], expected["estimate"], atol=0.005, err_msg=name)
            assert_allclose(table["se"], expected["se"], rtol=0.025, err_msg=name)
            exact = expected[["exact_laplace_estimate", "exact_laplace_se"]]
            assert_allclose(table[["estimate", "se"]], exact, atol=1e-4, err_msg=name)
        else:
            columns = ["estimate", "se", "statistic", "p"]
            assert_allclose(table[columns], expected[columns], atol=1e-4, err_msg=name)
            assert_allclose(table["df"], expected["df"], rtol=1e-4, err_msg=name)
