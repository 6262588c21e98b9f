"""Seeded, simulated stand-ins for the three files. Nothing in them comes from a real person."""

import numpy as np
import pandas as pd

from freqlearn.studies.hu2025.task import CONDITIONS, TASKS
lazy from freqlearn.estimation.fitting import fit
lazy from freqlearn.simulation.learners import simulate
lazy from freqlearn.studies.hu2025.models import HYBRIDS, MODELS

N_PARTICIPANTS = 501
_N_INATTENTIVE = 6
# The rules have equal shares and learners keep their parameters, so the cohort takes no side.
_RANGES = {
    "delta": {"c": (0.3, 2.0), "alpha": (0.05, 0.6)},
    "decay": {"c": (0.05, 0.6), "alpha": (0.05, 0.4)},
    "decay_win": {"c": (0.05, 0.6), "alpha": (0.05, 0.4)},
}
_ANSWERS = {
    "gender": ["Female", "Male", "Other"],
    "race": [
        "White",
        "Asian",
        "More than one Race",
        "Black or African American",
        "American Indian or Alaskan Native",
        "Native Hawaiian or Other Pacific Islander",
    ],
    "ethnicity": ["Not Hispanic or Latino", "Hispanic or Latino"],
}


def simulated_trials() -> pd.DataFrame:
    """Simulated learners, in the codes of the trial file.

    >>> simulated_trials().shape
    (200400, 7)
    """
    random = np.random.default_rng([2025, 1])
    people = random.permutation(N_PARTICIPANTS) + 1
    runs = []
    for name, members in zip(_RANGES, np.array_split(people, len(_RANGES)), strict=True):
        learners = pd.DataFrame(
            {key: random.uniform(*ends, len(members)) for key, ends in _RANGES[name].items()}
        )
        for condition, task in TASKS.items():
            run = simulate(MODELS[name], task, learners, seed=int(random.integers(2**31)))
            runs.append(run.assign(participant=members.repeat(task.n_trials), condition=condition))
    trials = pd.concat(runs).sort_values("participant", kind="stable", ignore_index=True)

    choice = trials["choice"].astype(str)
    means = TASKS[CONDITIONS[0]].means
    # A few always take the same option, so that the exclusion has something to find.
    fixed = trials["participant"].isin(people[:_N_INATTENTIVE])
    habit = choice.mask(fixed, trials.loc[fixed, "options"].astype(str).str[0])
    mean_reward = habit.map(means).astype(float)
    return pd.DataFrame(
        {
            "participant": trials["participant"],
            "condition": trials["condition"],
            "options": trials["options"],
            "choice": habit.map({option: code + 1 for code, option in enumerate(means)}),
            "reward": trials["reward"] + (mean_reward - choice.map(means)),
            "mean_reward": mean_reward,
            "order": np.where(trials["participant"] % 2, "BF", "FB"),
        }
    )


def simulated_participants() -> pd.DataFrame:
    """Demographics drawn at random, with the file's categories.

    >>> len(simulated_participants())
    501
    """
    random = np.random.default_rng([2025, 2])
    return pd.DataFrame(
        {
            "participant": np.arange(N_PARTICIPANTS) + 1,
            "age": random.integers(18, 23, N_PARTICIPANTS).astype(float),
            **{
                question: pd.Categorical(
                    random.choice([*answers, "Prefer not to answer"], N_PARTICIPANTS)
                )
                for question, answers in _ANSWERS.items()
            },
        }
    )


def simulated_fits(trials: pd.DataFrame, hybrids: bool) -> pd.DataFrame:
    """A short search with a seed of its own, which plays the part of the authors' search."""
    return fit(trials, list((HYBRIDS if hybrids else MODELS).values()), effort=0.25, seed=2025)
