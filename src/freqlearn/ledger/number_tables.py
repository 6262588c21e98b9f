"""Lay out judged numbers: a count first, then what differs, with the rest folded away."""

import re
from collections import Counter
from collections.abc import Iterable
from html import escape

from freqlearn.ledger.published import PAPERS, Printed, look_up
from freqlearn.ledger.record import Row, badge, folded
from freqlearn.ledger.rules import CLOSE, DIFFERS, MATCH, SIMULATED, UNCOVERED
from freqlearn.plots.numbers import MISSING, format_number, power_of_ten, superscript
from freqlearn.plots.style import LABELS
from freqlearn.plots.tables import html_block, html_note, html_table, text_table

MOST_ROWS_IN_VIEW = 8
_MODEL_NAME = re.compile(r"(?<!mean )\b(delta|decay)(_\w+)?\b|^(average|cumulative)\b|\bhybrid\b")


def show_numbers(rows: list[Row], title: str = "", fold: bool = False) -> tuple[str, str]:
    """The HTML and the text for these rows. With `fold`, only the count is in view."""
    notes = list(dict.fromkeys(row["note"] for row in rows if row["note"]))
    theirs = [row["verdict_authors_fits"] for row in rows if row["verdict_authors_fits"]]
    summary = f"{len(rows)} number{'s' * (len(rows) > 1)}: {tally(r['verdict'] for r in rows)}."
    if theirs:
        summary += f" From the authors' fits: {tally(theirs)}."
    ours = "Simulated" if any(row["verdict"] == SIMULATED for row in rows) else "Recomputed"
    header = ["Quantity", "Printed", ours, "Verdict"]
    header += ["From authors' fits", "Verdict"] * bool(theirs) + ["Note"] * bool(notes)
    cells = [_cells(row, notes, bool(theirs)) for row in rows]

    def note_id(marker: str) -> str:
        return f"note-{rows[0]['id']}-{marker.strip('[]')}"

    def marked(name: str, cell: str) -> str:
        if name == "Note" and cell:
            return f'<a href="#{note_id(cell)}">{cell}</a>'
        return (badge if name == "Verdict" else escape)(cell)

    def as_html(chosen: list[list[str]]) -> str:
        lines = [map(marked, header, line, strict=True) for line in chosen]
        left = [name in ("Quantity", "Verdict", "Note") for name in header]
        return html_table(header, lines, left, map(_findable, rows) if fold else ())

    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    if any(row["error"] is not None for row in rows):
        footnotes.append("± gives one Monte Carlo standard error.")
    small_print = "".join(html_note(escape(x), note_id(f"{n}")) for n, x in enumerate(footnotes, 1))
    text = "\n".join([f"{title} {summary}".strip(), text_table(header, cells), *footnotes])
    if fold:
        return folded(f"{title} {summary}", as_html(cells) + small_print), text

    body = as_html(cells)
    if len(rows) > MOST_ROWS_IN_VIEW:
        differing = [line for line in cells if DIFFERS in line]
        in_view = as_html(differing) if 0 < len(differing) <= MOST_ROWS_IN_VIEW else ""
        body = in_view + folded(f"Show all {len(rows)} numbers", body)
    return html_block(f"<p><b>Against print.</b> {escape(summary)}</p>{body}{small_print}"), text


def tally(verdicts: Iterable[str]) -> str:
    """Verdicts counted in words."""
    counts = Counter(verdicts)
    order = (MATCH, CLOSE, DIFFERS, UNCOVERED, SIMULATED)
    wording = {DIFFERS: "differ" + "s" * (counts[DIFFERS] == 1), SIMULATED: f"with {SIMULATED}"}
    return ", ".join(f"{counts[word]} {wording.get(word, word)}" for word in order if counts[word])


def place_name(place: str) -> str:
    """Where a paper prints something, with "Section" before a bare number."""
    return f"Section {place}" if place[0].isdigit() else place


def _findable(row: Row) -> dict[str, str]:
    """What the site's search links to, and its filter goes by."""
    section, paper = look_up(row["id"]).section, PAPERS[row["id"].partition(".")[0]]
    return {
        "id": row["id"],
        "data-paper": paper,
        "data-section": place_name(section),
        "data-verdict": row["verdict"],
    }


def _cells(row: Row, notes: list[str], with_theirs: bool) -> list[str]:
    number = look_up(row["id"])
    quantity = _MODEL_NAME.sub(lambda found: LABELS.get(found[0], found[0]), number.label)
    cells = [quantity, _as_printed(number), _like(number, row["recomputed"], row["error"])]
    cells.append(row["verdict"])
    if with_theirs:
        cells += [_like(number, row["from_authors_fits"]), row["verdict_authors_fits"] or ""]
    if notes:
        cells.append(f"[{notes.index(row['note']) + 1}]" if row["note"] else "")
    return cells


def _as_printed(number: Printed) -> str:
    text = re.sub(r"\^(\d+)", lambda found: superscript(found[1]), number.printed)
    return {"=": "", "~": "about ", "<": "< ", ">": "> "}[number.relation] + text.replace("-", "−")


def _like(number: Printed, value: float | None, error: float | None = None) -> str:
    """Our value in the printed number's style, with one more digit if it has an error."""
    if value is None:
        return MISSING
    if number.relation == "<" and value < number.value:
        return _as_printed(number)
    if number.exponent or (number.relation == ">" and value >= 10_000):
        return power_of_ten(value)
    small = abs(number.value) < 100
    digits = number.decimals + (small and (error is not None or number.relation == "~"))
    parts = [format_number(part, digits) for part in (value, error) if part is not None]
    if number.printed.startswith("."):
        parts = [part[1:] if part.startswith("0.") else part for part in parts]
    return " ± ".join(parts) + "%" * number.printed.endswith("%")
