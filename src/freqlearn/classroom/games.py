"""Trials from the site's game, whose designs are known."""

import numpy as np
import pandas as pd

from freqlearn.classroom.designs import TASKS
from freqlearn.stats import share_interval
from freqlearn.tasks import Task

GAME_COLUMNS = {"better", "shape", "position", "rt_ms"}
ANALYSED, UNFINISHED, CONTROL = "analysed", "left out: unfinished", "left out: control game"
NOT_POOLED = {"Baseline": CONTROL, "Losses": "left out: another experiment"}


def known_tasks(trials: pd.DataFrame) -> dict[str, Task]:
    """The conditions that are named as the game's, and whose trials follow that design."""
    if not {"condition", "phase"} <= set(trials):
        return {}
    named = trials[trials["condition"].isin(list(TASKS))].groupby("condition", observed=True)
    return {str(name): TASKS[name] for name, rows in named if _follow(rows, TASKS[name])}


def _follow(trials: pd.DataFrame, task: Task) -> bool:
    limits = {(phase.name, offer): n for phase in task.phases for offer, n in phase.trials.items()}
    counts = trials.groupby(["phase", "options", "participant"], observed=True).size()
    most = counts.groupby(["phase", "options"], observed=True).max()
    if any(n > limits.get(cell, 0) for cell, n in most.items()):
        return False
    shown = trials["phase"].map({phase.name: phase.feedback for phase in task.phases})
    if ((trials["reward"].notna() != shown) & trials["choice"].notna()).any():
        return False
    paid = trials.dropna(subset="reward").groupby("choice", observed=True)["reward"]
    means = pd.Series(task.means)
    sds = np.sqrt(means * (1 - means)) if task.sds is None else pd.Series(task.sds)
    if (abs(paid.mean() - means) > 6 * sds / np.sqrt(paid.count())).any():
        return False
    return (
        set(trials) >= GAME_COLUMNS or trials["participant"].value_counts().max() == task.n_trials
    )


def list_games(trials: pd.DataFrame) -> pd.DataFrame:
    """Each game's ``length`` and ``status``. Finished games like the papers' are analysed.

    Examples
    --------
    >>> list_games(pd.DataFrame({"participant": "ada", "condition": ["Short"] * 40}))
      participant condition  length                status
    0         ada     Short      40  left out: unfinished
    """
    games = trials.groupby(["participant", "condition"], observed=True).size()
    games = games.reset_index(name="length")
    full_length = games["condition"].astype(str).map(lambda name: TASKS[name].n_trials)
    finished = games["condition"].astype(str).map(NOT_POOLED).fillna(ANALYSED)
    return games.assign(status=np.where(games["length"] < full_length, UNFINISHED, finished))


def class_effect(trials: pd.DataFrame) -> dict[str, float] | None:
    """The mean share of C choices on CA in the analysed games, with ``n`` and its 95% interval."""
    games = list_games(trials)
    analysed = games.loc[games["status"] == ANALYSED, ["participant", "condition"]]
    critical = trials[trials["options"] == "CA"].dropna(subset="choice").merge(analysed)
    if critical.empty:
        return None
    rates = (critical["choice"] == "C").groupby(critical["participant"]).mean()
    interval = share_interval(rates.mean(), rates.sem(), len(rates) - 1)
    return {"n": len(rates), "estimate": rates.mean(), **interval}
