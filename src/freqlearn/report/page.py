"""``report.html``: one file, with its figures inside it and no script."""

import base64
import io
import itertools
import warnings
from importlib import metadata, resources
from typing import Any, NamedTuple

import jinja2
import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

import freqlearn.plots as plots
from freqlearn.classroom.games import class_effect
from freqlearn.comparison import compare_models
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.models import Model, softmax_choice
from freqlearn.report import behaviour, figures, pooling
from freqlearn.report.checks import CLEAR_LEAD, rank
from freqlearn.report.pooling import MAX_GROUPS, Pooled
from freqlearn.simulation.learners import choice_curves
from freqlearn.tasks import Task
from freqlearn.trials import split_options

SIMULATED_LEARNERS = 4000


class Analysis(NamedTuple):
    trials: pd.DataFrame
    models: list[Model]
    fits: pd.DataFrame
    starts: dict[str, pd.DataFrame]  # the fits from each start value
    chances: dict[str, pd.DataFrame]  # by model: each option's probability on each trial

    def within(self, condition: object) -> Analysis:
        if condition is None:
            return self

        def own(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["condition"] == condition]

        trials = own(self.trials)
        return Analysis(
            trials,
            self.models,
            own(self.fits),
            {start: own(fits) for start, fits in self.starts.items()},
            {name: each.loc[trials.index] for name, each in self.chances.items()},
        )


def render(analysis: Analysis, tasks: dict[str, Task], notes: list[str], pooled: Pooled) -> str:
    """The report, with a part for each condition. `tasks` has the designs that are known."""
    trials, models, fits = analysis[:3]
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters.update(
        label=plots.label, words=plots.join_words, number=plots.format_number, plain="{:g}".format
    )
    conditions = trials["condition"].unique() if "condition" in trials else [None]

    # Names in users' files are text, not TeX, and the browser's fonts will draw them.
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "freqlearn"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        parts = [
            {"condition": name} | _part(analysis.within(name), tasks.get(str(name)))
            for name in conditions
        ]
        hierarchical = [
            {
                "name": each.model.name,
                "tables": {
                    caption: _table(table, digits=3, index=False)
                    for caption, table in pooling.tables(each, pooled.groups).items()
                },
                "shrinkage": _image(pooling.shrinkage(each, fits)),
            }
            for each in pooled.posteriors
        ]
    games = trials[trials["condition"].isin(list(tasks))] if tasks else None
    return environment.from_string(template).render(
        parts=parts,
        hierarchical=hierarchical,
        by_group=bool(pooled.groups),
        priors=Priors(),
        max_intervals=pooling.MAX_INTERVALS,
        notes=notes,
        models=models,
        effect=None if games is None else class_effect(games),
        participants=trials["participant"].nunique(),
        scored=trials["choice"].count(),
        unanswered=trials["choice"].isna().sum(),
        units=fits.groupby("unit", sort=False)["model"].unique().to_dict(),
        plain_softmax=all(m.choose is softmax_choice and not m.adjust for m in models),
        start_at_0=all(start == 0 for model in models for start in model.starts.values()),
        restarts="learning_block" in trials,
        clear_lead=CLEAR_LEAD,
        version=metadata.version("freqlearn"),
        max_curves=figures.MAX_CURVES,
        max_rows=figures.MAX_ROWS,
    )


def _part(analysis: Analysis, task: Task | None) -> dict[str, Any]:
    trials, models, fits, starts, _ = analysis
    lengths = trials.groupby("participant").size()
    guessers = ~fits["beats_guessing"].groupby(fits["participant"], sort=False).any()
    payoffs = trials.groupby("choice")["reward"].agg(["size", "mean", "std"]).rename_axis("Option")
    comparisons = {
        start: compare_models(each.drop(columns="condition", errors="ignore"))
        for start, each in starts.items()
    }
    by_start = pd.DataFrame({start: each["difference"] for start, each in comparisons.items()}).T
    has_parameters = any(model.parameters for model in models)
    return _choices(analysis, task) | {
        "known": task is not None,
        "participants": len(lengths),
        "shortest": lengths.min(),
        "longest": lengths.max(),
        "trials": len(trials),
        "unanswered": trials["choice"].isna().sum(),
        "payoffs": _table(
            payoffs.set_axis(["Times chosen", "Mean reward", "SD"], axis=1),
            formats=dict.fromkeys(["Mean reward", "SD"], "{:.4g}"),
        ),
        "comparison": _comparison(comparisons["0"]),
        "groups": _groups(fits),
        "rankings": {start: rank(each) for start, each in starts.items()},
        "starts": _table(by_start.rename_axis("Start")),
        "parameters": _image(figures.parameters(fits, models)) if has_parameters else None,
        "parameter_table": _parameters(fits, models) if has_parameters else None,
        "guessers": list(guessers.index[guessers]),
        "undetermined": _who_has(fits, "undetermined"),
        "n_undetermined": fits.loc[fits["undetermined"] != "", "participant"].nunique(),
        "bounds": _who_has(fits, "on_bound"),
    }


