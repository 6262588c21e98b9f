"""The accounts against a learner written out with dicts, and against the textbook models."""

import math
import pickle
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.models import account, delta_rule, renamed
from freqlearn.models.counts import COUNTS

MEANS = {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25}
TEST = fl.Phase("test", {"CA": 6, "AB": 3, "ABCD": 3}, feedback=False)
PARTIAL = fl.Task(MEANS, [fl.Phase("training", {"AB": 12, "CD": 8}), TEST], sd=0.4)
COMPLETE = fl.Task(
    MEANS, [fl.Phase("training", {"ABC": 8, "(A)BC": 6, "CD": 6}, "complete"), TEST], sd=0.4
)
SHARED = {"stick": 0.7, "reinforce": 1.5, "stick_rate": 0.4, "settle": 2.5, "settle_rate": 0.2}
SHARED |= {"lapse": 0.1, "liking_A": 0.3, "liking_B": -0.2, "liking_C": 0.1, "liking_D": 0.6}


def by_hand(count, trials, c, rate):
    value, habit, usual = dict.fromkeys(MEANS, 0.5), defaultdict(float), 0.5
    for trial in trials.to_dict("records"):
        offered, choice, reward = trial["options"], trial["choice"], trial["reward"]
        pairs = [(x, y) for x in offered for y in offered if x != y]
        weight = {
            x: math.exp(
                (3**c - 1) * value[x]
                + np.mean([habit[pair] for pair in pairs if pair[0] == x])
                + SHARED[f"liking_{x}"]
            )
            for x in offered
        }
        yield 0.9 * weight[choice] / sum(weight.values()) + 0.1 / len(offered)

        goal, pace = (2.5, 0.2) if math.isnan(reward) else (0.7 + 1.5 * (reward - 0.5), 0.4)
        for pair in pairs:
            habit[pair] += pace * (goal * (pair[0] == choice) - habit[pair])
        if math.isnan(reward):
            continue
        seen = {x: trial.get(f"forgone_{x}", math.nan) for x in MEANS} | {choice: reward}
        seen = {x: paid for x, paid in seen.items() if not math.isnan(paid)}
        shown = {*seen, *offered}
        for x in MEANS:
            kept = (1 - rate) * value[x]
            value[x] = {
                "average": kept + rate * seen[x] if x in seen else value[x],
                "sum": kept + seen.get(x, 0),
                "wins": kept + (x in seen and seen[x] > usual),
                "choices": kept + (x == choice),
                "share": kept + rate * (x == choice) if x in shown else value[x],
                "showings": kept + (x in shown),
            }[count]
        usual += rate * (np.mean(list(seen.values())) - usual)


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("count", COUNTS)
def test_each_count_with_commitment_is_as_worked_by_hand(count, complete):
    model = account(count, complete=complete)
    parameters = SHARED | {f"c_{count}": 0.6, f"rate_{count}": 0.15}
    trials = fl.simulate(model, COMPLETE if complete else PARTIAL, parameters, seed=1)
    found = fl.predict(model, trials, parameters)["p_choice"]
    assert np.allclose(found, list(by_hand(count, trials, 0.6, 0.15)))


def test_without_commitment_a_pair_with_one_weight_at_zero_is_the_textbook_model():
    trials = fl.simulate("decay", PARTIAL, {"c": 0.5, "decay": 0.2}, seed=1)
    model = pickle.loads(pickle.dumps(account("average + sum", repetition=False, liked="")))
    ours = {"c_average": 0, "rate_average": 0.9, "c_sum": 0.5, "rate_sum": 0.2, "lapse": 0}
    textbook = fl.likelihood("decay", trials, {"c": 0.5, "decay": 0.2})
    assert np.allclose(fl.likelihood(model, trials, ours)["nll"], textbook["nll"])


def test_a_task_with_other_options_is_refused():
    trials = pd.DataFrame({"participant": 1, "options": ["BC", "CD"], "choice": "C", "reward": 1})
    with pytest.raises(fl.ModelError, match="made for 4 options, and a run has 3"):
        fl.likelihood(account("nothing"), trials, SHARED)


@pytest.mark.parametrize("name", ["summ", "sum + sum", ""])
def test_an_unknown_count_is_refused(name):
    with pytest.raises(fl.ModelError, match="counts some of average"):
        account(name)


def test_only_the_search_limits_the_parameters():
    model = account("average + sum")
    trials = fl.simulate(model, PARTIAL, fl.sample_parameters(model, 2, seed=1), seed=1)
    with pytest.raises(fl.ModelError, match="at most 12 parameters"):
        fl.fit(trials, model)


def test_renaming_an_argument_that_the_rule_lacks_is_refused():
    with pytest.raises(ValueError, match="no argument 'rate'"):
        renamed(delta_rule, rate="alpha")
