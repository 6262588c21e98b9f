"""The report's figures. They bypass pyplot, so no window opens and none is left open."""

import math
import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import freqlearn.plots as plots
from freqlearn.models import Model
from freqlearn.plots.style import lines
from freqlearn.report.behaviour import LEARNING
from freqlearn.report.checks import is_undetermined

MAX_CURVES = 4
MAX_ROWS = 12


def panels(count: int, columns: int, height: float) -> list[Axes]:
    figure = Figure((7.5, height * math.ceil(count / columns)))
    rows = math.ceil(count / columns)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def learning(described: dict[str, pd.DataFrame], chance: float | None) -> Figure | None:
    """People and each model, in a panel for each of the most frequent offers in learning."""
    people = described["people"]
    is_learning = (people["phase"] == LEARNING).to_numpy()
    counts = people["options"][is_learning].value_counts()
    if not (offers := sorted(counts.index[counts > 0][:MAX_CURVES])):
        return None
    axes = panels(len(offers), min(len(offers), 2), 3.0)
    for ax, offer in zip(axes, offers, strict=True):
        rows = is_learning & (people["options"] == offer).to_numpy()
        wide = pd.DataFrame({who: table["better"][rows] for who, table in described.items()})
        means = wide.groupby(
            [people["participant"][rows], people["block"][rows]], observed=True
        ).mean()
        curves = means.reset_index().melt(
            ["participant", "block"], var_name="who", value_name="better"
        )
        own = curves["who"] == "people"
        plots.learning_curves(curves[own], by="who", ax=ax, chance=chance, legend=False)
        predicted = means.drop(columns="people").groupby("block").mean()
        for name, style in zip(predicted, lines(list(predicted)), strict=True):
            style["marker"] = ""
            ax.plot(predicted[name], **style)
        ax.set(title=f"Offer {offer}", xlabel="Last trial of the block", ylim=(0, 1.02))
    axes[0].figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return axes[0].figure  # type: ignore[return-value]


def shares(tables: dict[str, pd.DataFrame], chance: float | None, xlabel: str) -> Figure:
    """Tables of `behaviour.preferences`, for people and for each model."""
    common = tables["people"]["n"].nlargest(MAX_ROWS).index
    table = pd.concat(
        {who: each[each.index.isin(common)] for who, each in tables.items()}, names=["who"]
    )
    table = table.reset_index()
    table.loc[table["who"] != "people", ["low", "high"]] = math.nan
    table["offer"] = table["options"].astype(str)
    [ax] = panels(1, 1, 1.1 + 0.14 * len(table) + 0.14 * len(common))
    figure = plots.forest(table, "offer", by="who", null=chance, xlabel=xlabel, ax=ax)
    ax.set_xlim(-0.02, 1.02)
    ax.grid(axis="x", alpha=0.3)
    return figure


def determined(fits: pd.DataFrame, model: Model, name: str) -> pd.Series:
    """The estimates of one parameter, without those that mean nothing."""
    own = fits[fits["model"] == model.name]
    return own.loc[~is_undetermined(own, name), name]


def parameters(fits: pd.DataFrame, models: list[Model]) -> Figure:
    """A histogram for each parameter of each model."""
    pairs = [(model, name) for model in models for name in model.parameters]
    axes = panels(len(pairs), min(len(pairs), 4), 2.0)
    for ax, (model, name) in zip(axes, pairs, strict=True):
        values = determined(fits, model, name).clip(*model.parameters[name])
        ax.hist(values, bins=20, range=model.parameters[name], color=plots.colour(model.name))
        ax.set(title=textwrap.fill(plots.label(model.name), 18), xlabel=plots.label(name))
        ax.set_ylim(0, max(ax.get_ylim()[1], 1))
        ax.locator_params(axis="y", integer=True, nbins=4)
    for ax in axes[::4]:
        ax.set_ylabel("Participants")
    return axes[0].figure  # type: ignore[return-value]
