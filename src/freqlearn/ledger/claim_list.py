"""The claims that we drew from the papers."""

import pandas as pd

from freqlearn.paths import PROJECT


def claim_list() -> pd.DataFrame:
    """Every claim, by id: its ``place`` in the paper and its wording.

    ``headline`` marks a paper's main claims, and ``effect`` is false for a claim of no effect.
    ``test`` is ``paper``, or ``ours`` where the paper gives none.

    >>> claim_list().loc["don2019.prediction_errors", ["place", "test"]].tolist()
    ['Section 7', 'ours']
    """
    file = PROJECT / "data" / "claims.csv"
    return pd.read_csv(file, index_col="id", true_values=["yes"], false_values=["no"])


CLAIMS: dict[str, str] = claim_list()["claim"].to_dict()
UNTESTED_IN_PAPER = frozenset(claim_list().query("test == 'ours'").index)
OF_NO_EFFECT = frozenset(claim_list().query("not effect").index)


def check_claim(id: str) -> None:
    """Refuse an id that is not a claim's."""
    if id not in CLAIMS:
        raise KeyError(f"There is no claim {id!r}. The claims are {', '.join(CLAIMS)}.")
