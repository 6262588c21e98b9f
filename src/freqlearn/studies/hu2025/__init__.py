"""Hu & Worthy: the same people learn with equal and with unequal exposure to two pairs."""

from freqlearn.studies.hu2025.data import (
    load_authors_fits,
    load_participants,
    load_trials,
)
from freqlearn.studies.hu2025.measures import inattentive, pair_rates, summarise_runs
from freqlearn.studies.hu2025.models import HYBRIDS, MODELS
from freqlearn.studies.hu2025.parameters import CLASSES, PARAMETERS, stability_scores, with_choices
from freqlearn.studies.hu2025.task import CONDITIONS, PAIRS, TASKS, TEST_PAIRS, TRAINING_PAIRS

__all__ = [
    "CLASSES",
    "CONDITIONS",
    "HYBRIDS",
    "MODELS",
    "PAIRS",
    "PARAMETERS",
    "TASKS",
    "TEST_PAIRS",
    "TRAINING_PAIRS",
    "inattentive",
    "load_authors_fits",
    "load_participants",
    "load_trials",
    "pair_rates",
    "stability_scores",
    "summarise_runs",
    "with_choices",
]
