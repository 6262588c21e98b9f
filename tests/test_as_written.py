"""A rule gives what it gives in plain NumPy, or an error that says what to change."""

import itertools
import random
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.engine.trace import operations
from freqlearn.models import delta_rule, in_turn

DELTA = fl.get_model("delta")
POINT = {"c": 0.75, "alpha": 0.5}


def made_up_trials(seed=0, rewards=(-1, 0, 0, 0.5, 1, 1, 2, np.nan), n=40):
    rng = np.random.default_rng(seed)
    options = ["".join(rng.permutation(list("ABC"))[: rng.integers(2, 4)]) for _ in range(n)]
    choices = [rng.choice(list(offer)) for offer in options]
    return pd.DataFrame(
        {"participant": 1, "options": options, "choice": choices, "reward": rng.choice(rewards, n)}
    )


TRIALS = made_up_trials()


def rule_of(*lines, **known):
    """A rule with these lines after Delta's, as if from a notebook's cell."""
    cell = {"np": np, "random": random, **known}
    body = "\n    ".join(["value[choice] += alpha * (reward - value[choice])", *lines])
    exec(f"def rule(value, choice, offered, reward, alpha):\n    {body}", cell)
    return cell["rule"]


def by_hand(rule, trials, c, alpha):
    """The definition once more, without the library."""
    value, chances = np.zeros(3), []
    for trial in trials.itertuples():
        offered, choice = (
            np.sort(["ABC".index(x) for x in trial.options]),
            "ABC".index(trial.choice),
        )
        exponents = (3**c - 1) * value[offered]
        weights = np.exp(exponents - exponents.max())
        chances.append(weights[offered == choice][0] / weights.sum())
        if not np.isnan(trial.reward):
            rule(value, np.int64(choice), offered, np.float64(trial.reward), np.float64(alpha))
    return np.array(chances)


def assert_as_written(rule, trials=TRIALS, point=POINT):
    model, expected = DELTA.replace(update=rule), by_hand(rule, trials, **point)
    for plain in (False, True):
        found = fl.predict(model, trials, point, plain=plain)["p_choice"]
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-250)
    nll = -np.log(np.maximum(expected, 1e-300)).sum()
    assert fl.likelihood(model, trials, point)["nll"][0] == pytest.approx(nll)


def shrink(part, rate):
    part *= rate


def shrunk(part, rate):
    part = part * rate
    return part


@pytest.mark.parametrize(
    "lines",
    [
        "v = value[:]; v *= 1 - alpha",
        "shrink(value[1:], alpha)",
        "shrink(value[::-1][:2], alpha)",
        "shrink(value[offered], alpha)",  # a copy
        "shrink(value[0], alpha)",  # a number
        "value[...] = shrunk(value, alpha)",
        "old = value[:2]; value *= alpha; value[2] = old[0]",
        "old = value.copy(); value *= alpha; value[2] = old[0]",
        "x = np.where(reward > 0, 1.0, 2.0); y = x; y += 1; value[choice] *= x / 4",
        "value[::-1][choice] -= 0.25",
        "value[1 - choice] *= alpha",
        "value[offered] *= np.where(offered == choice, 1, alpha)",
        "value *= np.where(np.arange(len(value)) == choice, 1, alpha)",
        "value[np.argmax(value)] -= 0.25",
        "value[offered[value[offered].argmin()]] += alpha",
        "for option in offered: value[option] -= reward / len(offered)",
        "value[choice] += 1.0 * (reward > value[choice]) + (reward > 0.5)",
        "value[choice] += (value > 0).sum() + (reward > 0).astype(float)",
        "value[choice] += reward ** (4 * alpha) + (reward - 0.25) ** 17 / 1e4",
        "value[choice] += np.where(np.isnan(np.maximum(0, np.sqrt(reward))), 1, 2)",
        "value[choice] += np.where(np.isnan(np.sign(np.log(reward)) + 0 / reward), 1, 2)",
        "value[choice] += np.exp(800 * reward) == np.inf",
        "reward = reward * 2; value[choice] += reward",
    ],
)
def test_the_plain_result(lines):
    point = POINT | {"alpha": 0.75} if "**" in lines else POINT
    with np.errstate(all="ignore"):
        rule = rule_of(*lines.split("; "), shrink=shrink, shrunk=shrunk)
        assert_as_written(rule, point=point)


def forget(v, rate):
    v = v * rate


class Counter:
    calls = 0

    def count(self):
        self.calls += 1
        return self.calls


def count_in_default(seen=[]):  # noqa: B006
    seen.append(1)
    return len(seen)


