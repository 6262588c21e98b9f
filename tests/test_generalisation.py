import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.validation.generalisation import generalisation_test, observed_curves

MEANS = {"A": 0.8, "B": 0.2, "C": 0.5}
TASK = fl.Task(
    MEANS, [fl.Phase("learn", {"AB": 20, "CB": 10}), fl.Phase("probe", {"AB": 5}, False)]
)
LEARNERS = pd.DataFrame({"c": [0.5, 2.0], "alpha": [0.1, 0.4]})
RANDOM = {"c": 0, "alpha": 0.5}


@pytest.fixture(scope="module")
def trials():
    return fl.simulate("delta", TASK, LEARNERS, n=60, seed=1)


def test_a_random_learner_has_the_error_of_a_flat_line(trials):
    result = generalisation_test(
        "delta", TASK, trials, RANDOM, averages={"all": ["AB", "CB"]}, n=20
    )
    nth = trials.groupby(["participant", "options"]).cumcount()
    shares = (trials["choice"] == trials["options"].str[0]).groupby([trials["options"], nth]).mean()
    expected = ((shares - 0.5) ** 2).groupby("options").mean() ** 0.5
    assert result.errors["rmse"].tolist() == pytest.approx([*expected, expected.mean()])
    assert result.errors["se"].tolist() == pytest.approx([0, 0, 0], abs=1e-12)
    assert len(result.curves) == TASK.n_trials


def test_the_monte_carlo_error_is_the_spread_over_seeds(trials):
    runs = pd.concat(
        generalisation_test("delta", TASK, trials, {"c": 3, "alpha": 0.4}, n=205, seed=seed).errors
        for seed in range(30)
    ).groupby("options")
    assert runs["se"].mean().tolist() == pytest.approx(runs["rmse"].std().tolist(), rel=0.35)


def test_the_generating_model_predicts_best():
    many = fl.simulate("delta", TASK, LEARNERS, n=3000, seed=2)
    fits = pd.concat([LEARNERS.assign(model="delta"), LEARNERS.assign(model="decay", decay=0.1)])
    errors = generalisation_test(["delta", "decay"], TASK, many, fits, seed=3).errors
    rmse = errors.groupby("model")["rmse"].max()
    assert rmse["delta"] < 0.015 < rmse["decay"]


def test_an_unanswered_trial_is_a_presentation_but_no_choice():
    trials = pd.DataFrame(
        {"participant": [1, 1, 2, 2], "options": "BC", "choice": [None, "C", "B", "C"]}
    )
    curves = observed_curves(TASK, trials.assign(reward=np.nan))
    assert curves.to_numpy().tolist() == [["CB", 1, 0.0], ["CB", 2, 1.0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": "ABC"}, "A with B with C"),
        ({"participant": 1, "trial": lambda trials: trials.index}, "more .B trials"),
        ({"condition": lambda trials: trials["participant"] % 2}, "several conditions"),
    ],
)
def test_trials_from_another_task_are_refused(trials, change, message):
    with pytest.raises(ValueError, match=message):
        generalisation_test("delta", TASK, trials.assign(**change), RANDOM)
