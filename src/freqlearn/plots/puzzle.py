"""The book's one picture: the task, and the effect. It is narrow, so that a phone can show it."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from freqlearn.plots.figures import reference_line
from freqlearn.plots.output import show
from freqlearn.plots.style import INK, colour


def show_puzzle(shares: Mapping[str, float]) -> None:
    """Hu & Worthy's task, above their mean share of C with ``equal`` and ``unequal`` training.

    Each has a ``_low`` and a ``_high`` beside it.

    >>> keys = [name + end for name in ("equal", "unequal") for end in ("", "_low", "_high")]
    >>> show_puzzle(dict.fromkeys(keys, 0.5))  # doctest: +ELLIPSIS
    {'image/png': ...
    """
    figure = plt.figure(figsize=(4.9, 3.9))
    halves = figure.add_gridspec(2)
    task, effect = (figure.add_subfigure(halves[n]).subplots() for n in (0, 1))
    task.set(xlim=(0, 10), ylim=(0, 4))
    heading: dict[str, Any] = {"x": 0.01, "ha": "left", "size": 12, "weight": "bold"}
    task.figure.suptitle("1. Learn by trying", **heading)
    task.axis("off")
    for y, pair, times in ((3, "AB", "often"), (1, "CD", "half as often")):
        for x, option in zip((0.8, 3.0), pair, strict=True):
            _card(task, x, y, option)
        pays = {"AB": "A pays 0.65 on average", "CD": "C pays more, 0.75"}[pair]
        task.text(1.9, y, "or", ha="center", va="center", size=11)
        task.text(4.1, y, f"{pays},\nand comes up {times}", va="center", size=12, linespacing=1.4)

    effect.figure.suptitle("2. Then choose: A or C?", **heading)
    rows = {"unequal": "Trained as above", "equal": "Both equally often"}
    for y, name in enumerate(rows):
        ends = [100 * shares[name + end] for end in ("_low", "", "_high")]
        effect.plot(ends, [y] * 3, "o-", markevery=[1], markersize=8, color=INK)
        effect.text(ends[1], y - 0.2, f"{ends[1]:.0f}%", ha="center", size=11, weight="bold")
    reference_line(effect, 50, vertical=True)
    effect.set_yticks([0, 1], list(rows.values()), size=11)
    effect.set_xticks([37, 50, 63], ["← more A", "50%", "more C →"], size=11)
    effect.set(xlim=(32, 68), ylim=(1.4, -0.7))
    effect.set_xlabel("Choices of C, the better option", size=11)
    effect.tick_params(length=0)
    show(
        figure,
        caption="**The task and the effect**, in Hu & Worthy's participants. Dots are means, and "
        "bars 95% intervals.",
        alt="People learn about A against B, and half as often about C against D. They then choose "
        f"the better option C over A on {shares['unequal']:.0%} of trials, against "
        f"{shares['equal']:.0%} when both pairs came up equally often.",
    )


def _card(ax: Axes, x: float, y: float, option: str) -> None:
    box = {"boxstyle": "round,pad=0.45", "facecolor": colour(option), "linewidth": 0}
    ink = "white" if option in "AC" else INK
    ax.text(x, y, option, ha="center", va="center", size=18, weight="bold", color=ink, bbox=box)
