"""What do people count? The rival accounts, fitted to both papers' participants."""

from freqlearn.studies.counting.accounts import (
    ACCOUNTS,
    SOURCES,
    fit_account,
    load_trials,
    play_again,
    stored_population,
)
from freqlearn.studies.counting.measures import left_out_gains, training_counts

__all__ = [
    "ACCOUNTS",
    "SOURCES",
    "fit_account",
    "left_out_gains",
    "load_trials",
    "play_again",
    "stored_population",
    "training_counts",
]
