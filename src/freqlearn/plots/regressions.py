"""A regression's results as a table, as words and as lines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import freqlearn.stats as stats
from freqlearn.plots import style
from freqlearn.plots.numbers import format_number, p_clause
from freqlearn.plots.tables import Table, table


def coefficient_table(rows: Mapping[Any, pd.Series], caption: str, note: str = "") -> Table:
    """Coefficients from any number of regressions, as one table.

    >>> model = stats.lm("y ~ x", pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]}))
    >>> coefficient_table({"Slope": model["x"]}, "")
           Estimate  SE     95% interval    t     df  p
    Slope  2.200     0.424  [0.375, 4.025]  5.19  2   .035
    """
    found = pd.DataFrame(rows).T
    wald = bool(np.isinf(found["df"]).all())
    statistic = "z" if wald else "t"
    shown = pd.DataFrame(
        {
            "Estimate": found["estimate"],
            "SE": found["se"],
            "95% interval": list(zip(found["low"], found["high"], strict=True)),
            statistic: found["statistic"],
            **({} if wald else {"df": found["df"]}),
            "p": found["p"],
        }
    )
    formats = {statistic: 2} | ({} if wald else {"df": 0})
    return table(shown, 3, formats=formats, caption=caption, note=note, index=True)


def describe_test(row: pd.Series, digits: int = 2) -> str:
    """A coefficient for a sentence: its estimate, interval and p-value.

    >>> describe_test(pd.Series({"estimate": -0.32, "low": -0.54, "high": -0.1, "p": 0.005}))
    '−0.32, 95% interval [−0.54, −0.10], p = .005'
    """
    estimate, low, high = (format_number(row[name], digits) for name in ("estimate", "low", "high"))
    return f"{estimate}, 95% interval [{low}, {high}], {p_clause(row['p'])}"


def word_for(row: pd.Series, above: str, below: str, neither: str) -> str:
    """The wording that fits an estimate: its interval is above zero, below it, or neither.

    >>> word_for(pd.Series({"low": -0.52, "high": -0.11}), "rises", "falls", "is flat")
    'falls'
    """
    return above if row["low"] > 0 else below if row["high"] < 0 else neither


def draw_prediction(
    ax: Axes,
    model: stats.Regression,
    x: str,
    name: str,
    /,
    span: tuple[float, float] = (0, 1),
    **held: Any,
) -> None:
    """A regression's line along `x` with its 95% band, in the style of `name`.

    Other predictors are `held` at one value each.

    >>> model = stats.lm("y ~ x", pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]}))
    >>> figure, ax = style.subplots()
    >>> draw_prediction(ax, model, "x", "Baseline")
    >>> ax.lines[0].get_ydata()[[0, -1]].round(1).tolist()
    [0.7, 2.9]
    """
    curve = model.predict(pd.DataFrame({x: np.linspace(*span, 50), **held}))
    ax.plot(curve[x], curve["prediction"], **style.line(name))
    ax.fill_between(
        curve[x], curve["low"], curve["high"], color=style.colour(name), alpha=0.15, lw=0
    )


def draw_lines(ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str, points: bool = True) -> None:
    """A least-squares line of `y` on `x` for each level of `by`, over the range of its data.

    >>> rows = pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8], "condition": "Baseline"})
    >>> figure, ax = style.subplots()
    >>> draw_lines(ax, rows, "x", "y", by="condition")
    >>> ax.lines[0].get_label()
    'Baseline'
    """
    for name, part in rows.groupby(by, observed=True, sort=False):
        if points:
            ax.scatter(part[x], part[y], s=7, color=style.colour(name), alpha=0.2, linewidths=0)
        draw_prediction(
            ax, stats.lm(f"{y} ~ {x}", part), x, str(name), (part[x].min(), part[x].max())
        )
