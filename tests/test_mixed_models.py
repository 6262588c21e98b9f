"""The regressions against lme4, statsmodels and closed forms, and their refusals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special
from scipy import stats as scipy_stats

from freqlearn import stats
from freqlearn.stats import RegressionError, glm, glmer, lm, lmer
from freqlearn.stats.optimum import minimise

FOLDER = Path(__file__).parent / "lme4"
DATA = pd.read_csv(FOLDER / "data.csv")
LME4 = pd.read_csv(FOLDER / "fits.csv", dtype={"random_sd": str})


@pytest.mark.parametrize("formula", LME4["formula"].unique())
def test_agrees_with_lme4(formula):
    expected = LME4[LME4["formula"] == formula]
    first = expected.iloc[0]
    model = getattr(stats, first["engine"])(formula, DATA)
    names = model.table.index.str.replace(r"[\[\] ]", "", regex=True).str.replace("**", "^")
    assert list(names) == list(expected["term"].replace("(Intercept)", "Intercept"))
    assert_allclose(model.table["estimate"], expected["estimate"], atol=1e-5)
    assert_allclose(model.table["se"], expected["se"], rtol=1e-4)
    assert_allclose(model.table["df"], expected["df"], rtol=1e-4)
    assert_allclose(model.table["p"], expected["p"], atol=1e-4)
    assert_allclose(model.random_sd, np.array(first["random_sd"].split(), float), atol=1e-4)
    assert model.log_likelihood == pytest.approx(first["log_likelihood"], abs=1e-5)
    assert model.singular == first["singular"]


def test_zero_variance_gives_ordinary_regression():
    mixed = lmer("flat ~ x + arm + (1 | id)", DATA)
    assert mixed.random_sd.tolist() == [0]
    assert_allclose(mixed.table, lm("flat ~ x + arm", DATA).table, rtol=1e-7)


def test_linear_estimates_agree_with_statsmodels():
    expected = smf.mixedlm("y ~ x + trait", DATA, groups="id").fit()
    model = lmer("y ~ x + trait + (1 | id)", DATA)
    assert_allclose(model.coefficients, expected.fe_params, atol=1e-4)
    assert model.log_likelihood == pytest.approx(expected.llf, abs=1e-5)


@pytest.mark.parametrize("spread", [2, 1e3])
def test_two_rows_a_person_give_the_paired_test(spread):
    random = np.random.default_rng(0)
    scores = random.normal(size=(12, 2)) + spread * random.normal(size=(12, 1))
    data = pd.DataFrame({"y": scores.ravel(), "id": np.arange(12).repeat(2), "after": [0, 1] * 12})
    row = lmer("y ~ after + (1 | id)", data)["after"]
    expected = scipy_stats.ttest_rel(scores[:, 1], scores[:, 0])
    assert_allclose(row[["statistic", "p", "df"]], [*expected, 11], rtol=1e-5)
    assert_allclose(row[["low", "high"]], expected.confidence_interval(), rtol=1e-5)


def test_counts_and_shuffled_trials_give_the_same_fit():
    trials = DATA.loc[DATA.index.repeat(10)]
    trials["won"] = np.tile(np.arange(10), len(DATA)) < trials["k"]
    from_rows = glmer("won ~ x + (1 + x | id)", trials.sample(frac=1, random_state=0))
    from_counts = glmer("cbind(k, 10 - k) ~ x + (1 + x | id)", DATA)
    assert_allclose(from_rows.table, from_counts.table, atol=1e-7)
    assert from_rows.n_observations == from_counts.n_observations == len(trials)


@pytest.mark.parametrize(("fit", "outcome"), [(lmer, "y"), (glmer, "hit")])
def test_units_of_a_predictor_do_not_change_its_test(fit, outcome):
    formula = f"{outcome} ~ x + (1 + x | id)"
    rescaled = fit(formula, DATA.assign(x=DATA["x"] * 1e4 + 1e6))["x"]
    assert_allclose(
        rescaled[["statistic", "df"]], fit(formula, DATA)["x"][["statistic", "df"]], 1e-6
    )


@pytest.mark.parametrize(("fit", "outcome"), [(lmer, "y"), (glmer, "hit")])
@pytest.mark.parametrize("seed", range(12))
def test_small_samples_converge_to_one_answer_whatever_the_row_order(fit, outcome, seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"id": np.arange(15).repeat(12), "x": random.normal(size=180)})
    effects = random.normal(size=(15, 2)) * random.choice([0, 0.3, 1], 2)
    mean = effects[data["id"], 0] + (0.5 + effects[data["id"], 1]) * data["x"]
    data["y"] = mean + random.normal(size=180)
    data["hit"] = random.random(180) < special.expit(mean)
    formula = f"{outcome} ~ x + (1 + x | id)"
    shuffled = data.sample(frac=1, random_state=seed)
    assert_allclose(fit(formula, data).table, fit(formula, shuffled).table, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(("fit", "outcome"), [(lmer, "y"), (glmer, "hit")])
def test_a_contrast_is_the_coefficient_under_another_reference(fit, outcome):
    formula = f"{outcome} ~ x * arm + (1 | id)"
    contrast = fit(formula, DATA).contrast({"x": 1, "arm[c]:x": 1})
    assert_allclose(contrast, fit(formula, DATA, reference={"arm": "c"})["x"], rtol=1e-6)


def test_predictions_agree_with_statsmodels():
    new = pd.DataFrame({"x": [-1.0, 2.0], "arm": ["c", "a"]})
    columns = ["prediction", "low", "high"]
    expected = smf.ols("y ~ x * arm", DATA).fit().get_prediction(new).summary_frame(alpha=0.1)
    predicted = lm("y ~ x * arm", DATA).predict(new, level=0.9)
    assert_allclose(predicted[columns], expected[["mean", "mean_ci_lower", "mean_ci_upper"]])
    expected = smf.logit("hit ~ x * arm", DATA).fit(disp=0).get_prediction(new).summary_frame()
    predicted = glm("hit ~ x * arm", DATA).predict(new)
    assert_allclose(predicted[columns], expected[["predicted", "ci_lower", "ci_upper"]], 1e-6)


def test_clustered_errors_agree_with_statsmodels():
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": DATA["id"]}}
    expected = smf.ols("y ~ x", DATA).fit(use_t=True, **clusters)
    assert_allclose(lm("y ~ x", DATA, cluster="id").table["p"], expected.pvalues)
    expected = smf.logit("hit ~ x", DATA).fit(disp=0, **clusters)
    rows = len(DATA)  # statsmodels also corrects for the number of coefficients
    se = glm("hit ~ x", DATA, cluster="id").table["se"] * np.sqrt((rows - 1) / (rows - 2))
    assert_allclose(se, expected.bse, rtol=1e-6)


def test_awkward_columns():
    data = DATA.assign(arm=pd.Categorical(DATA["arm"], ["unused", "c", "b", "a"]))
    data = data.rename(columns={"x": "lambda", "trait": "trait score"}).convert_dtypes()
    model = lmer("y ~ lambda + `trait score` + arm + (1 | id)", data)
    assert list(model.table.index) == ["Intercept", "lambda", "trait score", "arm[b]", "arm[a]"]
    assert_allclose(model["lambda"], lmer("y ~ x + trait + arm + (1 | id)", DATA)["x"], 1e-6)


@pytest.mark.parametrize(
    ("fit", "formula", "change", "message"),
    [
        (lmer, "y ~ x + twice + (1 | id)", {"twice": 2 * DATA["x"]}, "collinear: twice"),
        (glmer, "hit ~ x + one + (1 | id)", {"one": 1}, "collinear: one"),
        (glmer, "hit ~ x + (1 | id)", {"hit": DATA["x"] > 0}, "Separation: .*x"),
        (
            glmer,
            "hit ~ arm + (1 | id)",
            {"hit": DATA["hit"] * (DATA["arm"] != "c")},
            r": arm\[c\] ",
        ),
        (glm, "hit ~ x", {"hit": DATA["x"] > 0}, "Separation"),
        (glmer, "hit ~ x + (1 | id)", {"hit": DATA["id"] % 2}, "no id has both outcomes"),
        (glmer, "hit ~ (1 | id)", {"hit": (DATA["id"] % 2).mask(DATA.index == 2, 0)}, "run off"),
        (glmer, "hit ~ x + (1 | id)", {"hit": 1}, "same on every trial"),
        (glmer, "k ~ x + (1 | id)", {}, "0 or 1"),
        (glmer, "cbind(k, 5 - k) ~ x + (1 | id)", {}, "whole counts"),
        (lmer, "y ~ x + (1 | id)", {"y": DATA["y"].mask(DATA.index < 3)}, "missing in 3 of"),
        (lmer, "y ~ log(x) + (1 | id)", {}, "undefined"),
        (lmer, "y ~ z + (1 | id)", {}, "no column 'z'"),
        (lmer, "y ~ x + (1 | person)", {}, "no column 'person'"),
        (lmer, "y ~ x + (1 | id) + (1 | arm)", {}, "one grouping column"),
        (lmer, "y ~ x + (1 + trait | id)", {}, "varies within"),
        (lmer, "y ~ x + (1 | id)", {"id": DATA.index}, "needs more rows"),
        (lmer, "y ~ x + (1 | id)", {"id": 1}, "only one id"),
        (lmer, "trait ~ x + (1 | id)", {}, "residual variance is zero"),
        (lmer, "y ~ arm + (1 | id)", {"arm": "a"}, "on every row"),
        (lmer, "arm ~ x + (1 | id)", {}, "must be numbers"),
        (lmer, "y ~ x", {}, "no random effect"),
        (lmer, "x + (1 | id)", {}, "outcome ~ predictors"),
        (lm, "y ~ x + (1 | id)", {}, "use lmer"),
        (lm, "y ~ x", {"y": 3 * DATA["x"]}, "nothing to test"),
    ],
)
def test_refusals_name_the_cause(fit, formula, change, message):
    with pytest.raises(RegressionError, match=message):
        fit(formula, DATA.assign(**change))


def test_a_search_with_no_minimum_is_an_error():
    with pytest.raises(RegressionError, match="did not converge"), np.errstate(all="ignore"):
        minimise(lambda x: (x[0], np.ones(1)), np.zeros(1), np.eye(1))


def test_a_search_leaves_a_saddle():
    point, _ = minimise(
        lambda x: ((x[0] ** 2 - 4) ** 2, 4 * x * (x**2 - 4)), np.zeros(1), np.eye(1)
    )
    assert abs(point[0]) == pytest.approx(2)
