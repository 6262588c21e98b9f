"""Printed against recomputed.

A chapter hands its results to `compare`, `claim` or `robustness`. Each shows a rounded table and
keeps the same record in that output's metadata, from where `collect` gathers the scorecard.
"""

from freqlearn.ledger.claim_list import CLAIMS, claim_list
from freqlearn.ledger.claims import Evidence, claim, claims
from freqlearn.ledger.collection import collect, write_csv
from freqlearn.ledger.findings import Findings, findings
from freqlearn.ledger.numbers import Note, compare
from freqlearn.ledger.published import PAPERS, printed, published
from freqlearn.ledger.robust import robustness, subsample
from freqlearn.ledger.rules import rules, verdict
from freqlearn.ledger.scorecard import Scorecard

__all__ = [
    "CLAIMS",
    "PAPERS",
    "Evidence",
    "Findings",
    "Note",
    "Scorecard",
    "claim",
    "claim_list",
    "claims",
    "collect",
    "compare",
    "findings",
    "printed",
    "published",
    "robustness",
    "rules",
    "subsample",
    "verdict",
    "write_csv",
]
