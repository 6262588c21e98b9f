"""Lay out a claim's robustness: the word, each part's estimate and range, and every analysis."""

from html import escape

from freqlearn.ledger.claim_list import CLAIMS
from freqlearn.ledger.claims import format_expectation, format_interval
from freqlearn.ledger.record import Row, badge, folded
from freqlearn.ledger.robust_rules import (
    CLEAR,
    DEPENDS,
    Verdict,
    counts_against,
    is_admitted,
    judge,
    judge_parts,
    outcome,
)
from freqlearn.plots.numbers import MISSING, format_number
from freqlearn.plots.tables import html_note, html_table, text_table


def verdict_badge(verdict: Verdict) -> str:
    """The word as a badge, followed by what it depends on."""
    return badge(verdict.word) + escape(verdict.phrase.removeprefix(DEPENDS)) * (
        verdict.word == DEPENDS
    )


def estimate_and_range(verdict: Verdict) -> str:
    """The primary estimate with its interval, and the range of the admitted estimates."""
    if not verdict.admitted:
        return MISSING
    primary = verdict.admitted[0]
    text = format_interval(primary, primary["digits"])
    values = [
        a["estimate"] for a in verdict.admitted if a["in_range"] and a["estimate"] is not None
    ]
    if len(values) < 2:
        return text
    least, most = (format_number(end(values), primary["digits"]) for end in (min, max))
    return f"{text}; range {least} to {most}"


def show_robustness(row: Row, title: str = "") -> tuple[str, str]:
    """The HTML and the text of one claim's analyses."""
    title, verdict, parts = title or CLAIMS[row["id"]], judge(row), judge_parts(row)
    lines, cells = [], []
    for part, judged in parts.items():
        analyses = [analysis for analysis in row["analyses"] if analysis["part"] == part]
        word = f", {judged.phrase}" * (len(parts) > 1 and not row["simulated"])
        claimed = f"{part or 'Estimate'} (claimed {format_expectation(analyses[0])})"
        lines.append(f"{claimed}{word}: {estimate_and_range(judged)}.")
        cells += [_cells(analysis, judged, row["simulated"]) for analysis in analyses]
    header = ["Analysis", "Outcome", "Estimate [95% interval]", "False alarms"]
    under = f"False alarms are counted under this null: {row['under']}."
    table = html_table(header, [map(escape, c) for c in cells], [True, True, False, False])
    notes = [row["note"]] * bool(row["note"])
    html = f'<p style="margin:1em 0 0"><b>{escape(title)}.</b> {verdict_badge(verdict)}</p>'
    html += "".join(html_note(escape(line)) for line in lines)
    html += "".join(html_note(f"<i>Note.</i> {escape(note)}") for note in notes)
    html += folded(f"Show all {len(cells)} estimates", table + html_note(escape(under)))
    text = [f"{title}: {verdict.phrase}.", *lines, *notes, text_table(header, cells), under]
    return html, "\n".join(text)


def _cells(analysis: Row, verdict: Verdict, simulated: bool) -> list[str]:
    found = outcome(analysis) if is_admitted(analysis) else "not admitted"
    if is_admitted(analysis) and found != CLEAR and not counts_against(analysis):
        found += ", but like the rest"
    is_primary = bool(verdict.admitted) and analysis is verdict.admitted[0]
    rate = analysis["false_alarms"]
    return [
        f"{analysis['part']}; " * bool(analysis["part"]) + analysis["name"],
        MISSING if simulated else found + " (primary)" * is_primary,
        format_interval(analysis, analysis["digits"]),
        MISSING if rate is None else f"{rate:.1%}",
    ]
