"""`fit_population` against quadrature, and against populations that are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

import freqlearn as fl
from freqlearn.models import account
from freqlearn.studies.counting import fit_account

PHASES = [fl.Phase("training", {"AB": 40, "CD": 20}), fl.Phase("test", {"CA": 20}, feedback=False)]
TASK = fl.Task({"A": 0.7, "B": 0.3, "C": 0.8, "D": 0.2}, PHASES)
GRID = np.linspace(-14, 6, 2001)


@pytest.fixture(scope="module")
def trials():
    c = 5 * expit(np.random.default_rng(1).normal(-4, 0.8, 40))
    return fl.simulate("cumulative", TASK, {"c": c}, seed=1)


@pytest.fixture(scope="module")
def fitted(trials):
    return fl.fit_population(trials, "cumulative", seed=1)


def likelihoods(trials):
    nll = fl.likelihood("cumulative", trials, {"c": 5 * expit(GRID)})["nll"]
    return np.exp(-nll.to_numpy()).reshape(-1, len(GRID))


def exact_evidence(rows, mean, log_spread):
    return np.log(rows @ stats.norm.pdf(GRID, mean, np.exp(log_spread)) * 0.01)


def exact_mode(rows):
    def depth(x):
        prior = -((x[0] / 2.5) ** 2) / 2 - np.exp(2 * x[1]) / 8 + x[1]
        return -exact_evidence(rows, *x).sum() - prior

    return minimize(depth, [-4, 0], method="Nelder-Mead").x


def test_the_mode_is_quadratures(trials, fitted):
    mean, log_spread = exact_mode(likelihoods(trials))
    assert fitted.population.table.loc["c", "mean"] == pytest.approx(mean, abs=0.02)
    assert fitted.population.summary.loc["c", "spread"] == pytest.approx(np.exp(log_spread), 0.03)


def test_left_out_evidence_is_quadratures_for_all_trials_and_for_the_test(trials, fitted):
    test, fold = trials["phase"] == "test", np.arange(40) % 5
    whole, training = likelihoods(trials), likelihoods(trials[~test])
    exact = np.empty((2, 40))
    for n in range(5):
        mode = exact_mode(whole[fold != n])
        exact[:, fold == n] = [exact_evidence(rows[fold == n], *mode) for rows in (whole, training)]
    assert np.allclose(fitted.evidence()["log_evidence"], exact[0], atol=0.1)
    later = fitted.evidence(test)
    assert np.allclose(later["log_evidence"], exact[0] - exact[1], atol=0.1)
    assert (later["n_trials"] == 20).all()


def test_the_order_in_which_runs_interleave_changes_nothing(trials, fitted):
    mixed = trials.sort_values(["trial", "participant"])
    again = fl.fit_population(mixed, "cumulative", seed=1).evidence(mixed["phase"] == "test")
    pd.testing.assert_frame_equal(again, fitted.evidence(trials["phase"] == "test"))


def test_evidence_goes_into_a_comparison_but_not_beside_that_of_other_trials(trials, fitted):
    rival = fl.fit_population(trials, "average", seed=1)
    both = pd.concat([fitted.evidence(), rival.evidence()])
    assert fl.compare_models(both).index[0] == "cumulative"
    with pytest.raises(ValueError, match="trials"):
        fl.compare_models(pd.concat([fitted.evidence(), rival.evidence(trials["phase"] == "test")]))


def test_resampled_populations_scatter_by_about_the_standard_error(fitted):
    means = [each.table.loc["c", "mean"] for each in fitted.resampled(60)]
    least = fitted.population.summary.loc["c", "spread"] / np.sqrt(40)
    assert 0.8 * least < np.std(means) < 1.8 * least


def test_new_people_have_the_populations_means_and_covariance():
    table = pd.DataFrame({"mean": [1, -2], "alpha": [1, 0.6], "c": [0.6, 0.5]}, ["alpha", "c"])
    people = fl.Population(fl.get_model("delta"), table).new_people(20_000, seed=1)
    log_odds = stats.logistic.ppf(people[["alpha", "c"]] / [1, 5])
    assert np.allclose(log_odds.mean(axis=0), [1, -2], atol=0.03)
    assert np.allclose(np.cov(log_odds.T), table[["alpha", "c"]], atol=0.04)


def test_likings_keep_a_mean_of_zero_and_their_spread_is_recovered():
    model, rng = account("average", repetition=False), np.random.default_rng(1)
    truth = {f"liking_{x}": 10 * expit(rng.normal(0, 0.4, 300)) - 5 for x in "ABCD"}
    truth |= {"c_average": 1, "rate_average": 0.3, "lapse": 0.02}
    found = fit_account(fl.simulate(model, TASK, truth, seed=1), model).population.summary
    assert (found.filter(like="liking", axis=0)["typical"] == 0).all()
    assert np.allclose(found.filter(like="liking", axis=0)["spread"], 0.4, atol=0.06)


def test_too_few_people_are_refused(trials):
    with pytest.raises(fl.TrialError, match="5 or more participants"):
        fl.fit_population(trials[trials["participant"] < 5], "cumulative")
