"""Set recomputed numbers beside the printed ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from freqlearn.ledger.number_tables import show_numbers
from freqlearn.ledger.published import look_up
from freqlearn.ledger.record import Output, Row, stored
from freqlearn.ledger.rules import MATCH, SIMULATED, verdicts
from freqlearn.studies import is_simulated

STATUSES = {"shown": "Cause shown", "conjectured": "Conjecture", "unknown": "Cause unknown"}
type Values = Mapping[str, float] | pd.Series | pd.DataFrame


@dataclass(frozen=True)
class Note:
    """Why some numbers do not match.

    Parameters
    ----------
    covers
        One or more ids without their prefix, in which ``*`` stands for anything.
    status
        Whether the cause is ``"shown"``, ``"conjectured"`` or ``"unknown"``.
    text
        Plain text that still makes sense on the scorecard, away from its chapter.

    Examples
    --------
    >>> str(Note("*.bf10", "shown", "The paper's value was sampled."))
    "Cause shown: The paper's value was sampled."
    """

    covers: str | Sequence[str]
    status: str
    text: str

    def __post_init__(self) -> None:
        if self.status not in STATUSES:
            raise ValueError(f"A note's status is {', '.join(STATUSES)}; not {self.status!r}.")
        if not self.text.strip():
            raise ValueError("A note needs some text.")

    def __str__(self) -> str:
        return f"{STATUSES[self.status]}: {' '.join(self.text.split())}"

    def confirm(self, still_true: bool) -> None:
        """Stop the chapter if the check behind this note no longer bears it out."""
        if not still_true and not is_simulated():
            raise ValueError(f"The results no longer bear out this note, so rewrite it. {self}")

    def applies_to(self, name: str) -> bool:
        """Whether the note covers this id, given without its prefix."""
        patterns = [self.covers] if isinstance(self.covers, str) else self.covers
        return any(fnmatchcase(name, pattern) for pattern in patterns)


def compare(
    prefix: str,
    recomputed: Values,
    *,
    errors: Values | None = None,
    from_authors_fits: Values | None = None,
    notes: Sequence[Note] = (),
) -> Output:
    """Judge recomputed numbers against print. End a cell with this, or `display` it.

    Parameters
    ----------
    prefix
        The start that the ids share, such as ``"don2019.table2"``.
    recomputed
        Values from the raw trials and our own fits, by the rest of their ids. In a table, the
        cell in row ``delta`` and column ``bic`` is ``delta.bic``, and empty cells are skipped.
    errors
        Monte Carlo standard errors, named in the same way.
    from_authors_fits
        The same numbers from the authors' own fits, which are judged and counted apart.
    notes
        Each number that does not match takes the first note that covers it.

    Examples
    --------
    >>> compare("don2019.ca", {"mean": 0.4286, "median": 0.4})
    2 numbers: 1 match, 1 close.
    Quantity                        Printed  Recomputed  Verdict
    CA, share of C choices: mean    0.430    0.429       close
    CA, share of C choices: median  0.40     0.40        match
    """
    ours, theirs, spread = (_by_id(prefix, v) for v in (recomputed, from_authors_fits, errors))
    if not ours:
        raise ValueError("There are no recomputed values to compare.")
    if strays := [id for id in (*theirs, *spread) if id not in ours]:
        raise KeyError(f"{strays[0]!r} has no recomputed value.")
    names = {id: id.removeprefix(f"{prefix}.") for id in ours}
    for note in notes:
        if not any(map(note.applies_to, names.values())):
            raise KeyError(f"A note covers {note.covers!r}, which is none of these numbers.")

    simulated = is_simulated()
    our_verdicts, their_verdicts = verdicts(ours, spread), verdicts(theirs, {})
    rows: list[Row] = []
    for id, value in ours.items():
        verdict, their_verdict = our_verdicts[id], their_verdicts.get(id)
        note_text = next((str(note) for note in notes if note.applies_to(names[id])), None)
        if simulated:
            verdict, their_verdict = SIMULATED, their_verdict and SIMULATED
        matched = {verdict, their_verdict} <= {MATCH, SIMULATED, None}
        rows.append(
            {
                "id": id,
                "recomputed": stored(value),
                "error": stored(spread.get(id)),
                "verdict": verdict,
                "note": None if matched else note_text,
                "from_authors_fits": stored(theirs.get(id)),
                "verdict_authors_fits": their_verdict,
            }
        )
    return Output(*show_numbers(rows), {"numbers": rows, "simulated": simulated})


def _by_id(prefix: str, values: Values | None) -> dict[str, float]:
    if isinstance(values, pd.DataFrame):
        values = pd.Series(
            {
                _name((row, column)): value
                for row, cells in values.iterrows()
                for column, value in cells.dropna().items()
            }
        )
    items = () if values is None else values.items()
    return {look_up(_name((prefix, key))).id: float(value) for key, value in items}


def _name(key: object) -> str:
    parts = map(_name, key) if isinstance(key, tuple) else [str(key).lower()]
    return ".".join(part for part in parts if part)
