"""The notes, names and figures that only the chapters on this paper use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from freqlearn import ledger, plots
from freqlearn.plots.style import INDIGO, TEAL
from freqlearn.stats import mean_test
from freqlearn.studies.hu2025.parameters import CLASSES

LME4_NOTE = ledger.Note(
    "*",
    "conjectured",
    """By default lme4 solves a logistic mixed model less exactly than we do, which moves the last
    digits. With its tolerances tightened, it agrees with our fits on the project's test data.""",
)
SEARCH_NOTE = ledger.Note(
    "*",
    "shown",
    """Our search and the authors' end at different parameters for some people. The same
    calculation on the authors' own fits is given with each number.""",
)
_OTHER_COLOURS = (INDIGO, TEAL)
_PRINTED_NAMES = {"estimate": "beta", "se": "se", "statistic": "t", "p": "p"}


def as_printed(rows: Mapping[Any, pd.Series]) -> pd.DataFrame:
    """Coefficients under the ledger's names for the four numbers that the paper prints.

    >>> row = pd.Series({"estimate": 2, "se": 1, "statistic": 2, "p": 0.05, "df": 60})
    >>> as_printed({"slope": row}).loc["slope"].to_dict()
    {'beta': 2.0, 'se': 1.0, 't': 2.0, 'p': 0.05}
    """
    return pd.DataFrame(rows).T[list(_PRINTED_NAMES)].rename(columns=_PRINTED_NAMES)


def draw_bars(ax: Axes, rates: pd.DataFrame, by: str) -> None:
    """The mean ``rate`` on each pair with its 95% interval, a bar for each of two levels of `by`.

    >>> rates = pd.DataFrame({"options": "CA", "rate": [0.2, 0.4, 0.9], "condition": "Baseline"})
    >>> figure, ax = plots.subplots()
    >>> draw_bars(ax, rates, by="condition")
    >>> round(float(ax.patches[0].get_height()), 2)
    0.5
    """
    for side, (name, part) in enumerate(rates.groupby(by, observed=True)):
        pairs = part.groupby("options", observed=True)["rate"]
        margins = [test["high"] - test["estimate"] for test in (mean_test(r) for _, r in pairs)]
        ax.bar(
            np.arange(pairs.ngroups) + 0.4 * side - 0.2,
            pairs.mean(),
            0.37,
            yerr=margins,
            label=name,
            color=plots.COLOURS.get(str(name), _OTHER_COLOURS[side]),
            error_kw={"linewidth": 1.2},
        )
        ax.set_xticks(range(pairs.ngroups), list(pairs.groups))
    plots.reference_line(ax, 0.5)
    ax.set(xlabel="Pair", ylabel="Share of better choices")


def draw_histogram(ax: Axes, rates: pd.DataFrame) -> None:
    """How the ``rate`` on one pair is distributed in each condition, in bins 0.05 wide.

    The bins are centred on the 21 rates that 20 trials allow, so that none holds two of them.

    >>> figure, ax = plots.subplots()
    >>> draw_histogram(ax, pd.DataFrame({"rate": [0, 0.95, 1], "condition": "Baseline"}))
    >>> int(ax.patches[0].get_data().values.max())
    1
    """
    edges = np.linspace(-0.025, 1.025, 22) + 1e-9  # a rate on an edge always falls to the left
    for name, part in rates.groupby("condition", observed=True):
        counts = np.histogram(part["rate"], edges)[0]
        ax.stairs(counts, edges, color=plots.colour(name), fill=True, alpha=0.2)
        ax.stairs(counts, edges, color=plots.colour(name), linewidth=1.4, label=name)
    ax.set(xlabel="Share of better choices", ylabel="People")


def draw_bic_lines(axes: Sequence[Axes], fits: pd.DataFrame) -> None:
    """Lines of ``bic`` on ``baseline_rate``: the Delta models on one axes, the Decay on another.

    >>> fits = pd.DataFrame({"model": "decay", "baseline_rate": [0, 0.5, 1], "bic": [9, 5, 4]})
    >>> figure, axes = plots.subplots(1, 2)
    >>> draw_bic_lines(axes, fits)
    >>> [len(ax.lines) for ax in axes]
    [0, 1]
    """
    for ax, (name, members) in zip(axes, CLASSES.items(), strict=True):
        rows = fits[fits["model"].isin(members)]
        plots.draw_lines(ax, rows, "baseline_rate", "bic", by="model", points=False)
        ax.set(title=f"{name} class", xlabel="Baseline C rate", ylabel="BIC (lower is better)")
