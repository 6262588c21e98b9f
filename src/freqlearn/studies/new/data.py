"""Read the four studies' files into the trial table. Identifying columns are left behind."""

import numpy as np
import pandas as pd

from freqlearn.studies import is_simulated
from freqlearn.studies.downloads import fetch
from freqlearn.studies.new import simulated
from freqlearn.studies.new.designs import STUDIES

RATED = {"Pairs": "ABCD_2022_1.csv", "Single cues": "ABCD_2022_2.csv"}
_LETTERS = dict(enumerate("ABCDEFGHIJKL", start=1))
_PHASES = {1: "training", 2: "test", 3: "four-choice"}
_OFFERS = {1: "AB", 2: "CD", 3: "CA", 4: "AD", 5: "CB", 6: "BD", 7: "ABCD"}
_RATINGS = 4  # the phase


def load_trials(study: str) -> pd.DataFrame:
    """One study's trials, downloaded on first use.

    Parameters
    ----------
    study
        ``"Pairs"``, ``"Single cues"``, ``"Gambling"`` or ``"Blocked"``.

    Returns
    -------
    pandas.DataFrame
        A trial table with ``group``, ``trial`` and ``phase``. Options are lettered in the order of
        the file's numbers, and to pass on the cue A is to choose ``a``. Rewards that were recorded
        but not shown are empty. Blocked also has ``on_screen``, and ``forgone_A`` and so on.

    Examples
    --------
    >>> [load_trials(study)["participant"].nunique() for study in STUDIES]
    [109, 132, 113, 200]
    """
    if study not in STUDIES:
        raise ValueError(f"The studies are {', '.join(STUDIES)}, and not {study!r}.")
    if is_simulated():
        return simulated.trials(study)
    table = (
        _abcd(study) if study in RATED else {"Gambling": _gambling, "Blocked": _blocked}[study]()
    )
    table.insert(2, "trial", table.groupby("participant").cumcount() + 1)
    return table.reset_index(drop=True)


def load_ratings(study: str) -> pd.DataFrame:
    """How likely each person thought A, B, C and D were to pay, from 0 to 100, by their ``group``.

    Examples
    --------
    >>> load_ratings("Pairs").shape
    (109, 6)
    """
    if study not in RATED:
        raise ValueError(f"Only {' and '.join(RATED)} have ratings.")
    if is_simulated():
        return simulated.ratings(study)
    file = _read(study, "rating").query("phase == @_RATINGS")
    table = file.pivot(index=["participant", "group"], columns="option1", values="rating")
    return table.rename(columns=_LETTERS).rename_axis(columns=None).reset_index()


def _read(study: str, *more: str) -> pd.DataFrame:
    file = pd.read_csv(fetch(RATED[study]), usecols=["subject", "group", "phase", "option1", *more])
    return file.rename(columns={"subject": "participant"})


def _abcd(study: str) -> pd.DataFrame:
    file = _read(study, "trialType", "choice", "outcome").query("phase != @_RATINGS")
    training = file["phase"] == 1
    options, choice = file["trialType"].map(_OFFERS), file["choice"].map(_LETTERS)
    if study == "Single cues":
        cue = file["option1"].map(_LETTERS)
        options = options.mask(training, cue + cue.str.lower())
        choice = choice.mask(training, cue.where(file["choice"] == 2, cue.str.lower()))
    return file[["participant", "group"]].assign(
        phase=file["phase"].map(_PHASES),
        options=options,
        choice=choice.where([one in offer for one, offer in zip(choice, options, strict=True)]),
        reward=file["outcome"].where(training),
    )


def _gambling() -> pd.DataFrame:
    # Of a log's name, which may hold initials, only the number of its half of the session is kept.
    columns, half = (
        ["subjID", "subjFile", "choice", "outcome.1"],
        {"subjFile": lambda x: int(x[-5])},
    )
    file = pd.read_csv(fetch("SGT_Don_2022.csv"), usecols=columns, converters=half)
    file = file.sort_values(["subjID", "subjFile"], kind="stable")  # one person's are reversed
    choice = file["choice"].map(_LETTERS)  # -1, a missed trial, becomes empty
    return pd.DataFrame({"participant": file["subjID"], "group": 1}).assign(
        phase="training",
        options="ABCD",
        choice=choice,
        reward=file["outcome.1"].where(choice.notna()),
    )


def _blocked() -> pd.DataFrame:
    places, unchosen = ["left", "middle", "right"], ["first", "second"]
    names = ["participant", "phase", "trial", "context", *places, "place", "right?", "reward"]
    file = pd.read_csv(fetch("data_expe3.csv"), names=names + unchosen, usecols=range(12))
    # Phase 0 is practice, and a missed trial has no record of what it offered.
    file = file[(file["phase"] > 0) & file["place"].notna()]
    shown, training = file[places].to_numpy(), (file["phase"] == 1).to_numpy()
    chosen = np.arange(3) == file["place"].to_numpy()[:, None] + 1
    by_number = np.sort(shown)
    by_number[file["context"] < 0, 0] = np.nan  # the best is shown, but cannot be chosen

    def words(numbers: np.ndarray) -> list[str]:
        return ["".join(_LETTERS.get(number, "") for number in row) for row in numbers.tolist()]

    # The unchosen outcomes are in the order of the options' numbers, and not of their places.
    others = np.sort(shown[~chosen].reshape(-1, 2))[training].astype(int) - 1
    forgone = np.full((len(file), len(_LETTERS)), np.nan)
    forgone[np.flatnonzero(training)[:, None], others] = file.loc[training, unchosen]
    return file[["participant"]].assign(
        group=1 + (file["participant"] > 100),
        phase=file["phase"].map(_PHASES),
        options=words(by_number),
        on_screen=words(shown),
        choice=words(shown[chosen][:, None]),
        reward=file["reward"].where(training),
        **{f"forgone_{letter}": forgone[:, n - 1] for n, letter in _LETTERS.items()},
    )
