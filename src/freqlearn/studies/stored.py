"""Tables of simulated experiments that take too long to run in every build."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from freqlearn.paths import IN_CHECKOUT, PROJECT
from freqlearn.studies.cohort import is_simulated

FOLDER = PROJECT / "data" / "stored"
REMAKE_VARIABLE = "FREQLEARN_REMAKE"
DIGITS = 4


def stored_table(
    name: str,
    experiment: Callable[..., Mapping[str, float] | pd.DataFrame],
    cases: Sequence[Mapping[str, Any]],
    check: int = 1,
) -> pd.DataFrame:
    """For each of the `cases`, the row or the table that ``experiment(**case)`` returns.

    The result is read from ``data/stored/``, and its first `check` cases are run again to show that
    it is current. ``freqlearn build --remake`` runs them all, and in a checkout stores the result.
    On the simulated cohort it is only read, since the experiments may start from real people.
    """
    file = FOLDER / f"{name}.csv"

    def run(some: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
        rows = []
        for case in some:
            found = experiment(**case)
            records = found.to_dict("records") if isinstance(found, pd.DataFrame) else [found]
            rows += [{**case, **record} for record in records]
        return pd.DataFrame(rows).round(DIGITS)

    if os.environ.get(REMAKE_VARIABLE) == "1" and not is_simulated():
        table = run(cases)
        if IN_CHECKOUT:
            table.to_csv(file, index=False, lineterminator="\n")
        return table
    table, wanted = pd.read_csv(file), pd.DataFrame(cases)
    listed = table.filter(wanted.columns).drop_duplicates(ignore_index=True)
    again = run([] if is_simulated() else cases[:check])
    if not (len(listed) == len(wanted) and _agrees(listed, wanted) and _agrees(table, again)):
        raise ValueError(
            f"The stored table {name!r} was made with other settings or other code. "
            "Run `freqlearn build --remake CHAPTER`, or call the experiment yourself."
        )
    return table


def _agrees(table: pd.DataFrame, start: pd.DataFrame) -> bool:
    """Whether the table begins with these rows and has these columns, to its last digit."""
    if not set(start) <= set(table) or len(start) > len(table):
        return False
    stored, numbers = table.loc[start.index, start.columns], start.select_dtypes("number").columns
    same_text = stored.drop(columns=numbers).eq(start.drop(columns=numbers)).all(axis=None)
    return bool(same_text) and np.allclose(stored[numbers], start[numbers], 0, 1.5 * 10**-DIGITS)
