"""Whether a claim survives when one decision of its analysis is changed."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from freqlearn.ledger.claim_list import OF_NO_EFFECT, check_claim
from freqlearn.ledger.record import Output, Row, stored
from freqlearn.ledger.robust_rules import judge
from freqlearn.ledger.robust_tables import show_robustness
from freqlearn.plots.tables import html_block
from freqlearn.studies import is_simulated

type Analyses = Mapping[str, pd.Series | Mapping[str, pd.Series]]
_NEEDED = ("estimate", "low", "high", "false_alarms")


class Robustness(Output):
    """What `robustness` returns: its display, its `verdict` in words, and a `table` of analyses."""

    def __init__(self, row: Row) -> None:
        html, text = show_robustness(row)
        super().__init__(html_block(html), text, {"robustness": [row], "simulated": is_simulated()})
        self.verdict = judge(row).phrase
        self.table = pd.DataFrame(row["analyses"])


def robustness(
    id: str,
    analyses: Analyses,
    *,
    expect: str | Mapping[str, str],
    null: float | Mapping[str, float] = 0.0,
    under: str,
    digits: int = 3,
    other_units: Collection[str] = (),
    note: str = "",
) -> Robustness:
    """Judge a claim over several analyses, by the rules on the conventions page.

    Parameters
    ----------
    id
        A key of `CLAIMS`.
    analyses
        Results by name, starting with the paper's test and then its nearest valid form. Name the
        others ``"decision: level"``. A result has an ``estimate``, its 95% interval from ``low``
        to ``high``, and its test's rate of ``false_alarms``. A claim with several parts has a
        mapping from part to result in its place.
    expect, null
        The claimed direction, ``">"`` or ``"<"``, from the value of no effect. Either can be a
        mapping by part.
    under
        The null under which false alarms were counted, in words.
    digits
        Decimals to show.
    other_units
        Analyses on another scale than the primary one, which are left out of the range.
    note
        Plain text that a reader of the verdict should have beside it.

    Examples
    --------
    >>> from freqlearn.stats import checked_mean
    >>> scores = pd.Series([-1, 0, 1, 2, 3, 4, 5, 6])
    >>> analyses = {"The paper's": checked_mean(scores), "start value: 0": checked_mean(scores - 2)}
    >>> robustness("don2019.decay_fits", analyses, expect=">", under="resampling").verdict
    'depends on start value'
    """
    check_claim(id)
    if id in OF_NO_EFFECT:
        raise ValueError(f"{id!r} is a claim of no effect, which gets an interval and no verdict.")
    if strays := set(other_units) - set(analyses):
        raise KeyError(f"`other_units` names {min(strays)!r}, which is none of the analyses.")
    rows = [
        _record(name, part, result, expect, null)
        | {"digits": digits, "in_range": name not in other_units}
        for name, parts in analyses.items()
        for part, result in (parts if isinstance(parts, Mapping) else {"": parts}).items()
    ]
    if not rows:
        raise ValueError(f"The claim {id!r} needs at least one analysis.")
    words = "" if is_simulated() else " ".join(note.split())
    return Robustness(
        {"id": id, "analyses": rows, "under": under, "note": words, "simulated": is_simulated()}
    )


def subsample(
    result: pd.Series, rest: pd.Series | None = None, *, difference: pd.Series | None = None
) -> pd.Series:
    """Mark a result as that of a subsample, which counts only if it differs clearly from the rest.

    Give the same test's result on the `rest`, if those are other people. If they are the same
    people's other trials, give the test of the `difference`.

    >>> result = pd.Series({"estimate": 1, "low": -1, "high": 3})
    >>> [bool(subsample(result, result + shift)["differs"]) for shift in (2, 3)]
    [False, True]
    """
    if rest is not None and difference is None:
        margin = math.hypot(result["high"] - result["low"], rest["high"] - rest["low"]) / 2
        differs = abs(result["estimate"] - rest["estimate"]) > margin
    elif difference is not None and rest is None:
        differs = not difference["low"] <= 0 <= difference["high"]
    else:
        raise ValueError("Give either the result on the `rest`, or the `difference`.")
    return pd.Series({**result, "differs": float(differs)})


def _record(name: str, part: str, result: pd.Series, expect: Any, null: Any) -> Row:
    expect, null = (x[part] if isinstance(x, Mapping) else x for x in (expect, null))
    if expect not in (">", "<"):
        raise ValueError("Robustness needs a direction: `expect` is '>' or '<'.")
    if missing := [key for key in _NEEDED if key not in result]:
        raise ValueError(f"The result of {name!r} lacks {', '.join(missing)}.")
    if result["low"] > result["high"]:
        raise ValueError(f"The interval of {name!r} runs backwards.")
    return {key: stored(result[key]) for key in _NEEDED} | {
        "name": name,
        "part": part,
        "expect": expect,
        "null": stored(null),
        "differs": bool(result["differs"]) if "differs" in result else None,
    }
