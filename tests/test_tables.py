"""Tables that were built in Python get the right answer or a refusal."""

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn import stats

TASK = fl.Task(
    {"A": 0.7, "B": 0.3}, [fl.Phase("training", {"AB": 40}), fl.Phase("test", {"AB": 20})]
)
TRIALS = fl.simulate("delta", TASK, {"c": 1, "alpha": 0.3}, n=4, seed=1)
FITS = fl.fit(TRIALS, "delta")


@pytest.mark.parametrize(
    "disordered",
    [
        TRIALS[::-1],
        TRIALS.sample(frac=1, random_state=1),
        TRIALS.sort_values("phase", kind="stable"),
    ],
)
def test_rows_that_contradict_the_trial_numbers(disordered):
    for call in (
        lambda: fl.fit(disordered, "delta"),
        lambda: fl.predict("delta", disordered, FITS),
    ):
        with pytest.raises(fl.TrialError, match=r"sort_values\(\['trial'\]\)"):
            call()
    mended = fl.fit(disordered.sort_values(["trial"]), "delta").sort_values("participant")
    assert mended["nll"].tolist() == FITS["nll"].tolist()


def test_trials_may_be_numbered_anew_in_each_phase():
    renumbered = TRIALS.assign(trial=TRIALS.groupby(["participant", "phase"]).cumcount())
    pd.testing.assert_frame_equal(fl.fit(renumbered, "delta"), FITS)
    for wrong in (renumbered.drop(columns="phase"), renumbered.sort_values("trial")):
        with pytest.raises(fl.TrialError):
            fl.fit(wrong, "delta")


@pytest.mark.parametrize("dropped", [[], ["trial"]])
@pytest.mark.parametrize(
    "doubled",
    [
        pd.concat([TRIALS, TRIALS]),
        pd.concat([TRIALS] * 3, ignore_index=True),
        pd.concat([TRIALS, TRIALS[:60]], ignore_index=True),
        pd.concat([TRIALS[:2], TRIALS[:2]]),
        TRIALS.merge(pd.DataFrame({"rater": [1, 2]}), how="cross"),
    ],
)
def test_a_table_that_is_there_twice(doubled, dropped):
    with pytest.raises(fl.TrialError, match=r"twice|more than once"):
        fl.fit(doubled.drop(columns=dropped), "delta")


def test_someone_who_only_alternates_is_no_copy():
    table = pd.DataFrame({"participant": 1, "options": "AB", "choice": [*"AB"] * 30, "reward": 1})
    assert fl.fit(table, "delta")["n_trials"][0] == 60


@pytest.mark.parametrize(
    ("rival", "rows"),
    [
        ({"first_trial": "unscored"}, TRIALS["trial"] <= 30),
        ({"first_trial": "unscored", "count_unscored": True}, TRIALS["trial"] <= 30),
        ({}, TRIALS["trial"] > 30),
    ],
)
def test_only_fits_of_the_same_trials_are_compared(rival, rows):
    other = fl.fit(TRIALS[rows], fl.get_model("delta").replace(name="rival", **rival))
    fits = pd.concat([fl.fit(TRIALS[TRIALS["trial"] <= 30], "delta"), other])
    for compare in (fl.compare_models, lambda table: fl.confusion(table.assign(generator="x"))):
        with pytest.raises(ValueError, match="scored other trials"):
            compare(fits)


def test_one_models_fits_are_not_anothers():
    for call in (fl.likelihood, fl.predict):
        with pytest.raises(fl.ModelError, match="only for delta"):
            call("decay_win", TRIALS, FITS)
    with pytest.raises(fl.ModelError, match="only for delta"):
        fl.simulate("decay_win", TASK, FITS)
    assert len(fl.likelihood("decay_win", TRIALS, FITS.drop(columns="model"))) == 4


RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "y": RNG.normal(size=60),
        "age": RNG.integers(18, 80, 60).astype(np.int8),
        "a": RNG.random(60) < 0.5,
        "b": RNG.random(60) < 0.5,
        "rt.ms": RNG.integers(200, 900, 60).astype(np.uint16),
        "g": np.arange(60) % 6,
    }
)
AGE, A, B, RT = (PEOPLE[name].astype(float) for name in ("age", "a", "b", "rt.ms"))


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(age^2)", AGE**2),
        ("I(age^-1)", 1 / AGE),
        ("log(age)", np.log(AGE)),
        ("I(a + b)", A + B),
        ("I(a - b)", A - B),
        ("I((age > 30) + (age > 50))", 1.0 * (AGE > 30) + (AGE > 50)),
        ("I(a | b)", np.maximum(A, B)),
        ("rt.ms", RT),
        ("I(rt.ms - 500.5)", RT - 500.5),
        ("I(-rt.ms)", -RT),
        ("as.factor(a)", A),
    ],
)
def test_formulas_calculate_as_r_does(term, values):
    model = stats.lm(f"y ~ {term}", PEOPLE)
    line = np.polyfit(values, PEOPLE["y"], 1)
    np.testing.assert_allclose(model.coefficients, line[::-1])
    np.testing.assert_allclose(model.predict(PEOPLE)["prediction"], np.polyval(line, values))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ age * (1|g) + a", r"Add the random term \(1\|g\) with \+"),
        ("y ~ age + (1|g):a", "Add the random term"),
        ("y ~ age - (1|g)", "Add the random term"),
        ("y ~ a * (age + (1|g))", "Add the random term"),
        ("y ~ age + (1|g/a)", "nested or crossed"),
        ("y ~ age + (1|g:a)", "nested or crossed"),
        ("y ~ rt.sec + (1|g)", "no column 'rt.sec'"),
        ("y ~ poly(age, 2) + (1|g)", "no function poly"),
        ("y ~ I(age > 30 & a) + (1|g)", "each comparison in brackets"),
    ],
)
def test_formulas_that_would_mean_something_else(formula, message):
    with pytest.raises(stats.RegressionError, match=message):
        stats.lmer(formula, PEOPLE)


def test_a_forest_plot_takes_a_regressions_table():
    table = stats.lm("y ~ age", PEOPLE).table
    segments = [each.get_segments()[0][:, 0] for each in fl.plots.forest(table).axes[0].collections]
    np.testing.assert_allclose(segments, table[["low", "high"]])
