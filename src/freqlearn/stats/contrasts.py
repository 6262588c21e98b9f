"""Planned contrasts on repeated measures."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc, stdtr

from freqlearn.stats.intervals import t_interval


def mean_test(scores: ArrayLike, null: float = 0.0) -> pd.Series:
    """A one-sample t-test with its estimate and 95% interval, unrounded.

    Returns
    -------
    pandas.Series
        ``estimate``, ``sd``, ``low``, ``high``, ``t``, ``df`` and the two-sided ``p``.

    Examples
    --------
    >>> mean_test([1, 2, 3], null=1).round(3).to_dict()  # doctest: +NORMALIZE_WHITESPACE
    {'estimate': 2.0, 'sd': 1.0, 'low': -0.484, 'high': 4.484, 't': 1.732, 'df': 2.0, 'p': 0.225}
    """
    values = np.asarray(scores, float)
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all():
        raise ValueError("A t-test needs a list of two or more scores, with none missing.")
    mean, sd, df = values.mean(), values.std(ddof=1), len(values) - 1
    se = sd / np.sqrt(len(values))
    with np.errstate(divide="ignore", invalid="ignore"):
        t = (mean - null) / se
    interval = {"estimate": mean, "sd": sd, **t_interval(mean, se, df)}
    return pd.Series(interval | {"t": t, "df": df, "p": 2 * stdtr(df, -abs(t))})


def share_test(shares: ArrayLike, null: float = 0.5) -> pd.Series:
    """`mean_test` for people's shares, against a half, with the interval cut off at 0 and 1.

    Examples
    --------
    >>> share_test([0.8, 1, 1])[["estimate", "low", "high"]].round(2).tolist()
    [0.93, 0.65, 1.0]
    """
    result, values = mean_test(shares, null), np.asarray(shares, float)
    if not 0 <= values.min() <= values.max() <= 1:
        raise ValueError("Shares lie within 0 to 1. For other scores, use mean_test.")
    result[["low", "high"]] = result[["low", "high"]].clip(0, 1)
    return result


def contrast(
    cells: pd.DataFrame, weights: ArrayLike, between: pd.Series | None = None
) -> pd.DataFrame:
    """Test a within-participant contrast, and its interaction with a grouping.

    Each participant's cells are combined into one score, so no sphericity is assumed. With groups,
    the error is pooled within them and each group's mean counts equally (Type III), as in SPSS.

    Parameters
    ----------
    cells
        One row a participant and one column a condition.
    weights
        One for each column. They sum to zero.
    between
        Each participant's group, with the index of `cells`.

    Returns
    -------
    pandas.DataFrame
        The row ``contrast`` and, with groups, ``interaction``. The columns are ``df1``, ``df2``,
        ``F``, ``p`` and ``eta2p`` (partial eta squared).

    Examples
    --------
    >>> blocks = pd.DataFrame([[1, 2, 2], [1, 1, 3], [0, 2, 3]])
    >>> contrast(blocks, [-1, 0, 1]).round(3)
              df1  df2     F      p  eta2p
    contrast    1    2  12.0  0.074  0.857
    """
    weights = np.asarray(weights, float)
    if weights.shape != (cells.shape[1],):
        raise ValueError(f"There are {cells.shape[1]} columns, but {weights.size} weights.")
    if not weights.any() or abs(weights.sum()) > 1e-9 * np.abs(weights).sum():
        raise ValueError("A contrast's weights must sum to zero, and not all be zero.")
    group = pd.Series(0, cells.index) if between is None else between.reindex(cells.index)
    if (gaps := cells.isna().any(axis=1) | group.isna()).any():
        raise ValueError(f"Participant {gaps.idxmax()} has an empty cell, or no group.")

    scores = pd.Series(cells.to_numpy(float) @ weights)
    groups = scores.groupby(group.to_numpy())
    means, sizes = groups.mean(), groups.size()
    df2 = len(scores) - len(means)
    if df2 < 1 or (between is not None and len(means) < 2):
        raise ValueError(
            "A contrast needs more participants than groups, and `between` two groups."
        )
    error = ((scores - groups.transform("mean")) ** 2).sum() / df2
    effects = {"contrast": (1, means.sum() ** 2 / (1 / sizes).sum())}
    if between is not None:
        df1 = len(means) - 1
        effects["interaction"] = (df1, (sizes * (means - scores.mean()) ** 2).sum() / df1)

    table = pd.DataFrame.from_dict(effects, orient="index", columns=["df1", "mean_square"])
    table["df2"], table["F"] = df2, table.pop("mean_square") / error
    table["p"] = fdtrc(table["df1"], df2, table["F"])
    table["eta2p"] = 1 / (1 + df2 / (table["F"] * table["df1"]))
    return table
