"""Simulated learners against exact probabilities, and recovery of what generated them."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.classroom import assignment_trials
from freqlearn.studies import hu2025

TASK = fl.Task(
    {"A": 0.7, "B": 0.3, "C": 0.5},
    [fl.Phase("training", {"AB": 30, "CBA": 10}), fl.Phase("test", {"CA": 5}, feedback=False)],
)
DELTA = {"c": 1.5, "alpha": 0.3}


def test_the_design_is_followed():
    trials = fl.simulate("delta", TASK, DELTA, n=400, seed=1)
    counts = trials.groupby(["phase", "options"]).size() / 400
    assert counts.to_dict() == {("test", "CA"): 5, ("training", "AB"): 30, ("training", "CBA"): 10}
    assert (trials["reward"].isna() == (trials["trial"] > 40)).all()
    assert trials.groupby("choice")["reward"].mean().to_dict() == pytest.approx(
        TASK.means, abs=0.04
    )
    # Shuffling makes each place in the phase equally likely to hold either offer.
    share = (trials["options"] == "CBA").groupby(trials["trial"]).mean().loc[:40]
    np.testing.assert_allclose(share, 0.25, atol=0.09)


def test_normal_rewards():
    task = fl.Task({"A": -100, "B": 300}, [fl.Phase("all", {"AB": 20_000})], sd={"A": 10, "B": 50})
    rewards = fl.simulate("cumulative", task, {"c": 0}, seed=1).groupby("choice")["reward"]
    np.testing.assert_allclose(rewards.agg(["mean", "std"]), [[-100, 10], [300, 50]], rtol=0.03)


@pytest.mark.parametrize("model", [fl.get_model("decay_win"), hu2025.MODELS["delta"]])
def test_simulation_and_prediction_are_one_model(model):
    trials = fl.simulate(model, TASK, DELTA, n=2000, seed=1)
    predicted = fl.predict(model, trials, DELTA)
    for option in "ABC":
        p = predicted[f"p_{option}"]
        surprise = ((trials["choice"] == option) - p).sum() / np.sqrt((p * (1 - p)).sum())
        assert abs(surprise) < 4
    rates = fl.choice_rates(model, TASK, DELTA, n=2000, seed=1).set_index("options")
    by_learner = predicted.query("options == 'CA'").groupby("participant")["p_C"].mean()
    assert rates.loc["CA", ["p", "se"]].tolist() == pytest.approx(
        [by_learner.mean(), by_learner.sem()]
    )


def test_the_second_trial_by_hand():
    """A is tried half the time and pays with .7; a reward moves P to logistic(2 x 0.5)."""
    task = fl.Task({"A": 0.7, "B": 0.3}, [fl.Phase("all", {"AB": 2})])
    second = fl.choice_curves("delta", task, {"c": 1, "alpha": 0.5}, n=50_000, seed=1).iloc[1]
    shift = 1 / (1 + np.exp(-1)) - 0.5
    assert second["p"] == pytest.approx(0.5 + shift * (0.35 - 0.15), abs=4 * second["se"])
    assert second["se"] == pytest.approx(shift * np.sqrt((0.5 - 0.2**2) / 50_000), rel=0.05)


def test_seeds():
    first, again, other = (fl.simulate("delta", TASK, DELTA, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_fits_pick_their_own_rows_and_keep_their_names():
    fits = pd.DataFrame(
        {"participant": ["007", "x"] * 2, "model": np.repeat(["decay", "delta"], 2), "c": 1}
    ).assign(alpha=[np.nan, np.nan, 0.1, 0.2])
    assert fl.simulate("delta", TASK, fits, seed=1)["participant"].unique().tolist() == ["007", "x"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"c": 1}, "no value is given for alpha"),
        ({"c": 1, "alpha": 2}, "within 0 to 1"),
        ({"c": 1, "alpha": np.nan}, "within 0 to 1"),
        ({"c": 1, "alpha": 0.1, "beta": 3}, "no parameter 'beta'"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(fl.ModelError, match=message):
        fl.simulate("delta", TASK, parameters)


def test_a_huge_table_is_refused():
    with pytest.raises(ValueError, match="choice_rates"):
        fl.simulate("delta", TASK, DELTA, n=10**9)


def test_long_tasks_recover_models_and_parameters():
    task = fl.Task(TASK.means, [fl.Phase("all", {"AB": 2000, "CA": 1000})])
    learners = pd.DataFrame({"c": [1.0, 1.3], "alpha": [0.2, 0.6], "decay": [0.2, 0.6]})
    recovered = fl.recover_parameters("delta", task, n=8, parameters=learners, seed=1)
    np.testing.assert_allclose(recovered["recovered"], recovered["true"], atol=0.15)
    fits = fl.recover_models(["delta", "decay"], task, n=8, parameters=learners, seed=1)
    np.testing.assert_array_equal(fl.confusion(fits), np.eye(2))


def test_tied_models_share_a_learner():
    fits = pd.DataFrame(
        {"generator": "a", "participant": [1, 1, 2, 2], "model": list("abab"), "bic": [5, 5, 1, 2]}
    )
    assert fl.confusion(fits).loc["a"].tolist() == [0.75, 0.25]


def test_version_1s_assignments_regenerate_from_their_secret():
    text = assignment_trials("ada", "a secret of version 1").to_csv(lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "38002c26ef08cd56"