def _choices(analysis: Analysis, task: Task | None) -> dict[str, Any]:
    """Observed choices beside predicted ones. A known design says which option is the better."""
    trials, chance = analysis.trials, _chance(analysis.trials)

    def with_models(by_name: bool) -> dict[str, pd.DataFrame]:
        people = behaviour.describe(trials, by_name)
        models = {name: behaviour.as_predicted(people, p) for name, p in analysis.chances.items()}
        return {"people": people} | models

    def tabulate(described: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {who: behaviour.preferences(rows) for who, rows in described.items()}

    named = with_models(by_name=True)
    better = named if task else with_models(by_name=False)
    by_name = tabulate(named)
    test = {who: each[each.index.isin([behaviour.TEST], "phase")] for who, each in by_name.items()}
    curves, xlabel = figures.learning(better, chance), "Share choosing the first-named option"
    return {
        "learning": curves and _image(curves),
        "better": _shares(by_name if task else tabulate(better)),
        "n_unknown": trials["choice"].count() - len(better["people"]),
        "by_name": _shares(by_name),
        "test": _image(figures.shares(test, chance, xlabel)) if len(test["people"]) else None,
        "test_table": _shares(test),
        "alone": task and _shares({"people": by_name["people"]} | _alone(analysis, task)),
    }


def _alone(analysis: Analysis, task: Task) -> dict[str, pd.DataFrame]:
    """What each fitted model chooses when it plays the task by itself."""
    tables = {}
    for model in [each for each in analysis.models if not each.reads]:
        curves = choice_curves(model, task, analysis.fits, n=SIMULATED_LEARNERS, seed=0)
        curves["phase"] = curves["phase"].replace({"training": behaviour.LEARNING})
        tables[model.name] = curves.groupby(["phase", "options"])["p"].agg(estimate="mean")
    return tables


def _chance(trials: pd.DataFrame) -> float | None:
    sizes = {len(split_options(offer)) for offer in trials["options"].unique()}
    return 1 / sizes.pop() if len(sizes) == 1 else None


def _shares(tables: dict[str, pd.DataFrame]) -> Markup | None:
    """People's shares with their intervals, and each model's."""
    people = tables["people"]
    if people.empty:
        return None
    interval = [(x.low, x.high) if x.n > 1 else None for x in people.itertuples()]
    columns = {"n": people["n"], "people": people["estimate"], "95% interval": interval}
    columns |= {who: each["estimate"].reindex(people.index) for who, each in tables.items()}
    return _table(pd.DataFrame(columns).rename_axis(["Trials", "Offer"]))


def _who_has(fits: pd.DataFrame, column: str) -> dict[tuple[str, str], list[str]]:
    """For each model and each item in a column of lists, the participants."""
    rows = fits[fits[column] != ""]
    rows = rows.assign(item=rows[column].str.split(", ")).explode("item")
    return rows.groupby(["model", "item"])["participant"].agg(list).to_dict()


def _groups(fits: pd.DataFrame) -> Markup | None:
    if "group" not in fits or not 1 < fits["group"].nunique() <= MAX_GROUPS:
        return None
    table = fits.pivot_table("bic", "group", "model", sort=False)
    table.insert(0, "n", fits.groupby("group")["participant"].nunique())
    return _table(table.rename_axis("Group"))


def _comparison(comparison: pd.DataFrame) -> Markup:
    headings = {
        "bic": "Mean BIC",
        "difference": "ΔBIC",
        "weight": "Weight",
        "n_best": "Best for",
        "frequency": "Frequency",
        "protected_exceedance": "Protected exceedance",
    }
    table = comparison[list(headings)].rename(columns=headings).rename_axis("Model")
    return _table(table, formats={"Best for": 1})


def _parameters(fits: pd.DataFrame, models: list[Model]) -> Markup:
    by_group = "group" in fits and 1 < fits["group"].nunique() <= MAX_GROUPS
    groups = dict(list(fits.groupby("group", sort=False))) if by_group else {"": fits}
    rows = {}
    for model in models:
        for name, (group, own) in itertools.product(model.parameters, groups.items()):
            values = figures.determined(own, model, name)
            rows[model.name, name, group] = [len(values), *values.quantile([0.25, 0.5, 0.75])]
    quartiles = ["Lower quartile", "Median", "Upper quartile"]
    index = pd.MultiIndex.from_tuples(rows, names=["Model", "Parameter", "Group"])
    table = pd.DataFrame(list(rows.values()), index, ["n", *quartiles])
    return _table(
        table if by_group else table.droplevel("Group"), formats=dict.fromkeys(quartiles, "{:.3g}")
    )


def _table(table: pd.DataFrame, **options: Any) -> Markup:
    return Markup(plots.table(table, **options)._repr_html_())  # which escapes every cell


def _image(figure: Figure) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
