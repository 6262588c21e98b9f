"""Checks on a set of fits: bounds, guessing, and the start values."""

import numpy as np
import pandas as pd

from freqlearn.comparison import compare_models
from freqlearn.estimation.fitting import fit
from freqlearn.models import Model, Models, get_models
from freqlearn.models.utility import outcome_of
from freqlearn.trials import code_trials, run_columns

# Of a parameter's range. With rewards in hundreds, c = 0.001 is a real estimate and no bound.
BOUND_TOLERANCE = 1e-6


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
    mean = float(f"{trials['reward'][trials['choice'].notna()].mean():.2g}")
    refits = {"0": fits} | {
        name: fit(trials, [_starting_at(m, start) for m in get_models(models)], effort=effort)
        for name, start in {f"mean reward ({mean:g})": mean, "first reward": None}.items()
    }
    tables = {name: compare_models(table) for name, table in refits.items()}
    return pd.concat(tables, names=["start"]).reset_index()


def _starting_at(model: Model, reward: float | None) -> Model:
    def value(first_reward: float, gamma: float | None = None, lambda_: float = 1) -> float:
        return outcome_of(first_reward if reward is None else reward, gamma, lambda_)

    plain = reward is not None and "gamma" not in model.parameters
    return model.replace(start={**model.start, "value": reward if plain else value})


def run_names(table: pd.DataFrame) -> list[str]:
    """Whose run each row is, as in ``007 (Baseline)``."""
    rows = table[run_columns(table)].itertuples(index=False)
    return [f"{who} ({rest[0]})" if rest else str(who) for who, *rest in rows]
