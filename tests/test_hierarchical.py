"""The sampler against exact answers, and what a posterior must do for its user."""

import _thread
import os
import pickle
import runpy
import subprocess
import sys
import threading

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import freqlearn as fl
from freqlearn.engine.sample import chain, sampler
from freqlearn.estimation.hierarchical import evidence
from freqlearn.paths import PROJECT
from freqlearn.studies import don2019
from freqlearn.studies.downloads import DataUnavailableError

TASK = fl.Task({"A": 0.7, "B": 0.3, "C": 0.8, "D": 0.2}, [fl.Phase("all", {"AB": 60, "CD": 40})])


def learners(n, seed, mean=(-2.2, -1.5), spread=0.7):
    c, decay = expit(np.random.default_rng(seed).normal(mean, spread, (n, 2))).T
    return pd.DataFrame({"c": 5 * c, "decay": decay})


def assert_within_error(draws, expected):
    """The mean of each column of draws, by chain and draw, is within four Monte Carlo errors."""
    from arviz_stats.base import array_stats

    by_number = np.moveaxis(np.asarray(draws), -1, 0)
    assert (abs(by_number.mean(axis=(1, 2)) - expected) < 4 * array_stats.mcse(by_number)).all()


class Quadrature:
    """The exact posterior of a model with one parameter, on grids."""

    def __init__(self, trials):
        self.z = np.linspace(-22, 14, 3601)
        nll = fl.likelihood("cumulative", trials, {"c": 5 * expit(self.z)})["nll"]
        self.likelihood = np.exp(-nll.to_numpy()).reshape(-1, len(self.z))
        grid = np.meshgrid(np.linspace(-7, -1.5, 56), np.linspace(0.025, 3.475, 70))
        self.mean, self.spread = (each.ravel() for each in grid)
        self.density = stats.norm.pdf(self.z[:, None], self.mean, self.spread) * 0.01
        self.evidence = self.likelihood @ self.density
        log_weight = (
            np.log(self.evidence).sum(axis=0) - (self.mean / 2.5) ** 2 / 2 - self.spread**2 / 8
        )
        self.weight = (
            np.exp(log_weight - log_weight.max()) / np.exp(log_weight - log_weight.max()).sum()
        )

    def left_out(self):
        return -np.log((self.weight / self.evidence).sum(axis=1))

    def medians(self):
        people = self.likelihood * ((self.weight / self.evidence) @ self.density.T)
        return self.z[(people.cumsum(axis=1) < 0.5).sum(axis=1)]


@pytest.fixture(scope="module", params=[0.8, 0.0], ids=["varied", "identical"])
def one_parameter(request):
    c = 5 * expit(np.random.default_rng(1).normal(-4, request.param, 16))
    trials = fl.simulate("cumulative", TASK, {"c": c}, seed=1)
    return fl.fit_hierarchical(trials, "cumulative", seed=1), Quadrature(trials)


def test_against_quadrature(one_parameter):
    posterior, exact = one_parameter
    draws = posterior.to_arviz()["posterior"]
    both = np.concatenate([logit(draws["population"] / 5), draws["spreads"]], axis=2)
    assert_within_error(both, [exact.weight @ exact.mean, exact.weight @ exact.spread])
    assert_within_error(both**2, [exact.weight @ exact.mean**2, exact.weight @ exact.spread**2])
    np.testing.assert_allclose(
        logit(posterior.participants["estimate"] / 5), exact.medians(), atol=0.1
    )
    assert (posterior.population["ess"] >= 400).all()
    assert (posterior.population["r_hat"] <= 1.01).all()


