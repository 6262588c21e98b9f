"""The report's hierarchical part: intervals, shrinkage and differences between groups."""

import math
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

import freqlearn.plots as plots
from freqlearn.estimation.hierarchical.fitting import fit_hierarchical
from freqlearn.estimation.hierarchical.posterior import Posterior
from freqlearn.estimation.hierarchical.sampling import ConvergenceError
from freqlearn.models import Model
from freqlearn.report.figures import panels
from freqlearn.trials import TrialError, run_columns

MAX_GROUPS = 12
MAX_INTERVALS = 200  # drawn in one panel
SEED = 0


class Pooled(NamedTuple):
    posteriors: list[Posterior]  # of the models that converged
    groups: list[Any]  # empty if there are none to compare
    notes: list[str]


def pool(trials: pd.DataFrame, models: list[Model], unit: float | None) -> Pooled:
    """Fit each model hierarchically, with means that depend on the group if there are several."""
    groups = list(trials["group"].unique()) if "group" in trials else []
    if len(groups) > MAX_GROUPS or (len(groups) > 1 and trials["group"].hasnans):
        raise TrialError(f"To compare groups, everyone needs one, of at most {MAX_GROUPS} in all.")
    groups, posteriors, notes = groups if len(groups) > 1 else [], [], []
    formula = "~ factor(group)" if groups else None
    for model in [each for each in models if each.parameters]:
        try:
            posteriors.append(
                fit_hierarchical(trials, model, formula=formula, unit=unit, seed=SEED)
            )
        except ConvergenceError as error:
            notes.append(f"No hierarchical estimates. {str(error).partition(' Raise')[0]}")
    return Pooled(posteriors, groups, notes)


def estimates(pooled: Pooled) -> pd.DataFrame:
    """Each run's parameters with their intervals, for ``hierarchical.csv``."""
    tables = [x.participants.assign(model=x.model.name, unit=x.unit) for x in pooled.posteriors]
    empty = pd.DataFrame(
        columns=["participant", "parameter", "estimate", "low", "high", "model", "unit"]
    )
    return pd.concat(tables) if tables else empty


def tables(posterior: Posterior, groups: list[Any]) -> dict[str, pd.DataFrame]:
    """One model's results, by their captions."""
    found = {"The typical participant": _shown(posterior.population)}
    if groups:
        first, *others = ({"group": group} for group in groups)
        typical = {x["group"]: posterior.typical(**x) for x in (first, *others)}
        gaps = {f"{x['group']} − {groups[0]}": posterior.difference(x, first) for x in others}
        for caption, each in (("In each group", typical), ("Differences between groups", gaps)):
            found[caption] = _shown(pd.concat(each, names=["group"]).reset_index("group"))
    if posterior.population["parameter"].duplicated().any():
        found["Changes from one condition to the other"] = _shown(posterior.changes)
    if len(posterior.reliability):
        found["Test-retest correlations"] = _shown(posterior.reliability)
    return found


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    labels = table.loc[:, : table.columns[table.columns.get_loc("estimate") - 1]]
    labels = labels.rename(columns=lambda name: name.replace("_", " ").capitalize())
    return labels.assign(
        Estimate=table["estimate"],
        **{"95% interval": list(zip(table["low"], table["high"], strict=True))},
    )


def shrinkage(posterior: Posterior, fits: pd.DataFrame) -> Figure:
    """Each run's hierarchical estimate and its interval, against its own best fit."""
    model = posterior.model
    own = fits[fits["model"] == model.name]
    axes = panels(len(model.parameters), min(len(model.parameters), 3), 2.6)
    for ax, (name, rows) in zip(
        axes, posterior.participants.groupby("parameter", sort=False), strict=True
    ):
        rows = rows.merge(own[[*run_columns(own), name]].rename(columns={name: "_alone"}))
        some = rows[:: math.ceil(len(rows) / MAX_INTERVALS)]
        colour = plots.colour(model.name)
        ax.vlines(some["_alone"], some["low"], some["high"], color=colour, alpha=0.25, linewidth=1)
        ax.plot(some["_alone"], some["estimate"], "o", color=colour, markersize=3)
        ax.axline((0, 0), slope=1, color="0.5", linestyle="--", linewidth=0.9)
        ax.set(title=name, xlabel="Fitted alone", ylabel="Hierarchical")
    return axes[0].figure  # type: ignore[return-value]
