"""Fit models to a trial table by maximum likelihood."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from freqlearn.engine.checked import not_probabilities
from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.search.optima import find_optima
from freqlearn.engine.search.optimum import Found
from freqlearn.models import Model, Models, get_models
from freqlearn.trials import TrialError, code_trials, describe_run
from freqlearn.units import unit_of_fit

MAX_PARAMETERS = 12
MAX_EFFORT = 100


def fit(
    trials: pd.DataFrame,
    models: Models,
    *,
    unit: float | None = None,
    effort: float = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Fit each model to each participant, and to each condition if there is that column.

    The search is global and uses all cores. Given the unit, a participant's fit is the same on
    every computer, whoever else is in the table.

    Parameters
    ----------
    trials
        A trial table.
    models
        Names of textbook models, or `Model` objects.
    unit
        The amount that counts as a reward of 1. By default it is a power of ten that suits the
        table. The papers' own models keep their unit of 1.
    effort
        How long to search, as a multiple of the default.
    seed
        Another seed starts the search from other points.

    Returns
    -------
    pandas.DataFrame
        One row for each participant, condition and model, with ``nll`` (the negative log
        likelihood), ``bic``, ``aic``, ``n_trials`` (N in BIC), ``n_parameters``, the
        parameters by name, and the ``unit``. ``undetermined`` names the parameters whose estimates
        mean nothing, because a value half their range away fits about as well. ``checksum``
        stands for the choices that were scored, so that only like fits are compared.

    Examples
    --------
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 10_000})])
    >>> trials = simulate("delta", task, {"c": 1.5, "alpha": 0.3}, n=2, seed=1)
    >>> fit(trials, "delta")[["participant", "c", "alpha"]].round(1)
       participant    c  alpha
    0            1  1.5    0.3
    1            2  1.5    0.3
    """
    if not 0 < effort <= MAX_EFFORT:
        raise ValueError(f"`effort` must be above 0 and at most {MAX_EFFORT}.")
    chosen, runs = get_models(models), Runs.of(code_trials(trials))
    for model in chosen:
        if len(model.parameters) > MAX_PARAMETERS:
            raise model.error(f"the search handles at most {MAX_PARAMETERS} parameters.")
    objectives, who = [Objective(model, runs) for model in chosen], runs.coded.runs
    units, answered = unit_of_fit(objectives, unit), runs.total(runs.trials.slot >= 0)
    counts = []
    for objective in objectives:
        if (scored := objective.n_scored()).min() == 0:
            run = describe_run(who, int(scored.argmin()))
            raise TrialError(
                f"There is no answered trial to score for {run}. Leave those rows out."
            )
        counts.append(answered if objective.model.count_unscored else scored)
    optima = find_optima(objectives, units, effort, seed)
    checksums = [objective.checksums() for objective in objectives]
    return _table(who, list(map(_Result, chosen, units, counts, checksums, optima, strict=True)))


class _Result(NamedTuple):
    model: Model
    unit: float
    n_trials: np.ndarray
    checksums: np.ndarray
    found: Found


def _table(who: pd.DataFrame, results: list[_Result]) -> pd.DataFrame:
    """The fits, run by run and within a run model by model."""
    tables = [_columns(who, result) for result in results]
    names = [*dict.fromkeys(name for table in tables for name in table)]
    names.sort(key=lambda name: name in ("unit", "undetermined", "checksum"))
    columns = {name: who[name].array.repeat(len(results)) for name in who}
    for name in names:
        parts = [np.broadcast_to(table.get(name, np.nan), len(who)) for table in tables]
        columns[name] = np.column_stack(parts).ravel()
    return pd.DataFrame(columns, copy=False)


def _columns(who: pd.DataFrame, result: _Result) -> dict[str, Any]:
    model, (nll, parameters, undetermined, _) = result.model, result.found
    if not np.isfinite(nll).all():
        run = int(nll.argmax())
        raise not_probabilities(model, describe_run(who, run), parameters[run])
    k, names = len(model.parameters), list(model.parameters)
    pattern, patterns = pd.factorize(undetermined @ 2 ** np.arange(k))
    words = [", ".join(names[i] for i in range(k) if bits >> i & 1) for bits in patterns]
    return {
        "model": np.array(model.name, object),
        "nll": nll,
        "bic": 2 * nll + k * np.log(result.n_trials),
        "aic": 2 * nll + 2 * k,
        "n_trials": result.n_trials,
        "n_parameters": k,
        **dict(zip(names, parameters.T, strict=True)),
        "unit": result.unit,
        "undetermined": np.array(words, object)[pattern],
        "checksum": result.checksums,
    }
