"""Read the three experiments' files into the trial table."""

import pandas as pd

from freqlearn.studies import is_simulated
from freqlearn.studies.don2019.design import BLOCK_LENGTH, REWARD_PROBABILITIES, TASKS, whole_task
from freqlearn.studies.downloads import fetch
lazy from freqlearn.studies.don2019.simulated import stand_in

# The files' codes. Their other columns, which include questionnaire scores, are never read.
COLUMNS = ["subnum", "optSeen", "response", "reward", "gender", "age"]
OFFERS = {1: "AB", 2: "CD", 3: "CA", 4: "CB", 5: "AD", 6: "BD", 7: "ABCD"}
OPTIONS = {1: "A", 2: "B", 3: "C", 4: "D"}
GENDERS = {0: "female", 1: "male"}


def load_trials(four_choice: bool = False) -> pd.DataFrame:
    """The trials of all 133 participants, downloaded on first use.

    Parameters
    ----------
    four_choice
        Include the last 50 trials of Experiments 2 and 3, which offer all four options. The
        paper's analyses leave them out.

    Returns
    -------
    pandas.DataFrame
        A trial table with ``experiment``, ``trial``, ``block`` (of 25 trials), ``phase`` and
        ``better`` (1 if the option most likely to pay was chosen). Participant 203 is the third of
        Experiment 2. Rewards that were recorded but not shown are empty.

    Examples
    --------
    >>> trials = load_trials()
    >>> trials["participant"].nunique(), len(trials)
    (133, 33250)
    """
    trials = pd.concat(map(_trials, TASKS), ignore_index=True)
    return trials if four_choice else trials.query("phase != 'four-choice'").reset_index(drop=True)


def load_participants() -> pd.DataFrame:
    """One row a participant: ``participant``, ``experiment``, ``gender`` and ``age``.

    Examples
    --------
    >>> len(load_participants())
    133
    """
    people = pd.concat(map(_read, TASKS)).drop_duplicates("participant", ignore_index=True)
    people["gender"] = people["gender"].map(GENDERS)
    return people[["participant", "experiment", "gender", "age"]]


def _read(experiment: int) -> pd.DataFrame:
    if is_simulated():
        file = stand_in(experiment)
    else:
        file = pd.read_csv(fetch(f"ABCD_2019_{experiment}.csv"), usecols=COLUMNS)
    participant = 100 * experiment + file["subnum"].astype(int)
    return file.assign(participant=participant, experiment=experiment)


def _trials(experiment: int) -> pd.DataFrame:
    file = _read(experiment)
    phases = {offer: phase for phase in whole_task(experiment).phases for offer in phase.trials}
    best = {offer: max(offer, key=REWARD_PROBABILITIES.__getitem__) for offer in phases}
    trial = file.groupby("participant").cumcount() + 1
    options, choice = file["optSeen"].map(OFFERS), file["response"].map(OPTIONS)
    shown = options.map({offer: phase.feedback for offer, phase in phases.items()})
    return file[["participant", "experiment"]].assign(
        trial=trial,
        block=(trial - 1) // BLOCK_LENGTH + 1,
        phase=options.map({offer: phase.name for offer, phase in phases.items()}),
        options=options,
        choice=choice,
        reward=file["reward"].where(shown),
        better=(choice == options.map(best)).astype(int),
    )
