"""Which runs the report can use, and what looks wrong in them."""

from collections.abc import Sequence

import pandas as pd

from freqlearn.classroom.games import UNFINISHED, list_games
from freqlearn.models import Model
from freqlearn.report.checks import run_names
from freqlearn.trials import TrialError, code_trials, run_columns
from freqlearn.wording import some, typed

MAX_CONDITIONS = 24


def tidy(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with ids as text, numbered, and with one way to write a choice and a gap."""
    coded = code_trials(trials)
    labels = [name for name in (*run_columns(trials), "options") if name in trials]
    tidied = trials.reset_index(drop=True).astype(dict.fromkeys(labels, str))
    if "trial" not in trials:
        tidied["trial"] = tidied.groupby(coded.run).cumcount() + 1
    return tidied.assign(
        choice=pd.Series(coded.options).array.take(coded.choice, allow_fill=True),
        reward=pd.Series(coded.reward).where(coded.choice >= 0),
    )


def without_unfinished(
    trials: pd.DataFrame, games: Sequence[str], origins: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out unfinished games of these conditions, as the lab does, unless that leaves none."""
    if not games:
        return trials, []
    runs = trials[["participant", "condition"]].drop_duplicates()
    runs = runs.assign(origin=origins or run_names(runs))
    listed = list_games(trials[trials["condition"].isin(games)])
    unfinished = runs.merge(listed[listed["status"] == UNFINISHED])
    names = ", ".join(f"{row.origin} ({row.length} trials)" for row in unfinished.itertuples())
    if unfinished.empty:
        return trials, []
    if len(unfinished) == len(runs):
        return trials, [f"Fitted, although unfinished: {names}."]
    keys = pd.MultiIndex.from_frame(trials[["participant", "condition"]])
    left_out = keys.isin(pd.MultiIndex.from_frame(unfinished[["participant", "condition"]]))
    return trials[~left_out], [f"Left out, as unfinished: {names}."]


def screen(trials: pd.DataFrame, models: list[Model]) -> tuple[pd.DataFrame, list[str]]:
    """The runs that can be fitted, and notes on what looks wrong."""
    if trials["reward"].isna().all():
        raise TrialError("No answered trial has a reward, so there is nothing to learn from.")
    if "condition" in trials:
        rewarded = trials.groupby("condition")["reward"].count()
        advice = (
            "Each condition is fitted as a separate run of the task. If that column means "
            f"something else, switch it off when reading, with {typed(columns={'condition': []})}"
        )
        if len(rewarded) > MAX_CONDITIONS:
            problem = f"There are {len(rewarded):,} conditions, and the limit is {MAX_CONDITIONS}"
            raise TrialError(f"{problem}. {advice}")
        if rewarded.min() == 0:
            raise TrialError(f"Condition {rewarded.idxmin()!r} has no reward. {advice}")
    if "group" in trials:
        groups = trials.groupby("participant")["group"].nunique(dropna=False)
        if groups.max() > 1:
            raise TrialError(
                f"Participant {groups.idxmax()} is in several groups. Give different people "
                "different ids, or drop the column `group`."
            )

    runs = trials.groupby(run_columns(trials), sort=False)
    counts = runs[["choice", "reward"]].count().reset_index()
    answered = counts["choice"]
    doubts = {
        "Left out, with no answered trial": answered == 0,
        "Fitted, but with no feedback to learn from": (answered > 0) & (counts["reward"] == 0),
        "Fitted, but with very few trials (a mistyped id?)": (answered > 0)
        & (answered < answered.median() / 10),
    }
    notes = [
        f"{doubt}: {some(run_names(counts[rows]), 100)}."
        for doubt, rows in doubts.items()
        if rows.any()
    ]
    if trials["reward"].nunique() == 1:
        notes.append(
            "Every reward is the same. An empty reward means that no feedback was shown: "
            "write 0 where a choice was shown to pay nothing."
        )
    has_forgone = trials.filter(regex="^forgone_").notna().any(axis=None)
    if has_forgone and not any("forgone" in model.reads for model in models):
        notes.append("None of these models learns from forgone outcomes, as delta_forgone does.")
    return trials[(answered > 0).to_numpy()[runs.ngroup()]].reset_index(drop=True), notes
