"""The book's one style, its tables, and the figures that several chapters share.

Importing this package sets Matplotlib's style.
"""

from freqlearn.plots.estimates import format_estimate
from freqlearn.plots.figures import forest, heatmap, learning_curves, reference_line
from freqlearn.plots.numbers import (
    count_words,
    format_bayes_factor,
    format_number,
    format_p,
    join_words,
    p_clause,
)
from freqlearn.plots.opening import Opening
from freqlearn.plots.output import show
from freqlearn.plots.puzzle import show_puzzle
from freqlearn.plots.regressions import (
    coefficient_table,
    describe_test,
    draw_lines,
    draw_prediction,
    word_for,
)
from freqlearn.plots.sequence import trial_sequence
from freqlearn.plots.style import COLOURS, LABELS, colour, label, line, subplots, use_style
from freqlearn.plots.tables import Table, table

__all__ = [
    "COLOURS",
    "LABELS",
    "Opening",
    "Table",
    "coefficient_table",
    "colour",
    "count_words",
    "describe_test",
    "draw_lines",
    "draw_prediction",
    "forest",
    "format_bayes_factor",
    "format_estimate",
    "format_number",
    "format_p",
    "heatmap",
    "join_words",
    "label",
    "learning_curves",
    "line",
    "p_clause",
    "reference_line",
    "show",
    "show_puzzle",
    "subplots",
    "table",
    "trial_sequence",
    "use_style",
    "word_for",
]
