"""The four new studies' loaders, against their designs and against plain pandas on the files."""

import numpy as np
import pytest

from freqlearn.studies import SIMULATED_VARIABLE, new
from freqlearn.studies.downloads import DataUnavailableError
from freqlearn.trials import code_trials


@pytest.fixture(params=["real", "simulated"])
def load(request, monkeypatch):
    monkeypatch.setenv(SIMULATED_VARIABLE, str(int(request.param == "simulated")))
    return real if request.param == "real" else new.load_trials


def real(study):
    try:
        return new.load_trials(study)
    except DataUnavailableError:
        pytest.skip("needs the data")


@pytest.mark.parametrize("study", new.STUDIES)
def test_trials_follow_the_design_and_hold_nothing_else(load, study):
    trials, design = load(study), new.STUDIES[study]
    code_trials(trials)
    usual = {"participant", "group", "trial", "phase", "options", "choice", "reward", "on_screen"}
    assert all(name in usual or name.startswith("forgone_") for name in trials)
    assert trials.groupby("group")["participant"].nunique().to_dict() == design.sizes
    assert trials.loc[trials["phase"] != "training", "reward"].isna().all()
    for group, rows in trials.groupby("group"):
        task = design.tasks[group]
        for phase in task.phases:
            offered = rows.loc[rows["phase"] == phase.name, "options"].value_counts()
            expected = {task.offer(text).text: n for text, n in phase.trials.items()}
            assert (offered / design.sizes[group]).to_dict() == pytest.approx(expected, abs=0.8)
        for option, paid in rows.dropna(subset="reward").groupby("choice")["reward"]:
            if isinstance(payoff := task.means[option], dict):
                assert paid.value_counts().index.tolist() == list(payoff)
            else:
                assert abs(paid.mean() - payoff) <= 4 * paid.sem()


def test_each_forgone_outcome_goes_with_its_own_option(load):
    trials, means = load("Blocked"), new.STUDIES["Blocked"].tasks[1].means
    forgone = trials.filter(like="forgone_")
    assert (forgone.notna().sum(axis=1) == 2 * (trials["phase"] == "training")).all()
    assert np.allclose(forgone.mean(), list(means.values()), atol=0.3)
    assert np.allclose(forgone.std(), 4, atol=0.2)


@pytest.mark.parametrize(
    ("study", "offer", "chosen", "expected"),
    [
        ("Pairs", "CA", "C", [0.396, 0.697, 0.314]),
        ("Single cues", "CA", "C", [0.517, 0.662, 0.463]),
        ("Gambling", "ABCD", "AB", [0.736]),
    ],
)
def test_group_means_match_an_independent_calculation(study, offer, chosen, expected):
    rows = real(study).dropna(subset="choice").query("options == @offer")
    people = rows["choice"].isin(list(chosen)).groupby([rows["group"], rows["participant"]]).mean()
    assert people.groupby("group").mean().round(3).tolist() == expected


def test_blocked_positions_become_the_right_options():
    rows = real("Blocked").query("options in ['AD', 'GJ', 'BE', 'HK']")
    first = (rows["choice"] == rows["options"].str[0]).groupby(rows["options"]).mean()
    assert first.to_dict() == pytest.approx(
        {"AD": 0.430, "GJ": 0.413, "BE": 1 - 0.730, "HK": 1 - 0.770}, abs=0.002
    )


def test_ratings_belong_to_the_same_people_as_the_trials(load):
    for study in new.RATED:
        people = load(study)[["participant", "group"]].drop_duplicates()
        ratings = new.load_ratings(study).merge(people)
        assert len(ratings) == len(people)
        assert ratings["A"].mean() > ratings["B"].mean() > ratings["D"].mean()
