"""Learning rules against hand calculation, and the compiled engine against plain Python."""

import math

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.models import TEXTBOOK
from freqlearn.studies import don2019, hu2025

ALL_MODELS = {
    f"{source} {name}": model
    for source, models in {
        "textbook": TEXTBOOK,
        "don": don2019.MODELS,
        "hu": hu2025.MODELS | hu2025.HYBRIDS,
    }.items()
    for name, model in models.items()
}


def table(options, choices, rewards):
    return pd.DataFrame(
        {"participant": 1, "options": options, "choice": choices, "reward": rewards}
    )


def random_trials(rng, binary, n=60):
    """Offers of one to four options, with unanswered trials and trials without feedback."""
    options = ["".join(rng.permutation(list("ABCD"))[: rng.integers(1, 5)]) for _ in range(n)]
    choices = [None if rng.random() < 0.1 else rng.choice(list(offer)) for offer in options]
    rewards = rng.integers(2, size=n) if binary else rng.normal(0.3, 1, n)
    hidden = (rng.random(n) < 0.2) | (np.arange(n) > n - 20)
    return table(options, choices, np.where(hidden, np.nan, rewards))


def plain_python(model, trials, parameters):
    """Each answered choice's probability, from the model's own rules run on NumPy arrays."""
    return fl.predict(model, trials, parameters, plain=True)["p_choice"].dropna().to_numpy()


@pytest.mark.parametrize("name", ALL_MODELS)
def test_the_engine_agrees_with_the_rules_run_as_plain_python(name):
    model, rng = ALL_MODELS[name], np.random.default_rng(1)
    trials = random_trials(rng, model.binary_rewards)
    grid = fl.sample_parameters(model, 3, seed=2).assign(c=[0.3, 1.0, 2.5])
    scores = fl.likelihood(model, trials, grid)["nll"]
    for parameters, nll in zip(grid.to_dict("records"), scores, strict=True):
        expected = plain_python(model, trials, parameters)
        predicted = fl.predict(model, trials, parameters)["p_choice"].dropna()
        np.testing.assert_allclose(predicted, expected, rtol=1e-10)
        assert nll == pytest.approx(-np.log(expected[model.first_trial != "scored" :]).sum())


@pytest.mark.parametrize(
    ("model", "parameters", "a", "b"),
    [
        ("average", {}, (1 - 4) / 2, 4),
        ("cumulative", {}, 1 - 4, 4),
        ("delta", {"alpha": 0.5}, 0.5 + 0.5 * (-4 - 0.5), 2),
        ("decay", {"decay": 0.25}, 0.75**2 - 4, 3),
        ("delta_decay_rate", {"alpha": 0.5, "retention": 0.5}, 0.125 + 0.5 * (-4 - 0.25), 1),
        ("delta_asymmetric", {"alpha_pos": 0.5, "alpha_neg": 0.1}, 0.5 - 0.45, 2),
        ("delta_pvl", {"alpha": 0.5, "gamma": 0.5, "lambda": 3}, 0.5 + 0.5 * (-6 - 0.5), 1),
        ("decay_pvl", {"decay": 0.5, "gamma": 0.5, "lambda": 3}, 0.25 - 6, 1),
        ("decay_win", {"alpha": 0.5}, 0.25, 0.5),
    ],
)
def test_values_by_hand(model, parameters, a, b):
    trials = table("AB", ["A", "B", "B", "A", "A"], [1, 4, None, -4, 0])
    last = fl.predict(model, trials, {"c": 1} | parameters).iloc[-1]
    assert [last["value_A"], last["value_B"]] == pytest.approx([a, b])
    assert last["p_A"] == pytest.approx(1 / (1 + math.exp(2 * (b - a))))


def test_uncertainty_is_the_spread_of_a_beta_distribution():
    trials = table("AB", "A", [1, 1, 0, 1])
    last = fl.predict("delta_uncertainty", trials, {"c": 1, "alpha": 0, "w": -2}).iloc[-1]
    gap = math.sqrt(1 / 25) - math.sqrt(1 / 12)  # Beta(3, 2) against Beta(1, 1)
    assert last["p_A"] == pytest.approx(1 / (1 + math.exp(2 * 2 * gap)))


