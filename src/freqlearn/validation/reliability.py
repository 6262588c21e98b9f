"""Do two measurements of the same people put them in the same order?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from freqlearn.models.declaration import RESULT_NAMES

# Estimates on one bound differ by rounding error, which must not decide their ranks.
TIE_DECIMALS = 9
_FIT_COLUMNS = ("participant", "condition", "model")


def rank_agreement(
    table: pd.DataFrame, x: str, y: str, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """Spearman's correlation of two columns, with a 95% interval.

    Ranks suit fitted parameters, which are skewed and pile up on their bounds.

    Parameters
    ----------
    table
        One row a person, such as the result of `recover_parameters`. Rows that lack either value
        are left out.
    x, y
        The two columns. Values that agree to nine decimals tie.
    by
        Columns whose groups get a correlation each.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``low``, ``high`` and ``n``. The interval is Fisher's, applied to the ranks,
        and is a little narrow for strong correlations. A column that does not vary has no
        correlation, and fewer than four rows have no interval.

    Examples
    --------
    >>> scores = pd.DataFrame({"first": [1, 2, 3, 4, 5], "second": [2, 1, 30, 40, 500]})
    >>> rank_agreement(scores, "first", "second").round(2)
       estimate   low  high  n
    0       0.9  0.09  0.99  5
    """
    if by is None:
        return pd.DataFrame([_spearman(table[x], table[y])])
    keys = [by] if isinstance(by, str) else list(by)
    groups = table.groupby(keys, observed=True, sort=False)
    rows = [dict(zip(keys, key, strict=True)) | _spearman(part[x], part[y]) for key, part in groups]
    return pd.DataFrame(rows).set_index(keys)


def parameter_reliability(fits: pd.DataFrame) -> pd.DataFrame:
    """How well each fitted parameter agrees between two conditions: test-retest reliability.

    Parameters
    ----------
    fits
        What `fit` returns for trials with exactly two conditions. People who did only one are
        left out.

    Returns
    -------
    pandas.DataFrame
        The result of `rank_agreement` for each ``model`` and ``parameter``.

    Examples
    --------
    >>> fits = pd.DataFrame({"participant": [1, 2, 3] * 2, "condition": list("aaabbb")})
    >>> fits = fits.assign(model="delta", c=[1, 2, 3, 1, 3, 2])
    >>> float(parameter_reliability(fits).loc[("delta", "c"), "estimate"].round(2))
    0.5
    """
    pairs = paired_parameters(fits)
    first, second = pairs.columns[-2:]
    return rank_agreement(pairs, first, second, by=["model", "parameter"])


def paired_parameters(fits: pd.DataFrame) -> pd.DataFrame:
    """Each person's two estimates of each parameter, side by side.

    Returns
    -------
    pandas.DataFrame
        ``participant``, ``model``, ``parameter``, and a column for each of the two conditions.

    Examples
    --------
    >>> fits = pd.DataFrame({"participant": 1, "condition": ["a", "b"], "model": "m", "c": [2, 3]})
    >>> paired_parameters(fits)
       participant model parameter  a  b
    0            1     m         c  2  3
    """
    if not set(_FIT_COLUMNS) <= set(fits) or fits["condition"].nunique() != 2:
        raise ValueError("Reliability needs the fits of the same people in exactly two conditions.")
    if fits.duplicated(list(_FIT_COLUMNS)).any():
        raise ValueError("A run has two fits of one model. Give the variants different names.")
    if "unit" in fits and fits["unit"].fillna(1).groupby(fits["model"]).nunique().max() > 1:
        raise ValueError("The fits are in different units. Fit both conditions with one `unit`.")
    names = [name for name in fits.select_dtypes("number") if name not in RESULT_NAMES]
    long = pd.concat(
        part.melt(_FIT_COLUMNS, names, "parameter", "_value").dropna()
        for _, part in fits.groupby("model", observed=True, sort=False)
    )
    first, second = (
        part.drop(columns="condition").rename(columns={"_value": condition})
        for condition, part in long.groupby("condition", observed=True)
    )
    pairs = first.merge(second, on=["participant", "model", "parameter"])
    if pairs.empty:
        raise ValueError("Nobody has a fitted parameter in both conditions.")
    return pairs


def _spearman(x: pd.Series, y: pd.Series) -> dict[str, float]:
    both = x.notna() & y.notna()
    ranks = [values[both].round(TIE_DECIMALS).rank() for values in (x, y)]
    n = int(both.sum())
    r = np.corrcoef(ranks)[0, 1] if all(rank.nunique() > 1 for rank in ranks) else np.nan
    margin = ndtri(0.975) / np.sqrt(n - 3) if n > 3 else np.nan
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
    return {"estimate": r, "low": low, "high": high, "n": n}
