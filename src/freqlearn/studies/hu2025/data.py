"""Reading the authors' three files."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from freqlearn.studies import is_simulated
from freqlearn.studies.downloads import fetch
from freqlearn.studies.hu2025.measures import inattentive
from freqlearn.studies.hu2025.parameters import PARAMETERS
from freqlearn.studies.hu2025.task import BLOCK_LENGTH, CONDITIONS, PAIRS, TASKS
lazy from freqlearn.studies.hu2025.simulated import (
    simulated_fits,
    simulated_participants,
    simulated_trials,
)

_TRIAL_FILE = "data_id_unfiltered.csv"
_N_TRAINING = TASKS["Baseline"].phases[0].n_trials
# Only these columns are ever read, which drops the questionnaire scores.
_TRIAL_COLUMNS = {
    "Subnum": ("participant", "int64"),
    "Condition": ("condition", "category"),
    "TrialType": ("options", "category"),
    "KeyResponse": ("choice", "int8"),
    "Reward": ("reward", "float64"),
    "OptionRwdMean": ("mean_reward", "float64"),
    "order": ("order", "category"),
}
_PERSON_COLUMNS = {
    "Subnum": ("participant", "int64"),
    "Age": ("age", "float64"),
    "Gender": ("gender", "category"),
    "Race": ("race", "category"),
    "Ethnicity": ("ethnicity", "category"),
}
_SPELLING = {
    "Native Hawaiin or Other Pacific Islander": "Native Hawaiian or Other Pacific Islander"
}
_FIT_COLUMNS = {
    "Subnum": "participant",
    "Condition": "condition",
    "model": "model",
    "BIC": "bic",
    "AIC": "aic",
    "t": "c",
    "alpha": "alpha",
    "alpha_neg": "alpha_neg",
    "scale": "gamma",
    "la": "lambda",
    "weight": "w",
}
_SCORES = ("nll", "bic", "aic", "n_trials", "n_parameters")
_FIT_TABLE = ["participant", "condition", "model", *_SCORES, *PARAMETERS]
_MODEL_NAMES = {
    "delta": "delta",
    "delta_PVL": "delta_pvl",
    "delta_asymmetric": "delta_asymmetric",
    "decay": "decay",
    "decay_PVL": "decay_pvl",
    "decay_win": "decay_win",
    "delta_asymmetric_decay_win": "hybrid",
    "delta_decay": "hybrid_delta_decay",
    "delta_decay_PVL": "hybrid_delta_pvl_decay_pvl",
    "delta_decay_win": "hybrid_delta_decay_win",
    "delta_decay_PVL_win": "hybrid_delta_pvl_decay_win",
}


def load_trials(*, exclude: bool = True) -> pd.DataFrame:
    """The trial table: 200 trials for each participant in each condition.

    Parameters
    ----------
    exclude
        Whether to leave out the inattentive participants, as the paper does.

    Returns
    -------
    DataFrame
        ``participant``, ``condition``, ``trial`` (from 1), ``block`` (of 20 trials), ``phase``,
        ``options`` (the better one first), ``choice``, ``reward`` (empty on test trials, where
        none was shown), ``better`` (1 if the better option was chosen), ``mean_reward`` (of the
        chosen option) and ``order`` (which condition the participant did first).

    Examples
    --------
    >>> load_trials().shape
    (198000, 11)
    """
    trials, excluded = _trials(_source(_TRIAL_FILE))
    if exclude:
        return trials[~trials["participant"].isin(excluded)].reset_index(drop=True)
    return trials.copy()


def load_participants(*, exclude: bool = True) -> pd.DataFrame:
    """One row a participant: ``age``, ``gender``, ``race``, ``ethnicity``, ``order``, ``excluded``.

    Examples
    --------
    >>> int(load_participants(exclude=False)["excluded"].sum())
    6
    """
    path = _source(_TRIAL_FILE)
    trials, excluded = _trials(path)
    if path is None:
        people = simulated_participants()
    else:
        people = _read(path, _PERSON_COLUMNS).drop_duplicates("participant")
        people["race"] = people["race"].cat.rename_categories(_SPELLING)
    people = people.merge(trials[["participant", "order"]].drop_duplicates("participant"))
    people["excluded"] = people["participant"].isin(excluded)
    return people[~people["excluded"]].reset_index(drop=True) if exclude else people


def load_authors_fits(*, hybrids: bool = False) -> pd.DataFrame:
    """The authors' own fits, with the names and columns that `freqlearn.fit` gives.

    Parameters
    ----------
    hybrids
        Give the five models of `HYBRIDS` in place of the seven of `MODELS`.

    Examples
    --------
    >>> load_authors_fits().groupby("condition", observed=True)["model"].nunique().tolist()
    [7, 7]
    """
    path = _source("model_summary_supplementary.csv" if hybrids else "model_summary.csv")
    if path is None:
        return simulated_fits(load_trials(), hybrids)[_FIT_TABLE]
    fits = pd.read_csv(path).rename(columns=_FIT_COLUMNS)
    fits["condition"] = pd.Categorical(fits["condition"], CONDITIONS)
    fits["model"] = pd.Categorical(fits["model"], list(_MODEL_NAMES))
    fits = fits.sort_values(["model", "participant", "condition"], ignore_index=True)
    fits["model"] = fits["model"].map(_MODEL_NAMES).astype(str)
    fits["n_trials"] = TASKS["Baseline"].n_trials
    fits["n_parameters"] = fits[list(PARAMETERS)].notna().sum(axis=1)
    fits["nll"] = fits["aic"] / 2 - fits["n_parameters"]
    return fits[_FIT_TABLE]


def _source(name: str) -> Path | None:
    return None if is_simulated() else fetch(name)


def _read(path: Path, columns: dict[str, tuple[str, str]]) -> pd.DataFrame:
    types = {column: dtype for column, (_, dtype) in columns.items()}
    table = pd.read_csv(path, usecols=list(columns), dtype=types)
    return table[list(columns)].set_axis([name for name, _ in columns.values()], axis=1)


@cache
def _trials(path: Path | None) -> tuple[pd.DataFrame, list[int]]:
    """Everybody's trials, and who is excluded. No path means the simulated stand-in."""
    raw = simulated_trials() if path is None else _read(path, _TRIAL_COLUMNS)
    trial = raw.groupby(["participant", "condition"], observed=True).cumcount().to_numpy() + 1
    test = trial > _N_TRAINING
    options = raw["options"].astype("category").cat.set_categories(PAIRS)
    choice = raw["choice"].to_numpy() - 1
    better_option = np.array(["ABCD".index(pair[0]) for pair in PAIRS])[options.cat.codes]
    order = raw["order"].astype("category").cat.set_categories(["BF", "FB"])
    trials = pd.DataFrame(
        {
            "participant": raw["participant"],
            "condition": raw["condition"].astype("category").cat.set_categories(CONDITIONS),
            "trial": trial,
            "block": (trial - 1) // BLOCK_LENGTH + 1,
            "phase": pd.Categorical.from_codes(test.astype(np.int8), ["training", "test"]),
            "options": options,
            "choice": pd.Categorical.from_codes(choice, list("ABCD")),
            # The file also has rewards for test trials, which nobody saw.
            "reward": raw["reward"].mask(test),
            "better": (choice == better_option).astype(np.int64),
            "mean_reward": raw["mean_reward"],
            "order": order.cat.rename_categories([f"{name} first" for name in CONDITIONS]),
        }
    )
    return trials, inattentive(trials)
