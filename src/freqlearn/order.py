"""Whether a table's rows are one person's trials, once each and in order."""

import numpy as np
import pandas as pd

BLOCK_COLUMNS = ("learning_block", "block", "phase")  # in which trials may be numbered anew
Problem = tuple[int, str]
LEAST_SWITCHES = 5  # between options: nobody repeats so varied a run exactly


def find_disorder(
    trials: pd.DataFrame, run: np.ndarray, offer: np.ndarray, choice: np.ndarray, reward: np.ndarray
) -> Problem | None:
    """The first row that shows a problem, and the problem. The arrays are the table's codes."""
    order = None if (run[1:] >= run[:-1]).all() else np.argsort(run, kind="stable")

    def by_run(values: np.ndarray) -> np.ndarray:
        return values if order is None else values[order]

    found = None
    if "trial" in trials and (numbers := _trial_numbers(trials["trial"])) is not None:
        if _steps_back(by_run(run), by_run(numbers)).any():
            # An unanswered trial changes nothing, and is often shown again under its number.
            order = by_run(np.arange(len(run)))[by_run(choice) >= 0]
            found = _against_numbers(trials.iloc[order], run[order], numbers[order])
    elif len(run) > 1:
        found = _copied_run(trials.index, order, *map(by_run, (run, offer, choice, reward)))
    return found and (found[0] if order is None else int(order[found[0]]), found[1])


def _trial_numbers(column: pd.Series) -> np.ndarray | None:
    numbers = pd.to_numeric(column, errors="coerce")
    return None if numbers.hasnans else numbers.to_numpy()


def _steps_back(run: np.ndarray, number: np.ndarray) -> np.ndarray:
    return (number[1:] <= number[:-1]) & (run[1:] == run[:-1])


def _against_numbers(trials: pd.DataFrame, run: np.ndarray, number: np.ndarray) -> Problem | None:
    back = np.flatnonzero(_steps_back(run, number)) + 1
    blocks = [name for name in BLOCK_COLUMNS if name in trials]
    block = trials[blocks].assign(_run=run).groupby(["_run", *blocks], sort=False, dropna=False)
    steps = pd.DataFrame({"block": block.ngroup().to_numpy(), "number": number})
    if (twice := steps.duplicated().to_numpy()).any():
        return int(twice.argmax()), (
            f"trial {number[twice][0]:g} is there twice for this participant. If the table holds a "
            "copy, remove it. If ids are reused, make them differ. If these are separate runs or "
            "blocks, add a `condition` or `block` column."
        )
    keys = ["trial"]
    if steps.assign(block=run).duplicated().any():  # they are numbered anew in each block
        change, keys = np.diff(steps["block"], prepend=0), [*blocks, "trial"]
        back = np.union1d(back[change[back] == 0], np.flatnonzero(change < 0))
    if not len(back):
        return None
    return int(back[0]), (
        f"trial {number[back[0]]:g} comes after trial {number[back[0] - 1]:g}, and models learn in "
        f"the order of the rows. If the numbers are right, use trials.sort_values({keys!r})"
        f"{', with the blocks in their order' * (len(keys) > 1)}. "
        'If the rows are, use trials.drop(columns="trial").'
    )


def _copied_run(
    index: pd.Index, order: np.ndarray | None, run: np.ndarray, *columns: np.ndarray
) -> Problem | None:
    """Without trial numbers, a copy shows as a run that repeats itself exactly."""
    lengths = np.bincount(run)
    starts = np.cumsum(lengths) - lengths
    for copies in (2, 3):
        runs = np.flatnonzero(lengths % copies == 0)
        for end_to_end in (True, False):
            first, n = starts[runs], lengths[runs] // copies
            # A few rows rule nearly every run out at once.
            step = np.arange(16) % n[:, None]
            a = first[:, None] + step * (1 if end_to_end else copies)
            b = a + (n[:, None] if end_to_end else 1)
            alike = np.all([_equal(column[a], column[b]).all(axis=1) for column in columns], axis=0)
            for start, length in zip(first[alike], n[alike], strict=True):
                rows = start + np.arange(copies * length)
                rows = rows.reshape(copies, -1) if end_to_end else rows.reshape(-1, copies).T
                labels = index.to_numpy()[rows if order is None else order[rows]]
                if _are_copies(labels, [column[rows] for column in columns]):
                    return int(rows[1, 0]), (
                        "this participant's trials are all there more than once. Remove the copy, "
                        "or if they really repeat, number them in a `trial` column."
                    )
    return None


def _are_copies(labels: np.ndarray, columns: list[np.ndarray]) -> bool:
    """Each array has a row for each supposed copy. The second column is the choice."""
    if not all(_equal(column, column[0]).all() for column in columns):
        return False
    choice = columns[1][0]
    is_habit = any((choice[period:] == choice[:-period]).all() for period in range(1, 9))
    varied = np.count_nonzero(np.diff(choice)) >= LEAST_SWITCHES and not is_habit
    return bool(varied or (labels == labels[0]).all())


def _equal(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a == b) | ((a != a) & (b != b))
