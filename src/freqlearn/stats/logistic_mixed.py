"""Logistic mixed models by the Laplace approximation."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import linalg

from freqlearn.stats.formula import build_design
from freqlearn.stats.optimum import minimise
from freqlearn.stats.outcomes import binomial_counts, logistic_start
from freqlearn.stats.r_syntax import RegressionError
from freqlearn.stats.random_effects import Grouped
from freqlearn.stats.results import Regression, constant_df

# A random SD this large, in log odds, makes nearly every outcome certain. Laplace fails there.
MAX_SPREAD = 15


def glmer(
    formula: str, data: pd.DataFrame, *, reference: Mapping[str, object] | None = None
) -> Regression:
    """Fit a logistic mixed model, as R's ``lme4::glmer(family = binomial)`` does.

    Parameters
    ----------
    formula
        As for `lmer`. The outcome is 0 or 1 on each trial, or ``cbind(successes, failures)``.
    data
        One row a trial, or a set of trials, with no missing value in the formula's columns.
    reference
        The reference level of categorical predictors, as in ``{"pair": "CA"}``.

    Returns
    -------
    Regression
        Estimates in log odds, with Wald z tests. As in lme4, the standard errors come from the
        curvature in all parameters, those of the random effects included.

    Raises
    ------
    RegressionError
        For collinear predictors, separation, or no convergence.

    Examples
    --------
    >>> counts = pd.DataFrame({"person": [1, 2, 3, 4] * 2, "when": ["a"] * 4 + ["b"] * 4})
    >>> counts["right"] = [3, 8, 12, 16, 7, 12, 17, 18]
    >>> model = glmer("cbind(right, 20 - right) ~ when + (1 | person)", counts)
    >>> model["when[b]"][["estimate", "se"]].round(2).tolist()
    [0.98, 0.37]
    """
    design = build_design(formula, data, reference)
    rows, successes, trials = binomial_counts(design)
    groups = Grouped(design, rows)
    plain = np.linalg.solve(groups.fixed_back, logistic_start(design, rows, successes, trials))
    successes, trials = successes[groups.order], trials[groups.order]
    if np.isin(groups.total(successes) / groups.total(trials), (0, 1)).all():
        raise RegressionError(
            f"Separation: no {design.group_name} has both outcomes, so their variance cannot be "
            "estimated. Use one row for each, and glm."
        )

    laplace = _Laplace(groups, successes, trials)
    start = np.append(plain, groups.identity[groups.free])
    best, covariance = minimise(laplace.objective, start, laplace.rough_covariance(start))
    k, back = len(plain), groups.fixed_back
    if (spread := np.linalg.norm(best[k:])) > MAX_SPREAD:
        raise RegressionError(
            f"Separation: the outcome is nearly certain within each {design.group_name}, "
            f"and the random effects run off to an SD of {spread:.0f} log odds. Try fewer of them."
        )
    return Regression(
        formula,
        design.terms,
        back @ best[:k],
        back @ covariance[:k, :k] @ back.T,
        partial(constant_df, np.inf),
        log_likelihood=-laplace.objective(best)[0],
        n_observations=int(trials.sum()),
        logistic=True,
        random_covariance=groups.covariance(best[k:]),
        singular=groups.is_singular(best[k:]),
    )


class _Laplace:
    """The approximate likelihood of a point: the coefficients followed by theta."""

    def __init__(self, groups: Grouped, successes: np.ndarray, trials: np.ndarray) -> None:
        self.groups, self.successes, self.trials = groups, successes, trials
        self.n_fixed = groups.fixed.shape[1]
        self.modes = np.zeros((groups.n_groups, len(groups.identity)))  # the last search's result

    def objective(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log likelihood and its exact gradient."""
        groups = self.groups
        loading = groups.random @ groups.factor(point[self.n_fixed :])
        misfit, chance, weight, inverse = self._find_modes(point, loading)
        value = misfit.sum() - np.linalg.slogdet(inverse)[1].sum() / 2

        # The determinant depends on the point directly, through the weights, and through the modes.
        residual = self.successes - self.trials * chance
        solved = np.einsum("nij,nj->ni", groups.spread(inverse), loading)
        through_weights = _dot(solved, loading) * weight * (0.5 - chance)
        through_modes = groups.spread(groups.total(solved * through_weights[:, None]))
        by_predictor = through_weights - residual - weight * _dot(loading, through_modes)
        by_factor = groups.random.T @ (
            by_predictor[:, None] * groups.spread(self.modes)
            + weight[:, None] * solved
            + residual[:, None] * through_modes
        )
        return float(value), np.append(groups.fixed.T @ by_predictor, by_factor[groups.free])

    def rough_covariance(self, point: np.ndarray) -> np.ndarray:
        """A guess at the inverse Hessian, to scale the search."""
        groups = self.groups
        loading = groups.random @ groups.factor(point[self.n_fixed :])
        _, _, weight, inverse = self._find_modes(point, loading)
        weighted = groups.fixed * weight[:, None]
        shared = groups.total(loading[:, :, None] * weighted[:, None, :])
        information = groups.fixed.T @ weighted - (shared.mT @ inverse @ shared).sum(axis=0)
        return linalg.block_diag(
            np.linalg.inv(information), np.eye(groups.free.sum()) / groups.n_groups
        )

    def _find_modes(self, point: np.ndarray, loading: np.ndarray) -> tuple[np.ndarray, ...]:
        """Move each group to its most probable random effects, by Newton steps.

        Returns each group's misfit, each row's probability and weight, and inverse curvatures.
        """
        groups = self.groups
        offset = groups.fixed @ point[: self.n_fixed]
        products = loading[:, :, None] * loading[:, None, :]
        step, previous = np.zeros_like(self.modes), np.full(groups.n_groups, np.inf)
        for _ in range(500):
            modes = self.modes + step
            predictor = offset + _dot(loading, groups.spread(modes))
            # log(1 + exp(x)), in a form that cannot overflow.
            softplus = np.maximum(predictor, 0) + np.log1p(np.exp(-np.abs(predictor)))
            misfit = groups.total(self.trials * softplus - self.successes * predictor)
            misfit += _dot(modes, modes) / 2
            if (overshot := misfit > previous + 1e-9 * (1 + previous)).any():
                step[overshot] /= 2
                continue
            self.modes, previous = modes, misfit
            chance = np.exp(predictor - softplus)
            weight = self.trials * chance * (1 - chance)
            inverse = np.linalg.inv(
                groups.identity + groups.total(products * weight[:, None, None])
            )
            residual = self.successes - self.trials * chance
            slope = groups.total(loading * residual[:, None]) - modes
            step = np.einsum("gij,gj->gi", inverse, slope)
            if np.abs(step).max() < 1e-12:
                return misfit, chance, weight, inverse
        raise RegressionError("The random effects did not converge. Try fewer of them.")


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ni,ni->n", left, right)
