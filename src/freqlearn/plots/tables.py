"""Rounded tables whose text is the same on every computer, so that nbval can guard it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain, repeat
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from freqlearn.plots.numbers import MISSING, format_number, format_p
from freqlearn.plots.style import label

P_COLUMNS = frozenset({"p", "p_val", "p_value", "p_adjusted", "adjusted p", "Adjusted p"})
Format = int | str | Callable[[Any], str]

# Inline, because JupyterLab strips style sheets from a notebook that has not been run.
_RULE = "1px solid #888"
_CELL = "padding:.25em .6em;vertical-align:top;text-align:"


@dataclass(frozen=True, repr=False)
class Table:
    """A table of text that shows itself in a notebook. Make one with `table`."""

    cells: pd.DataFrame
    caption: str
    note: str
    left: tuple[bool, ...]
    bold: np.ndarray

    def __repr__(self) -> str:
        body = text_table(self.cells.columns, self.cells.to_numpy())
        return "\n".join(part for part in (self.caption, body, self.note) if part)

    def _repr_html_(self) -> str:
        rows = [
            [
                f"<b>{escape(cell)}</b>" if bold else escape(cell)
                for cell, bold in zip(cells, marks, strict=True)
            ]
            for cells, marks in zip(self.cells.to_numpy(), self.bold, strict=True)
        ]
        return html_block(
            (f"<p><i>{escape(self.caption)}</i></p>" if self.caption else "")
            + html_table(self.cells.columns, rows, self.left)
            + (html_note(f"<i>Note.</i> {escape(self.note)}") if self.note else "")
        )


def table(
    data: pd.DataFrame | pd.Series,
    digits: int = 2,
    *,
    formats: Mapping[Any, Format] | None = None,
    caption: str = "",
    note: str = "",
    bold: pd.DataFrame | None = None,
    index: bool | None = None,
) -> Table:
    """An APA-style table with every row shown and every number rounded.

    Model and parameter names become their display names. Whole-number columns stay whole, a
    column named ``p`` is written as p-values, and a pair of numbers as an interval.

    Parameters
    ----------
    data
        The values.
    digits
        Decimals, for the columns that `formats` does not name.
    formats
        For a column: its decimals, ``"p"``, a format such as ``"{:.0%}"``, or a function.
    caption, note
        Plain text above and below.
    bold
        True for each cell of `data` to stress.
    index
        Whether to show the index. By default it is shown unless it only numbers the rows.

    Examples
    --------
    >>> table(pd.DataFrame({"model": ["delta"], "t": [-4.266], "p": [0.00004]}))
    model  t      p
    Delta  −4.27  < .001
    """
    frame = data.to_frame(data.name or "") if isinstance(data, pd.Series) else data
    formats = formats or {}
    if unknown := [name for name in formats if name not in frame.columns]:
        raise KeyError(f"`formats` names {unknown[0]!r}, which is not a column of the table.")
    if index is None:
        index = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
    levels = range(frame.index.nlevels if index else 0)
    stubs = [frame.index.get_level_values(level) for level in levels]
    columns = [[_cell(value, "{:g}") for value in stub] for stub in stubs]
    for name, values in frame.items():
        default = "p" if name in P_COLUMNS else None
        columns.append([_cell(value, formats.get(name, default), digits) for value in values])
    header = [_heading(stub.name) for stub in stubs] + [_heading(name) for name in frame.columns]
    left = [True] * len(stubs) + [
        any(isinstance(value, str) and value[:1].isalpha() for value in values)
        for _, values in frame.items()
    ]
    marks = np.zeros((len(frame), len(header)), bool)
    if bold is not None:
        marks[:, len(stubs) :] = bold.reindex_like(frame).eq(True)
    cells = pd.DataFrame(zip(*columns, strict=True), columns=header, dtype=object)
    return Table(cells, caption, note, tuple(left), marks)


def _heading(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return ", ".join(label(part) for part in parts if part not in (None, ""))


def _cell(value: Any, form: Format | None, digits: int = 2) -> str:
    if isinstance(value, tuple | list | np.ndarray):
        return f"[{', '.join(_cell(part, form, digits) for part in value)}]"
    if pd.isna(value):
        return MISSING
    if callable(form):
        return form(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return label(value)
    if form == "p":
        return format_p(float(value))
    if isinstance(form, str):
        return form.format(value)
    if form is None:
        form = 0 if isinstance(value, Integral) else digits
    return format_number(float(value), form)


def text_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Columns of plain text, laid out alike by every version of pandas."""
    lines = [list(header), *map(list, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, cells, widths, strict=True)).rstrip() for cells in lines
    )


def html_table(
    header: Iterable[str],
    rows: Iterable[Iterable[str]],
    left: Sequence[bool],
    attributes: Iterable[Mapping[str, str]] = (),
) -> str:
    """A table with APA's three rules. Cells are HTML already, and rows may have `attributes`."""
    aligns = [_CELL + ("left" if flag else "right") for flag in left]
    head = "".join(
        f'<th scope="col" style="{align}">{escape(name)}</th>'
        for name, align in zip(header, aligns, strict=True)
    )
    body = "".join(
        f"<tr{''.join(_attribute(*each) for each in own.items())}>"
        + "".join(
            f'<td style="{align}">{cell if flag else cell.replace(" ", "&nbsp;")}</td>'
            for cell, align, flag in zip(cells, aligns, left, strict=True)
        )
        + "</tr>"
        for cells, own in zip(rows, chain(attributes, repeat({})), strict=False)
    )
    return (
        '<div style="overflow-x:auto"><table style="border-collapse:collapse;font-size:.875em;'
        f'table-layout:auto;margin:.3em 0;border-top:{_RULE};border-bottom:{_RULE}">'
        f'<thead><tr style="border-bottom:{_RULE}">{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _attribute(name: str, value: str) -> str:
    return f' {name}="{escape(value)}"'


def html_note(content: str, id: str = "") -> str:
    """Small print beneath a table."""
    return f'<p{id and _attribute("id", id)} style="font-size:.875em;margin:.3em 0">{content}</p>'


def html_block(content: str) -> str:
    """Wrap an output, so that the site can style it and MathJax leaves its dollar signs alone."""
    return f'<div class="freqlearn-table tex2jax_ignore mathjax_ignore">{content}</div>'
