"""Checks on the outcome of a regression, and 0/1 outcomes as counts."""

import numpy as np
import pandas as pd
from scipy import special

from freqlearn.stats.formula import Design
from freqlearn.stats.r_syntax import RegressionError
from freqlearn.stats.random_effects import whiten


def continuous_outcome(design: Design) -> np.ndarray:
    """The outcome of a linear model, which must leave some residual."""
    if design.response.shape[1] != 1:
        raise RegressionError("A linear model has one outcome. For counts, use glm or glmer.")
    outcome = design.response[:, 0]
    fixed, _ = whiten(design.fixed)
    residual = outcome - fixed @ np.linalg.lstsq(fixed, outcome)[0]
    if np.linalg.norm(residual) <= 1e-12 * np.linalg.norm(outcome):
        raise RegressionError(
            "The outcome is constant or the predictors give it exactly: there is nothing to test."
        )
    return outcome


def binomial_counts(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pool the rows that share a group and predictors, which leaves the likelihood unchanged.

    Returns one row number for each such cell, and the cell's successes and trials.
    """
    counts = design.response
    if counts.shape[1] == 1:
        counts = np.column_stack([counts, 1 - counts])
    if counts.shape[1] != 2 or (counts < 0).any() or (np.abs(counts - counts.round()) > 1e-8).any():
        raise RegressionError(
            "A logistic model needs an outcome of 0 or 1, or whole counts written as "
            "cbind(successes, failures)."
        )
    cell = np.zeros(len(counts), np.int64) if design.group is None else design.group
    for column in np.hstack([design.fixed, *design.random]).T:
        codes, values = pd.factorize(column)
        cell = pd.factorize(cell * len(values) + codes)[0]
    successes, failures = (np.bincount(cell, column) for column in counts.round().T)
    if not (successes.any() and failures.any()):
        raise RegressionError("The outcome is the same on every trial: there is nothing to test.")
    rows = np.empty(len(successes), np.int64)
    rows[cell] = np.arange(len(cell))
    used = successes + failures > 0
    return rows[used], successes[used], (successes + failures)[used]


def logistic_start(
    design: Design, rows: np.ndarray, successes: np.ndarray, trials: np.ndarray
) -> np.ndarray:
    """The coefficients of plain logistic regression, if they are finite.

    Under separation Newton's steps never shrink, and point along the terms to blame.
    """
    fixed, back = whiten(design.fixed[rows])
    coefficients = step = np.zeros(fixed.shape[1])
    for _ in range(30):
        predictor = fixed @ coefficients
        yes, no = special.expit(predictor), special.expit(-predictor)
        information = (fixed.T * (trials * yes * no)) @ fixed
        if np.linalg.cond(information) > 1e12:
            break
        step = np.linalg.solve(information, fixed.T @ (successes * no - (trials - successes) * yes))
        coefficients = coefficients + step
        if np.abs(step).max() < 1e-7:
            return back @ coefficients
    drift = np.abs(back @ step) * np.linalg.norm(design.fixed[rows], axis=0)
    blamed = np.array(design.terms.names)[drift > 0.01 * drift.max()]
    raise RegressionError(
        f"Separation: {', '.join(blamed)} can predict some outcomes perfectly, so the estimates "
        "are infinite. Look for a condition with only 0s or only 1s, and pool or drop it."
    )
