"""Lay a trial table out as runs, each with its own options and the columns that a model reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import jit_briefly
from freqlearn.models import Column, Model
from freqlearn.trials import MAX_OPTIONS, CodedTrials, TrialError, numbers
from freqlearn.wording import typed


class Trials(NamedTuple):
    """Trials, run after run. Run n is rows ``starts[n]`` to ``starts[n + 1]``."""

    starts: ndarray
    fresh: ndarray  # whether learning starts at this trial
    offered: ndarray  # options, numbered within the run, sorted, and padded with -1
    size: ndarray
    slot: ndarray  # where in `offered` the choice is, or -1 for no answer


@dataclass(frozen=True)
class Runs:
    """Each run knows only its own options, so its results cannot depend on other runs."""

    coded: CodedTrials
    trials: Trials
    order: ndarray  # the table's row behind each trial
    reward: ndarray
    options: ndarray  # for each run, its options' codes in the table, padded with -1

    @classmethod
    def of(cls, coded: CodedTrials) -> Runs:
        order = np.argsort(coded.run, kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(coded.run))])
        fresh = np.zeros(len(order), bool)
        if coded.learning_block is not None:
            fresh[1:] = np.diff(coded.learning_block[order]) != 0
        fresh[starts[:-1]] = True
        n, n_codes = len(order), len(coded.options)
        offered = np.full((n, coded.offers.shape[1]), -1, np.int32)
        trials = Trials(starts, fresh, offered, np.zeros(n, np.int32), np.full(n, -1, np.int32))
        # One more than the limit is enough to refuse a run.
        options = np.full((len(starts) - 1, min(n_codes, MAX_OPTIONS + 1)), -1, np.int32)
        table = _Codes(coded.sorted_offers, coded.offer, coded.screens, coded.screen, coded.choice)
        _lay_out(table, order, trials, options, *np.full((2, n_codes), -1, np.int32))
        reward = coded.reward[order]
        reward[trials.slot < 0] = np.nan  # without a choice, nothing is learned from it
        return cls(coded, trials, order, reward, options)

    def alike(self) -> Iterator[tuple[int, list[int], ndarray]]:
        """Each number of options, the sizes of offer that go with it, and the runs that have it."""
        n_options = (self.options >= 0).sum(axis=1)
        for n in np.unique(n_options).tolist():
            members = np.flatnonzero(n_options == n)
            sizes = np.bincount(self.trials.size[self.rows_of(members)])
            yield n, np.flatnonzero(sizes).tolist(), members

    def rows_of(self, runs: ndarray) -> ndarray | slice:
        """Where the trials of these runs, given in order, are."""
        lengths = np.diff(self.trials.starts)
        if len(runs) == len(lengths):
            return slice(None)
        return np.flatnonzero(np.repeat(np.isin(np.arange(len(lengths)), runs), lengths))

    def total(self, each_trial: ndarray) -> ndarray:
        """A sum or a count for each run."""
        dtype = np.promote_types(each_trial.dtype, np.int64)
        return np.add.reduceat(each_trial, self.trials.starts[:-1], dtype=dtype)

    def inputs(self, model: Model, n_options: int) -> ndarray:
        """A row for each trial: the reward, and then the columns that the model reads."""
        if not model.reads:
            return self.reward.reshape(-1, 1)
        parts = [self.reward]
        for name, column in model.reads.items():
            values = column_values(self.coded, name, column)[self.order]
            if column.per_option:
                own = self.options[self.coded.run[self.order], :n_options]
                values = np.take_along_axis(values, own, axis=1)
            parts.append(values)
        return np.column_stack(parts)


def column_values(coded: CodedTrials, name: str, column: Column) -> ndarray:
    """A number for each row of the table, or for each row and option."""
    table = coded.table
    if name == "position":
        if "on_screen" not in table:
            raise TrialError(
                "The model needs each option's place on the screen, and the trials have no column "
                "'on_screen'. It lists the options from left to right, as `options` need not. "
                f"To read it from a file, give {typed(columns={'on_screen': ['LEFT', 'RIGHT']})}"
            )
        return positions(coded.screens, len(coded.options))[coded.screen]
    names = [f"{name}_{option}" for option in coded.options] if column.per_option else [name]
    if missing := [each for each in names if each not in table]:
        fix = f" To read them from a file, give {typed(columns={name: 'NAME'})}"
        raise TrialError(
            f"The model reads {name}, and the trials have no column {missing[0]!r}."
            + fix * (name == "forgone")
        )
    values = np.column_stack([numbers(table, each) for each in names])
    if name == "forgone":
        values[np.arange(len(coded.options)) == coded.choice[:, None]] = np.nan
    return values if column.per_option else values[:, 0]


def positions(screens: ndarray, n_options: int) -> ndarray:
    """For each row of options from left to right: every option's place from -1 to 1, or NaN."""
    last = (screens >= 0).sum(axis=-1, keepdims=True) - 1
    places = (2 * np.arange(screens.shape[-1]) - last) / np.maximum(last, 1)
    return by_option(places, screens, n_options)


def by_option(values: ndarray, options: ndarray, n_options: int) -> ndarray:
    """Values that go with rows of options, padded with -1, in a column for each option."""
    spread = np.full((*options.shape[:-1], n_options + 1), np.nan)  # the last takes the padding
    np.put_along_axis(spread, options, values, axis=-1)
    return spread[..., :-1]


class _Codes(NamedTuple):
    offers: ndarray
    offer: ndarray
    screens: ndarray
    screen: ndarray
    choice: ndarray


@jit_briefly
def _lay_out(
    table: _Codes,
    order: ndarray,
    trials: Trials,
    options: ndarray,
    seen_in: ndarray,
    number: ndarray,
) -> None:
    """Find each run's `options`, and fill in its `trials` with their numbers."""
    for run in range(len(options)):
        own, n_own = options[run], 0
        for t in range(trials.starts[run], trials.starts[run + 1]):
            for n in range(table.screens.shape[1]):
                code = table.screens[table.screen[order[t]], n]
                if code >= 0 and seen_in[code] != run and n_own < len(own):
                    seen_in[code], place = run, n_own
                    while place > 0 and own[place - 1] > code:
                        own[place] = own[place - 1]
                        place -= 1
                    own[place] = code
                    n_own += 1
        for n in range(n_own):
            number[own[n]] = n
        for t in range(trials.starts[run], trials.starts[run + 1]):
            for n in range(table.offers.shape[1]):
                code = table.offers[table.offer[order[t]], n]
                if code >= 0:
                    trials.offered[t, n], trials.size[t] = number[code], n + 1
                    trials.slot[t] = n if code == table.choice[order[t]] else trials.slot[t]