@pytest.mark.parametrize("highest_k", [0.7, -np.inf], ids=["smoothed", "refitted"])
def test_evidence_leaves_the_person_out(one_parameter, highest_k, monkeypatch):
    posterior, exact = one_parameter
    monkeypatch.setattr(evidence, "FOLDS", 16)
    copy = pickle.loads(pickle.dumps(posterior))
    if highest_k < 0:  # refit for the two whom it matters to most
        monkeypatch.setattr(evidence, "HIGHEST_K", posterior.evidence["pareto_k"].nlargest(3).min())
    vars(copy).pop("evidence", None)
    table = copy.evidence
    errors = (table["log_evidence"] - exact.left_out()) / table["se"]
    assert errors.abs().max() < 5
    assert 0.3 < np.sqrt((errors**2).mean()) < 2.5
    assert table["se"].median() < 0.05
    assert table["refitted"].sum() >= 2 * (highest_k < 0)
    kept_in = np.log(exact.evidence @ exact.weight)
    assert (kept_in - table["log_evidence"]).mean() > 2 * abs(
        (exact.left_out() - table["log_evidence"]).mean()
    )


def test_against_quadrature_on_don_et_al():
    """The exact means come from integrating over each person on a grid, apart from this library."""
    try:
        trials = don2019.load_trials()
    except DataUnavailableError:
        pytest.skip("needs the participants' data")
    posterior = fl.fit_hierarchical(
        trials, "decay", priors=fl.Priors(spread_df=2), correlated=False, seed=1
    )
    draws = posterior.to_arviz()["posterior"]
    both = np.concatenate([logit(draws["population"] / [5, 1]), draws["spreads"]], axis=2)
    assert_within_error(both, [-2.973, -2.413, 0.916, 1.73])
    np.testing.assert_allclose(both.std(axis=(0, 1)), [0.095, 0.173, 0.077, 0.17], rtol=0.15)


def test_without_a_choice_to_make_the_posterior_is_the_prior():
    runs = pd.DataFrame({"participant": [1, 1, 2, 3, 4, 4], "condition": [*"xyxyxy"]})
    trials = runs.assign(options="A", choice="A", reward=1, age=runs["participant"] * 10)
    priors = fl.Priors(
        mean={"c": -1}, mean_sd=1, spread_scale={"c": 0.5}, effect_sd=0.7, correlation=3
    )
    posterior = fl.fit_hierarchical(
        trials, "delta", formula={"alpha": "~ age"}, priors=priors, seed=1
    )
    draws = posterior.to_arviz()["posterior"]
    means = logit(draws["population"] / [5, 1, 5, 1])
    assert_within_error(means, [-1, 0, -1, 0])
    assert_within_error((means - [-1, 0, -1, 0]) ** 2, 1)
    assert_within_error(draws["spreads"] ** 2, [0.25, 4, 0.25, 4])
    assert_within_error((draws["effects"] * np.std([10, 20, 30, 40])) ** 2, 0.49)
    assert_within_error(draws["correlations"] ** 2, 1 / (2 * 3 + 4 - 1))
    np.testing.assert_allclose(posterior.evidence["log_evidence"], 0, atol=0.15)


@pytest.mark.parametrize("name", ["delta", "decay", "hybrid"])
def test_simulation_based_calibration(name):
    calibration = runpy.run_path(str(PROJECT / "benchmarks/calibration.py"))
    settings = {"priors": fl.Priors(mean_sd=1, spread_scale=1), "n_people": 8, "max_draws": 25}
    ranks = pd.DataFrame(calibration["experiment"](name, seed, **settings) for seed in range(16))
    table = calibration["summary"](ranks.drop(columns="converged"))
    assert table["p"].min() * len(table) > 0.01
    assert table["50%"].mean() == pytest.approx(0.5, abs=0.15)
    assert table["95%"].mean() > 0.85


@pytest.fixture(scope="module")
def study():
    """Patients forget faster. Everyone is more consistent the second time, and c is a trait."""
    first = pd.concat([learners(50, 1), learners(50, 2, mean=(-2.2, -0.5))], ignore_index=True)
    second = pd.concat([learners(50, 3), learners(50, 4, mean=(-2.2, -0.5))], ignore_index=True)
    second["c"] = 5 * expit(logit(first["c"] / 5) + np.random.default_rng(5).normal(0.6, 0.3, 100))
    truth = pd.concat(
        {"first": first, "second": second}, names=["condition", "participant"]
    ).reset_index()
    trials = fl.simulate_conditions(
        "decay", dict.fromkeys(["first", "second"], TASK), truth, seed=1
    )
    trials = trials[(trials["participant"] % 10 > 0) | (trials["condition"] == "first")]
    people = pd.DataFrame(
        {"participant": range(100), "group": ["controls"] * 50 + ["patients"] * 50}
    )
    shuffled = people.sample(frac=1, random_state=1).astype(str)
    posterior = fl.fit_hierarchical(
        trials, "decay", formula="~ group", participants=shuffled, seed=1
    )
    return trials, truth, posterior


