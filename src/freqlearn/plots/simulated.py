"""While the simulated cohort is switched on, every figure, table and computed sentence says so."""

from dataclasses import replace

from IPython import get_ipython
from IPython.display import Markdown

from freqlearn.plots.tables import Table
from freqlearn.studies.cohort import is_simulated

LABEL = "SIMULATED DATA"


def labelled(text: str) -> str:
    """A caption or a description, with the label in front if it is due."""
    return f"{LABEL}. {text}".strip() if is_simulated() else text


def _sentences(shown: Markdown) -> str:
    """They speak of "people", who are then not real."""
    return f"**{LABEL}: not real people.**\n\n{shown.data}" if is_simulated() else str(shown.data)


def _table(shown: Table) -> str:
    return replace(shown, caption=labelled(shown.caption))._repr_html_()


if (_shell := get_ipython()) and _shell.display_formatter:
    _shell.display_formatter.formatters["text/markdown"].for_type(Markdown, _sentences)
    _shell.display_formatter.formatters["text/html"].for_type(Table, _table)
