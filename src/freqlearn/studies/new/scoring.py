"""The scoring rule. It was committed with the forecasts, and a test holds it to its checksum."""

import numpy as np
import pandas as pd
from scipy.stats import norm


def measure(trials: pd.DataFrame, contrast: pd.Series) -> pd.Series:
    """Each person's value of one row of ``contrasts.csv``, on one group's trials.

    It is how often they chose one of the ``plus`` options, on the answered trials of the ``phase``
    that offered one, less the same for any ``minus`` options. An ``offer`` limits it to that pair.
    """
    trials = trials[(trials["phase"] == contrast["phase"]) & trials["choice"].notna()]
    offers = trials["options"].unique()
    if pd.notna(contrast["offer"]):
        offers = [offer for offer in offers if set(offer) == set(contrast["offer"])]

    def rate(options: str) -> pd.Series:
        rows = trials[trials["options"].isin([x for x in offers if set(x) & set(options)])]
        return rows["choice"].isin(list(options)).groupby(rows["participant"]).mean()

    return rate(contrast["plus"]) - (rate(contrast["minus"]) if pd.notna(contrast["minus"]) else 0)


def miss(forecasts: pd.DataFrame, observed: pd.Series) -> pd.Series:
    """The continuous ranked probability score of normal forecasts of a group's mean.

    It is in shares of choices, and lower is better. For a forecast with no uncertainty it is the
    absolute error. An interval that is too narrow or too wide raises it.
    """
    z = (observed - forecasts["estimate"]) / forecasts["sd"]
    return forecasts["sd"] * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - 1 / np.sqrt(np.pi))


def score(forecasts: pd.DataFrame, observed: pd.Series) -> pd.DataFrame:
    """Each account's mean `miss` in each study, and ``Overall``: the mean over the studies.

    `observed` has people's mean for each row of `forecasts`.
    """
    misses = forecasts.assign(miss=miss(forecasts, observed))
    table = misses.groupby(["account", "study"], sort=False)["miss"].mean().unstack(sort=False)
    return table.assign(Overall=table.mean(axis=1))
