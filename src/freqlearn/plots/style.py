"""One colour and one display name for each model, option, pair and condition.

The hues are from Okabe and Ito's and Paul Tol's colour-blind-safe palettes. Models that average
rewards are cool, models that add them up are warm, and hybrids are purple. No palette keeps
fifteen colours apart, so each model also has its own dashes and marker. Options (brown and
green, after ColorBrewer's BrBG) and conditions keep clear of Delta's and Decay's colours.
"""

import zlib
from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
VERMILION, PINK, INDIGO, WINE = "#D55E00", "#CC79A7", "#332288", "#882255"
TEAL, OLIVE, PURPLE, ROSE = "#44AA99", "#999933", "#AA4499", "#CC6677"
BROWN, TAN, PINE, MINT = "#A6611A", "#CFA348", "#018571", "#6CC0B2"
SLATE, MAGENTA = "#566573", "#EE3377"
INK, GREY = "#222222", "#777777"
CYCLE = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INDIGO, GREY)
PAGE_WIDTH = 7.5  # inches: the site's text column at 96 pixels an inch

# name: display name, colour, dashes, marker
_MODELS = {
    "average": ("Average", SKY, ":", "v"),
    "cumulative": ("Cumulative", ORANGE, ":", "^"),
    "delta": ("Delta", BLUE, "-", "o"),
    "decay": ("Decay", VERMILION, "-", "s"),
    "delta_decay_rate": ("Delta with decay", TEAL, "--", "D"),
    "delta_asymmetric": ("Delta asymmetric", INDIGO, "-.", "P"),
    "delta_uncertainty": ("Delta with uncertainty", OLIVE, "--", "X"),
    "decay_uncertainty": ("Decay with uncertainty", WINE, "--", "*"),
    "delta_pvl": ("Delta-PVL", GREEN, "--", "<"),
    "decay_pvl": ("Decay-PVL", "#DDAA33", "--", ">"),
    "decay_win": ("Decay-Win", "#661100", "-.", "h"),
    "delta_trace": ("Delta with a trace", "#117733", ":", "D"),
    "decay_trace": ("Decay with a trace", "#AA7744", ":", "X"),
    "hybrid": ("Hybrid", PURPLE, "-", "p"),
    "hybrid_delta_decay": ("Delta + Decay", PINK, ":", "d"),
    "hybrid_delta_pvl_decay_pvl": ("Delta-PVL + Decay-PVL", "#6699CC", "-.", "8"),
    "hybrid_delta_decay_win": ("Delta + Decay-Win", ROSE, "--", "H"),
    "hybrid_delta_pvl_decay_win": ("Delta-PVL + Decay-Win", "#555555", ":", "x"),
}
_LINES = {name: entry[1:] for name, entry in _MODELS.items()} | {
    "A": (BROWN, "-", "s"),
    "B": (TAN, "--", "v"),
    "C": (PINE, "-", "o"),
    "D": (MINT, "--", "^"),
    "AB": (BROWN, "-", "s"),
    "CD": (PINE, "-", "o"),
    "CA": (WINE, "-", "D"),
    "CB": (MINT, "--", "^"),
    "AD": (TAN, "--", "v"),
    "BD": (GREY, ":", "P"),
    "Baseline": (SLATE, "-", "o"),
    "Frequency": (MAGENTA, "-", "s"),
    "Experiment 1": (INDIGO, "-", "o"),
    "Experiment 2": (TEAL, "--", "s"),
    "Experiment 3": (ROSE, ":", "^"),
    "people": (INK, "-", "o"),
    "printed": (GREY, "--", "x"),
}

COLOURS = {name: entry[0] for name, entry in _LINES.items()}
LABELS = {name: entry[0] for name, entry in _MODELS.items()} | {
    "delta_forgone": "Delta with forgone outcomes",
    "decay_forgone": "Decay with forgone outcomes",
    "alpha_forgone": "α forgone",
    "people": "People",
    "printed": "Printed",
    "alpha": "α",
    "alpha_pos": "α+",
    "alpha_neg": "α−",
    "gamma": "γ",
    "lambda": "λ",
    "lambda_": "λ",
    "bic": "BIC",
    "aic": "AIC",
    "aicc": "AICc",
    "rmse": "RMSE",
}
_ADDED = {"lapse": "lapse", "trace": "trace", "side": "side bias"}


def label(name: object) -> str:
    """The display name of a model or parameter. Any other name is returned as it is.

    >>> label("decay_win"), label("mine"), label("delta_trace_lapse")
    ('Decay-Win', 'mine', 'Delta with a trace and a lapse')
    """
    stem, _, ending = str(name).rpartition("_")
    if str(name) not in LABELS and ending in _ADDED and (base := label(stem)) != stem:
        return f"{base} {'and' if ' with a ' in base else 'with'} a {_ADDED[ending]}"
    return LABELS.get(str(name), str(name))


def colour(name: object) -> str:
    """The colour of a model, option, pair or condition. Any other name gets a steady one.

    >>> colour("delta")
    '#0072B2'
    """
    return COLOURS.get(str(name), CYCLE[zlib.crc32(str(name).encode()) % len(CYCLE)])


def line(name: object, marker: bool = False) -> dict[str, Any]:
    """Keywords for ``ax.plot``: the name's colour, dashes, label and, if asked for, marker.

    >>> line("decay")
    {'color': '#D55E00', 'linestyle': '-', 'label': 'Decay'}
    """
    _, dashes, symbol = _LINES.get(str(name), ("", "-", "o"))
    keywords = {"color": colour(name), "linestyle": dashes, "label": label(name)}
    return keywords | {"marker": symbol} if marker else keywords


def lines(names: list[Any]) -> list[dict[str, Any]]:
    """`line` with markers for each name. Unknown names take colours that the others leave free."""
    taken = {COLOURS.get(str(name)) for name in names}
    free = [hue for hue in CYCLE if hue not in taken] or list(CYCLE)
    styles = [line(name, marker=True) for name in names]
    unknown = [style for name, style in zip(names, styles, strict=True) if str(name) not in COLOURS]
    for position, style in enumerate(unknown):
        style.update(color=free[position % len(free)], marker="osD^vPX*"[position % 8])
    return styles


def subplots(
    rows: int = 1, columns: int = 1, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """``plt.subplots`` at the width of the page, with `height` in inches.

    >>> figure, axes = subplots(1, 2, sharey=True)
    >>> plt.close(figure)
    """
    width = PAGE_WIDTH if columns > 1 else 6.0
    options.setdefault("figsize", (width, height or 0.8 + 2.4 * rows))
    return plt.subplots(rows, columns, **options)


def use_style() -> None:
    """Set Matplotlib's defaults to the book's.

    >>> use_style()
    >>> plt.rcParams["axes.spines.top"]
    False
    """
    plt.rcParams.update(
        {
            "figure.figsize": (6.0, 3.4),
            "figure.constrained_layout.use": True,
            "figure.facecolor": "white",
            "figure.labelsize": 10,
            "font.size": 10,
            "text.color": INK,
            "axes.prop_cycle": cycler(color=CYCLE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.labelcolor": INK,
            "axes.titlesize": 10,
            "axes.titleweight": "bold",
            "axes.axisbelow": True,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
            "legend.frameon": False,
            "legend.fontsize": 9,
            "lines.linewidth": 1.8,
            "lines.markersize": 5,
            "image.cmap": "cividis",
        }
    )


use_style()
