"""Single precision guides the search, and must never decide a result."""

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.engine.compile.elementary import DRAFT
from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.search import optima
from freqlearn.engine.surface import score_points
from freqlearn.models import TEXTBOOK, softmax
from freqlearn.paths import SHARED_FITS_VARIABLE
from freqlearn.studies import hu2025
from freqlearn.trials import code_trials

TASK = fl.Task({"A": 0.7, "B": 0.3, "C": 0.5}, [fl.Phase("all", {"AB": 60, "ABC": 20})], sd=0.4)
PAIR = fl.Task({"A": 0.7, "B": 0.3}, [fl.Phase("all", {"AB": 80})], sd=0.4)


def best_on_a_grid(model, trials, n):
    objective = Objective(model, Runs.of(code_trials(trials)))
    axes = [np.linspace(low, high, n) for low, high in model.parameters.values()]
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    runs = range(trials["participant"].nunique())
    return np.array([objective.scores(np.full(len(points), run), points).nll.min() for run in runs])


@pytest.mark.parametrize("name", ["delta", "decay_pvl", "hybrid"])
def test_a_draft_is_near_the_exact_likelihood_and_slopes(name):
    trials = fl.simulate("delta", TASK, {"c": 1, "alpha": 0.3}, seed=1)
    objective = Objective(TEXTBOOK[name], Runs.of(code_trials(trials)))
    points = fl.sample_parameters(name, 50, seed=1)[list(TEXTBOOK[name].parameters)]
    points, runs = points.assign(c=points["c"] / 10).to_numpy(), np.zeros(50, np.int64)
    exact, (checked, prepared, _) = objective.scores(runs, points, slopes=True), objective.parts[0]
    for slopes in (False, True):
        kernel = checked.likelihood_kernel(slopes, DRAFT)
        draft = score_points(kernel, slopes, prepared, runs, np.ones(50), points)
        assert 0 < abs(draft.nll / exact.nll - 1).max() < 1e-4
    np.testing.assert_allclose(draft.gradient, exact.gradient, 1e-3, 1e-2)


@pytest.mark.parametrize("name", ["delta", "decay_pvl", "hybrid"])
def test_a_fit_reports_the_exact_likelihood_of_its_parameters(name):
    trials = fl.simulate(name, TASK, fl.sample_parameters(name, 10, seed=1), seed=1)
    fits = fl.fit(trials, name)
    np.testing.assert_allclose(fits["nll"], fl.likelihood(name, trials, fits)["nll"], 1e-12)


def overflowing_choice(value, offered, c):
    weights = np.exp(50 * c * value[offered])
    return weights / weights.sum()


def offset_rule(value, choice, reward, alpha):
    value[choice] += alpha * (reward + 1e6 - value[choice])


def belief_rule(belief, reward, trust):
    for_a = belief * np.where(reward > 0, trust, 1 - trust)
    belief[...] = for_a / (for_a + (1 - belief) * np.where(reward > 0, 1 - trust, trust))


@pytest.mark.parametrize(
    "changes",
    [{"choose": overflowing_choice}, {"update": offset_rule, "start": {"value": 1e6}}],
    ids=["overflow", "cancellation"],
)
def test_a_model_that_single_precision_cannot_run_is_fitted_all_the_same(changes):
    model = TEXTBOOK["delta"].replace(unit=1, **changes)
    trials = fl.simulate("delta", PAIR, {"c": 2, "alpha": 0.3}, n=5, seed=1)
    assert (fl.fit(trials, model)["nll"] <= best_on_a_grid(model, trials, 200) + 1e-6).all()


def test_an_optimum_that_single_precision_hides_is_found():
    """The belief passes 1 - 1e-11 and comes back. Low trust makes a second, worse optimum."""

    def choose(belief, offered, trust):
        sure = softmax(np.where(offered == 0, 4 * belief, 2))
        return np.where(trust > 0.7, sure, softmax(np.where(offered == 0, -(trust**2), 0)))

    bounds = {"trust": (0.5, 0.75)}
    model = fl.Model("sure", bounds, belief_rule, start={}, shared={"belief": 0.5}, choose=choose)
    reward = np.repeat([1, -1], [30, 90]) * np.linspace(1, 2, 120)
    trials = pd.DataFrame(
        {"participant": 1, "options": "AB", "reward": reward, "trial": range(120)}
    )
    trials["choice"] = np.repeat(["A", "B"], [60, 60])
    assert fl.fit(trials, model)["nll"][0] <= best_on_a_grid(model, trials, 500)[0] + 0.01


def test_an_optimum_at_the_edge_of_a_cap_is_found():
    """A first loss starts every value below the clip, and choices are random until one leaves."""
    model = hu2025.MODELS["delta_pvl"]
    truth = {"c": 4.8, "alpha": 0.0004, "gamma": 0.0001, "lambda": 3.65}
    schedule = fl.make_schedule(hu2025.TASKS["Frequency"], n=8, seed=1)
    schedule.loc[schedule["trial"] == 1, schedule.columns.str.startswith("reward")] = -0.5
    trials = fl.simulate(model, schedule, pd.DataFrame([truth]), seed=1)
    assert (fl.fit(trials, model)["nll"] <= fl.likelihood(model, trials, truth)["nll"] + 0.01).all()


def test_a_narrow_optimum_along_a_bent_edge_is_found():
    """Jumps cut a bent valley into steps. The lowest step is tiny, and far from the second."""

    def choose(offered, x, y, z):
        off_the_bend = abs(y - 0.2 - 2.4 * (x - 0.5) ** 2)
        in_valley = (off_the_bend < 0.04) * (abs(z - x) < 0.2) * (x > 0.2)
        lead = 0.9 * in_valley - 0.1 * abs(x - 0.2) - 0.1 * off_the_bend
        lead = lead + 0.5 * in_valley * (abs(x - 0.8) < 0.004) * (off_the_bend < 0.01)
        return softmax(np.where(offered == 0, lead, 0))

    model = fl.Model("valley", dict.fromkeys("xyz", (0, 1)), start={}, choose=choose)
    trials = pd.DataFrame(
        {"participant": 1, "options": "AB", "choice": "A", "reward": 1, "trial": range(60)}
    )
    lowest = 60 * np.log1p(np.exp(-(0.9 - 0.1 * 0.6 + 0.5)))
    found = [fl.fit(trials, model, seed=seed)["nll"][0] for seed in range(20)]
    assert np.mean(np.array(found) < lowest + 0.1) >= 0.75


def test_shared_fits_are_the_same_and_are_not_searched_again(monkeypatch, tmp_path):
    trials = fl.simulate("hybrid", TASK, fl.sample_parameters("hybrid", 6, seed=1), seed=1)
    changed = trials.assign(reward=trials["reward"].mask(trials.index == 100, 2.0))
    calls = [(trials, {}), (changed, {}), (trials, {"seed": 1}), (trials, {"unit": 10})]
    alone = [fl.fit(table, "hybrid", **settings) for table, settings in calls]
    monkeypatch.setenv(SHARED_FITS_VARIABLE, str(tmp_path))
    searched, fill = [], optima.Search.fill
    monkeypatch.setattr(
        optima.Search, "fill", lambda *given: (searched.extend(given[1]), fill(*given))
    )
    fl.fit(trials[trials["participant"] > 4], "hybrid")
    everyone = set(range(6))
    for (table, settings), expected, new in zip(
        calls, alone, [{0, 1, 2, 3}, {1}, everyone, everyone], strict=True
    ):
        searched.clear()
        pd.testing.assert_frame_equal(
            fl.fit(table, "hybrid", **settings), expected, check_exact=True
        )
        assert set(searched) == new
