"""What the ledger's outputs share: a display, and the record that travels in its metadata."""

import math
from html import escape
from typing import Any

METADATA_KEY = "freqlearn_ledger"
Row = dict[str, Any]

_GOOD, _FAIR, _POOR, _NONE = "#CDEBDF", "#DCEAF7", "#FBDCC4", "#E6E6E6"
_TINTS = {
    "match": _GOOD,
    "reproduced": _GOOD,
    "holds": _GOOD,
    "close": _FAIR,
    "depends": _FAIR,
    "differs": _POOR,
    "not reproduced": _POOR,
    "unsupported": _POOR,
    "contradicted": _POOR,
}


class Output:
    """Shows itself as HTML and as text, and keeps `record` in the output's metadata."""

    def __init__(self, html: str, text: str, record: dict[str, Any] | None = None) -> None:
        self.html, self.text, self.record = html, text, record

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, Any]]:
        metadata = {} if self.record is None else {METADATA_KEY: self.record}
        return {"text/html": self.html, "text/plain": self.text}, metadata


def stored(value: float | None) -> float | None:
    """A number fit for JSON: missing is null, and the last, machine-dependent bits are gone."""
    return float(f"{value:.10g}") if value is not None and math.isfinite(value) else None


def badge(verdict: str | None) -> str:
    """A verdict as a tinted label. The word carries the meaning, and the tint only helps."""
    if not verdict:
        return "–"
    look = f"background-color:{_TINTS.get(verdict, _NONE)};color:#222;padding:.05em .45em"
    return f'<span style="{look};border-radius:.3em;white-space:nowrap">{escape(verdict)}</span>'


def folded(summary: str, content: str, id: str = "") -> str:
    """HTML that opens on a click."""
    start = f'<details id="{escape(id)}">' if id else "<details>"
    return f"{start}<summary>{escape(summary)}</summary>{content}</details>"
