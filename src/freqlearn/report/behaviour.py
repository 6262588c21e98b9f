"""What people chose in a design that is known only from their trials, and what models would."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from freqlearn.models import Model
from freqlearn.simulation.learners import simulate
from freqlearn.stats import share_interval
from freqlearn.tasks import Phase, Task
from freqlearn.trials import join_options, split_options

BLOCKS = 8
MAX_SHOWN = 6  # options of one offer
SIMULATED_TRIALS = 400_000
LEARNING, TEST = "with feedback", "without feedback"


def describe(trials: pd.DataFrame, observed: pd.DataFrame | None = None) -> pd.DataFrame:
    """The answered trials of one condition, with the columns that the figures need.

    ``options`` lists the option that paid most on average first, ``better`` says whether it was
    chosen, ``phase`` whether there was feedback, and ``block`` is the block's last trial.
    A trial with more than two options has a row for each, as in ``C among A, B, C``.
    For simulated trials, `observed` gives the payoffs and the block length.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": [*"ABB"]})
    >>> describe(trials.assign(reward=[0, 1, None]))[["options", "better", "phase"]]
      options  better             phase
    0      BA     0.0     with feedback
    1      BA     1.0     with feedback
    2      BA     1.0  without feedback
    """
    observed = trials if observed is None else observed
    means = observed.groupby("choice")["reward"].mean().dropna()
    length = observed.groupby("participant").cumcount()[observed["reward"].notna()].max() + 1
    size = math.ceil(length / BLOCKS)
    offer, cells = pd.factorize(trials["options"])
    ranked = [
        sorted(split_options(cell), key=lambda name: (-means.get(name, -math.inf), name))
        for cell in cells
    ]
    shown = [_shown_options(names) for names in ranked]
    labels = pd.CategoricalDtype(sorted({label for each in shown for label, _ in each}))
    position = trials.groupby("participant").cumcount()
    common = pd.DataFrame(
        {
            "participant": trials["participant"],
            "phase": pd.Categorical.from_codes(trials["reward"].isna() * 1, [LEARNING, TEST]),
            "block": np.minimum((position // size + 1) * size, length),
        }
    )
    parts = []
    for rank in itertools.zip_longest(*shown, fillvalue=(None, None)):
        label, option = zip(*rank, strict=True)
        part = common.assign(
            options=pd.Categorical(label, dtype=labels).take(offer),
            better=(trials["choice"] == np.array(option, object)[offer]).astype(float),
        )
        parts.append(part[part["options"].notna() & trials["choice"].notna()])
    return pd.concat(parts)


def _shown_options(ranked: list[str]) -> list[tuple[str, str]]:
    """A label and an option for each share worth showing. Of a pair, one share says it all."""
    if len(ranked) <= 2:
        return [(join_options(ranked), ranked[0])]
    return [(f"{name} among {', '.join(sorted(ranked))}", name) for name in ranked[:MAX_SHOWN]]


def preferences(described: pd.DataFrame) -> pd.DataFrame:
    """The mean share of better choices for each phase and offer, with a 95% t interval."""
    keys = ["phase", "options"]
    people = described.groupby([*keys, "participant"], observed=True)["better"].mean()
    table = people.groupby(keys, observed=True).agg(n="count", estimate="mean", se="sem")
    se = table.pop("se")
    return table.assign(**share_interval(table["estimate"], se, table["n"] - 1))


def replay_tasks(
    model: Model, trials: pd.DataFrame, fits: pd.DataFrame, payoffs: pd.DataFrame
) -> pd.DataFrame:
    """Let each participant's fitted model play that participant's task afresh, several times.

    The task has the participant's own offers and stretches of feedback. Options pay as they did
    in the trial table `payoffs`: 0 or 1, or else normally with their observed mean and SD.
    """
    shown = payoffs.dropna(subset=["choice", "reward"])
    rewards, binary = shown.groupby("choice")["reward"], shown["reward"].isin([0, 1]).all()
    options = sorted({name for cell in trials["options"].unique() for name in split_options(cell)})
    means = rewards.mean().reindex(options).fillna(shown["reward"].mean()).to_dict()
    sds = None if binary else rewards.std(ddof=0).reindex(options).fillna(0).to_dict()

    players = defaultdict(list)
    for participant, run in trials.groupby("participant", sort=False):
        players[_design(run)].append(participant)
    repeats = min(math.ceil(SIMULATED_TRIALS / len(trials)), 1000)
    own = fits[fits["model"] == model.name].set_index("participant")[list(model.parameters)]
    parts, count = [], 0
    for seed, (design, members) in enumerate(players.items()):
        phases = [Phase("", dict(offers), feedback) for feedback, offers in design]
        learners = own.loc[members * repeats].reset_index(drop=True)
        part = simulate(model, Task(means, phases, sds), learners, seed=seed)
        parts.append(part.assign(participant=part["participant"] + count))
        count += len(learners)
    return pd.concat(parts, ignore_index=True)


def _design(run: pd.DataFrame) -> tuple[tuple[bool, tuple[tuple[str, int], ...]], ...]:
    """A run's stretches with and without feedback, each with its count of every offer."""
    answered = run["choice"].notna().to_numpy()
    # An unanswered trial belongs to the stretch of the last answered one.
    last = np.maximum.accumulate(np.where(answered, np.arange(len(run)), answered.argmax()))
    feedback = run["reward"].notna().to_numpy()[last]
    stretches = itertools.groupby(zip(feedback, run["options"], strict=True), key=lambda t: t[0])
    return tuple(
        (bool(shown), tuple(sorted(Counter(offer for _, offer in stretch).items())))
        for shown, stretch in stretches
    )
