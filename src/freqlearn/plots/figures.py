"""Figures that chapters share. Each draws on `ax`, or on new axes, and returns the figure."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from freqlearn.plots import style
from freqlearn.plots.numbers import format_number
from freqlearn.stats import share_interval, t_interval

_SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}


def reference_line(ax: Axes, value: float, text: str = "", vertical: bool = False) -> None:
    """A thin dashed line behind the data, for chance or for no effect.

    >>> figure, ax = style.subplots()
    >>> reference_line(ax, 0.5, "chance")
    """
    draw = ax.axvline if vertical else ax.axhline
    draw(value, color=style.GREY, linewidth=0.9, linestyle="--", zorder=0)
    if text:
        ax.annotate(
            text,
            (value, 1) if vertical else (1, value),
            xycoords=ax.get_xaxis_transform() if vertical else ax.get_yaxis_transform(),
            xytext=(3, 0) if vertical else (0, 2),
            textcoords="offset points",
            ha="left" if vertical else "right",
            va="top" if vertical else "bottom",
            fontsize=8,
            color="#555555",
        )


def learning_curves(
    trials: pd.DataFrame,
    x: str = "block",
    y: str = "better",
    by: str = "options",
    *,
    ax: Axes | None = None,
    chance: float | None = 0.5,
    legend: bool = True,
) -> Figure:
    """The mean of `y` along `x`, a line for each level of `by`, with 95% intervals.

    Each participant's trials are averaged first, so the bands are t intervals over people.

    Examples
    --------
    >>> trials = pd.DataFrame(
    ...     {"participant": [1, 1, 2, 2], "block": [1, 2, 1, 2], "better": [0, 1, 1, 1]}
    ... )
    >>> figure = learning_curves(trials.assign(options="AB"))
    >>> figure.axes[0].lines[0].get_ydata().tolist()
    [0.5, 1.0]
    """
    ax = ax or style.subplots()[1]
    people = trials.groupby([by, x, "participant"], observed=True)[y].mean().astype(float)
    curves = people.groupby([by, x], observed=True).agg(["mean", "sem", "count"])
    names = list(curves.index.unique(by))
    interval = share_interval if trials[y].dropna().isin([0, 1]).all() else t_interval
    for name, keywords in zip(names, style.lines(names), strict=True):
        curve = curves.loc[name]
        if len(curve) > 20:
            keywords["marker"] = ""
        ax.plot(curve.index, curve["mean"], **keywords)
        low, high = interval(curve["mean"], curve["sem"], curve["count"] - 1).values()
        ax.fill_between(curve.index, low, high, color=keywords["color"], alpha=0.15, linewidth=0)
    if chance is not None:
        reference_line(ax, chance)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=x.capitalize(), ylabel="Share of better choices" if y == "better" else y)
    if legend:
        ax.legend()
    return cast(Figure, ax.figure)


def forest(
    estimates: pd.DataFrame,
    label: str | None = None,
    *,
    estimate: str = "estimate",
    low: str = "low",
    high: str = "high",
    by: str | None = None,
    null: float | None = 0.0,
    xlabel: str = "Estimate and 95% interval",
    ax: Axes | None = None,
) -> Figure:
    """Estimates with their intervals, one under another.

    Parameters
    ----------
    estimates
        One row an interval.
    label
        The column that names the rows; by default the index.
    estimate, low, high
        The columns to draw.
    by
        A column whose levels share a row, each in its own colour.
    null
        Where to draw the line of no effect.

    Examples
    --------
    >>> slopes = pd.DataFrame({"estimate": [0.2], "low": [0.1], "high": [0.3]}, index=["delta"])
    >>> forest(slopes).axes[0].get_yticklabels()[0].get_text()
    'Delta'
    """
    row, names = pd.factorize(estimates[label] if label else estimates.index)
    group, levels = pd.factorize(estimates[by] if by else np.zeros(len(estimates)))
    ax = ax or style.subplots(height=1.0 + len(names) * (0.18 + 0.12 * len(levels)))[1]
    styles = style.lines(list(levels))
    heights = row + (group - (len(levels) - 1) / 2) * 0.6 / len(levels)
    for position, (_, values) in enumerate(estimates.iterrows()):
        keywords: dict[str, Any] = styles[group[position]] | {"linestyle": ""}
        if not by:
            keywords["color"] = style.COLOURS.get(str(names[row[position]]), style.INK)
        if not by or group[position] in group[:position]:
            keywords["label"] = None
        ax.hlines(heights[position], values[low], values[high], color=keywords["color"])
        ax.plot(values[estimate], heights[position], **keywords)
    if null is not None:
        reference_line(ax, null, vertical=True)
    ax.set_yticks(range(len(names)), [style.label(name) for name in names])
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=xlabel)
    if by:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(levels), 3))
    return cast(Figure, ax.figure)


def heatmap(
    values: pd.DataFrame,
    *,
    colourbar: str | None = None,
    limits: tuple[float, float] | None = None,
    centre: float | None = None,
    digits: int | None = 2,
    ax: Axes | None = None,
) -> Figure:
    """A table as colours. The names of its index and columns label the axes.

    Parameters
    ----------
    values
        The table. Numeric rows rise upwards, as on a graph; named rows read downwards.
    colourbar
        The label of a colour bar, if one is wanted.
    limits
        The values at the two ends of the colour scale.
    centre
        A neutral value. Above it cells are green, like option C, and below it brown, like A.
    digits
        Decimals written in each cell. A large table, or None, leaves the cells bare.

    Examples
    --------
    >>> figure = heatmap(pd.DataFrame([[0.9, 0.1], [0.2, 0.8]]), limits=(0, 1))
    >>> len(figure.axes[0].texts)
    4
    """
    ax = ax or style.subplots(height=4.4)[1]
    cells = values.to_numpy(float)
    low, high = limits or (np.nanmin(cells), np.nanmax(cells))
    if centre is not None:
        reach = max(high - centre, centre - low)
        low, high = centre - reach, centre + reach
    image = ax.imshow(
        cells,
        cmap="Greys" if centre is None else "BrBG",
        vmin=low,
        vmax=high,
        aspect="auto",
        interpolation="nearest",
        origin="lower" if pd.api.types.is_numeric_dtype(values.index) else "upper",
    )
    for axis, names in ((ax.xaxis, values.columns), (ax.yaxis, values.index)):
        numeric = pd.api.types.is_numeric_dtype(names)
        step = max(1, len(names) // 5) if numeric and len(names) > 12 else 1
        texts = [f"{name:.3g}" if numeric else style.label(name) for name in names[::step]]
        slant = axis is ax.xaxis and len(texts) > 3 and max(map(len, texts)) > 7
        axis.set_ticks(range(0, len(names), step), texts, **(_SLANTED if slant else {}))
        axis.set_label_text(style.label(names.name or ""))
    ax.spines[:].set_visible(False)
    if digits is not None and cells.size <= 150:
        brightness = image.to_rgba(cells)[..., :3] @ [0.299, 0.587, 0.114]
        for (row, column), value in np.ndenumerate(cells):
            ink = "white" if brightness[row, column] < 0.5 and np.isfinite(value) else style.INK
            text = format_number(value, digits)
            ax.text(column, row, text, ha="center", va="center", color=ink, fontsize=9)
    if colourbar:
        ax.figure.colorbar(image, ax=ax, label=colourbar)
    return cast(Figure, ax.figure)
