"""The trial table: one row a trial, in the order of presentation.

==================  ========================================================================
``participant``     Who chose.
``options``         What could be chosen: ``AC`` for one-character names, else ``red|blue``.
``choice``          The chosen option. Empty: no answer.
``reward``          The reward that was shown. Empty: no feedback.
``condition``       Optional. Each participant's conditions are separate runs of the task.
``learning_block``  Optional. Learning starts afresh where it changes.
``on_screen``       Optional. All that was shown, from left to right, written like ``options``.
==================  ========================================================================
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd

from freqlearn.order import find_disorder
from freqlearn.wording import ExplainedError

COLUMNS = ("participant", "options", "choice", "reward")
SEPARATOR = "|"
MAX_OPTIONS = 100  # in one run


class TrialError(ExplainedError, ValueError):
    """A trial table that cannot be analysed as it is.

    `position` is the offending row, counted from 0, and `problem` the message without it.
    """

    def __init__(self, problem: str, position: int | None = None, label: object = None) -> None:
        super().__init__(problem if position is None else f"Row {label} of the trials: {problem}")
        self.problem, self.position = problem, position


def split_options(offer: str) -> tuple[str, ...]:
    """The options in one cell of the ``options`` column.

    >>> split_options("CA"), split_options("red|blue")
    (('C', 'A'), ('red', 'blue'))
    """
    parts = offer.split(SEPARATOR) if SEPARATOR in offer else offer
    return tuple(part.strip() for part in parts if part.strip())


def join_options(options: Iterable[str]) -> str:
    """The cell of the ``options`` column that offers these options.

    >>> join_options(["C", "A"]), join_options(["red", "blue"]), join_options(["red"])
    ('CA', 'red|blue', 'red|')
    """
    names = list(options)
    if all(len(name) == 1 for name in names):
        return "".join(names)
    return SEPARATOR.join(names) + SEPARATOR * (len(names) == 1)


def run_columns(table: pd.DataFrame) -> list[str]:
    """The columns that identify one run of the task."""
    return ["participant", "condition"] if "condition" in table else ["participant"]


def describe_run(table: pd.DataFrame, position: int) -> str:
    """Whose run a row belongs to, for a message."""
    return ", ".join(f"{name} {table[name].iloc[position]}" for name in run_columns(table))


@dataclass(frozen=True)
class CodedTrials:
    """A checked trial table as integer codes, row for row."""

    table: pd.DataFrame
    runs: pd.DataFrame  # one row a run, in order of first appearance
    run: np.ndarray
    options: list[str]  # sorted
    offers: np.ndarray  # one row of option codes for each distinct offer, padded with -1
    offer: np.ndarray
    screens: np.ndarray  # the same for `on_screen`; the offers if there is no such column
    screen: np.ndarray
    choice: np.ndarray  # an option code, or -1 for no answer
    reward: np.ndarray  # NaN for no feedback
    learning_block: np.ndarray | None

    @property
    def sorted_offers(self) -> np.ndarray:
        return sort_padded(self.offers)

    @property
    def n_offered(self) -> np.ndarray:
        """How many options each trial offers."""
        return (self.offers >= 0).sum(axis=1)[self.offer]


def code_trials(trials: pd.DataFrame) -> CodedTrials:
    """Check a trial table and code it, or raise a `TrialError` that says what to mend."""
    if not isinstance(trials, pd.DataFrame):
        raise TypeError("The trials must be a DataFrame. For a file, call freqlearn.read_trials.")
    if missing := [name for name in COLUMNS if name not in trials]:
        raise TrialError(
            f"The trials have no column {missing[0]!r}. They need {', '.join(COLUMNS)}, "
            f"and have {', '.join(map(str, trials.columns))}."
        )
    if not trials.columns.is_unique:
        twice = trials.columns[trials.columns.duplicated()][0]
        raise TrialError(f"The trials have two columns called {twice!r}. Rename one.")
    if trials.empty:
        raise TrialError("The trial table has no rows.")

    run = _labels(trials, "participant")
    if "condition" in trials:
        condition = _labels(trials, "condition")
        run = pd.factorize(run * (condition.max() + 1) + condition)[0]
    runs = trials[run_columns(trials)].iloc[first_rows(run)].reset_index(drop=True)

    offer, offered = _option_lists(trials, "options")
    screen, shown = (
        _option_lists(trials, "on_screen") if "on_screen" in trials else (offer, offered)
    )
    options = sorted({name for names in offered + shown for name in names})
    code_of = {name: code for code, name in enumerate(options)}
    offers, screens = (
        padded([[code_of[name] for name in names] for names in lists]) for lists in (offered, shown)
    )
    if "on_screen" in trials:
        for column in offers.T:
            if not (seen := _among(column[offer], screens, screen)).all():
                _refuse(trials, ~seen, "not all of {options!r} are in on_screen, {on_screen!r}.")

    answer, cells = _factorize(trials["choice"])
    unknown = len(options)
    known = {"": -1} | code_of
    choice = np.array([known.get(cell_text(cell), unknown) for cell in cells] + [-1], np.int32)[
        answer
    ]
    if not (allowed := _among(choice, offers, offer)).all():
        _refuse(
            trials,
            ~allowed,
            "the choice {choice!r} was not among the options {options!r}. "
            "Correct it, or leave it empty if there was no answer.",
        )
    reward = numbers(trials, "reward")
    if disorder := find_disorder(trials, run, offer, choice, reward):
        raise TrialError(disorder[1], disorder[0], trials.index[disorder[0]])
    block = _labels(trials, "learning_block") if "learning_block" in trials else None
    return CodedTrials(
        trials, runs, run, options, offers, offer, screens, screen, choice, reward, block
    )


def numbers(trials: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats, NaN where it is empty."""
    column = trials[name]
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    unreadable = np.isinf(values)
    if not pd.api.types.is_numeric_dtype(column):
        unreadable |= np.isnan(values) & (column.map(cell_text) != "").to_numpy()
    if unreadable.any():
        position = int(np.argmax(unreadable))
        raise TrialError(
            f"the {name} {cell_text(column.iloc[position])!r} is not a number. "
            "Correct it, or leave it empty if it was not shown.",
            position,
            trials.index[position],
        )
    return values


