"""Tables of parameter values: one row a learner, one column a parameter."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from freqlearn.models import Model, get_model
from freqlearn.trials import cell_text, describe_run

type Parameters = Mapping[str, ArrayLike] | pd.Series | pd.DataFrame


def sample_parameters(model: str | Model, n: int, *, seed: int | None = None) -> pd.DataFrame:
    """Draw `n` learners uniformly within a model's bounds.

    Examples
    --------
    >>> learners = sample_parameters("delta", 100, seed=1)
    >>> list(learners), bool(learners["c"].between(0, 5).all())
    (['c', 'alpha'], True)
    """
    rng = np.random.default_rng(seed)
    bounds = get_model(model).parameters
    draws = {name: low + (high - low) * rng.random(n) for name, (low, high) in bounds.items()}
    return pd.DataFrame(draws, index=range(n))


class Learners(NamedTuple):
    """One model's rows of parameters, checked."""

    table: pd.DataFrame
    points: np.ndarray
    units: np.ndarray  # of reward


def parameter_table(model: Model, parameters: Parameters) -> Learners:
    """The model's rows. In a table of fits, the ``model`` column picks them."""
    if isinstance(parameters, pd.DataFrame):
        table = parameters
    elif isinstance(parameters, Mapping | pd.Series):
        given = dict(parameters)
        single = not any(np.ndim(value) for value in given.values())
        table = pd.DataFrame(given, index=[0] if single else None)
        strays = set(given) - set(model.parameters) - {"participant", "condition", "unit"}
        if strays and isinstance(parameters, Mapping) and "model" not in given:
            raise model.error(
                f"it has no parameter {min(strays)!r}. It has {', '.join(model.parameters)}."
            )
    else:
        raise TypeError(
            "Give the parameters by name, in a dict or a DataFrame, such as a posterior's .draws()."
        )
    if "model" in table and len(table):
        names, table = table["model"], table[table["model"] == model.name]
        if len(table) == 0:
            raise model.error(
                f"the table has no row for it, only for {', '.join(map(str, names.unique()))}. To "
                'use another model\'s parameters, pick its rows and .drop(columns="model").'
            )
    if len(table) == 0:
        raise model.error("the table of parameters has no row for it.")
    if missing := [name for name in model.parameters if name not in table]:
        raise model.error(f"no value is given for {', '.join(missing)}.")
    points = np.array(table[list(model.parameters)].to_numpy(float), order="C")
    for (name, (low, high)), values in zip(model.parameters.items(), points.T, strict=True):
        slack = 1e-9 * (high - low)  # for values that went through a text file
        if (outside := ~((low - slack <= values) & (values <= high + slack))).any():
            raise model.error(
                f"{name} must lie within {low:g} to {high:g}, but is {values[outside][0]:g}. "
                "To widen the bounds, use .replace(parameters=...)."
            )
    units = np.full(len(table), model.unit or 1.0, float)
    if "unit" in table:
        units = np.where(table["unit"].isna(), units, table["unit"].to_numpy(float))
        if not ((units > 0) & (units < np.inf)).all():
            raise model.error("each `unit` must be a number above 0.")
    return Learners(table.reset_index(drop=True), points, units)


def match_runs(
    who: pd.DataFrame, table: pd.DataFrame, what: str = "parameters"
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a run and a row of parameters, in order of run."""
    keys = {
        name: _alike(who[name], table[name].reset_index(drop=True)) for name in who if name in table
    }
    if not keys:
        return np.divmod(np.arange(len(who) * len(table)), len(table))
    left = pd.DataFrame({name: ids[0] for name, ids in keys.items()}).reset_index(names="run")
    right = pd.DataFrame({name: ids[1] for name, ids in keys.items()}).reset_index(names="row")
    pairs = left.merge(right, how="left", on=list(keys))
    if (missing := pairs["row"].isna()).any():
        raise ValueError(
            f"No {what} are given for {describe_run(who, pairs['run'][missing].iloc[0])}."
        )
    return np.array(pairs["run"], np.int64), np.array(pairs["row"], np.int64)


def row_of_each_run(model: Model, who: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """The one row of parameters that goes with each run."""
    run, row = match_runs(who, table)
    if (repeats := np.bincount(run)).max() > 1:
        who_has_more = describe_run(who, int(repeats.argmax()))
        raise model.error(f"several rows of parameters are given for {who_has_more}. Give one.")
    return row


def _alike(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Two columns of ids in one form. Read back from a file, the id 007 is the number 7."""
    numeric = [pd.api.types.is_numeric_dtype(ids) for ids in (first, second)]
    if all(numeric):
        return first, second

    def comparable(ids: pd.Series) -> pd.Series:
        text = ids.astype(object).map(cell_text)
        if not any(numeric):
            return text.str.replace(r"^'(?=\s*[=+\-@])", "", regex=True)  # fits.csv's guard
        numbers = pd.to_numeric(text, errors="coerce")
        if numbers.nunique() < text[numbers.notna()].nunique():
            raise ValueError(
                f"As numbers, two values of {ids.name} are the same, as 7 and 007 are. Read both "
                f"tables with dtype={{{ids.name!r}: str}}."
            )
        return numbers

    return comparable(first), comparable(second)
