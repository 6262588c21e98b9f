"""The compiled code: its arithmetic, its derivatives, its cache, and the same bits everywhere."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.engine.compile import cache
from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.trace.tracing import trace
from freqlearn.models import TEXTBOOK
from freqlearn.trials import code_trials

TWO_TRIALS = pd.DataFrame({"participant": 1, "options": "AB", "choice": "A", "reward": [1.0, 1.0]})
GAIN = 1.0


@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (np.exp, np.linspace(-600, 600, 4001)),
        (np.log, np.geomspace(1e-300, 1e300, 4001)),
        (np.log, np.linspace(0.5, 2, 4001)),
    ],
)
def test_elementary_functions_are_accurate(function, inputs):
    def keep(result, reward):
        result[...] = function(reward)

    model = fl.Model("function", {"c": (0, 5)}, keep, shared={"result": 0})
    trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": "A", "reward": inputs})
    results = fl.predict(model, trials, {"c": 0})["result"]
    np.testing.assert_allclose(results[1:], function(inputs[:-1]), rtol=2e-15)


def objective_of(name, n=1):
    model = fl.get_model(name)
    phases = [fl.Phase("a", {"AB": 20, "ABC": 10}), fl.Phase("b", {"CA": 10}, feedback=False)]
    task = fl.Task(dict.fromkeys("ABC", 0.4), phases, sd=None if model.binary_rewards else 1)
    low, high = np.transpose(list(model.parameters.values()))
    point = low + (high - low) * np.linspace(0.15, 0.6, len(low))
    trials = fl.simulate(model, task, dict(zip(model.parameters, point, strict=True)), n=n, seed=1)
    return Objective(model, Runs.of(code_trials(trials))), point


@pytest.mark.parametrize(
    "name", ["decay", "decay_pvl", "delta_uncertainty", "hybrid_delta_decay_trace", "hybrid_lapse"]
)
def test_gradients_match_finite_differences(name):
    objective, point = objective_of(name)
    k = len(point)
    points = point + 1e-6 * np.vstack([np.zeros(k), np.eye(k), -np.eye(k)])
    nll, gradient, _ = objective.scores(np.zeros(len(points), int), points, slopes=True)
    np.testing.assert_allclose(gradient[0], (nll[1 : 1 + k] - nll[1 + k :]) / 2e-6, atol=1e-6)


def test_the_information_is_the_variance_of_the_gradient():
    objective, point = objective_of("delta_asymmetric", n=4000)
    _, gradient, information = objective.scores(
        np.arange(4000), np.tile(point, (4000, 1)), slopes=True
    )
    mean, scale = information.mean(axis=0), gradient.std(axis=0)
    np.testing.assert_allclose(mean / np.outer(scale, scale), np.corrcoef(gradient.T), atol=0.1)


def test_only_win_models_are_found_to_jump():
    jumps = {name: set(trace(model, 4, [2]).jumps) for name, model in TEXTBOOK.items()}
    assert {name: found for name, found in jumps.items() if found} == {
        "decay_win": {"alpha"},
        "hybrid": {"alpha"},
        "hybrid_delta_decay_win": {"alpha"},
        "hybrid_delta_pvl_decay_win": {"alpha", "gamma", "lambda"},
    }


def learned(rule, **settings):
    """The value that one reward leaves, read back from the compiled likelihood at beta = 2."""
    model = fl.Model("same name", {"c": (0, 5)}, rule, **settings)
    p = 2 * np.exp(-fl.likelihood(model, TWO_TRIALS, {"c": 1})["nll"][0])
    return round(float(np.log(p / (1 - p)) / 2), 6)


def test_cached_code_is_never_served_to_another_model(monkeypatch):
    def closure(gain):
        def rule(value, choice, reward):
            value[choice] += gain * reward

        return rule

    def with_setting(value, choice, reward, gain=0.3):
        value[choice] += gain * reward

    def with_global(value, choice, reward):
        value[choice] += GAIN * reward

    assert [learned(closure(gain)) for gain in (0.1, 0.2)] == [0.1, 0.2]
    assert [learned(with_setting), learned(with_setting, settings={"gain": 0.4})] == [0.3, 0.4]
    assert learned(with_global) == 1
    monkeypatch.setitem(globals(), "GAIN", 0.5)
    assert learned(with_global) == 0.5
    for operator, expected in (("+=", 1), ("-=", -1)):  # a notebook cell, edited and run again
        cell = {}
        exec(f"def rule(value, choice, reward): value[choice] {operator} reward", cell)
        assert learned(cell["rule"]) == expected


def test_kernels_come_from_disk_unless_damaged(tmp_path, monkeypatch):
    compiled, compile_kernel = [], cache._compile
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "_compile", lambda code: compiled.append(1) or compile_kernel(code))

    def as_in_a_new_process():
        monkeypatch.setattr(cache, "_loaded", {})
        return fl.likelihood("cumulative", TWO_TRIALS, {"c": 1})["nll"][0], len(compiled)

    nll = pytest.approx(np.log(2) + np.log1p(np.exp(-2)))
    assert as_in_a_new_process() == (nll, 1)
    assert as_in_a_new_process() == (nll, 1)
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-20])
    assert as_in_a_new_process() == (nll, 2)


def test_a_truncated_cache_of_the_loops_is_rebuilt(tmp_path):
    script = (
        "import pandas, freqlearn; from freqlearn.engine.runs import Runs\n"
        "trials = pandas.DataFrame(dict(participant=1, options='BA', choice=['B'], reward=1))\n"
        "print(Runs.of(freqlearn.trials.code_trials(trials)).trials.slot)"
    )

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment).strip()

    assert run() == b"[1]"
    for pattern in ("*.nbc", "*.nbi"):
        (file,) = tmp_path.rglob(pattern)
        size = file.stat().st_size
        file.write_bytes(file.read_bytes()[: size // 2])
        assert run() == b"[1]"
        assert file.stat().st_size > 0.9 * size


FIT_AND_PRINT = """
import freqlearn as fl
task = fl.Task({"A": 0.6, "B": 0.4, "C": 0.5}, [fl.Phase("all", {"AB": 40, "ABC": 20})], sd=0.4)
trials = fl.simulate("decay", task, {"c": 0.5, "decay": 0.2}, n=5, seed=1)
print(fl.fit(trials, ["delta", "decay_pvl", "hybrid"]).drop(columns="bic").to_numpy().tolist())
"""


def test_a_processor_without_wide_vectors_or_fused_arithmetic_gives_the_same_bits():
    here, generic = (
        subprocess.check_output([sys.executable, "-c", FIT_AND_PRINT], env=os.environ | setting)
        for setting in ({}, {"NUMBA_CPU_NAME": "generic"})
    )
    assert b"hybrid" in here
    assert here == generic