def test_groups_changes_and_reliability(study):
    _, truth, posterior = study
    gaps = posterior.difference({"group": "patients"}, {"group": "controls"}).set_index("parameter")
    assert (gaps.loc["decay", "low"] > 0).all()
    assert ((gaps.loc["c", "low"] < 0) & (gaps.loc["c", "high"] > 0)).all()
    assert posterior.effects.query("parameter == 'decay'")["estimate"].mean() == pytest.approx(
        1, abs=0.4
    )
    changes, retest = (x.set_index("parameter") for x in (posterior.changes, posterior.reliability))
    assert (
        changes.loc["c", "low"]
        > 0
        > changes.loc["decay", "low"]
        > -changes.loc["decay", "high"] - 1
    )
    assert retest.loc["c", "low"] > 0.3 > retest.loc["decay", "estimate"]
    true = truth.melt(["participant", "condition"], var_name="parameter")
    people = posterior.participants.astype({"condition": str}).merge(true)
    assert len(people) == 2 * 190
    assert people["value"].between(people["low"], people["high"]).mean() == pytest.approx(
        0.95, abs=0.04
    )


def test_draws_feed_predict_and_simulate(study):
    trials, _, posterior = study
    draws = posterior.draws(3)
    predicted = fl.predict("decay", trials, draws)
    last = fl.predict("decay", trials, draws[draws["draw"] == 2].drop(columns="draw"))
    pd.testing.assert_frame_equal(predicted[predicted["draw"] == 2].drop(columns="draw"), last)
    assert fl.simulate("decay", TASK, draws, seed=1)["participant"].nunique() == 3 * 190
    patients = posterior.new_people(4000, seed=1, group="patients")
    typical = posterior.typical(group="patients").query("parameter == 'decay'")["estimate"]
    np.testing.assert_allclose(patients.groupby("condition")["decay"].median(), typical, rtol=0.06)


def test_the_evidence_names_the_true_model_in_any_unit():
    trials = fl.simulate("decay", TASK, learners(40, 1), seed=1)
    fits = [fl.fit_hierarchical(trials, name, seed=1) for name in ("delta", "decay")]
    table = fl.compare_models(pd.concat(fit.evidence for fit in fits))
    assert table["deviance"].idxmin() == table["exceedance"].idxmax() == "decay"
    cents = fl.fit_hierarchical(trials.assign(reward=trials["reward"] * 100), "decay", seed=1)
    pd.testing.assert_frame_equal(cents.population, fits[1].population)
    assert set(cents.draws(1)["unit"]) == {100}


def with_likings(value, offered, c, like_a, like_b):
    liking = np.where(offered == 0, like_a, np.where(offered == 1, like_b, 0))
    return fl.softmax((3**c - 1) * value[offered] + liking)


def test_a_fixed_mean_and_a_shared_spread():
    likings = ["like_a", "like_b"]
    bounds = {"c": (0, 5)} | dict.fromkeys(likings, (-8, 8))
    model = fl.get_model("average").replace(name="likes", parameters=bounds, choose=with_likings)
    rng = np.random.default_rng(1)
    truth = {name: 16 * expit(rng.normal(0, 0.25, 60)) - 8 for name in likings}
    task = fl.Task(TASK.means, [fl.Phase("all", {"AC": 40, "BD": 40})])
    trials = fl.simulate(model, task, truth | {"c": 5 * expit(rng.normal(-1.5, 0.5, 60))}, seed=1)
    settings = {
        "fixed_means": dict.fromkeys(likings, 0),
        "shared_spread": likings,
        "independent": likings,
    }
    posterior = fl.fit_hierarchical(trials, model, **settings, seed=1)
    assert posterior.population.loc[1:, ["low", "high"]].eq(0).all(axis=None)
    first, second = posterior.spreads[1:].itertuples()
    in_sample = np.sqrt(np.mean(logit(np.array([*truth.values()]) / 16 + 0.5) ** 2))
    assert first.low == second.low < in_sample < first.high == second.high < 0.4
    assert posterior.correlations.empty


