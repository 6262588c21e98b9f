"""Run a model one trial at a time: replay someone's choices, or let it make its own."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import call_kernel, inline, jit, part_of_caller
from freqlearn.engine.compile.elementary import EXACT
from freqlearn.engine.compile.kernels import ACTION, CHOICE, COUNT, START
from freqlearn.engine.rows import (
    Conventions,
    Prepared,
    action_after,
    in_unit,
    set_choice,
    set_inputs,
    set_offer,
)
from freqlearn.engine.surface import copy_vector
from freqlearn.trials import sort_padded

SUM_TOLERANCE = 1e-6
TOGETHER = 8
INDEX = np.uint32  # spares numba the test for a negative index


class Offers(NamedTuple):
    """The distinct offers of a schedule. A *place* counts an offer's options as it is written."""

    offered: ndarray  # options, sorted
    size: ndarray
    slot: ndarray  # for each place, where its option is in `offered`

    @classmethod
    def of(cls, written: ndarray) -> Offers:
        """From rows of options as they are written, padded with -1."""
        offered = sort_padded(written)
        slot = (written[:, :, None] == offered[:, None, :]).argmax(axis=2)
        return cls(offered, (written >= 0).sum(axis=1), slot.astype(INDEX))


class Schedule(NamedTuple):
    """All that each learner will meet. The first two axes are the learner and the trial."""

    offers: Offers
    offer: ndarray
    fresh: ndarray  # whether learning starts at this trial
    any_fresh: ndarray  # the same for any learner: this has only the trial's axis
    rank: ndarray  # where the trial goes in the results that are not in the order played
    columns: ndarray  # the model's columns, as in the inputs after the reward
    outcomes: ndarray  # but [n, place, learner, trial]: input `outcome_inputs[n]` after that choice
    outcome_inputs: ndarray  # the first is the reward
    forgone_input: int  # where `forgone` begins among the inputs, or -1


class Learners(NamedTuple):
    """A few learners who take each step together, so the processor can overlap their work."""

    kernel: int
    points: ndarray  # these have a row a learner
    state: ndarray
    rows: ndarray
    inputs: ndarray
    probabilities: ndarray
    had_feedback: ndarray


def _learners(kernel: int, n_parameters: int, conventions: Conventions) -> Learners:
    return Learners(
        kernel,
        np.zeros((TOGETHER, n_parameters)),
        np.zeros((TOGETHER, conventions.n_state)),
        np.zeros((TOGETHER, conventions.row_width), np.int32),
        np.zeros((TOGETHER, len(conventions.is_amount))),
        np.zeros((TOGETHER, conventions.row_width)),
        np.zeros(TOGETHER, np.bool_),
    )


@inline
def _step(learners: Learners, count: int) -> None:
    """The first `count` learners do what their rows say."""
    kernel, points, state, rows, inputs, probabilities, _ = learners
    call_kernel(kernel, (points, state, rows, inputs, probabilities, count))


@inline
def _will_start(learners: Learners, n: int, fresh: bool) -> None:
    learners.rows[n, ACTION], learners.rows[n, COUNT], learners.inputs[n, 0] = START * fresh, 0, 0
    learners.had_feedback[n] &= not fresh


@inline
def _will_consider(learners: Learners, n: int) -> None:
    learners.rows[n, ACTION], learners.rows[n, COUNT] = 0, 1


@inline
def _will_learn(learners: Learners, n: int, conventions: Conventions) -> None:
    reward, had_feedback = learners.inputs[n, 0], learners.had_feedback[n]
    learners.rows[n, ACTION] = action_after(reward, had_feedback, conventions)
    learners.rows[n, COUNT], learners.had_feedback[n] = 0, had_feedback | (not np.isnan(reward))


@inline
def _are_valid(probabilities: ndarray, size: int) -> bool:
    total, valid = 0.0, True
    for slot in range(size):
        total += probabilities[slot]
        valid &= probabilities[slot] >= -EXACT.rounding
    return valid & (abs(total - 1) <= SUM_TOLERANCE)


def replay(
    kernel: int, prepared: Prepared, runs: ndarray, units: ndarray, points: ndarray
) -> tuple[ndarray, ndarray]:
    """For each trial of these runs: the probabilities by slot, and the state before the choice.

    What are not probabilities are NaN.
    """
    starts = prepared.trials.starts
    n_trials = (starts[runs + 1] - starts[runs]).sum()
    probabilities = np.zeros((n_trials, prepared.trials.offered.shape[1]))
    states = np.empty((n_trials, prepared.conventions.n_state))
    learners = _learners(kernel, points.shape[1], prepared.conventions)
    _replay_runs(learners, prepared, runs, units, points, probabilities, states)
    return probabilities, states


@jit
def _replay_runs(
    learners: Learners,
    prepared: Prepared,
    runs: ndarray,
    units: ndarray,
    points: ndarray,
    probabilities: ndarray,
    states: ndarray,
) -> None:
    starts, done = prepared.trials.starts, 0
    for n, run in enumerate(runs):
        copy_vector(points[n], learners.points[0])
        _replay_run(learners, prepared, run, units[n], probabilities[done:], states[done:])
        done += starts[run + 1] - starts[run]