def padded(lists: list[list[int]]) -> np.ndarray:
    """Lists of option codes as the rows of an array, padded with -1."""
    width = max(map(len, lists))
    return np.array([codes + [-1] * (width - len(codes)) for codes in lists], np.int32)


def sort_padded(lists: np.ndarray) -> np.ndarray:
    """Each row of `padded` sorted, with the padding still last."""
    return np.sort(lists.view(np.uint32)).view(np.int32)


def _refuse(trials: pd.DataFrame, wrong: np.ndarray, problem: str) -> NoReturn:
    """Name the first wrong row. `problem` may quote its cells, as in ``{choice!r}``."""
    position = int(np.argmax(wrong))
    cells = {name: cell_text(column.iloc[position]) for name, column in trials.items()}
    raise TrialError(problem.format_map(cells), position, trials.index[position])


def _labels(trials: pd.DataFrame, name: str) -> np.ndarray:
    codes = _factorize(trials[name])[0]
    if codes.min() < 0:
        _refuse(trials, codes < 0, f"the {name} is empty. Fill it in on every row.")
    return codes


def _option_lists(trials: pd.DataFrame, name: str) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Each row's code, and the options that each code stands for."""
    codes, cells = _factorize(trials[name])
    lists = [split_options(cell_text(cell)) for cell in cells]
    usable = np.array([0 < len(set(names)) == len(names) for names in lists] + [False])
    if not usable[codes].all():
        _refuse(
            trials,
            ~usable[codes],
            f"the {name} {{{name}!r}} are empty or name an option twice. "
            "Write one-character names as AC, and longer ones as red|blue.",
        )
    return codes, lists


def _among(option: np.ndarray, lists: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Whether each option is -1, or in its row of the lists."""
    found = option < 0
    for column in lists.T:
        found |= column[row] == option
    return found


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.factorize(column)
    cells = np.asarray(column.array)  # the bare array spares pandas a second pass over every string
    if cells.dtype == object and len(cells) > 2000 and len(set(map(id, cells[:1000]))) < 250:
        # Equal cells are mostly one object, and addresses are far quicker to hash than text.
        same_object = pd.factorize(np.frombuffer(cells.tobytes(), np.intp))[0]
        codes, distinct = pd.factorize(cells[first_rows(same_object)])
        return codes[same_object], distinct
    return pd.factorize(cells)


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Codes are numbered by first appearance, so a new maximum marks each one's first row."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1))


def cell_text(cell: object) -> str:
    """A cell as text. pandas turns the option 1 into 1.0 when its column has a gap."""
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
