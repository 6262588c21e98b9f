"""Fit, check and write: the steps of ``freqlearn fit`` after the reading."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from freqlearn.classroom.games import known_tasks
from freqlearn.comparison import compare_models
from freqlearn.estimation.fitting import fit
from freqlearn.estimation.prediction import predict
from freqlearn.models import Models, get_models
from freqlearn.report.checks import guessing_bic, on_bounds, refit_from_starts
from freqlearn.report.outputs import POOLED, check_folder, result_files, write_results
from freqlearn.report.page import Analysis, render
from freqlearn.report.pooling import Pooled, estimates, pool
from freqlearn.report.screening import screen, tidy, without_unfinished

IDENTIFYING = ("participant", "condition", "group", "trial", "options", "choice", "reward")
PREDICTED = ("p_choice", "chosen_value", "prediction_error")
DIGITS = 5  # significant ones, in predictions.csv


def write_report(
    trials: pd.DataFrame,
    models: Models,
    folder: str | Path,
    *,
    hierarchical: bool = False,
    unit: float | None = None,
    effort: float = 1,
    notes: Iterable[str] = (),
    origins: Sequence[str] = (),
    overwrite: bool = False,
) -> list[str]:
    """Fit the models, and write the fits, their comparison, their predictions and a report.

    Parameters
    ----------
    trials
        A trial table.
    models
        Names or `Model` objects that score every trial.
    folder
        Where to write. Earlier results there are kept, unless `overwrite` is set.
    hierarchical
        Whether to add hierarchical estimates to the report, and write ``hierarchical.csv``.
    unit, effort
        As in `freqlearn.fit`.
    notes
        Things to check, for the top of the report.
    origins
        The file behind each run, in the table's order, by which to name an unfinished game.

    Returns
    -------
    list of str
        Further notes on the data, which the report shows too.

    Examples
    --------
    >>> import tempfile
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 50})])
    >>> trials = simulate("delta", task, {"c": 1.5, "alpha": 0.3}, n=5, seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_report(trials, ["delta", "decay"], folder)
    ...     sorted(path.name for path in Path(folder).iterdir())
    ['comparison.csv', 'fits.csv', 'predictions.csv', 'report.html']
    """
    folder, chosen = Path(folder), get_models(models)
    check_folder(folder, result_files(hierarchical), overwrite)
    for model in chosen:
        if model.first_trial != "scored":
            raise model.error("the report compares with guessing, so it needs every trial scored.")
    trials = tidy(trials)
    tasks = known_tasks(trials)
    trials, unfinished = without_unfinished(trials, list(tasks), origins)
    trials, doubts = screen(trials, chosen)
    pooled = pool(trials, chosen, unit) if hierarchical else Pooled([], [], [])
    found = [*unfinished, *doubts, *pooled.notes]

    fits = fit(trials, chosen, unit=unit, effort=effort)
    guessing = fits.merge(guessing_bic(trials), how="left")["guessing_bic"]
    fits = fits.assign(on_bound=on_bounds(fits, chosen), beats_guessing=fits["bic"] < guessing)
    if "group" in trials:
        groups = trials.drop_duplicates("participant").set_index("participant")["group"]
        fits["group"] = fits["participant"].map(groups)

    predictions, chances = trials[[name for name in IDENTIFYING if name in trials]], {}
    for model in chosen:
        predicted = predict(model, trials, fits)
        kept = [name for name in PREDICTED if name == "p_choice" or "value" in model.start]
        predictions = predictions.assign(
            **{f"{x}_{model.name}": _rounded(predicted[x]) for x in kept}
        )
        chances[model.name] = predicted.filter(regex="^p_")

    analysis = Analysis(
        trials, chosen, fits, refit_from_starts(trials, chosen, fits, effort), chances
    )
    tables = {
        "fits.csv": fits,
        "comparison.csv": compare_models(fits).reset_index(),
        "predictions.csv": predictions,
    }
    if hierarchical:
        tables[POOLED] = estimates(pooled)
    report = render(analysis, tasks, [*notes, *found], pooled)
    write_results(folder, tables, report, overwrite)
    return found


def _rounded(values: pd.Series) -> pd.Series:
    with np.errstate(all="ignore"):
        scale = 10 ** (DIGITS - 1 - np.floor(np.log10(values.abs())))
        return ((values * scale).round() / scale).fillna(values)
