"""One number for each participant."""

import numpy as np
import pandas as pd

from freqlearn.trials import code_trials, run_columns


def choice_shares(trials: pd.DataFrame) -> pd.DataFrame:
    """How often each run chose the first-named option of each offer. Its columns are the offers.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": ["AB", "AB", "CA"], "reward": 1})
    >>> choice_shares(trials.assign(choice=["A", "B", "C"])).loc[1].to_dict()
    {'AB': 0.5, 'CA': 1.0}
    """
    coded = code_trials(trials)
    first = np.where(coded.choice < 0, np.nan, coded.choice == coded.offers[coded.offer, 0])
    return trials.assign(_first=first).pivot_table(
        "_first", run_columns(trials), "options", observed=True
    )


def correlations_within(x: pd.Series, y: pd.Series, by: pd.Series) -> pd.Series:
    """Pearson's r within each group, leaving out gaps, and groups in which either never varies.

    Examples
    --------
    >>> x, y, person = pd.Series([1, 2, 1, 2]), pd.Series([3, 4, 6, 5]), pd.Series([*"aabb"])
    >>> correlations_within(x, y, by=person).round(2).to_dict()
    {'a': 1.0, 'b': -1.0}
    """
    return pd.DataFrame({"x": x, "y": y}).groupby(by).corr().xs("x", level=-1)["y"].dropna()
