"""Simulate a within-subject experiment: the same learners play several tasks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freqlearn.models import Model, get_model
from freqlearn.parameters import Parameters, parameter_table
from freqlearn.simulation.learners import simulate
from freqlearn.tasks import Task


def simulate_conditions(
    model: str | Model,
    tasks: Mapping[str, Task],
    parameters: Parameters,
    *,
    seed: int | None = None,
) -> pd.DataFrame:
    """Let each learner play every task, with the same parameters and a fresh start in each.

    Whatever differs between the conditions then comes from the tasks, and not from the learners.

    Parameters
    ----------
    model
        A name or a `Model`.
    tasks
        The design of each condition, by its name.
    parameters
        A dict, or a table with one row a learner, such as the fits to one condition. If its
        ``condition`` column names every task, each is played with its own rows instead.
    seed
        The same seed gives the same trials.

    Returns
    -------
    pandas.DataFrame
        A trial table with a ``condition`` column.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> means = {"A": 0.7, "B": 0.3}
    >>> tasks = {
    ...     "short": Task(means, [Phase("training", {"AB": 10})]),
    ...     "long": Task(means, [Phase("training", {"AB": 40})]),
    ... }
    >>> trials = simulate_conditions("delta", tasks, {"c": [1, 2], "alpha": 0.3}, seed=1)
    >>> trials.groupby(["participant", "condition"]).size().tolist()
    [10, 40, 10, 40]
    """
    if not isinstance(tasks, Mapping) or not tasks:
        raise ValueError("`tasks` is a dict with a Task for the name of each condition.")
    model, rng = get_model(model), np.random.default_rng(seed)
    learners = parameter_table(model, parameters).table
    own = dict.fromkeys(tasks, learners)
    if "condition" in learners and set(tasks) <= set(learners["condition"]):
        own = {name: learners[learners["condition"] == name] for name in tasks}
    if any("participant" in rows and not rows["participant"].is_unique for rows in own.values()):
        raise model.error(
            "a participant has several rows of parameters. Give the fits to one condition."
        )
    runs = [
        simulate(model, tasks[name], own[name], seed=int(rng.integers(2**63))) for name in tasks
    ]
    trials = pd.concat(runs, ignore_index=True)
    if "learning_block" in trials:
        trials["learning_block"] = trials["learning_block"].fillna(1).astype(int)
    if "on_screen" in trials and trials["on_screen"].isna().any():
        raise ValueError(
            "Only some of the tasks say what is on the screen. Give all their `sides`."
        )
    codes = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
    trials.insert(1, "condition", pd.Categorical.from_codes(codes, list(tasks)))
    return trials
