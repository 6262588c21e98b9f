"""The unit of reward for learners who have yet to play."""

import pandas as pd

from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.models import Model
from freqlearn.simulation.learners import simulate
from freqlearn.tasks import Task
from freqlearn.trials import code_trials
from freqlearn.units import unit_of_fit


def unit_of_task(model: Model, task: Task | pd.DataFrame, learners: pd.DataFrame) -> float:
    """The unit in which `fit` would take this model's trials."""
    if model.unit or (isinstance(task, Task) and task.is_binary):
        return model.unit or 1
    pilot = simulate(model.replace(binary_rewards=False), task, learners, n=8, seed=0)
    return unit_of_fit([Objective(model, Runs.of(code_trials(pilot)))], None)[0]
