"""From trials to the rows that kernels read."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline, jit_briefly
from freqlearn.engine.compile.kernels import (
    ACTION,
    CHOICE,
    COUNT,
    OFFERED,
    OTHER,
    SIZE,
    SLOT,
    START,
    UPDATE,
    WITHOUT_FEEDBACK,
)
from freqlearn.engine.runs import Trials
from freqlearn.engine.trace.program import Program, spans
from freqlearn.models import Model

LOOK_BACK = 32  # how far to look for an identical row to count a trial with


class Conventions(NamedTuple):
    """What a model does on each kind of trial, and how its rows are laid out."""

    score_first: bool
    on_first_feedback: int  # an action
    without_feedback: int
    row_width: int
    n_state: int
    is_amount: ndarray  # for each input, whether it is divided by the unit

    @classmethod
    def of(cls, model: Model, program: Program) -> Conventions:
        is_amount = np.ones(sum(program.inputs.values()), bool)
        for name, column in model.reads.items():
            is_amount[spans(program.inputs)[name]] = column.in_reward_units
        return cls(
            model.first_trial == "scored",
            START * model.starts_from_reward + UPDATE * (model.first_trial != "start"),
            WITHOUT_FEEDBACK * (model.without_feedback is not None),
            OFFERED + max(program.choose),
            sum(program.state.values()),
            is_amount,
        )


class Prepared(NamedTuple):
    """Trials, with all that compiled code needs to run one model on them."""

    conventions: Conventions
    trials: Trials
    inputs: ndarray  # for each trial: the reward or NaN, and then the model's columns

    def room_for_rows(self, runs: ndarray) -> tuple[ndarray, ndarray]:
        """Empty rows and inputs, enough for any one of these runs."""
        starts = self.trials.starts
        n = 2 * int((starts[runs + 1] - starts[runs]).max(initial=0))
        rows = np.empty((n, self.conventions.row_width), np.int32)
        return rows, np.empty((n, self.inputs.shape[1]))


@inline
def action_after(reward: float, had_feedback: bool, conventions: Conventions) -> int:
    """What the model does after an answer."""
    if np.isnan(reward):
        return conventions.without_feedback
    return UPDATE if had_feedback else conventions.on_first_feedback


@inline
def set_offer(row: ndarray, offered: ndarray, size: int) -> None:
    row[SIZE] = size
    for n in range(size):
        row[OFFERED + n] = offered[n]


@inline
def set_choice(row: ndarray, slot: int) -> None:
    row[SLOT], row[CHOICE] = slot, row[OFFERED + slot]
    row[OTHER] = row[OFFERED + row[SIZE] - 1 - slot]


@inline
def in_unit(value: float, n: int, unit: float, conventions: Conventions) -> float:
    """Input `n` as the model sees it."""
    return value / unit if unit != 1 and conventions.is_amount[n] else value


@inline
def set_inputs(target: ndarray, inputs: ndarray, unit: float, conventions: Conventions) -> None:
    for n in range(len(inputs)):
        target[n] = in_unit(inputs[n], n, unit, conventions)


@jit_briefly
def fill_rows(prepared: Prepared, run: int, unit: float, rows: ndarray, inputs: ndarray) -> int:
    """Write a row for each fresh start and each answered trial of a run, and return how many.

    While the state stands still, like trials share a row.
    """
    conventions, trials, _ = prepared
    n, still_since, had_answer, had_feedback = 0, 0, False, False
    for t in range(trials.starts[run], trials.starts[run + 1]):
        if trials.fresh[t]:
            rows[n, ACTION], inputs[n, 0] = START, 0
            rows[n, COUNT] = 0
            n += 1
            still_since, had_answer, had_feedback = n, False, False
        if trials.slot[t] < 0:
            continue
        row, reward = rows[n], prepared.inputs[t, 0]
        set_offer(row, trials.offered[t], trials.size[t])
        set_choice(row, trials.slot[t])
        set_inputs(inputs[n], prepared.inputs[t], unit, conventions)
        row[ACTION] = action_after(reward, had_feedback, conventions)
        row[COUNT], had_answer = had_answer or conventions.score_first, True
        if not np.isnan(reward):
            had_feedback, still_since = True, n + 1
        elif row[ACTION] == 0:
            twin = _twin(rows, inputs, max(still_since, n - LOOK_BACK), n)
            if twin < n:
                rows[twin, COUNT] += 1
                continue
        n += 1
    return n


@inline
def _twin(rows: ndarray, inputs: ndarray, first: int, row: int) -> int:
    """The earliest row from `first` on with the same offer, choice and columns as `row`."""
    for other in range(first, row):
        same = True
        for column in range(SIZE, OFFERED + rows[row, SIZE]):
            same &= rows[other, column] == rows[row, column]
        for column in range(1, inputs.shape[1]):
            a, b = inputs[other, column], inputs[row, column]
            same &= a == b or (np.isnan(a) and np.isnan(b))
        if same:
            return other
    return row
