"""From a claim's stored analyses to its robustness. No word comes from a share of a list."""

from dataclasses import dataclass

from freqlearn.ledger.record import Row
from freqlearn.ledger.rules import SIMULATED
from freqlearn.plots.numbers import join_words

HOLDS, DEPENDS, UNSUPPORTED = "holds", "depends", "unsupported"
CONTRADICTED, UNTESTED = "contradicted", "not tested"
WEAKEST_FIRST = (CONTRADICTED, UNSUPPORTED, DEPENDS, UNTESTED, HOLDS)
CLEAR, UNCLEAR, REVERSED = "clear", "unclear", "reversed"
MOST_FALSE_ALARMS = 0.1


@dataclass(frozen=True)
class Verdict:
    """A word, the decisions that it depends on, and the admitted analyses, the primary first."""

    word: str
    decisions: list[str]
    admitted: list[Row]

    @property
    def phrase(self) -> str:
        return f"depends on {join_words(self.decisions)}" if self.word == DEPENDS else self.word


def is_admitted(analysis: Row) -> bool:
    """Whether its test is known to raise few enough false alarms."""
    return analysis["false_alarms"] is not None and analysis["false_alarms"] <= MOST_FALSE_ALARMS


def outcome(analysis: Row) -> str:
    """Where its interval lies. One that could not be computed is unclear."""
    low, high, null = analysis["low"], analysis["high"], analysis["null"]
    if None in (analysis["estimate"], low, high) or low <= null <= high:
        return UNCLEAR
    return CLEAR if (low > null) == (analysis["expect"] == ">") else REVERSED


def counts_against(analysis: Row) -> bool:
    """Whether it is not clear, unless it is a subsample that is much like the rest."""
    return outcome(analysis) != CLEAR and analysis["differs"] is not False


def judge_parts(row: Row) -> dict[str, Verdict]:
    """The verdict on each part of a claim."""
    parts: dict[str, list[Row]] = {analysis["part"]: [] for analysis in row["analyses"]}
    for analysis in filter(is_admitted, row["analyses"]):
        parts[analysis["part"]].append(analysis)
    return {part: _judge_part(admitted) for part, admitted in parts.items()}


def judge(row: Row) -> Verdict:
    """The verdict on a claim, which is that on its weakest part."""
    parts = judge_parts(row).values()
    weakest = min(parts, key=lambda verdict: WEAKEST_FIRST.index(verdict.word))
    decisions = list(dict.fromkeys(name for part in parts for name in part.decisions))
    return Verdict(SIMULATED if row["simulated"] else weakest.word, decisions, weakest.admitted)


def _judge_part(admitted: list[Row]) -> Verdict:
    # A subsample cannot stand in for the whole.
    admitted = sorted(admitted, key=lambda analysis: analysis["differs"] is not None)
    if not admitted or admitted[0]["differs"] is not None:
        return Verdict(UNTESTED, [], [])
    primary, *others = admitted
    if outcome(primary) != CLEAR:
        return Verdict(UNSUPPORTED if outcome(primary) == UNCLEAR else CONTRADICTED, [], admitted)
    others = [analysis for analysis in others if analysis != primary]
    decisions = dict.fromkeys(a["name"].partition(":")[0] for a in others if counts_against(a))
    word = DEPENDS if decisions else HOLDS if others else UNTESTED
    return Verdict(word, list(decisions), admitted)