@part_of_caller
def _replay_run(
    learners: Learners,
    prepared: Prepared,
    run: int,
    unit: float,
    probabilities: ndarray,
    states: ndarray,
) -> None:
    conventions, trials, inputs = prepared
    only, one = np.int64(0), np.int64(1)
    row, found = learners.rows[0], learners.probabilities[0]
    for n, t in enumerate(range(trials.starts[run], trials.starts[run + 1])):
        if trials.fresh[t]:
            _will_start(learners, only, trials.fresh[t])
            _step(learners, one)
        set_offer(row, trials.offered[t], trials.size[t])
        set_inputs(learners.inputs[only], inputs[t], unit, conventions)
        _will_consider(learners, only)
        _step(learners, one)
        valid = _are_valid(found, trials.size[t])
        for slot in range(trials.size[t]):
            probabilities[n, slot] = found[slot] if valid else np.nan
        copy_vector(learners.state[only], states[n])
        if trials.slot[t] >= 0:
            set_choice(row, trials.slot[t])
            _will_learn(learners, only, conventions)
            _step(learners, one)


class Played(NamedTuple):
    """One row a learner, one column a trial."""

    choice: ndarray
    reward: ndarray
    p_first: ndarray  # the first place's probability, by rank; NaN if it is not a probability


def play(
    kernel: int,
    conventions: Conventions,
    schedule: Schedule,
    units: ndarray,
    points: ndarray,
    luck: ndarray,
) -> Played:
    """Simulate one learner for each point. A trial's last `luck` makes its choice."""
    shape = schedule.offer.shape
    played = Played(np.empty(shape, np.int32), np.empty(shape), np.empty(shape))
    learners = _learners(kernel, points.shape[1], conventions)
    _play_all(learners, conventions, schedule, units, points, luck, played)
    return played


@jit
def _play_all(
    learners: Learners,
    conventions: Conventions,
    schedule: Schedule,
    units: ndarray,
    points: ndarray,
    luck: ndarray,
    played: Played,
) -> None:
    for first in range(0, len(points), TOGETHER):
        count = min(TOGETHER, len(points) - first)
        for n in range(count):
            copy_vector(points[first + n], learners.points[n])
        _play_together(learners, conventions, schedule, units, luck, first, count, played)


@part_of_caller
def _play_together(
    learners: Learners,
    conventions: Conventions,
    schedule: Schedule,
    units: ndarray,
    luck: ndarray,
    first: int,
    count: int,
    played: Played,
) -> None:
    offers, rows, inputs = schedule.offers, learners.rows, learners.inputs
    for t in range(luck.shape[1]):
        if schedule.any_fresh[t]:
            for n in range(count):
                _will_start(learners, n, schedule.fresh[first + n, t])
            _step(learners, count)

        for n in range(count):
            who = INDEX(first + n)
            offer = schedule.offer[who, t]
            set_offer(rows[n], offers.offered[offer], offers.size[offer])
            for i in range(1, inputs.shape[1]):
                inputs[n, i] = in_unit(schedule.columns[who, t, i - 1], i, units[who], conventions)
            _will_consider(learners, n)
        _step(learners, count)

        for n in range(count):
            who, p = INDEX(first + n), learners.probabilities[n]
            offer = schedule.offer[who, t]
            place, below = 0, 0.0
            for each in range(offers.size[offer] - 1):
                below += p[offers.slot[offer, each]]
                place += luck[who, t, -1] >= below
            p_first = p[offers.slot[offer, 0]] if _are_valid(p, offers.size[offer]) else np.nan
            played.p_first[who, schedule.rank[who, t]] = p_first

            set_choice(rows[n], offers.slot[offer, place])
            played.choice[who, t] = rows[n, CHOICE]
            played.reward[who, t] = schedule.outcomes[0, place, who, t]
            for each in range(len(schedule.outcome_inputs)):
                i, outcome = schedule.outcome_inputs[each], schedule.outcomes[each, place, who, t]
                inputs[n, i] = in_unit(outcome, i, units[who], conventions)
            if schedule.forgone_input >= 0:
                inputs[n, schedule.forgone_input + rows[n, CHOICE]] = np.nan
            _will_learn(learners, n, conventions)
        _step(learners, count)


@jit
def shuffle(
    offers: ndarray, ranks: ndarray, next_rank: ndarray, phase_end: ndarray, luck: ndarray
) -> None:
    """Shuffle each learner's `offers` within each phase, by Fisher and Yates's method.

    Each trial gets its offer's `next_rank`, so that `ranks` sort by offer and then by presentation.
    """
    for who in range(len(offers)):
        for t in range(offers.shape[1]):
            other = t + int(luck[who, t, 0] * (phase_end[t] - t))
            drawn = offers[who, other]
            offers[who, other], offers[who, t] = offers[who, t], drawn
            ranks[who, t] = next_rank[who, drawn]
            next_rank[who, drawn] += 1
