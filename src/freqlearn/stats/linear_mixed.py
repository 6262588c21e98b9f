"""Linear mixed models by REML, with Satterthwaite's degrees of freedom."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.stats.formula import build_design
from freqlearn.stats.optimum import differentiate, minimise
from freqlearn.stats.outcomes import continuous_outcome
from freqlearn.stats.r_syntax import RegressionError
from freqlearn.stats.random_effects import Grouped
from freqlearn.stats.results import Regression


def lmer(
    formula: str, data: pd.DataFrame, *, reference: Mapping[str, object] | None = None
) -> Regression:
    """Fit a linear mixed model, as R's ``lmerTest::lmer`` does.

    Parameters
    ----------
    formula
        In lme4's notation, with one grouping column: ``y ~ x * condition + (1 | participant)``.
        Random slopes are ``(1 + x | participant)``, or ``(1 + x || participant)`` uncorrelated.
    data
        One row an observation, with no missing value in the formula's columns.
    reference
        The reference level of categorical predictors, as in ``{"pair": "CA"}``. By default it
        is the first category, or for text the first in sorted order.

    Returns
    -------
    Regression
        REML estimates, and t tests with Satterthwaite's degrees of freedom. With a random
        variance of zero these are the tests of ordinary regression.

    Raises
    ------
    RegressionError
        For collinear predictors, random effects that the data cannot identify, or no convergence.

    Examples
    --------
    With one score a condition, this is the paired t test.

    >>> scores = pd.DataFrame({"person": [1, 2, 3, 4] * 2, "when": ["a"] * 4 + ["b"] * 4})
    >>> scores["score"] = [1, 4, 6, 9, 2, 7, 8, 11]
    >>> model = lmer("score ~ when + (1 | person)", scores)
    >>> model["when[b]"][["estimate", "df", "statistic"]].round(2).tolist()
    [2.0, 3.0, 4.9]
    """
    design = build_design(formula, data, reference)
    outcome = continuous_outcome(design)
    groups = Grouped(design, np.arange(len(outcome)))
    if len(outcome) <= groups.n_groups * len(groups.identity):
        raise RegressionError(
            f"{len(outcome)} rows cannot separate {groups.n_groups * len(groups.identity)} "
            f"random effects from noise. Each {design.group_name} needs more rows than effects."
        )
    reml = _Reml(groups, outcome[groups.order])
    start = groups.identity[groups.free]
    theta, theta_covariance = minimise(reml.objective, start, np.eye(len(start)) / groups.n_groups)
    best = reml.solve(theta)
    slopes = differentiate(lambda point: reml.solve(point).covariance, theta)
    return Regression(
        formula,
        design.terms,
        best.coefficients,
        best.covariance,
        partial(_satterthwaite, best.covariance, slopes, theta_covariance, reml.df),
        log_likelihood=-best.value,
        n_observations=len(outcome),
        residual_sd=float(np.sqrt(best.variance)),
        random_covariance=best.variance * groups.covariance(theta),
        singular=groups.is_singular(theta),
    )


def _satterthwaite(
    covariance: np.ndarray,
    slopes: np.ndarray,
    theta_covariance: np.ndarray,
    residual_df: int,
    weights: np.ndarray,
) -> np.ndarray:
    """2 / Var(log v), where v is a contrast's estimated variance.

    The uncertainty of v has one part from the residual variance and one from theta.
    """
    variance = ((weights @ covariance) * weights).sum(axis=1)
    log_slopes = ((weights @ slopes) * weights).sum(axis=2) / variance
    return 2 / (2 / residual_df + ((theta_covariance @ log_slopes) * log_slopes).sum(axis=0))


class _Solution(NamedTuple):
    value: float  # the negative restricted log likelihood
    gradient: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    variance: float


class _Reml:
    """The restricted likelihood, with the coefficients and the residual variance profiled out.

    Each group's rows are rotated once into a part that its random effects can reach and a part
    that they cannot. An evaluation then costs one small matrix a group, however many rows.
    """

    def __init__(self, groups: Grouped, outcome: np.ndarray) -> None:
        self.groups = groups
        self.df = len(outcome) - groups.fixed.shape[1]
        # Fitting the least-squares residuals keeps a large mean from costing digits.
        self.least_squares = groups.fixed.T @ outcome / len(outcome)
        columns = np.column_stack([groups.fixed, outcome - groups.fixed @ self.least_squares])

        sizes, axes = np.linalg.eigh(groups.random_squares)
        sizes = np.where(sizes > 1e-12 * sizes[:, -1:], sizes, 0)
        self.reach = np.sqrt(sizes)[:, :, None] * axes.mT
        inverse = np.linalg.pinv(self.reach)
        basis = np.einsum("ni,nij->nj", groups.random, groups.spread(inverse))
        self.between = groups.total(basis[:, :, None] * columns[:, None, :])
        within = columns - np.einsum("ni,nij->nj", basis, groups.spread(self.between))
        self.within = within.T @ within

        unexplained = np.linalg.lstsq(within[:, :-1], within[:, -1], rcond=1e-9)[0]
        noise = within[:, -1] - within[:, :-1] @ unexplained
        if noise @ noise <= 1e-14 * (columns[:, -1] @ columns[:, -1]):
            raise RegressionError(
                "The model leaves no variation within groups, so the residual variance is zero. "
                "If each group has one value of the outcome, use one row for each, and lm."
            )

    def solve(self, theta: np.ndarray) -> _Solution:
        groups, factor = self.groups, self.groups.factor(theta)
        loading = self.reach @ factor
        marginal = groups.identity + loading @ loading.mT
        precision = np.linalg.inv(marginal)
        weighted = precision @ self.between
        squares = self.within + np.tensordot(self.between, weighted, ([0, 1], [0, 1]))
        unscaled = np.linalg.inv(squares[:-1, :-1])
        shift = unscaled @ squares[:-1, -1]
        variance = (squares[-1, -1] - shift @ squares[:-1, -1]) / self.df
        back = groups.fixed_back
        deviance = (
            np.linalg.slogdet(marginal)[1].sum()
            - np.linalg.slogdet(unscaled)[1]
            - 2 * np.linalg.slogdet(back)[1]
            + self.df * (1 + np.log(2 * np.pi * variance))
        )

        scores = self.reach.mT @ weighted
        fixed, residual = scores[:, :, :-1], scores @ np.append(-shift, 1)
        by_covariance = (
            (self.reach.mT @ precision @ self.reach).sum(axis=0)
            - np.tensordot(fixed @ unscaled, fixed, ([0, 2], [0, 2]))
            - residual.T @ residual / variance
        )
        return _Solution(
            float(deviance / 2),
            (by_covariance @ factor)[groups.free],
            back @ (self.least_squares + shift),
            variance * back @ unscaled @ back.T,
            float(variance),
        )

    def objective(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return self.solve(theta)[:2]
