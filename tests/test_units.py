"""The unit of reward changes nothing, and whatever takes fits honours it."""

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.models import TEXTBOOK
from freqlearn.studies import don2019

PHASES = [fl.Phase("training", {"AB": 80, "CD": 40}), fl.Phase("test", {"CA": 20}, feedback=False)]
MEANS = {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25}
LEARNER = {"c": 1.5, "alpha": 0.3}
DELTA = fl.get_model("delta")


def task_paying(size):
    return fl.Task({name: mean * size for name, mean in MEANS.items()}, PHASES, sd=0.4 * size)


def times(trials, size):
    return trials.assign(reward=trials["reward"] * size)


@pytest.fixture(scope="module")
def trials():
    return fl.simulate("delta", task_paying(1), LEARNER, n=6, seed=1)


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_same_fits_in_any_power_of_ten(trials, name):
    if TEXTBOOK[name].binary_rewards:
        trials = trials.assign(reward=np.ceil(trials["reward"].clip(0, 1).round()))
    fits = fl.fit(trials, name)
    assert set(fits["unit"]) == {1}
    for size in (0.001, 100, 1000):
        scaled = fl.fit(times(trials, size), name)
        assert set(scaled["unit"]) == {size}
        np.testing.assert_allclose(scaled["nll"], fits["nll"], atol=1e-5)
        rates = [rate for rate in ("alpha", "decay") if rate in fits]
        firm = fits["undetermined"] == ""
        np.testing.assert_allclose(scaled.loc[firm, rates], fits.loc[firm, rates], atol=1e-3)


def test_delta_learners_paid_a_cent_are_still_delta_learners():
    trials = fl.simulate("delta", fl.Task(MEANS, PHASES), LEARNER, n=30, seed=1)
    comparison = fl.compare_models(fl.fit(times(trials, 0.01), ["delta", "decay"]))
    assert comparison.loc["delta", "protected_exceedance"] > 0.99


def test_given_the_unit_a_fit_ignores_the_others(trials):
    own = times(trials[trials["participant"] == 1], 25)
    others = times(trials[trials["participant"] > 1], 5000)
    together = fl.fit(pd.concat([own, others]), "hybrid", unit=25)
    pd.testing.assert_frame_equal(together[:1], fl.fit(own, "hybrid", unit=25), check_exact=True)


def test_a_high_floor_or_a_richer_condition_does_not_set_the_unit(trials):
    assert fl.fit(trials.assign(reward=trials["reward"] + 1000), "delta")["unit"][0] == 10
    both = pd.concat([trials.assign(condition="low"), times(trials, 1000).assign(condition="high")])
    nll = fl.fit(both, "delta").pivot(index="participant", columns="condition", values="nll")
    np.testing.assert_allclose(nll["high"], nll["low"], atol=1e-3)


@pytest.mark.parametrize("name", ["delta", "hybrid"])
def test_all_that_takes_fits_honours_their_unit(trials, name):
    cents, fits = times(trials, 100), fl.fit(trials, name)
    in_cents = fits.assign(unit=100.0)
    np.testing.assert_allclose(fl.likelihood(name, cents, in_cents)["nll"], fits["nll"])
    plain, scaled = fl.predict(name, trials, fits), fl.predict(name, cents, in_cents)
    for column in plain.columns[len(trials.columns) :]:
        is_amount = not column.startswith(("p_", "tally"))
        np.testing.assert_allclose(scaled[column], plain[column] * (100 if is_amount else 1))
    for call in (fl.simulate, fl.choice_rates, fl.choice_curves):
        one = call(name, task_paying(1), fits, n=20, seed=1)
        other = call(name, task_paying(100), in_cents, n=20, seed=1)
        column = "reward" if call is fl.simulate else "p"
        np.testing.assert_allclose(other[column], one[column] * (100 if call is fl.simulate else 1))


def test_validation_is_the_same_in_any_unit(trials):
    def results(size):
        task, table = task_paying(size), times(trials, size)
        return [
            fl.held_out(table, "delta", table["phase"] == "test")["gain"],
            fl.recover_parameters("delta", task, n=8, seed=1)["recovered"],
            fl.recover_parameters("delta", task, n=8, seed=1, parameters=LEARNER | {"unit": size})[
                "recovered"
            ],
            fl.recover_models(["delta", "decay"], task, n=8, seed=1)["nll"],
        ]

    for small, usual in zip(results(0.01), results(1), strict=True):
        np.testing.assert_allclose(small, usual, atol=1e-3)


def test_rows_in_several_units_and_rows_without_one(trials):
    fits = pd.DataFrame({"c": [1, 1, 1], "alpha": 0.3, "unit": [np.nan, 1, 0.5]})
    one = trials[trials["participant"] == 1]
    nll = fl.likelihood("delta", one, fits)["nll"]
    bare = fl.likelihood("delta", one, {"c": [1, np.log(5) / np.log(3)], "alpha": 0.3})["nll"]
    np.testing.assert_allclose(nll, bare[[0, 0, 1]])


def wins_above_50(value, choice, reward, alpha):
    value[choice] += alpha * ((reward > 50) - value[choice])


def own_delta(value, choice, reward, alpha):
    value[choice] = (1 - alpha) * value[choice] + alpha * reward


WITH_AMOUNTS = [
    DELTA.replace(update=wins_above_50),
    DELTA.replace(start={"value": 50}),
    DELTA.fix(c=0.02),
    DELTA.replace(choose=lambda value, offered, c: fl.softmax(c * value[offered])),
]


@pytest.mark.parametrize("model", WITH_AMOUNTS)
def test_a_models_own_amounts_keep_their_meaning(trials, model):
    points = times(trials, 100)
    pd.testing.assert_frame_equal(fl.fit(points, model), fl.fit(points, model, unit=1))
    with pytest.raises(fl.ModelError, match=r"unit=1 .* unit=0\.01"):
        fl.fit(times(trials, 0.01), model)


def test_other_models_take_the_tables_unit_but_the_papers_keep_theirs(trials):
    models = {"own": DELTA.replace(update=own_delta), "paper": don2019.MODELS["delta"]}
    fits = fl.fit(times(trials, 0.01), models | {"added": "delta_trace_lapse"})
    assert fits["unit"][:3].tolist() == [0.01, 1, 0.01]
