"""Regressions without random effects, with the formulas and tables of the mixed ones."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
lazy from statsmodels.genmod.families import Binomial
lazy from statsmodels.genmod.generalized_linear_model import GLM
lazy from statsmodels.regression.linear_model import OLS

from freqlearn.stats.formula import Design, build_design
from freqlearn.stats.outcomes import binomial_counts, continuous_outcome, logistic_start
from freqlearn.stats.r_syntax import RegressionError
from freqlearn.stats.results import Regression, constant_df


def lm(
    formula: str,
    data: pd.DataFrame,
    *,
    reference: Mapping[str, object] | None = None,
    cluster: str | None = None,
) -> Regression:
    """Fit a linear regression by least squares.

    Parameters
    ----------
    formula, data, reference
        As for `lmer`, without random effects.
    cluster
        A column, such as ``"participant"``, within which rows may be dependent. The standard
        errors are then cluster-robust, with one degree of freedom fewer than there are clusters.

    Examples
    --------
    >>> points = pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]})
    >>> lm("y ~ x", points).table["estimate"].round(2).tolist()
    [0.7, 2.2]
    """
    design = _fixed_design(formula, data, reference, cluster)
    fitted = OLS(continuous_outcome(design), design.fixed).fit("qr", **_clustering(design.group))
    return Regression(
        formula,
        design.terms,
        fitted.params,
        fitted.cov_params(),
        partial(constant_df, fitted.df_resid if design.group is None else design.group.max()),
        log_likelihood=float(fitted.llf),
        n_observations=len(data),
        residual_sd=float(np.sqrt(fitted.scale)),
    )


def glm(
    formula: str,
    data: pd.DataFrame,
    *,
    reference: Mapping[str, object] | None = None,
    cluster: str | None = None,
) -> Regression:
    """Fit a logistic regression, with Wald z tests.

    Parameters
    ----------
    formula, data, reference
        As for `glmer`, without random effects.
    cluster
        A column, such as ``"participant"``, within which rows may be dependent. The standard
        errors are then cluster-robust, with the correction G / (G - 1) for G clusters.

    Examples
    --------
    >>> counts = pd.DataFrame({"when": ["a", "b"], "right": [10, 15], "wrong": [10, 5]})
    >>> model = glm("cbind(right, wrong) ~ when", counts)
    >>> model.predict(counts)["prediction"].round(2).tolist()
    [0.5, 0.75]
    """
    design = _fixed_design(formula, data, reference, cluster)
    rows, successes, trials = binomial_counts(design)
    group = None if design.group is None else design.group[rows]
    model = GLM(np.column_stack([successes, trials - successes]), design.fixed[rows], Binomial())
    start = logistic_start(design, rows, successes, trials)  # which refuses separation
    fitted = model.fit(start, method="newton", **_clustering(group, use_correction=False))
    n_clusters = np.inf if group is None else len(np.unique(group))
    # statsmodels scores counts, which can come in this many orders; we score the single trials.
    log_orders = -np.log1p(trials) - special.betaln(successes + 1, trials - successes + 1)
    return Regression(
        formula,
        design.terms,
        fitted.params,
        fitted.cov_params() / (1 - 1 / n_clusters),
        partial(constant_df, np.inf),
        log_likelihood=float(fitted.llf - log_orders.sum()),
        n_observations=int(trials.sum()),
        logistic=True,
    )


def _fixed_design(
    formula: str, data: pd.DataFrame, reference: Mapping[str, object] | None, cluster: str | None
) -> Design:
    design = build_design(formula, data, reference, cluster)
    if design.random:
        raise RegressionError("The formula has random effects: use lmer or glmer.")
    return design


def _clustering(group: np.ndarray | None, **more: bool) -> dict[str, Any]:
    return {} if group is None else {"cov_type": "cluster", "cov_kwds": {"groups": group, **more}}
