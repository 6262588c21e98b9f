"""What a model with given parameters makes of observed trials."""

from typing import Any

import numpy as np
import pandas as pd

from freqlearn.engine.checked import explained, not_probabilities
from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs, column_values
from freqlearn.engine.trace.dimensions import dimensions
from freqlearn.engine.trace.program import spans
from freqlearn.models import Model, get_model
from freqlearn.parameters import Parameters, match_runs, parameter_table, row_of_each_run
from freqlearn.simulation.design import check_table_size
from freqlearn.trials import CodedTrials, code_trials, describe_run


def likelihood(model: str | Model, trials: pd.DataFrame, parameters: Parameters) -> pd.DataFrame:
    """The negative log likelihood of each run's choices at given parameter values.

    No single choice counts as less likely than 1e-300, the edge of floating point.

    Parameters
    ----------
    model
        A name or a `Model`.
    trials
        A trial table.
    parameters
        A dict, or a table such as a grid or the result of `fit`. Rows are matched to runs by
        ``participant`` and ``condition``. Without those columns, every row meets every run.
        Without a ``unit``, rewards count as they are written.

    Returns
    -------
    pandas.DataFrame
        One row for each match: whose run it is, the parameters, any ``unit``, and ``nll``.

    Examples
    --------
    At c = 0 choices are random, so each costs ln 2.

    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": ["A"], "reward": [1]})
    >>> likelihood("delta", trials, {"c": 0, "alpha": 0.5}).round(3)
       participant  c  alpha    nll
    0            1  0    0.5  0.693
    """
    model, coded = get_model(model), code_trials(trials)
    table, points, units = parameter_table(model, parameters)
    run, row = match_runs(coded.runs, table)
    nll = Objective(model, Runs.of(coded)).scores(run, points[row], units[row]).nll
    if not np.isfinite(nll).all():
        first = int(nll.argmax())
        raise not_probabilities(model, describe_run(coded.runs, run[first]), points[row[first]])
    given = table[[*model.parameters, *["unit"] * ("unit" in table)]]
    columns = [coded.runs.iloc[run], given.iloc[row]]
    return pd.concat([part.reset_index(drop=True) for part in columns], axis=1).assign(nll=nll)


def predict(
    model: str | Model, trials: pd.DataFrame, parameters: Parameters, *, plain: bool = False
) -> pd.DataFrame:
    """The model's state and choice probabilities on each trial, given the trials before it.

    Parameters
    ----------
    model
        A name or a `Model`.
    trials
        A trial table.
    parameters
        A dict for everyone, or a table with one row a run, such as the result of `fit`. With
        a column ``draw``, as from `Posterior.draws`, the trials are predicted once for each draw.
    plain
        Run the rules in plain NumPy. That is slow, but lets you print from them.

    Returns
    -------
    pandas.DataFrame
        The trials, with ``p_choice`` (the probability of the choice made), ``p_A`` and so on
        (0 for an option not on offer), and each state variable before the choice: ``value_A`` and
        so on. A model with a ``value`` also gives ``chosen_value`` and ``prediction_error``: the
        reward, or the model's `outcome`, less that value. Amounts of reward are as the table writes
        them, whatever the ``unit``. Utilities are of rewards in the unit.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": "A", "reward": [1, 0]})
    >>> predict("delta", trials, {"c": 1, "alpha": 0.5})[["value_A", "p_A"]].round(2)
       value_A   p_A
    0      0.0  0.50
    1      0.5  0.73
    """
    model, coded = get_model(model), code_trials(trials)
    table, points, units = parameter_table(model, parameters)
    objective = Objective(model, Runs.of(coded))

    def of_rows(rows: np.ndarray) -> pd.DataFrame:
        own = rows[row_of_each_run(model, coded.runs, table.iloc[rows])]
        return _predict(objective, points[own], units[own], plain)

    if "draw" not in table or "draw" in model.parameters:
        return of_rows(np.arange(len(table)))
    draws = table.groupby("draw").indices
    check_table_size(len(draws) * len(trials))
    return pd.concat([of_rows(rows).assign(draw=draw) for draw, rows in draws.items()])


def _predict(
    objective: Objective, points: np.ndarray, units: np.ndarray, plain: bool
) -> pd.DataFrame:
    model, runs, coded = objective.model, objective.runs, objective.runs.coded
    trials, n, n_options = coded.table, len(coded.run), len(coded.options)
    p = np.zeros((n, n_options + 1))  # the last column takes the padding of short offers
    state: dict[str, np.ndarray] = {name: np.full((n, n_options), np.nan) for name in model.start}
    state |= {name: np.empty(n) for name in model.shared}
    for part, (probabilities, states) in objective.replay(points, units, plain):
        rows = runs.order[runs.rows_of(part.members)]
        if np.isnan(probabilities).any():
            run = coded.run[rows[np.isnan(probabilities).any(axis=1).argmax()]]
            raise not_probabilities(model, describe_run(coded.runs, run), points[run])
        p[rows[:, None], coded.sorted_offers[coded.offer[rows]]] = probabilities.clip(0, 1)
        own = runs.options[coded.run[rows], : part.checked.n_options]
        for name, span in spans(part.checked.program.state).items():
            if name in model.shared:
                state[name][rows] = states[:, span.start]
            else:
                state[name][rows[:, None], own] = states[:, span]

    scales = _scales(objective, units)
    columns = {"p_choice": _chosen(coded, p), **_by_option(coded, "p", p)}
    for name, values in state.items():
        values = (values.T * scales[name]).T if name in scales else values
        columns |= _by_option(coded, name, values) if name in model.start else {name: values}
    if "value" in model.start:
        value, scale = _chosen(coded, state["value"]), scales.get("value", 1)
        error = _outcome(model, coded, state, points, units) - value
        columns = columns | {"chosen_value": value * scale, "prediction_error": error * scale}
    new = pd.DataFrame(columns, index=trials.index, copy=False)
    return pd.concat([trials.drop(columns=new.columns, errors="ignore"), new], axis=1)


def _by_option(coded: CodedTrials, name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{name}_{option}": values[:, n] for n, option in enumerate(coded.options)}


def _chosen(coded: CodedTrials, values: np.ndarray) -> np.ndarray:
    return np.where(coded.choice < 0, np.nan, values[np.arange(len(values)), coded.choice])


def _scales(objective: Objective, units: np.ndarray) -> dict[str, np.ndarray]:
    """For state variables that are amounts: what takes each trial's back to the table's unit."""
    if (units == 1).all():
        return {}
    powers = dimensions(objective.model, objective.parts[-1].checked.program).powers
    units = units[objective.runs.coded.run]
    return {name: units**power for name, power in powers.items() if power and power % 1 == 0}


def _outcome(
    model: Model, coded: CodedTrials, state: dict[str, Any], points: np.ndarray, units: np.ndarray
) -> np.ndarray:
    """What the model learns from on each trial, or NaN without feedback."""
    unit = units[coded.run]
    reward = coded.reward / unit
    if model.outcome is None:
        return reward
    known = {name: state[name] for name in model.shared} | {"reward": reward}
    known |= dict(zip(model.parameters, points[coded.run].T, strict=True))
    for name, column in model.reads.items():
        if not column.per_option:
            values = column_values(coded, name, column)
            known[name] = values / unit if column.in_reward_units else values
    with explained(model), np.errstate(all="ignore"):
        return np.where(np.isnan(reward), np.nan, model.call(model.outcome, known))
