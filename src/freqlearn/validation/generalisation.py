"""Do fitted models, left to play the task alone, choose as the participants did?"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.models import Models, get_models
from freqlearn.parameters import Parameters
from freqlearn.simulation.learners import choice_curves
from freqlearn.tasks import Task
from freqlearn.trials import code_trials, split_options

BATCHES = 10


class Generalisation(NamedTuple):
    """The result of `generalisation_test`."""

    #: By ``model``, ``options`` and ``presentation``: ``observed``, ``predicted`` and its ``se``.
    curves: pd.DataFrame
    #: By ``model`` and ``options``: ``rmse`` and its ``se``.
    errors: pd.DataFrame


def generalisation_test(
    models: Models,
    task: Task,
    trials: pd.DataFrame,
    fits: Parameters,
    *,
    averages: Mapping[str, Sequence[str]] | None = None,
    n: int = 5000,
    seed: int | None = None,
) -> Generalisation:
    """Compare simulated with observed choice curves, by root-mean-square error (RMSE).

    A curve is the share of choices of an offer's first option, at the first, second, ... time that
    the offer is made. With fits to the same trials this is a *post hoc* check; with fits to an
    earlier phase or to other people it is an *a priori* test.

    Parameters
    ----------
    models
        Names or `Model` objects.
    task
        The design that the participants played.
    trials
        Their trial table, of one condition.
    fits
        Rows of parameters, such as the result of `fit`, to draw the simulated learners from.
    averages
        Named sets of offers. Each adds a row to ``errors`` with the mean of their RMSEs.
    n
        Learners for each model.
    seed
        The same seed gives the same result.

    Returns
    -------
    Generalisation
        Each ``se`` is a Monte Carlo standard error, from ten independent batches of learners. It
        leaves out the sampling error of the participants.

    References
    ----------
    Busemeyer and Wang (2000), as cited in Don et al. (2019).

    Examples
    --------
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.8, "B": 0.2}, [Phase("training", {"AB": 30})])
    >>> truth = {"c": 2, "alpha": 0.3}
    >>> trials = simulate("delta", task, truth, n=2000, seed=1)
    >>> result = generalisation_test("delta", task, trials, truth, seed=2)
    >>> bool(result.errors["rmse"].item() < 0.02)
    True
    """
    if n < BATCHES:
        raise ValueError(f"`n` must be at least {BATCHES}, to estimate the Monte Carlo error.")
    observed, rng = observed_curves(task, trials), np.random.default_rng(seed)
    offers = observed["options"].to_numpy()
    groups = {offer: [offer] for offer in offers} | dict(averages or {})
    if unknown := {offer for group in groups.values() for offer in group} - set(offers):
        raise ValueError(f"`averages` names {min(unknown)!r}, which no participant answered.")
    sizes = np.diff(np.linspace(0, n, BATCHES + 1).astype(int))

    curves, errors = [], []
    for model in get_models(models):
        batches = [
            choice_curves(model, task, fits, n=size, seed=int(rng.integers(2**63)))
            for size in sizes
        ]
        # An offer that several phases make is counted on through them.
        made = batches[0]["options"].map(lambda offer: task.offer(offer).text)
        place = pd.MultiIndex.from_arrays([made, made.groupby(made).cumcount() + 1])
        at = place.get_indexer(pd.MultiIndex.from_frame(observed[["options", "presentation"]]))
        totals = np.array([batch["p"].to_numpy()[at] for batch in batches]) * sizes[:, None]
        # Row 0 uses every learner. Each other row leaves one batch out, for the jackknife.
        left_out = (totals.sum(axis=0) - totals) / (n - sizes)[:, None]
        predicted = np.vstack([totals.sum(axis=0) / n, left_out])
        curves.append(observed.assign(model=model.name, predicted=predicted[0], se=_se(predicted)))
        squares = (predicted - observed["observed"].to_numpy()) ** 2
        for name, group in groups.items():
            rmse = np.mean([np.sqrt(squares[:, offers == one].mean(axis=1)) for one in group], 0)
            errors.append((model.name, name, rmse[0], _se(rmse)))
    return Generalisation(
        pd.concat(curves, ignore_index=True)[["model", *observed, "predicted", "se"]],
        pd.DataFrame(errors, columns=["model", "options", "rmse", "se"]),
    )


def observed_curves(task: Task, trials: pd.DataFrame) -> pd.DataFrame:
    """The share of answers that chose an offer's first option, at each presentation of the offer.

    Offers are named and ordered as in the task, however the trials write them.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 0.8, "B": 0.2}, [Phase("training", {"AB": 2})])
    >>> trials = pd.DataFrame({"participant": [1, 1, 2, 2], "choice": list("BAAA"), "reward": 1})
    >>> observed_curves(task, trials.assign(options="BA"))
      options  presentation  observed
    0      AB             1       0.5
    1      AB             2       1.0
    """
    coded = code_trials(trials)
    if "condition" in trials and trials["condition"].nunique() > 1:
        raise ValueError("The trials have several conditions. Pass one at a time, with its task.")
    limits: dict[str, int] = {}
    for phase in task.phases:
        for offer, count in phase.trials.items():
            name = task.offer(offer).text
            limits[name] = limits.get(name, 0) + count
    names = list(limits)
    position = {frozenset(split_options(name)): place for place, name in enumerate(names)}
    if len(position) < len(names):
        raise ValueError(
            "The task writes one offer in two orders. Write it the same way each time."
        )
    seen = [frozenset(coded.options[code] for code in row if code >= 0) for row in coded.offers]
    if strays := [sorted(offer) for offer in seen if offer not in position]:
        raise ValueError(f"The trials offer {' with '.join(strays[0])}, but the task never does.")

    offer_of_trial = np.array([position[offer] for offer in seen])[coded.offer]
    first = np.array([split_options(name)[0] for name in names])[offer_of_trial]
    table = pd.DataFrame({"run": coded.run, "offer": offer_of_trial})
    table["presentation"] = table.groupby(["run", "offer"]).cumcount() + 1
    if (excess := table["presentation"] > np.array(list(limits.values()))[offer_of_trial]).any():
        name = names[offer_of_trial[excess.argmax()]]
        raise ValueError(f"A participant has more {name} trials than the task's {limits[name]}.")
    table["observed"] = np.array(coded.options)[coded.choice] == first
    curves = table[coded.choice >= 0].groupby(["offer", "presentation"])["observed"].mean()
    curves = curves.reset_index().rename(columns={"offer": "options"})
    return curves.assign(options=[names[place] for place in curves["options"]])


def _se(replicates: np.ndarray) -> np.ndarray:
    """The jackknife standard error, from every row but the first."""
    return np.sqrt((BATCHES - 1) * replicates[1:].var(axis=0))