REFUSED = {
    "value = value * 0.9": "makes a new value",
    "value = np.clip(value, 0, 1)": "makes a new value",
    "value = np.zeros(3)": "makes a new value",
    "value, old = value * 0.9, value": "makes a new value",
    "forget(value, 0.9)": r"in forget, `v = v \* rate` makes a new v",
    "return value * 0.9": "returns a result",
    "return value": "returns a result",
    "value[choice] += (reward > value[choice]) + (reward > 0.5)": r"True \+ True",
    "value[choice] += np.exp(reward > 0)": "three digits",
    "value[choice] += ~np.where(reward > 0, 1, 0)": "for comparisons",
    "x = np.where(value > 0, 1, 0); x[0] = alpha; value += x": "whole numbers",
    "value[choice] += reward**alpha": "power of a negative number",
    "value[choice] += np.random.normal()": "random numbers",
    "value[choice] += np.random.default_rng(0).random()": "random numbers",
    "value[choice] += rng.normal()": "random numbers",
    "value[choice] += normal()": "random numbers",
    "value[choice] += random.random() < 1e-9": "random numbers",
    "past.append(reward); value[choice] += past[0]": "change past",
    "value[choice] += last[0]; last[0] = reward": "change last",
    "value[choice] += table['last']; table['last'] = reward": "change table",
    "frozen['last'][0] = reward": "change frozen",
    "array[0] += 1; value[choice] /= array[0]": "change array",
    "note.n += 1; value[choice] += note.n > 1000": r"change note\.n",
    "global total; total += 1; value[choice] += total > 1000": "change total",
    "value[choice] += counter.count() > 1000": "change .*calls",
    "value[choice] += count_in_default() > 1000": "default argument of count_in_default",
    "value[choice] += next(ticks) > 1000": "remembers",
    "value *= 0.9 if isinstance(reward, float) else 1": "not do what they do in plain NumPy",
    "value[value > 1] = 1": "np.where",
    "value.sort()": "cannot be compiled",
    "value[choice] += round(reward)": "cannot be compiled",
    "value[choice] += np.sin(reward)": "np.sin cannot",
    "value[choice] += value.lenght": "'numpy.ndarray' object has no attribute 'lenght'",
    "value[choice] += value[offered][choice]": "IndexError",
    "own = np.zeros(3); own[choice] = 1; value += own": "zeros_like|cannot be compiled",
}


@pytest.mark.parametrize("lines", REFUSED)
@pytest.mark.parametrize("call", [fl.likelihood, fl.predict])
def test_refused_in_the_users_own_terms(lines, call):
    rng = np.random.default_rng(0)
    memories = {"past": [], "last": [0.0], "table": {"last": 0}, "array": np.zeros(1), "total": 0}
    rule = rule_of(
        *lines.split("; "),
        **memories,
        frozen=frozendict(last=[0.0]),
        **{"rng": rng, "normal": rng.normal, "note": SimpleNamespace(n=0), "counter": Counter()},
        **{"ticks": itertools.count(), "forget": forget, "count_in_default": count_in_default},
    )
    fl.likelihood(DELTA, TRIALS, POINT)  # having passed must not excuse the same arithmetic
    with pytest.raises(fl.ModelError, match=REFUSED[lines]) as caught:
        call(DELTA.replace(update=rule), TRIALS, POINT)
    assert not re.search("Symbolic|Node|Memory|Variable|freqlearn", str(caught.value))


@pytest.fixture
def lazily(tmp_path, monkeypatch):
    """A model whose cell imports from a helper, which Python has not loaded yet."""
    helper = "from numpy import exp\nfrom random import gauss"
    (tmp_path / f"{tmp_path.name}.py").write_text(helper)
    monkeypatch.syspath_prepend(tmp_path)

    def model(line):
        rule = rule_of(line)
        exec(f"lazy from {tmp_path.name} import exp, gauss", rule.__globals__)
        return DELTA.replace(update=rule)

    return model


def test_a_lazy_import_is_no_memory(lazily):
    line = "value *= exp(-alpha)"
    found = fl.predict(lazily(line), TRIALS, POINT)["p_choice"]
    np.testing.assert_allclose(found, by_hand(rule_of(line, exp=np.exp), TRIALS, **POINT))


def test_a_lazy_import_hides_no_random_draw(lazily):
    with pytest.raises(fl.ModelError, match="gauss draws random numbers"):
        fl.likelihood(lazily("value[choice] += gauss() > 9"), TRIALS, POINT)


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    def rule(value: NDArray, choice, offered, reward, alpha):  # noqa: F821
        value[choice] += alpha * (reward - value[choice])

    assert_as_written(rule)


def rebinds(value, alpha):
    value = value * alpha


def returns(value, alpha):
    return value * alpha


