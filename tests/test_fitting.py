"""The search against closed forms and SciPy, and what a fit must not depend on."""

import _thread
import math
import threading

import numba
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import freqlearn as fl
from freqlearn.engine import parallel

TASK = fl.Task(
    {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25},
    [fl.Phase("training", {"AB": 40, "CD": 20}), fl.Phase("test", {"CA": 10}, feedback=False)],
    sd=0.4,
)


@pytest.fixture(scope="module")
def trials():
    return fl.simulate("decay", TASK, {"c": 0.5, "decay": 0.2}, n=12, seed=1)


def test_closed_form():
    """After one reward of 1 for A, the best beta is the log-odds of choosing A."""
    trials = pd.DataFrame(
        {
            "participant": 1,
            "options": "AB",
            "choice": list("AAAAAAAAABB"),
            "reward": [1] + [None] * 10,
        }
    )
    fit = fl.fit(trials, "cumulative").iloc[0]
    nll = math.log(2) - 8 * math.log(0.8) - 2 * math.log(0.2)
    assert 3 ** fit["c"] - 1 == pytest.approx(math.log(4), abs=0.002)
    assert fit[["nll", "bic", "aic"]].tolist() == pytest.approx(
        [nll, 2 * nll + math.log(11), 2 * nll + 2]
    )


@pytest.mark.parametrize("scale", [1, -1, 500])
@pytest.mark.parametrize("name", ["delta", "decay", "delta_asymmetric"])
def test_scipy_finds_nothing_better_at_any_scale_of_reward(trials, name, scale):
    run = trials[trials["participant"] == 1].assign(reward=lambda table: table["reward"] * scale)
    model = fl.get_model(name)
    names, fit = list(model.parameters), fl.fit(run, model)
    grid = fl.sample_parameters(model, 20_000, seed=1)
    grid["c"] = 5 * (grid["c"] / 5) ** 6
    surface = fl.likelihood(model, run, grid)
    polished = minimize(
        lambda point: fl.likelihood(model, run, dict(zip(names, point, strict=True)))["nll"][0],
        surface.loc[surface["nll"].idxmin(), names].to_numpy(float),
        bounds=list(model.parameters.values()),
        options={"maxiter": 5},
    )
    assert fit["nll"][0] <= polished.fun + 0.001
    assert fl.likelihood(model, run, fit)["nll"][0] == fit["nll"][0]


def test_a_fit_ignores_the_rest_of_the_table(trials):
    strangers = fl.simulate(
        "delta",
        fl.Task(dict.fromkeys("0ABXYZ", 0.5), [fl.Phase("all", {"0AX": 30, "BYZ": 7})]),
        {"c": 1, "alpha": 0.3, "participant": [101, 102]},
        seed=2,
    )
    own = trials[trials["participant"] == 7]
    interleaved = pd.concat([strangers, trials]).sort_values("trial", kind="stable")
    models = ["decay", fl.get_model("hybrid").replace(shared={})]  # it averages over all options
    together = fl.fit(interleaved, models).query("participant == 7").reset_index(drop=True)
    pd.testing.assert_frame_equal(together, fl.fit(own, models), check_exact=True)


def test_the_number_of_threads_changes_nothing(trials, monkeypatch):
    monkeypatch.setattr("freqlearn.engine.search.optima.EVALUATED_TRIALS_A_PIECE", 1)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        curves = fl.choice_curves("delta", TASK, {"c": 1, "alpha": 0.2}, n=5000, seed=1)
        results.append((fl.fit(trials, ["delta", "decay_win"]), curves))
    for one, several in zip(*results, strict=True):
        pd.testing.assert_frame_equal(one, several, check_exact=True)


def test_unanswered_trials_change_nothing(trials):
    skipped = trials.iloc[::9].assign(choice=None, reward=-5.0)
    padded = pd.concat([skipped, trials]).sort_index(kind="stable")
    pd.testing.assert_frame_equal(fl.fit(padded, "decay"), fl.fit(trials, "decay"))


def test_conditions_are_separate_runs(trials):
    paired = trials.assign(
        participant=(trials["participant"] + 1) // 2, condition=trials["participant"] % 2
    )
    fits = fl.fit(paired, "delta")
    assert fits["nll"].tolist() == fl.fit(trials, "delta")["nll"].tolist()
    assert fits["condition"].tolist() == [1, 0] * 6


def test_options_may_be_words_or_numbers(trials):
    words = dict(zip("ABCD", ["ant", "bee", "cat", "dog"], strict=True))
    worded = trials.assign(
        options=trials["options"].map(lambda offer: " | ".join(words[each] for each in offer)),
        choice=trials["choice"].map(words),
    )
    digits = str.maketrans("ABCD", "1234")
    numbered = trials.assign(
        options=trials["options"].str.translate(digits).astype(int),
        choice=trials["choice"].str.translate(digits).astype(float),
    )
    for renamed in (worded, numbered):
        pd.testing.assert_frame_equal(fl.fit(renamed, "decay"), fl.fit(trials, "decay"))


@pytest.mark.parametrize(("count_unscored", "n"), [(False, 69), (True, 70)])
def test_n_in_bic(trials, count_unscored, n):
    model = fl.get_model("delta").replace(first_trial="unscored", count_unscored=count_unscored)
    fits = fl.fit(trials, model)
    np.testing.assert_allclose(fits["nll"], fl.fit(trials, "delta")["nll"] - math.log(2), atol=1e-5)
    np.testing.assert_allclose(fits["bic"], 2 * fits["nll"] + 2 * math.log(n))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("choice", "Z", "Row 5 .*'Z' was not among the options"),
        ("reward", "lots", "Row 5 .*'lots' is not a number"),
        ("reward", math.inf, "Row 5 .*not a number"),
        ("options", "AA", "Row 5 .*twice"),
        ("participant", None, "Row 5 .*participant is empty"),
    ],
)
def test_bad_cells_are_named(trials, column, cell, message):
    broken = trials.astype({column: object})
    broken.loc[5, column] = cell
    with pytest.raises(fl.TrialError, match=message):
        fl.fit(broken, "delta")


def test_bad_tables_are_refused(trials):
    with pytest.raises(fl.TrialError, match="no column 'reward'"):
        fl.fit(trials.drop(columns="reward"), "delta")
    with pytest.raises(fl.TrialError, match="no answered trial to score for participant 3"):
        fl.fit(trials.assign(choice=trials["choice"].where(trials["participant"] != 3)), "delta")
    many = [f"x|{n}" for n in range(200)]
    with pytest.raises(ValueError, match="at most 100 different options"):
        fl.fit(
            pd.DataFrame({"participant": 1, "options": many, "choice": "x", "reward": 1}), "delta"
        )


def test_ctrl_c_abandons_the_remaining_work():
    done = []

    def work(piece):
        if piece in (3, 300):  # Python drops a Ctrl-C that lands in the garbage collector
            _thread.interrupt_main()
        done.append(threading.Event().wait(0.01))

    with pytest.raises(KeyboardInterrupt):
        parallel.run_all(work, range(10_000), "Waiting")
    assert len(done) < 10_000


def test_long_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setenv("FREQLEARN_PROGRESS", "1")
    monkeypatch.setattr(parallel, "QUIET_SECONDS", 0)
    assert parallel.run_all(abs, [-1, -2], "Fitting") == [1, 2]
    assert "Fitting" in capsys.readouterr().err