def test_the_textbook_softmax_is_exact_where_both_papers_saturate():
    trials = table(["AB"] * 4 + ["CD"], list("AABAC"), [0, 10, 9.99, None, None])
    beta_gap = (3**4.9 - 1) * (10 * 0.9999 - 9.99)
    p = {
        source: fl.predict(model, trials, {"c": 4.9, rate: 0.0001})["p_choice"][3]
        for source, model, rate in [
            ("textbook", "decay", "decay"),
            ("don", don2019.MODELS["decay"], "decay"),
            ("hu", hu2025.MODELS["decay"], "alpha"),
        ]
    }
    assert p == pytest.approx({"textbook": 1 / (1 + math.exp(-beta_gap)), "don": 0.5, "hu": 0.5})


def test_a_rule_for_trials_without_feedback():
    def remember(last, choice):
        last *= 0
        last[choice] = 1

    def repeat(last, offered, stickiness):
        return fl.softmax(stickiness * last[offered])

    model = fl.Model(
        "sticky",
        {"stickiness": (-5, 5)},
        remember,
        {"last": 0},
        choose=repeat,
        without_feedback=remember,
    )
    # Six repeats and two switches after the first trial: the best stickiness is their log-odds.
    fits = fl.fit(table("AB", list("AAAABBBBA"), None), model)
    assert fits["stickiness"][0] == pytest.approx(math.log(6 / 2), abs=0.002)


def test_a_model_may_have_no_parameters():
    def guess(offered):
        return np.ones(len(offered)) / len(offered)

    fits = fl.fit(table(["AB", "ABC"], "A", 1), fl.Model("guessing", {}, start={}, choose=guess))
    assert fits["bic"][0] == pytest.approx(2 * math.log(6))


def test_numpy_functions_in_rules():
    def rule(value, mean, choice, reward, alpha):
        old = value[choice]
        value[...] = np.clip(np.tanh(value) + np.where(value > value.mean(), 0.1, -0.1), -0.5, 2)
        value[choice] = old + np.log(1 + np.square(reward)) * alpha**1.5 - np.sqrt(abs(mean)) / 3
        mean += (np.max(value) - value.min()) * ((reward > 0) & ~(old < 0)) * np.exp(-alpha)
        value[0] = 2**-alpha * value[0]

    model = fl.Model("odd", {"c": (0, 5), "alpha": (0, 1)}, rule, shared={"mean": 0.2})
    trials, parameters = random_trials(np.random.default_rng(3), False), {"c": 1.0, "alpha": 0.4}
    predicted = fl.predict(model, trials, parameters)["p_choice"].dropna()
    np.testing.assert_allclose(predicted, plain_python(model, trials, parameters), rtol=1e-10)


def branches(value, choice, reward, alpha):
    if reward > value[choice]:
        value[choice] += alpha


def rebinds(value, choice, reward, alpha):
    value = value * alpha
    value[choice] += reward


def uses_math(value, choice, reward, alpha):
    value[choice] += math.exp(alpha * reward)


def misspells(value, choice, rewrd, alpha):
    value[choice] += alpha * rewrd


def draws(value, choice, alpha):
    value[choice] += alpha * np.random.default_rng().random()


def omits_times(value, choice, reward, alpha):
    value[choice] += alpha(reward - value[choice])


def takes_root(value, choice, alpha):
    value[choice] += np.sqrt(-1 - alpha)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"update": branches}, r"at `if reward > value\[choice\]:`.*np.where"),
        ({"update": rebinds}, "never changes value"),
        ({"update": uses_math}, "NumPy's functions"),
        ({"update": misspells}, "asks for 'rewrd'"),
        ({"update": draws}, "random numbers"),
        ({"update": omits_times}, r"Is a \* missing"),
        ({"update": takes_root}, "not numbers for participant 1"),
        ({"update": None}, "`update=` missing"),
        ({"parameters": {"alpha": (0, 1)}}, 'needs "c"'),
        ({"parameters": {"c": (5, 0)}}, "finite bounds"),
        ({"start": {"value": "high"}}, "must start at one number"),
        ({"choose": lambda value, c: fl.softmax(c * value)}, "for each option on offer"),
        ({"choose": lambda value, offered, c: c * value[offered]}, "sum to 1"),
        ({"choose": lambda value, offered, c: 1.0 * (c * value[offered] >= 0)}, "sum to 1"),
    ],
)
def test_mistakes_get_a_short_message(changes, message):
    with pytest.raises(fl.ModelError, match=message) as caught:
        fl.fit(table(["AB", "AB", "CD"], list("ABC"), 1), fl.get_model("delta").replace(**changes))
    assert len(str(caught.value)) < 400


def test_counting_models_refuse_other_rewards():
    with pytest.raises(fl.ModelError, match="0 or 1"):
        fl.fit(table("AB", "A", [1, 0.5]), "decay_uncertainty")
