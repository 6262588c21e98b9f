"""The papers' claims, and whether their own tests give the same conclusions here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from freqlearn.ledger.record import Output, Row, badge, stored
from freqlearn.ledger.rules import ALPHA, SIMULATED
from freqlearn.plots.numbers import format_number, p_clause
from freqlearn.plots.tables import html_block, html_note, html_table, text_table
from freqlearn.studies import is_simulated

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"

CLAIMS = {
    "don2019.ex_ante": "Ex ante, average-reward models prefer C and cumulative ones A",
    "don2019.learning": "People learn both training pairs",
    "don2019.ca": "On CA people choose C less than the reward ratio, and less than chance",
    "don2019.cb": "On CB people choose C less than the reward ratio",
    "don2019.decay_fits": "Decay fits better than Delta",
    "don2019.extensions": "Extensions improve Delta but do not beat Decay",
    "don2019.decay_predicts": "Decay predicts test choices better than Delta",
    "don2019.recovery": "Delta and Decay can be told apart",
    "don2019.prediction_errors": "Delta's and Decay's prediction errors are strongly correlated",
    "hu2025.preference": "C is preferred in Baseline and A in Frequency",
    "hu2025.transfer": "Training accuracy predicts transfer on AD and CB",
    "hu2025.ca_reversal": "On CA, the relation with training accuracy turns negative in Frequency",
    "hu2025.slopes": "In Frequency the AB slope is steeper and the CD slope flatter",
    "hu2025.consistency": "Choices are consistent across conditions, except on CA and BD",
    "hu2025.best_models": "Decay-Win and the Hybrid fit best",
    "hu2025.decay_fit": "The Baseline C rate predicts Decay fit, not Delta fit",
    "hu2025.weight": "The Baseline C rate predicts a lower Delta weight",
    "hu2025.parameters": (
        "Parameters are stable, and their relation to C choice changes with condition"
    ),
}
_EXPECTATIONS = {
    ">": "above",
    "<": "below",
    "=": "no different from",
    ">=": "not below",
    "<=": "not above",
}


@dataclass(frozen=True)
class Evidence:
    """One test that a claim rests on.

    Parameters
    ----------
    what
        The quantity, in words.
    estimate, low, high
        Its value and 95% interval.
    expect
        Where the paper puts it, relative to `null`. ``">"`` and ``"<"`` need a significant effect
        in that direction; ``"="``, ``">="`` and ``"<="`` need none against them.
    null
        The value of no effect.
    p
        The test's p-value. Without it, significance is read from the interval.
    test
        The test and its statistic, in words.
    passed
        The computed outcome, where the paper's criterion is not a significance test.
    digits
        Decimals to show.

    Examples
    --------
    >>> Evidence("Share of C on CA", 0.43, 0.38, 0.48, expect="<", null=0.5).holds
    True
    """

    what: str
    estimate: float
    low: float
    high: float
    expect: str
    null: float = 0.0
    p: float | None = None
    test: str = ""
    passed: bool | None = None
    digits: int = 3

    def __post_init__(self) -> None:
        if self.expect not in _EXPECTATIONS:
            raise ValueError(f"`expect` is one of {', '.join(_EXPECTATIONS)}; not {self.expect!r}.")
        if self.low > self.high:
            raise ValueError(f"The interval for {self.what!r} runs backwards.")

    @classmethod
    def from_coefficient(cls, what: str, row: pd.Series, expect: str) -> "Evidence":
        """A row of a regression's table as the test of a claim.

        >>> from freqlearn.stats import lm
        >>> model = lm("y ~ x", pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]}))
        >>> Evidence.from_coefficient("Slope", model["x"], expect=">").holds
        True
        """
        statistic = "z" if math.isinf(row["df"]) else f"t({row['df']:.0f})"
        test = f"{statistic} = {format_number(row['statistic'])}"
        return cls(what, row["estimate"], row["low"], row["high"], expect, p=row["p"], test=test)

    @property
    def holds(self) -> bool:
        """Whether the result has the paper's direction and conclusion."""
        if self.passed is not None:
            return bool(self.passed)
        deciding = (self.low, self.high) if self.p is None else (self.p,)
        if any(map(math.isnan, (self.estimate, *deciding))):
            return False
        significant = not self.low <= self.null <= self.high if self.p is None else self.p < ALPHA
        found = "=" if not significant else ">" if self.estimate > self.null else "<"
        return found in self.expect


