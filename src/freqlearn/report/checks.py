"""Checks on a set of fits: bounds, guessing, the start values, and whether a lead is clear."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.comparison import compare_models, scores_by_model
from freqlearn.estimation.fitting import fit
from freqlearn.models import Model, Models, get_models
from freqlearn.models.utility import outcome_of
from freqlearn.stats import t_interval
from freqlearn.trials import code_trials, run_columns

# Of a parameter's range. With rewards in hundreds, c = 0.001 is a real estimate and no bound.
BOUND_TOLERANCE = 1e-6
CLEAR_LEAD = 6  # BIC points: a Bayes factor of 20


def on_bounds(fits: pd.DataFrame, models: Models) -> pd.Series:
    """For each fit, the parameters that sit on a bound, as text.

    Examples
    --------
    >>> fits = pd.DataFrame({"model": "delta", "c": [5.0, 1.0], "alpha": [0.0, 0.3]})
    >>> on_bounds(fits, "delta").tolist()
    ['c = 5, alpha = 0', '']
    """
    found = pd.Series("", index=fits.index, name="on_bound")
    for model in get_models(models):
        for name, (low, high) in model.parameters.items():
            for bound in (low, high):
                near = (fits[name] - bound).abs() <= BOUND_TOLERANCE * (high - low)
                found[near & (fits["model"] == model.name)] += f", {name} = {bound:g}"
    return found.str.removeprefix(", ")


def guessing_bic(trials: pd.DataFrame) -> pd.DataFrame:
    """Each run's BIC for choosing at random among the options on offer, which has no parameter.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": ["A"], "reward": 1})
    >>> guessing_bic(trials).round(3)
       participant  guessing_bic
    0            1         1.386
    """
    coded = code_trials(trials)
    cost = np.log(coded.n_offered) * (coded.choice >= 0)
    return coded.runs.assign(guessing_bic=2 * np.bincount(coded.run, cost))


def vary_start_values(
    trials: pd.DataFrame, models: Models, fits: pd.DataFrame, effort: float = 1
) -> pd.DataFrame:
    """Compare the models again with values that start at the mean reward and at the first reward.

    `fits` are the models' fits as they stand. The result is that of `compare_models`, with a
    column ``start``.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": [*"AB"], "reward": 1})
    >>> vary_start_values(trials, "delta", fit(trials, "delta"))["start"].tolist()
    ['0', 'mean reward (1)', 'first reward']
    """
    refits = refit_from_starts(trials, get_models(models), fits, effort)
    tables = {name: compare_models(table) for name, table in refits.items()}
    return pd.concat(tables, names=["start"]).reset_index()


def refit_from_starts(
    trials: pd.DataFrame, models: list[Model], fits: pd.DataFrame, effort: float
) -> dict[str, pd.DataFrame]:
    """The fits from each start. A model whose ``value`` does not start at 0 stays as it is."""
    movable = [model for model in models if model.start.get("value") == 0]
    if not movable:
        return {"0": fits}
    mean = float(f"{trials['reward'][trials['choice'].notna()].mean():.2g}")
    units = fits.groupby("model")["unit"].first() if "unit" in fits else {}
    refits, others = {"0": fits}, fits[~fits["model"].isin([model.name for model in movable])]
    for name, start in {f"mean reward ({mean:g})": mean, "first reward": None}.items():
        moved = [_starting_at(model, start, units.get(model.name, 1)) for model in movable]
        refits[name] = pd.concat([fit(trials, moved, effort=effort), others])
    return refits


def _starting_at(model: Model, reward: float | None, unit: float) -> Model:
    def value(first_reward: float, gamma: float | None = None, lambda_: float = 1) -> float:
        amount = first_reward if reward is None else reward / unit
        return outcome_of(amount, gamma, lambda_) if model.outcome is outcome_of else amount

    start = value if reward is None or model.outcome is outcome_of else reward / unit
    return model.replace(start={**model.start, "value": start}, unit=unit)


class Ranking(NamedTuple):
    """What the BICs of one condition allow one to say."""

    leaders: tuple[str, ...]  # the lowest mean BIC, and those that cannot be told from it
    margin: float  # over the runner-up, for a participant
    low: float
    high: float


def rank(fits: pd.DataFrame) -> Ranking:
    """A lead is clear if it sums to `CLEAR_LEAD`, and its interval over people excludes 0."""
    scores = scores_by_model(fits)
    order = scores.mean().sort_values(kind="stable").index
    gaps = scores[order].sub(scores[order[0]], axis=0)
    interval = t_interval(gaps.mean(), gaps.sem(), len(gaps) - 1)
    behind = (gaps.sum() >= CLEAR_LEAD) & ~(interval["low"] <= 0)
    second = order[min(1, len(order) - 1)]
    leaders = tuple(name for name in scores if not behind[name])
    return Ranking(leaders, gaps[second].mean(), interval["low"][second], interval["high"][second])


def is_undetermined(fits: pd.DataFrame, parameter: str) -> pd.Series:
    """Whether each fit names this parameter in ``undetermined``."""
    return (
        fits["undetermined"]
        .fillna("")
        .map(lambda names: parameter in names.split(", "))
        .astype(bool)
    )


def run_names(table: pd.DataFrame) -> list[str]:
    """Whose run each row is, as in ``007 (Baseline)``."""
    rows = table[run_columns(table)].itertuples(index=False)
    return [f"{who} ({rest[0]})" if rest else str(who) for who, *rest in rows]
