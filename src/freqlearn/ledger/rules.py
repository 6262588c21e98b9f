"""When a recomputed number matches, is close to, or differs from a printed one."""

import math
from dataclasses import dataclass
from itertools import permutations

import pandas as pd

from freqlearn.ledger.published import Printed, look_up

MATCH, CLOSE, DIFFERS = "match", "close", "differs"
UNCOVERED, SIMULATED = "not yet recomputed", "no verdict (simulated)"
ALPHA = 0.05


@dataclass(frozen=True)
class Rule:
    """The tolerance for one kind of statistic."""

    kind: str
    absolute: float = 0
    relative: float = 0
    factor: float = 1
    conclusion: str = ""
    errors: float = 3  # Monte Carlo standard errors


SIGN, SIDE, BAND = "same sign and significance", "same side of .05", "same side of 1/3 and of 3"

# By the column `statistic` of the published numbers.
RULES = {
    "design": Rule("Sample, design and degrees of freedom"),
    "draw": Rule("One random draw of predictions", errors=2),
    "p": Rule("p-values", 0.005, 0.10, conclusion=SIDE),
    "bayes factor": Rule("Bayes factors", factor=1.5, conclusion=BAND),
    "test statistic": Rule("t, z and F", 0.02, 0.05, conclusion=SIGN),
    "coefficient": Rule("Coefficients, standard errors and r", 0.005, 0.05, conclusion=SIGN),
    "criterion": Rule("BIC, AICc and their differences", 1, conclusion=SIGN),
    "parameter": Rule("Mean fitted parameters", 0.005, 0.02),
    "people": Rule("People best fitted, Dirichlet counts", 3, 0.10),
    "rmse": Rule("Prediction error (RMSE)", 0.003),
    "share": Rule("Model-based probabilities and shares", 0.005),
    "mean": Rule("Means, SDs, η² and pseudo R²", 0.003),
}


def rules() -> pd.DataFrame:
    """The table of tolerances, in words.

    >>> rules().loc["p-values"].tolist()
    ['0.005 or 10%', 'same side of .05']
    """
    rows = {}
    for rule in RULES.values():
        limits = [f"{rule.absolute:g}"] * (rule.absolute > 0)
        limits += [f"{rule.relative:.0%}"] * (rule.relative > 0)
        limits += [f"a factor of {rule.factor:g}"] * (rule.factor > 1)
        rows[rule.kind] = (" or ".join(limits) or "no tolerance", rule.conclusion)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["Close within", "And with the"])
    return table.rename_axis("Kind of statistic")


def rule_for(id: str) -> Rule:
    """The rule for a printed number's kind."""
    return RULES[look_up(id).statistic]


def verdict(id: str, value: float, error: float = 0.0) -> str:
    """Judge one recomputed value: ``match``, ``close`` or ``differs``.

    Parameters
    ----------
    id
        The printed number.
    value
        Ours, in the printed unit: a percentage where the paper prints one.
    error
        Its Monte Carlo standard error.

    Examples
    --------
    >>> [verdict("don2019.ca.vs_ratio.t", t) for t in (-4.222, -4.27, -3.0)]
    ['match', 'close', 'differs']
    """
    number, rule = look_up(id), rule_for(id)
    target, gap = number.value, abs(value - number.value)
    # The excess lets a value that lies exactly halfway round either way.
    rounding = number.unit / 2 * (1 + 1e-9)
    if number.relation in "<>":
        rounding = 0
        if value < target if number.relation == "<" else value > target:
            return MATCH
    elif gap <= rounding:
        return MATCH
    absolute = rule.absolute * (100 if number.printed.endswith("%") else 1)
    tolerance = max(absolute, rule.relative * abs(target), rule.errors * error)
    near = gap <= tolerance + rounding or target / rule.factor <= value <= target * rule.factor
    return CLOSE if near and same_conclusion(number, value) else DIFFERS


def same_conclusion(number: Printed, value: float) -> bool:
    """Whether a reader would conclude the same from our value as from the printed one."""
    thresholds: dict[str, list[float]] = {SIGN: [0], SIDE: [ALPHA], BAND: [1 / 3, 3]}
    return not math.isnan(value) and all(
        (value < threshold) == (number.value < threshold)
        for threshold in thresholds.get(rule_for(number.id).conclusion, [])
    )


def verdicts(values: dict[str, float], errors: dict[str, float]) -> dict[str, str]:
    """Judge several values. A statistic is not close if its own p-value has crossed .05."""
    crossed = {
        id.rpartition(".")[0]
        for id, value in values.items()
        if rule_for(id).conclusion == SIDE and not same_conclusion(look_up(id), value)
    }
    found = {id: verdict(id, value, errors.get(id, 0.0)) for id, value in values.items()}
    for id, word in found.items():
        if word == CLOSE and rule_for(id).conclusion == SIGN and id.rpartition(".")[0] in crossed:
            found[id] = DIFFERS
    return found


def wrong_rows(numbers: pd.DataFrame) -> pd.DataFrame:
    """For each kind of statistic, how often a wrong answer would count as a match or close.

    A wrong answer is our value for another row of the same results: its id differs in one place,
    such as the model, and the paper prints something else for it.
    """
    trials = []
    known = numbers.dropna(subset="recomputed").fillna({"error": 0})
    for (statistic, *_), rows in known.groupby(["statistic", "paper", "section"]):
        for right, wrong in permutations(rows.itertuples(), 2):
            a, b = right.Index.split("."), wrong.Index.split(".")
            neighbours = (
                len(a) == len(b) and a[-1] == b[-1] and sum(map(str.__ne__, a, b, strict=True)) == 1
            )
            comparable = "=" == right.relation == wrong.relation and right.printed != wrong.printed
            if neighbours and comparable:
                passes = verdict(right.Index, wrong.recomputed, wrong.error) != DIFFERS
                trials.append((RULES[statistic].kind, passes))
    table = pd.DataFrame(trials, columns=["Kind of statistic", "passes"]).astype({"passes": bool})
    return table.groupby("Kind of statistic")["passes"].agg(tried="size", passed="mean")