def claim(
    id: str, *evidence: Evidence, from_authors_fits: Sequence[Evidence] = (), note: str = ""
) -> Output:
    """Judge one claim: it is reproduced when every test holds. End a cell with this.

    Parameters
    ----------
    id
        A key of `CLAIMS`.
    evidence
        The paper's own tests, run on the raw trials and our own fits.
    from_authors_fits
        The same tests on the authors' fits, which get a verdict of their own.
    note
        Plain text that a reader of the verdict should have beside it.

    Examples
    --------
    >>> test = Evidence("Share of C on CB", 0.52, 0.46, 0.57, expect="<", null=0.68, digits=2)
    >>> claim("don2019.cb", test).record["claims"][0]["verdict"]
    'reproduced'
    """
    return _output([_judge(id, evidence, from_authors_fits, note)])


def claims(
    evidence: Mapping[str, Sequence[Evidence]], notes: Mapping[str, str] | None = None
) -> Output:
    """Judge several claims in one table, as `claim` judges one.

    >>> test = Evidence("Share of C on CB", 0.66, 0.60, 0.72, expect="<", null=0.68)
    >>> claims({"don2019.cb": [test]}).record["claims"][0]["verdict"]
    'not reproduced'
    """
    notes = notes or {}
    if strays := set(notes) - set(evidence):
        raise KeyError(f"There is a note on {min(strays)!r}, but no evidence.")
    return _output([_judge(id, tests, (), notes.get(id, "")) for id, tests in evidence.items()])


def check_claim(id: str) -> None:
    """Refuse an id that is not a claim's."""
    if id not in CLAIMS:
        raise KeyError(f"There is no claim {id!r}. The claims are {', '.join(CLAIMS)}.")


def format_interval(row: Mapping[str, Any], digits: int) -> str:
    """A stored estimate with its interval."""
    values = [math.nan if row[key] is None else row[key] for key in ("estimate", "low", "high")]
    estimate, low, high = (format_number(value, digits) for value in values)
    return estimate if row["low"] is None else f"{estimate} [{low}, {high}]"


def format_expectation(row: Mapping[str, Any]) -> str:
    """Where a stored test's estimate should lie, in words."""
    return f"{_EXPECTATIONS[row['expect']]} {row['null']:.3g}".replace("-", "−")


def show_claim(row: Row, heading: str = "") -> tuple[str, str]:
    """The HTML and the text of one judged claim."""
    header = ["Quantity and test", "Estimate [95% interval]", "Claimed", "Holds"]
    html, text = "", []
    for title, verdict, tests in (
        (heading or CLAIMS[row["id"]], row["verdict"], row["evidence"]),
        ("From the authors' fits", row["verdict_authors_fits"], row["evidence_authors_fits"]),
    ):
        if not tests:
            continue
        cells = [
            [
                test["what"] + (f"; {test['test']}" if test["test"] else ""),
                format_interval(test, test["digits"]),
                format_expectation(test),
                {True: "yes", False: "no", None: "–"}[test["holds"]],
            ]
            for test in tests
        ]
        html += f'<p style="margin:1em 0 0"><b>{escape(title)}.</b> {badge(verdict)}</p>'
        html += html_table(header, [map(escape, c) for c in cells], [True, False, True, True])
        text += [f"{title}: {verdict}.", text_table(header, cells)]
    if row["note"]:
        html += html_note(f"<i>Note.</i> {escape(row['note'])}")
        text.append(row["note"])
    return html, "\n".join(text)


def _judge(id: str, ours: Sequence[Evidence], theirs: Sequence[Evidence], note: str) -> Row:
    check_claim(id)
    if not ours:
        raise ValueError(f"The claim {id!r} needs at least one test.")
    return {
        "id": id,
        "verdict": _verdict(ours),
        "evidence": [_record(test) for test in ours],
        "verdict_authors_fits": _verdict(theirs) if theirs else None,
        "evidence_authors_fits": [_record(test) for test in theirs],
        "note": None if is_simulated() else " ".join(note.split()) or None,
    }


def _verdict(tests: Sequence[Evidence]) -> str:
    if is_simulated():
        return SIMULATED
    return REPRODUCED if all(test.holds for test in tests) else NOT_REPRODUCED


def _record(test: Evidence) -> Row:
    words = [test.test] * bool(test.test) + ([] if test.p is None else [p_clause(test.p)])
    numbers = {key: stored(getattr(test, key)) for key in ("estimate", "low", "high", "null")}
    return numbers | {
        "what": test.what,
        "test": ", ".join(words),
        "expect": test.expect,
        "digits": test.digits,
        "holds": None if is_simulated() else test.holds,
    }


def _output(rows: list[Row]) -> Output:
    html, text = zip(*map(show_claim, rows), strict=True)
    record = {"claims": rows, "simulated": is_simulated()}
    return Output(html_block("".join(html)), "\n\n".join(text), record)
