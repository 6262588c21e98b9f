"""The choice trace, the lapse and the side bias, against hand calculations."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import freqlearn as fl
from freqlearn.models import TEXTBOOK, with_choice_trace
from freqlearn.studies import don2019, hu2025

DELTA = fl.get_model("delta")
TRIALS = pd.DataFrame(
    {"participant": 1, "options": "AB", "choice": list("AABAA"), "reward": [1, 0, 0, None, 1]}
)


def test_a_hand_calculation():
    parameters = {"c": 1, "alpha": 0.5, "stay": 0.8, "fading": 0.25}
    value_gap = np.array([0, 0.5, 0.25, 0.25, 0.25])
    trace_gap = np.array([0, 1, 1.75, 1.3125 - 1, 1.3125 - 1])
    found = fl.predict(with_choice_trace(DELTA), TRIALS, parameters)["p_A"]
    assert found.tolist() == pytest.approx(expit(2 * value_gap + 0.8 * trace_gap).tolist())


@pytest.mark.parametrize("name", ["decay", "hybrid"])
@pytest.mark.parametrize("endings", ["_trace_side_lapse", "_lapse_side_trace"])
def test_all_three_on_any_choice_rule_in_any_order(name, endings):
    base = fl.sample_parameters(name, 1, seed=1).assign(c=0.7)
    trials = TRIALS.assign(on_screen=["AB", "BA", "BA", "AB", "BA"])
    odds = logit(fl.predict(name, trials, base)["p_A"])
    odds += 0.8 * np.array([0, 1, 1.75, 0.3125, 0.3125]) + 0.6 * np.array([-1, 1, 1, -1, 1])
    added = base.assign(stay=0.8, fading=0.25, side=0.6, lapse=0.2)
    found = fl.predict(name + endings, trials, added)["p_A"]
    np.testing.assert_allclose(found, 0.8 * expit(odds) + 0.1)


def test_a_side_bias_never_takes_the_order_of_options_for_the_screen():
    with pytest.raises(fl.TrialError, match="on_screen"):
        fl.fit(TRIALS, "delta_side")


def test_a_lapse_and_a_side_bias_are_recovered():
    task = fl.Task({"A": 0.8, "B": 0.2}, [fl.Phase("all", {"AB": 20_000})], sides="shuffled")
    truth = {"c": 2, "alpha": 0.3, "side": -1, "lapse": 0.2}
    fits = fl.fit(fl.simulate("delta_side_lapse", task, truth, seed=1), "delta_side_lapse")
    assert fits.loc[0, list(truth)].to_dict() == pytest.approx(truth, abs=0.15)


@pytest.mark.parametrize(
    "model",
    [
        fl.get_model("hybrid_trace_lapse"),
        TEXTBOOK["decay_pvl"],
        don2019.MODELS["delta"],
        hu2025.MODELS["decay_win"],
    ],
)
def test_a_model_survives_pickling(model):
    learner = fl.sample_parameters(model, 1, seed=1)
    copy = pickle.loads(pickle.dumps(model))
    assert fl.predict(copy, TRIALS, learner).equals(fl.predict(model, TRIALS, learner))
    assert copy.unit == model.unit


def test_a_parameter_of_the_same_name_is_never_replaced_silently():
    with pytest.raises(fl.ModelError, match="'stay', which is taken"):
        with_choice_trace(DELTA.replace(parameters={"c": (0, 5), "stay": (0, 1)}))
