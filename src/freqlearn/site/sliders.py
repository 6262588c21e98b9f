"""The sliders: the library simulates every setting, and the page only draws the results."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freqlearn.models import Model, get_model
from freqlearn.parameters import parameter_table
from freqlearn.plots import colour, label
from freqlearn.simulation.design import Design
from freqlearn.simulation.learners import choice_rates, play_learners
from freqlearn.site.scripts import asset, script
from freqlearn.studies.don2019 import TASKS
from freqlearn.tasks import Phase, Task

RATES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)
CONSISTENCIES = (0, 0.25, 0.5, 1, 1.5, 2, 3, 5)
RATIOS = ((1, 4), (1, 2), (1, 1), (2, 1), (4, 1))
MODELS = {"alpha": get_model("delta").replace(start={"value": 0.5}), "decay": get_model("decay")}
N_TRAINING = TASKS[1].phases[0].n_trials
BLOCK = 10
LEARNERS = 2000  # a very consistent learner settles on one option for good, so few are not enough


def write_pages(folder: Path) -> None:
    """Write ``explore/sliders.js`` and its style sheet, which a chapter of the primer loads."""
    options = TASKS[1].options
    data = {
        "rates": RATES,
        "consistencies": CONSISTENCIES,
        "ratios": [f"{ab}:{cd}" for ab, cd in RATIOS],
        "trials": [0, *range(BLOCK // 2, N_TRAINING, BLOCK)],
        "length": N_TRAINING,
        "learners": LEARNERS,
        "options": [{"name": name, "colour": colour(name)} for name in options],
        "models": [
            {"label": label(model.name), "colour": colour(model.name), "rate": rate}
            | _results(model, rate)
            for rate, model in MODELS.items()
        ],
    }
    (folder / "explore").mkdir(parents=True, exist_ok=True)
    (folder / "explore" / "sliders.js").write_text(script("sliders.js", data), encoding="utf-8")
    (folder / "explore" / "sliders.css").write_text(asset("sliders.css"), encoding="utf-8")


def _results(model: Model, rate: str) -> dict[str, Any]:
    """Nested lists by ratio, rate and consistency; the values then by option and block."""
    grid = pd.MultiIndex.from_product([RATES, CONSISTENCIES], names=[rate, "c"]).to_frame(False)
    shape = (len(RATIOS), len(RATES), len(CONSISTENCIES))
    values, preferences = [], []
    for ab, cd in RATIOS:
        n_ab = N_TRAINING * ab // (ab + cd)
        training = Phase("training", {"AB": n_ab, "CD": N_TRAINING - n_ab})
        task = Task(TASKS[1].means, [training, Phase("test", {"CA": 1}, feedback=False)])
        rates = choice_rates(model, task, grid, n=LEARNERS, seed=0)
        preferences.append(rates.loc[rates["options"] == "CA", "p"])
        values.append(_mean_values(model, Task(task.means, [training]), grid, rate))
    return {
        "preference": np.reshape(preferences, shape).round(2).tolist(),
        "values": np.reshape(values, shape + values[0].shape[1:]).round(3).tolist(),
    }


def _mean_values(model: Model, task: Task, grid: pd.DataFrame, rate: str) -> np.ndarray:
    """For each row of the grid and each option: the start value, then the mean of each block."""
    rows, n_options = np.arange(len(grid)).repeat(LEARNERS), len(task.options)
    pieces = play_learners(
        model,
        Design(task),
        parameter_table(model, grid),
        rows,
        np.random.default_rng(0),
        lambda _, played: (played.choice.T.astype(np.int8), played.reward.T.astype(np.int8)),
    )
    choices, rewards = (np.concatenate(each, axis=1) for each in zip(*pieces, strict=True))
    means = np.empty((len(grid), n_options, N_TRAINING))
    for row, at in enumerate(grid[rate]):
        # Both rules work on many learners at once, if all their values lie in one array.
        value = np.full(LEARNERS * n_options, model.start["value"], float)
        own, first = slice(row * LEARNERS, (row + 1) * LEARNERS), np.arange(LEARNERS) * n_options
        for trial in range(N_TRAINING):
            means[row, :, trial] = value.reshape(-1, n_options).T @ np.full(LEARNERS, 1 / LEARNERS)
            model.update(value, first + choices[trial, own], rewards[trial, own], at)  # type: ignore[misc]
    blocks = means.reshape(len(grid), n_options, -1, BLOCK).mean(axis=3)
    return np.concatenate([means[..., :1], blocks], axis=2)
