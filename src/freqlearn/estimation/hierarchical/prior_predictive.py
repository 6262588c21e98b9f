"""What the priors expect people to do."""

from typing import Any

import numpy as np
import pandas as pd

from freqlearn.engine.sample.population import COEFFICIENT, SPREAD, Layout
from freqlearn.estimation.hierarchical.predictors import Predictors
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.estimation.hierarchical.structure import Assumptions, Structure
from freqlearn.models import Model, get_model
from freqlearn.simulation.design import check_count
from freqlearn.simulation.learners import choice_rates
from freqlearn.simulation.unit import unit_of_task
from freqlearn.tasks import Task


def prior_predictive(
    model: str | Model,
    task: Task,
    *,
    n: int = 200,
    n_people: int = 30,
    priors: Priors | None = None,
    seed: int | None = None,
    **assumptions: Any,
) -> pd.DataFrame:
    """Simulate `n` experiments, each of `n_people` from a population that is drawn from the priors.

    If they look like nothing that you could find, change the priors. The `assumptions` are
    ``correlated``, ``independent``, ``fixed_means`` and ``shared_spread``, as in
    `fit_hierarchical`.

    Returns
    -------
    pandas.DataFrame
        For each ``experiment``, ``phase`` and ``options``: people's mean probability ``p`` of
        choosing the first option, and its ``sd`` between them.

    Examples
    --------
    >>> from freqlearn import Phase
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 100})])
    >>> prior_predictive("delta", task, seed=1)["p"].quantile([0.05, 0.95]).round(1).tolist()
    [0.5, 0.9]
    """
    model, rng = get_model(model), np.random.default_rng(seed)
    people = pd.DataFrame({"participant": range(check_count(n_people))})
    shape = Assumptions(priors or Priors(), **assumptions)
    structure = Structure(model, people, Predictors({}, people), shape)
    populations = structure.populations(_from_prior(structure.layout, check_count(n), rng))
    noise = rng.standard_normal((n, n_people, 1, len(model.parameters)))
    log_odds = populations.coefficients + (populations.roots[:, None] * noise).sum(axis=-1)
    learners = pd.DataFrame(
        structure.natural(log_odds).reshape(n * n_people, -1), columns=list(model.parameters)
    )
    learners["unit"] = unit_of_task(model, task, learners)
    learners["experiment"] = np.arange(1, n + 1).repeat(n_people)
    rates = choice_rates(model, task, learners, n=1, seed=int(rng.integers(2**63)))
    by_offer = rates.groupby(["experiment", "phase", "options"], sort=False)["p"]
    return by_offer.agg(p="mean", sd="std").reset_index()


def _from_prior(layout: Layout, n: int, rng: np.random.Generator) -> np.ndarray:
    columns = []
    for kind, centre, scale, shape in zip(
        layout.kind, layout.centre, layout.scale, layout.shape, strict=True
    ):
        if kind == COEFFICIENT:
            columns.append(rng.normal(centre, scale, n))
        elif kind == SPREAD:
            draws = rng.standard_normal(n) if shape == np.inf else rng.standard_t(shape, n)
            columns.append(np.log(scale * abs(draws)))
        else:
            columns.append(np.arctanh(2 * rng.beta(shape, shape, n) - 1))
    return np.column_stack(columns)
