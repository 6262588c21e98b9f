"""The papers' claims, and whether their own tests give the same conclusions here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from freqlearn.ledger.claim_list import CLAIMS, UNTESTED_IN_PAPER, check_claim
from freqlearn.ledger.record import Output, Row, badge, stored
from freqlearn.ledger.rules import ALPHA, SIMULATED
from freqlearn.plots.numbers import format_number, p_clause
from freqlearn.plots.tables import html_block, html_note, html_table, text_table
from freqlearn.studies import is_simulated

REPRODUCED, NOT_REPRODUCED, NO_TEST = "reproduced", "not reproduced", "no test in the paper"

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
    def from_coefficient(cls, what: str, row: pd.Series, expect: str) -> Evidence:
        """A row of a regression's table as the test of a claim.

        >>> from freqlearn.stats import lm
        >>> model = lm("y ~ x", pd.DataFrame({"x": [0, 1, 2, 3], "y": [1, 3, 4, 8]}))
        >>> Evidence.from_coefficient("Slope", model["x"], expect=">").holds
        True
        """
        statistic = "z" if math.isinf(row["df"]) else f"t({row['df']:.0f})"
        test = f"{statistic} = {format_number(row['statistic'])}"
        return cls(what, row["estimate"], row["low"], row["high"], expect, p=row["p"], test=test)

    @classmethod
    def from_mean(cls, what: str, test: pd.Series, expect: str, null: float = 0.0) -> Evidence:
        """A t-test from `stats.mean_test`, made against the same `null`, as the test of a claim.

        >>> from freqlearn.stats import mean_test
        >>> Evidence.from_mean("Gain", mean_test([2, 3, 4]), expect=">").test
        't(2) = 5.20'
        """
        words = f"t({test['df']:.0f}) = {format_number(test['t'])}"
        return cls(
            what, test["estimate"], test["low"], test["high"], expect, null, test["p"], words
        )

    @classmethod
    def from_simulation(
        cls, what: str, estimate: float, error: float, expect: str, null: float = 0.0
    ) -> Evidence:
        """A simulated value with its Monte Carlo standard error, as the test of a claim.

        >>> Evidence.from_simulation("P(C)", 0.51, 0.01, expect=">", null=0.5).holds
        False
        """
        low, high = estimate - 1.96 * error, estimate + 1.96 * error
        return cls(what, estimate, low, high, expect, null, test="Monte Carlo interval")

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

    Where the paper has no test, the evidence is shown as ours and counts as neither.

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


def our_finding(row: Row) -> str:
    """What our own test says of a claim that the paper does not test."""
    if row["verdict"] != NO_TEST:
        return ""
    tests = row["evidence"]
    if any(test["holds"] for test in tests):
        return "ours agrees" if all(test["holds"] for test in tests) else "ours partly agrees"
    # A test that finds nothing has not found the opposite.
    clear = (t["low"] is not None and not t["low"] <= t["null"] <= t["high"] for t in tests)
    return "ours disagrees" if any(clear) else "ours cannot decide"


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
    whose = "Our test" if row["id"] in UNTESTED_IN_PAPER else "The paper's test"
    header = [whose, "Estimate [95% interval]", "Claimed", "As claimed"]
    html, text = "", []
    for title, verdict, tests in (
        (heading or CLAIMS[row["id"]], row["verdict"], row["evidence"]),
        ("From the authors' fits", row["verdict_authors_fits"], row["evidence_authors_fits"]),
    ):
        if not verdict:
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
        text.append(f"{title}: {verdict}.")
        if cells:
            html += html_table(header, [map(escape, c) for c in cells], [True, False, True, True])
            text.append(text_table(header, cells))
    if row["note"]:
        html += html_note(f"<i>Note.</i> {escape(row['note'])}")
        text.append(row["note"])
    return html, "\n".join(text)


def _judge(id: str, ours: Sequence[Evidence], theirs: Sequence[Evidence], note: str) -> Row:
    check_claim(id)
    if not ours and not (id in UNTESTED_IN_PAPER and note):
        raise ValueError(f"The claim {id!r} needs at least one test.")
    return {
        "id": id,
        "verdict": _verdict(id, ours),
        "evidence": [_record(test) for test in ours],
        "verdict_authors_fits": _verdict(id, theirs) if theirs else None,
        "evidence_authors_fits": [_record(test) for test in theirs],
        "note": None if is_simulated() else " ".join(note.split()) or None,
    }


def _verdict(id: str, tests: Sequence[Evidence]) -> str:
    if is_simulated():
        return SIMULATED
    if id in UNTESTED_IN_PAPER:
        return NO_TEST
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