FEW = fl.simulate("decay", TASK, learners(12, 1), seed=1)


def unconverged(trials=FEW, model="decay", **settings):
    with pytest.raises(fl.ConvergenceError) as caught:
        fl.fit_hierarchical(trials, model, max_draws=20, seed=1, **settings)
    return caught.value


def test_at_the_limit_it_names_the_number_and_carries_the_draws():
    error = unconverged()
    assert error.diagnostics.loc[error.diagnostics["ess"].idxmin(), "name"] in str(error)
    assert error.draws["posterior"]["population"].shape == (4, 20, 2)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    monkeypatch.setattr(sampler, "LEAST_SHARE", 2)
    draws = []
    for threads in (1, 3, 12):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        draws.append(unconverged().draws["participants"]["c"].to_numpy().tolist())
    assert draws[0] == draws[1] == draws[2]


SAMPLE_AND_PRINT = """
import freqlearn as fl
task = fl.Task({"A": 0.6, "B": 0.4}, [fl.Phase("all", {"AB": 40})], sd=0.4)
trials = fl.simulate("decay", task, {"c": [0.2, 0.5, 0.9, 0.4], "decay": 0.2}, seed=1)
try:
    fl.fit_hierarchical(trials, "decay_win", max_draws=20, seed=1)
except fl.ConvergenceError as error:
    print(error.draws["posterior"]["spreads"].to_numpy().tolist())
"""


def test_another_processor_gives_the_same_draws():
    plain = {"NUMBA_CPU_NAME": "generic", "OPENBLAS_CORETYPE": "Nehalem"}
    here, generic = (
        subprocess.check_output([sys.executable, "-c", SAMPLE_AND_PRINT], env=os.environ | setting)
        for setting in ({}, plain)
    )
    assert len(here) > 1000
    assert here == generic


def test_ctrl_c_stops_the_chains(monkeypatch):
    sweeps, sweep = [], chain.Chain.sweep

    def counted(self, tuning):
        sweeps.append(threading.Event().wait(0.01))
        if len(sweeps) == 3:
            _thread.interrupt_main()
        return sweep(self, tuning)

    monkeypatch.setattr(chain.Chain, "sweep", counted)
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        fl.fit_hierarchical(FEW, "decay", seed=1)
    assert len(sweeps) <= 4 * 8
    assert threading.active_count() <= before + 1  # the progress bar keeps one


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"formula": "~ trial"}, "varies within a participant"),
        ({"formula": "c ~ age"}, "only the predictors"),
        ({"formula": "~ age"}, "no column 'age'"),
        ({"formula": {"alpha": "~ 1"}}, "`formula` must list some of c, decay"),
        (
            {"formula": "~ age", "participants": pd.DataFrame({"participant": [1], "age": 3})},
            "participant 2",
        ),
        ({"priors": fl.Priors(mean={"alpha": 1})}, "`priors` must list"),
        ({"fixed_means": {"c": 0}}, "inside 0 to 5"),
        ({"shared_spread": "c"}, "must list"),
    ],
)
def test_mistakes_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        fl.fit_hierarchical(FEW, "decay", **settings)


def test_the_prior_predictive_follows_the_priors():
    sure = fl.Priors(mean={"c": logit(0.3), "alpha": logit(0.2)}, mean_sd=1e-3, spread_scale=1e-3)
    found = fl.prior_predictive("delta", TASK, priors=sure, seed=1).groupby("options")["p"].mean()
    expected = fl.choice_rates("delta", TASK, {"c": 1.5, "alpha": 0.2}, n=6000, seed=2)["p"]
    np.testing.assert_allclose(found, expected, atol=0.01)
    assert fl.prior_predictive("delta", TASK, seed=1)["p"].std() > 0.1
