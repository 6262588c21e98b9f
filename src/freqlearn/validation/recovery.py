"""Simulate, then fit: can the models be told apart, and their parameters be found again?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from freqlearn.comparison import best_shares, require_same_trials
from freqlearn.estimation.fitting import fit
from freqlearn.models import Model, Models, get_model, get_models
from freqlearn.parameters import Parameters, parameter_table, sample_parameters
from freqlearn.simulation.design import check_count
from freqlearn.simulation.learners import simulate
from freqlearn.simulation.unit import unit_of_task
from freqlearn.tasks import Task
from freqlearn.trials import run_columns

TRIALS_A_BATCH = 2_000_000  # bounds the memory that the simulated trials take


def recover_models(
    models: Models,
    task: Task | pd.DataFrame,
    *,
    n: int = 1000,
    parameters: Parameters | None = None,
    generators: Models | None = None,
    seed: int | None = None,
    effort: float = 1,
) -> pd.DataFrame:
    """Simulate `n` learners from each model, and fit every model to each of them.

    Parameters
    ----------
    models
        The models to fit.
    task
        The design, or a schedule without participants.
    n
        Learners for each generating model.
    parameters
        Rows to draw learners from, such as the result of `fit` (data-informed recovery). By default
        parameters are uniform within their bounds (data-uninformed), in the unit of reward that
        suits the task.
    generators
        The models to simulate, if they are not `models`.
    seed
        The same seed gives the same learners and trials, whatever the `effort`.
    effort
        As in `fit`.

    Returns
    -------
    pandas.DataFrame
        Fits, with the ``generator`` of each simulated ``participant``. See `confusion`.

    References
    ----------
    Wagenmakers, Ratcliff, Gomez and Iverson (2004), as cited in Don et al. (2019).

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 100})])
    >>> len(recover_models(["delta", "decay"], task, n=10, seed=1))
    40
    """
    fitted, rng = get_models(models), np.random.default_rng(seed)
    tables = []
    for number, generator in enumerate(fitted if generators is None else get_models(generators)):
        learners = _draw(generator, task, n, parameters, rng)
        learners["participant"] += number * n
        for fits in _simulate_and_fit(generator, fitted, task, learners, rng, effort=effort):
            fits.insert(0, "generator", generator.name)
            tables.append(fits)
    return pd.concat(tables, ignore_index=True)


def confusion(fits: pd.DataFrame, criterion: str = "bic") -> pd.DataFrame:
    """The share of each generator's learners (rows) that each model (columns) fits best.

    Models that tie, to within 1e-6, share the learner equally.

    Examples
    --------
    >>> fits = pd.DataFrame(
    ...     {"generator": "delta", "participant": 1, "model": ["delta", "decay"], "bic": [10, 12]}
    ... )
    >>> confusion(fits).to_dict("records")
    [{'delta': 1.0, 'decay': 0.0}]
    """
    keys = ["generator", *run_columns(fits)]
    require_same_trials(fits, keys)
    scores = fits.pivot(index=keys, columns="model", values=criterion)[fits["model"].unique()]
    shares = pd.DataFrame(best_shares(scores.to_numpy(float)), scores.index, scores.columns)
    return shares.groupby("generator").mean().loc[fits["generator"].unique()]


def recover_parameters(
    model: str | Model,
    task: Task | pd.DataFrame,
    *,
    n: int = 1000,
    parameters: Parameters | None = None,
    seed: int | None = None,
    effort: float = 1,
) -> pd.DataFrame:
    """Simulate `n` learners and fit their own model. The arguments are as in `recover_models`.

    Returns
    -------
    pandas.DataFrame
        For each simulated ``participant`` and ``parameter``: the ``true`` and ``recovered`` value,
        in one unit of reward.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 100})])
    >>> list(recover_parameters("delta", task, n=10, seed=1))
    ['participant', 'model', 'parameter', 'true', 'recovered']
    """
    model, rng = get_model(model), np.random.default_rng(seed)
    learners = _draw(model, task, n, parameters, rng)
    unit, *others = learners["unit"].unique()
    if others:
        raise model.error("the parameters are in several units. Give the fits of one table.")
    fits = pd.concat(
        _simulate_and_fit(model, [model], task, learners, rng, effort=effort, unit=unit)
    )
    names = list(model.parameters)
    table = learners.assign(model=model.name).melt(
        ["participant", "model"], names, "parameter", "true"
    )
    return table.assign(recovered=fits[names].to_numpy().ravel(order="F"))


def _draw(
    model: Model,
    task: Task | pd.DataFrame,
    n: int,
    parameters: Parameters | None,
    rng: np.random.Generator,
) -> pd.DataFrame:
    if parameters is None:
        learners = sample_parameters(model, check_count(n), seed=int(rng.integers(2**63)))
        learners["unit"] = unit_of_task(model, task, learners)
    else:
        _, points, units = parameter_table(model, parameters)
        rows = rng.integers(len(points), size=check_count(n))
        learners = pd.DataFrame(points[rows], columns=list(model.parameters)).assign(
            unit=units[rows]
        )
    return learners.assign(participant=np.arange(1, n + 1))


def _simulate_and_fit(
    generator: Model,
    models: list[Model],
    task: Task | pd.DataFrame,
    learners: pd.DataFrame,
    rng: np.random.Generator,
    **settings: Any,
) -> Iterator[pd.DataFrame]:
    step = max(
        1, TRIALS_A_BATCH // (len(task) if isinstance(task, pd.DataFrame) else task.n_trials)
    )
    for start in range(0, len(learners), step):
        batch = learners.iloc[start : start + step]
        yield fit(
            simulate(generator, task, batch, seed=int(rng.integers(2**63))), models, **settings
        )
