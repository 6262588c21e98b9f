"""``freqlearn fit``: from a trial table to ``fits.csv``, ``comparison.csv`` and a report."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from freqlearn.comparison import compare_models
from freqlearn.estimation.fitting import fit
from freqlearn.models import Models, get_models
from freqlearn.reading.sheets import some
from freqlearn.report.checks import guessing_bic, on_bounds, run_names, vary_start_values
from freqlearn.report.page import render
from freqlearn.trials import COLUMNS, TrialError, code_trials, run_columns

__all__ = ["guessing_bic", "on_bounds", "vary_start_values", "write_report"]

FILES = ("fits.csv", "comparison.csv", "report.html")
MAX_CONDITIONS = 24
IGNORE_CONDITION = (
    "Each condition is fitted as a separate run of the task. "
    "If that column means something else, switch it off with --columns condition="
)


def check_folder(folder: Path, overwrite: bool = False) -> None:
    """Refuse a folder that cannot take the results, before any work is done."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. Name a folder for the results.")
    if not overwrite and (earlier := [name for name in FILES if (folder / name).exists()]):
        raise FileExistsError(
            f"{folder} already has {', '.join(earlier)}. Name another folder, or add --overwrite."
        )


def write_report(
    trials: pd.DataFrame,
    models: Models,
    folder: str | Path,
    *,
    effort: float = 1,
    notes: Iterable[str] = (),
    overwrite: bool = False,
) -> list[str]:
    """Fit the models, and write ``fits.csv``, ``comparison.csv`` and ``report.html``.

    Parameters
    ----------
    trials
        A trial table.
    models
        Names or models whose ``value`` starts at 0.
    folder
        Where to write. Earlier results there are kept, unless `overwrite` is set.
    effort
        As in `freqlearn.fit`.
    notes
        Things to check, for the top of the report.

    Returns
    -------
    list of str
        Further notes on the data, which the report shows too.

    Examples
    --------
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 50})])
    >>> trials = simulate("delta", task, {"c": 1.5, "alpha": 0.3}, n=5, seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_report(trials, ["delta", "decay"], folder)
    ...     sorted(path.name for path in Path(folder).iterdir())
    ['comparison.csv', 'fits.csv', 'report.html']
    """
    folder, chosen = Path(folder), get_models(models)
    check_folder(folder, overwrite)
    for model in chosen:
        if model.start.get("value") != 0 or model.first_trial != "scored":
            raise model.error(
                "the report needs a `value` that starts at 0, and every trial scored."
            )
    trials, found = _screen(_plain(trials))
    fits = fit(trials, chosen, effort=effort)
    guessing = fits.merge(guessing_bic(trials), how="left")["guessing_bic"]
    fits = fits.assign(on_bound=on_bounds(fits, chosen), beats_guessing=fits["bic"] < guessing)
    starts = vary_start_values(trials, chosen, fits, effort)
    report = render(trials, chosen, fits, starts, [*notes, *found])

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        stage = Path(temporary)
        _write_csv(fits, stage / "fits.csv")
        _write_csv(compare_models(fits).reset_index(), stage / "comparison.csv")
        (stage / "report.html").write_text(report, encoding="utf-8")
        check_folder(folder, overwrite)  # another run may have finished meanwhile
        for name in FILES:
            (stage / name).replace(folder / name)
    return found


def _plain(trials: pd.DataFrame) -> pd.DataFrame:
    """Only the columns that matter, with one way to write a choice and a missing reward."""
    coded = code_trials(trials)
    names = pd.Series(coded.options).array
    plain = trials[list(dict.fromkeys([*run_columns(trials), *COLUMNS]))].reset_index(drop=True)
    return plain.astype(dict.fromkeys([*run_columns(trials), "options"], str)).assign(
        choice=names.take(coded.choice, allow_fill=True),
        reward=pd.Series(coded.reward).where(coded.choice >= 0),
    )


def _screen(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The runs that can be fitted, and notes on what looks wrong."""
    if trials["reward"].isna().all():
        raise TrialError("No answered trial has a reward, so there is nothing to learn from.")
    if "condition" in trials:
        rewarded = trials.groupby("condition")["reward"].count()
        if len(rewarded) > MAX_CONDITIONS:
            problem = f"There are {len(rewarded):,} conditions, and the limit is {MAX_CONDITIONS}"
            raise TrialError(f"{problem}. {IGNORE_CONDITION}")
        if rewarded.min() == 0:
            raise TrialError(f"Condition {rewarded.idxmin()!r} has no reward. {IGNORE_CONDITION}")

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
    return trials[runs["choice"].transform("count") > 0], notes


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which no id can be a spreadsheet formula."""
    safe = {
        name: table[name].str.replace(r"^(?!-\d+$)(\s*[=+\-@])", r"'\1", regex=True)
        for name in ("participant", "condition", "model")
        if name in table
    }
    table.assign(**safe).to_csv(path, index=False, lineterminator="\n")