@pytest.mark.parametrize("rule", [rebinds, returns, partial(rebinds, alpha=0.5)])
def test_also_within_a_combination_and_without_feedback(rule):
    for changes in ({"update": in_turn(delta_rule, rule)}, {"without_feedback": rule}):
        with pytest.raises(fl.ModelError, match="never changes"):
            fl.fit(TRIALS, DELTA.replace(**changes))


def test_a_fit_does_not_hide_where_the_model_is_undefined():
    """A loss to the power gamma is a number only at the bounds, 0 and 1."""
    with pytest.raises(fl.ModelError, match=r"not numbers for participant 1 at c = .*alpha = "):
        fl.fit(TRIALS, DELTA.replace(update=rule_of("value[choice] += reward**alpha")))
    assert_as_written(rule_of("value[choice] += reward**alpha"), made_up_trials(rewards=(0, 1, 2)))


def test_the_order_of_offered_never_reveals_the_choice():
    def greedy(value, offered, epsilon):
        v = value[offered]
        first = np.where(v[0] >= v[1], 1 - epsilon / 2, epsilon / 2)
        return np.array([first, 1 - first])

    model = fl.Model("greedy", {"alpha": (0, 1), "epsilon": (0, 1)}, delta_rule, choose=greedy)
    choices = np.random.default_rng(1).choice(["A", "B"], 400)
    flips = pd.DataFrame({"participant": 1, "options": "AB", "choice": choices, "reward": 0})
    chosen_first = flips.assign(options=np.where(choices == "A", "AB", "BA"))
    for trials in (flips, chosen_first):
        assert fl.fit(trials, model)["nll"][0] == pytest.approx(400 * np.log(2), abs=3)
        nll = fl.likelihood(model, trials, {"alpha": 0.5, "epsilon": 0.2})["nll"][0]
        assert nll == pytest.approx(-np.log(np.where(choices == "A", 0.9, 0.1)).sum())


@pytest.mark.parametrize(
    "choose",
    [
        lambda value, offered, c: (c + value[offered]) / (c + value[offered]).sum(),
        lambda value, offered, c: (e := np.exp(3000 * c * value[offered])) / e.sum(),
    ],
)
def test_what_is_no_probability_is_never_returned(choose):
    model = DELTA.replace(choose=choose)
    trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": "A", "reward": [-2, 4, 1]})
    for call in (fl.likelihood, fl.predict, partial(fl.predict, plain=True)):
        with pytest.raises(fl.ModelError, match="within 0 to 1"):
            call(model, trials, POINT)


def test_the_check_catches_a_fault_in_the_engine(monkeypatch):
    monkeypatch.setitem(operations.ELEMENTWISE, np.less_equal, operations.ELEMENTWISE[np.less])
    model = DELTA.replace(update=rule_of("value[choice] += reward <= 0"))
    for call in (fl.likelihood, fl.predict):
        with pytest.raises(fl.ModelError, match="plain NumPy"):
            call(model, TRIALS, POINT)


def generated_lines(rng):
    """Dyadic numbers and no transcendental functions, so that ties are exact."""

    def fill(form, depth):
        kinds = {"N": number, "V": array}
        return re.sub("[NV]", lambda match: kinds[match[0]](depth - 1), form)

    def number(depth):
        leaves = ["reward", "alpha", "value[choice]", "value[0]", "value[offered[-1]]", "kept[0]"]
        forms = ["(N + N)", "(N - N)", "(N * alpha)", "abs(N)", "np.sign(N)", "np.minimum(N, N)"]
        forms += ["np.where(N >= N, N, 0)", "(0.5 * (N == N))", "V.max()", "V[choice]", "V.sum()"]
        forms += ["(N * ((N > 0) | (N < N)))", "V[V.argmax()]", "np.where(V[0] < N, -1, N)"]
        return rng.choice(leaves) if depth <= 0 else fill(rng.choice(forms), depth)

    def array(depth):
        forms = ["(V - N)", "np.maximum(V, N)", "V[::-1]", "np.where(V > N, V, N)", "(V + V)"]
        return "value" if depth <= 0 else fill(rng.choice(forms), depth)

    forms = ["value[choice] += N", "value[...] = V", "value[offered] -= N", "value[1:] *= 0.5"]
    forms += ["kept = V", "kept = value[1:]", "kept *= 0.5", "kept[0] = N", "value[choice - 1] = N"]
    lines = [fill(rng.choice(forms), rng.randint(1, 3)) for _ in range(5)]
    return ["kept = value[:]", *lines, "value[...] = np.clip(value, -4, 4)"]


@pytest.mark.parametrize("seed", range(25))
def test_generated_rules(seed):
    assert_as_written(rule_of(*generated_lines(random.Random(seed))), made_up_trials(seed, n=20))
