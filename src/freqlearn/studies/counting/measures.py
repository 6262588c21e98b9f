"""What the chapters on counting measure, alike for people and for simulated learners."""

import numpy as np
import pandas as pd

from freqlearn.models import Model
from freqlearn.studies.counting.accounts import fit_account
from freqlearn.studies.hu2025 import TEST_PAIRS, pair_rates
from freqlearn.trials import code_trials, run_columns

BATCHES = 20
WIN_ABOVE = 0.5  # the mean reward in both papers' tasks


def left_out_gains(trials: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Fit an account, and score it on people left out: its log likelihood less that of guessing.

    ``all`` scores every choice. ``test``, if there is such a phase, scores those after training,
    each given all that came before it. A row is the mean for one run in a ``batch`` of people.
    Batches give paired intervals between accounts, and no person's fit needs to be stored.

    >>> from freqlearn import get_model, simulate
    >>> from freqlearn.studies.don2019 import TASKS
    >>> trials = simulate("cumulative", TASKS[3], {"c": [0.05, 0.1] * 20}, seed=1)
    >>> bool((left_out_gains(trials, get_model("cumulative")).mean() > 0).all())
    True
    """
    fitted, coded = fit_account(trials, model), code_trials(trials)
    person = pd.factorize(trials["participant"])[0]
    guessing = -np.log(coded.n_offered) * (coded.choice >= 0)
    runs = np.bincount(pd.factorize(coded.runs["participant"])[0] % BATCHES)

    def gain(evidence: pd.DataFrame, scored: np.ndarray | bool) -> np.ndarray:
        each = evidence["log_evidence"] - np.bincount(person, guessing * scored)
        return np.bincount(np.arange(len(each)) % BATCHES, each) / runs

    gains = {"batch": np.arange(len(runs)), "all": gain(fitted.evidence(), True)}
    if (later := trials["phase"] != "training").any():
        gains["test"] = gain(fitted.evidence(later), later.to_numpy())
    return pd.DataFrame(gains)


def training_counts(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and new pair: the ``rate`` of choosing its first option, less one half.

    The other columns are that option's lead at the end of training, in each count. These counts
    never fade. A win is a reward above 0.5, and an option that was never chosen averages 0.5.

    >>> trials = pd.DataFrame({"participant": 1, "choice": [*"AABC", *"CCAB"]})
    >>> trials["options"] = ["AB", "AB", "AB", "CD", *TEST_PAIRS]
    >>> trials["phase"], trials["reward"] = ["training"] * 4 + ["test"] * 4, [1, 0, 1, 1] * 2
    >>> training_counts(trials)[["sum", "choices", "showings", "average"]].iloc[0].tolist()  # CA
    [0.0, -1.0, -2.0, 0.5]
    """
    keys, training = run_columns(trials), trials[trials["phase"] == "training"]
    training = training.assign(win=training["reward"] > WIN_ABOVE)
    by_choice = training.groupby([*keys, "choice"], observed=True)
    totals = {"sum": by_choice["reward"].sum(), "wins": by_choice["win"].sum()}
    counts = {
        name: values.unstack(fill_value=0).reindex(columns=list("ABCD"), fill_value=0)
        for name, values in (totals | {"choices": by_choice.size()}).items()
    }
    chosen = counts["choices"]
    counts["showings"] = chosen + chosen[list("BADC")].to_numpy()
    counts["share"] = chosen / counts["showings"]
    counts["average"] = (counts["sum"] / chosen).fillna(WIN_ABOVE)
    rates = pair_rates(trials).pivot(index=keys, columns="options", values="rate")
    return pd.concat(
        pd.DataFrame({name: each[pair[0]] - each[pair[1]] for name, each in counts.items()})
        .assign(pair=pair, rate=rates[pair] - 0.5)
        .reset_index()
        for pair in TEST_PAIRS
    ).reset_index(drop=True)
