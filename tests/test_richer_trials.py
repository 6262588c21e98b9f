"""Columns, learning blocks and schedules, in fitting, prediction and simulation alike."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import freqlearn as fl
from freqlearn.studies import hu2025

LEARNER = {"c": 1, "alpha": 0.5}
NAN = np.nan


def table(options, choices, rewards, **columns):
    cells = {"participant": 1, "options": options, "choice": list(choices), "reward": rewards}
    return pd.DataFrame(cells | columns)


def assert_one_model(model, trials, parameters):
    """The simulated choices are as surprising as the model expects, by all three routes."""
    predicted = fl.predict(model, trials, parameters)
    p = predicted["p_A"]
    assert abs(((trials["choice"] == "A") - p).sum()) < 4 * np.sqrt((p * (1 - p)).sum())
    nll = fl.likelihood(model, trials, parameters)["nll"].sum()
    assert nll == pytest.approx(-np.log(predicted["p_choice"]).sum())
    few = trials[trials["participant"] <= 2]
    pd.testing.assert_frame_equal(
        fl.predict(model, few, parameters, plain=True), predicted.loc[few.index]
    )
    return nll


def test_forgone_outcomes_by_hand():
    trials = table(
        ["AB", "BC", "AB"],
        "ABA",
        [1, 0, NAN],
        on_screen=["AB", "ABC", "AB"],
        forgone_A=[9, 1, NAN],  # what the chosen option paid is not forgone
        forgone_B=[-1, NAN, NAN],
        forgone_C=[NAN, 4, NAN],
    )
    last = fl.predict("delta_forgone", trials, LEARNER | {"alpha_forgone": 0.25}).iloc[-1]
    assert last[["value_A", "value_B", "value_C"]].tolist() == [0.625, -0.125, 1]
    with pytest.raises(fl.TrialError, match="no column 'forgone_C'"):
        fl.fit(trials.drop(columns="forgone_C"), "delta_forgone")


def apart(value, choice, gain, loss, alpha, aversion):
    value[choice] += alpha * (gain - aversion * loss - value[choice])


def choose_by_price(value, offered, price, hurry, c):
    return fl.softmax((3**c - 1) * (1 - hurry) * (value - price)[offered])


AMOUNT = fl.Column(in_reward_units=True)
SHOPPER = fl.Model(
    "shopper",
    {"c": (0, 5), "alpha": (0, 1), "aversion": (0, 5)},
    apart,
    choose=choose_by_price,
    columns={
        "gain": AMOUNT,
        "loss": AMOUNT,
        "price": fl.Column(per_option=True, before_choice=True, in_reward_units=True),
        "hurry": fl.Column(before_choice=True),
    },
)


def test_declared_columns_by_hand():
    trials = table(
        "AB", "AAAA", [2, NAN, NAN, NAN], gain=3, loss=1, price_A=[0, 1, 0, 0], price_B=0.25
    ).assign(hurry=[0, 0, 0.5, 0.5])
    chances = expit(2 * np.array([0.25, 0.5 - 0.75, 0.75 / 2, 0.75 / 2]))
    learner = LEARNER | {"aversion": 2}
    np.testing.assert_allclose(fl.predict(SHOPPER, trials, learner)["p_A"], chances)
    amounts = ["reward", "gain", "loss", "price_A", "price_B"]
    in_cents = trials.assign(**(trials[amounts] * 100))
    nll = fl.likelihood(SHOPPER, in_cents, learner | {"unit": 100})["nll"][0]
    assert nll == pytest.approx(-np.log(chances).sum())
    with pytest.raises(fl.ModelError, match="empty cell"):
        fl.fit(trials.assign(loss=NAN), SHOPPER)


@pytest.mark.parametrize(
    "choose",
    [
        lambda offered, c, forgone: fl.softmax(c * np.isnan(forgone)[offered]),
        lambda value, offered, c, gain: fl.softmax(c * gain * value[offered]),
    ],
)
def test_a_choice_rule_cannot_read_what_follows_the_choice(choose):
    trials = table("AB", "AB", 1, gain=1, loss=0, forgone_A=1, forgone_B=1)
    with pytest.raises(fl.ModelError, match="known only after feedback"):
        fl.fit(trials, SHOPPER.replace(choose=choose, columns={"gain": AMOUNT, "loss": AMOUNT}))


def test_an_edited_schedule_is_played_and_its_model_recovered():
    task = fl.Task({"A": {1: 0.8, -2: 0.2}, "B": {0.3: 1}}, [fl.Phase("all", {"BA": 3000})])
    schedule, rng = fl.make_schedule(task, n=2, seed=1), np.random.default_rng(1)
    for option in "AB":
        schedule[f"gain_{option}"] = schedule[f"reward_{option}"].clip(lower=0)
        schedule[f"loss_{option}"] = -schedule[f"reward_{option}"].clip(upper=0)
        schedule[f"price_{option}"] = rng.random(6000)
    schedule = schedule.assign(hurry=rng.random(6000) / 2)[:-500]
    truth = {"c": 1.5, "alpha": 0.3, "aversion": 1.5}
    trials = fl.simulate(SHOPPER, schedule, truth, seed=2)
    np.testing.assert_allclose(trials["gain"] - trials["loss"], trials["reward"])
    assert set(trials.loc[trials["choice"] == "B", "reward"]) == {0.3}
    assert_one_model(SHOPPER, trials, truth)
    assert fl.fit(trials, SHOPPER)[list(truth)].mean().to_dict() == pytest.approx(truth, abs=0.15)
    with pytest.raises(fl.ModelError, match="make_schedule"):
        fl.simulate(SHOPPER, task, truth)


def test_everyone_plays_a_schedule_without_participants():
    schedule = pd.DataFrame({"options": ["AB", "CA"], "reward_A": [5, NAN], "reward_B": 5})
    trials = fl.simulate("delta", schedule.assign(reward_C=NAN), LEARNER, n=3, seed=1)
    assert trials["participant"].tolist() == [1, 1, 2, 2, 3, 3]
    assert trials["reward"].fillna(0).tolist() == [5, 0] * 3


@pytest.mark.parametrize("model", [fl.get_model("decay_win_trace"), hu2025.MODELS["delta"]])
def test_learning_blocks_are_runs_that_share_their_parameters(model):
    phases = [fl.Phase(name, {"AB": 15, "BC": 5}, restart=True) for name in "xyz"]
    task = fl.Task({"A": 0.7, "B": 0.3, "C": 0.5}, phases, sd=0.5)
    learner = fl.sample_parameters(model, 1, seed=3).assign(c=1)
    trials = fl.simulate(model, task, learner, n=200, seed=1)
    assert trials["learning_block"][:60].tolist() == [1] * 20 + [2] * 20 + [3] * 20
    as_runs = trials.rename(columns={"learning_block": "condition"})
    whole, parts = (fl.likelihood(model, each, learner) for each in (trials, as_runs))
    np.testing.assert_allclose(whole["nll"], parts.groupby("participant")["nll"].sum())
    p = fl.predict(model, trials, learner)["p_A"]
    np.testing.assert_allclose(p, fl.predict(model, as_runs, learner)["p_A"])
    rates = fl.choice_rates(model, task, learner, n=200, seed=1).query("options == 'AB'")["p"]
    np.testing.assert_allclose(rates, p[trials["options"] == "AB"].groupby(trials["phase"]).mean())


def test_each_block_has_its_own_unscored_first_trial():
    trials = table("AB", ["A", "A", None, "B", "B"], 1, learning_block=list("xxyyy"))
    model = fl.get_model("delta").replace(first_trial="unscored")
    assert fl.fit(trials, model)["n_trials"][0] == 2
    assert fl.likelihood(model, trials, LEARNER)["nll"][0] == pytest.approx(-2 * np.log(expit(1)))


def test_complete_feedback_and_options_that_cannot_be_chosen():
    phases = [
        fl.Phase("learning", {"ABC": 10, "(A)BC": 30}, feedback="complete"),
        fl.Phase("partial", {"AB": 10}),
    ]
    task = fl.Task({"A": 0.9, "B": 0.5, "C": 0.1}, phases, sd=0.1, sides="shuffled")
    learner = LEARNER | {"alpha_forgone": 0.5, "side": 1}
    trials = fl.simulate("delta_forgone_side", task, learner, n=300, seed=1)
    blocked = trials[trials["options"] == "BC"]
    assert (len(blocked), set(blocked["choice"]), blocked["on_screen"].nunique()) == (
        9000,
        {*"BC"},
        6,
    )
    forgone = trials.filter(like="forgone_")
    np.testing.assert_allclose(
        forgone.agg(["mean", "std"]), [[0.9, 0.5, 0.1], [0.1] * 3], atol=0.01
    )
    assert abs(forgone.corr().iloc[0, 2]) < 0.05
    assert (forgone.count(axis=1) == np.where(trials["phase"] == "learning", 2, 0)).all()
    nll = assert_one_model("delta_forgone_side", trials, learner)
    for change in ({"alpha_forgone": 0}, {"side": 0}):
        assert fl.likelihood("delta_forgone_side", trials, learner | change)["nll"].sum() > nll + 50


def test_reversals_and_listed_payoffs():
    rare_loss = {200: 0.8, -1050: 0.2}
    phases = [fl.Phase("x", {"AB": 5000}), fl.Phase("y", {"AB": 5000}, means={"A": 0.1, "B": 0.9})]
    task = fl.Task({"A": rare_loss, "B": 0.3}, phases)
    trials = fl.simulate("cumulative", task, {"c": 0}, seed=1)
    shares = trials.groupby(["phase", "choice"])["reward"].value_counts(normalize=True)
    assert shares["x", "A"].to_dict() == pytest.approx(rare_loss, abs=0.03)
    assert shares.xs(1, level="reward").tolist() == pytest.approx([0.3, 0.1, 0.9], abs=0.03)


def test_drift_is_a_random_walk_that_turns_back_at_its_limits():
    def means(**settings):
        task = fl.Task({"A": 50, "B": 90}, [fl.Phase("all", {"AB": 101})], 0, drift=2, **settings)
        return fl.make_schedule(task, n=1000, seed=1).set_index("trial")[["reward_A", "reward_B"]]

    free, bounded = means(), means(limits=(0, 100))
    assert free.loc[1].drop_duplicates().to_numpy().tolist() == [[50, 90]]
    np.testing.assert_allclose(free.loc[101].agg(["mean", "std"]), [[50, 90], [20, 20]], atol=2)
    assert abs(free.loc[101].corr().iloc[0, 1]) < 0.1
    np.testing.assert_allclose(bounded["reward_B"], abs(100 - abs(100 - free["reward_B"])))


@pytest.mark.parametrize(
    ("means", "offers", "settings", "message"),
    [
        ({"A": {1: 0.5, 0: 0.4}}, {"A": 1}, {}, "sum to 1"),
        ({"A": {1: 1}}, {"A": 1}, {"drift": 0.1}, "cannot drift"),
        ({"A": 0.5}, {"(A)": 1}, {}, "nothing to choose"),
        ({"A": 0.5}, {"AA": 1}, {}, "twice"),
        ({"A": 0.9}, {"A": 1}, {"limits": (0.2, 0.8)}, "within the `limits`"),
    ],
)
def test_bad_tasks(means, offers, settings, message):
    with pytest.raises(ValueError, match=message):
        fl.Task(means, [fl.Phase("all", offers)], **settings)


@pytest.mark.parametrize(
    ("name", "more", "values", "errors"),
    [
        ("delta", {}, [0, 2, NAN, -1], [4, -6, NAN, NAN]),
        ("delta_pvl", {"gamma": 0.5, "lambda": 2}, [0, 1, NAN, -1.5], [2, -5, NAN, NAN]),
        ("decay_win", {}, [0, 1, NAN, 0.5], [1, -1, NAN, NAN]),
    ],
)
def test_the_chosen_value_and_its_prediction_error(name, more, values, errors):
    trials = table("AB", ["A", "A", None, "A"], [4, -4, 1, NAN])
    found = fl.predict(name, trials, LEARNER | more)
    np.testing.assert_allclose(found[["chosen_value", "prediction_error"]].T, [values, errors])
