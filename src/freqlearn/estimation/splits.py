"""Splitting each run into earlier trials and a test."""

import numpy as np
import pandas as pd

from freqlearn.trials import CodedTrials, TrialError, describe_run


def check_test(coded: CodedTrials, test: pd.Series) -> np.ndarray:
    """`test` as an array, if it marks the end of every run and leaves answers on both sides."""
    trials = coded.table
    if not isinstance(test, pd.Series) or test.dtype != bool or not test.index.equals(trials.index):
        raise ValueError(
            '`test` needs True or False for each of the trials, as in trials["phase"] == "test".'
        )
    hidden, answered = test.to_numpy(), coded.choice >= 0
    if (late := test.groupby(coded.run).cummax().to_numpy() & ~hidden).any():
        who = describe_run(trials, int(late.argmax()))
        raise TrialError(f"Test trials must come last, but others follow them for {who}.")
    for part, purpose in ((~hidden, "fit"), (hidden, "predict")):
        if not (counts := np.bincount(coded.run, part & answered)).all():
            who = describe_run(coded.runs, int(counts.argmin()))
            raise TrialError(f"There is no answered trial to {purpose} for {who}.")
    return hidden
