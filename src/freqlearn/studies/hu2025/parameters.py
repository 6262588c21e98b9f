"""Tables of fits, arranged for the paper's analyses of parameters."""

import pandas as pd
lazy from scipy.stats import zscore

from freqlearn.studies.hu2025.task import CONDITIONS

PARAMETERS = ("c", "alpha", "alpha_neg", "gamma", "lambda", "w")
CLASSES = {
    "Delta": ("delta", "delta_pvl", "delta_asymmetric"),
    "Decay": ("decay", "decay_pvl", "decay_win"),
}


def with_choices(fits: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Each fit beside its run's rates, and its participant's Baseline C rate, ``baseline_rate``.

    >>> runs = pd.DataFrame({"participant": 1, "condition": ["Baseline", "Frequency"]})
    >>> joined = with_choices(runs.assign(model="delta"), runs.assign(CA=[0.8, 0.3]))
    >>> joined[["CA", "baseline_rate"]].to_numpy().tolist()
    [[0.8, 0.8], [0.3, 0.8]]
    """
    baseline = runs[runs["condition"] == "Baseline"].set_index("participant")["CA"]
    joined = fits.merge(runs, on=["participant", "condition"], validate="many_to_one")
    return joined.join(baseline.rename("baseline_rate"), on="participant")


def stability_scores(pairs: pd.DataFrame) -> pd.Series:
    """A score for each person, whose mean is the mean correlation between the two conditions.

    `pairs` comes from `paired_parameters`. Each parameter of each model is standardised apart.

    >>> values = {"Baseline": [1, 2, 3, 4, 5], "Frequency": [2, 1, 4, 3, 5]}
    >>> pairs = pd.DataFrame({"participant": range(5), "model": "m", "parameter": "p", **values})
    >>> float(stability_scores(pairs).mean().round(2))
    0.8
    """
    z = pairs.groupby(["model", "parameter"])[list(CONDITIONS)].transform(zscore)
    return z.prod(axis=1, skipna=False).groupby(pairs["participant"]).mean()
