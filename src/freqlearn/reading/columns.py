"""Which column of a sheet plays which role in the trial table."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.reading import cells
from freqlearn.reading.meaning import (
    ANYTHING,
    FILE_NAME,
    REQUIRED,
    ROLES,
    ROW_ORDER,
    USUAL_NAMES,
    Meaning,
)
from freqlearn.reading.sheets import Sheet, fold
from freqlearn.trials import TrialError
from freqlearn.wording import some, typed

SIDES = ["left", "right"]
Columns = dict[str, np.ndarray]


class Assigned(NamedTuple):
    """One sheet's trials. A role that has several columns is numbered, as in ``@options 0``."""

    table: Columns
    rows: np.ndarray
    notes: list[str]


def parts(table: Columns, role: str) -> list[np.ndarray]:
    """Take a role's columns out of the table."""
    return [table.pop(name) for name in list(table) if name.startswith(f"@{role} ")]


def assign(sheet: Sheet, meaning: Meaning, matched: Counter[tuple[str, ...]]) -> Assigned:
    """The sheet's columns by role, then the others. `matched` counts the rows that were picked."""
    if not sheet.header:
        raise TrialError(f"{sheet.label} is empty.")
    names = _names(sheet, meaning)
    if not len(sheet.rows):
        raise TrialError(f"{sheet.label} has a header and no trials.")
    if meaning.rows:
        sheet = sheet.only(_picked(sheet, "rows", meaning.rows, matched))
    if len(sheet.rows) and sheet.short_rows == [sheet.last_row]:
        problem = "the last row has too few cells. Was the file cut off? Complete or remove it."
        raise sheet.error(-1, problem)
    unseen = _picked(sheet, "unseen", meaning.unseen, matched) if meaning.unseen else None

    def amounts(name: str, role: str) -> np.ndarray:
        column = sheet.column(name)
        column = column if unseen is None else np.where(unseen, "", column)
        return cells.numbers(sheet, column, role, meaning.decimal)

    table: Columns = {}
    notes = []
    for role, given in names.items():
        if role == "reward":
            table |= _reward(sheet, {name: amounts(_unsigned(sheet, name), role) for name in given})
        elif role == "trial":
            table |= _trial(sheet, given, meaning.decimal)
        elif role == "participant":
            table[role] = _joined([_column(sheet, name) for name in given])
        elif role == "forgone":
            table |= {f"@{role} {n}": amounts(x, "forgone outcome") for n, x in enumerate(given)}
        elif role in ("options", "on_screen"):
            table |= {f"@{role} {n}": _column(sheet, name) for n, name in enumerate(given)}
        else:
            table[role] = _column(sheet, given[0])

    # The parts of an id, and the blocks, may be of use later.
    kept = names["participant"] * (len(names["participant"]) > 1) + names.get("trial", [])[:-1]
    used = {fold(_unsigned(sheet, name)) for given in names.values() for name in given}
    used -= {*map(fold, kept)}
    for name, others in zip(sheet.header, sheet.columns, strict=True):
        if fold(name).startswith("forgone_") and fold(name) not in used:
            table[f"forgone_{name[len('forgone_') :]}"] = amounts(name, "forgone outcome")
        elif fold(name) not in {*used, *ROLES, ""} and not name.startswith("@"):
            if sheet.delimiter == ";" or meaning.decimal == ",":
                others = cells.map_distinct(others, _with_decimal_point)
            table["phase" if fold(name) == "phase" else name] = others
    if short := sheet.short_rows:
        notes.append(
            f"{sheet.label}: rows with too few cells are taken to end in empty ones "
            f"({len(short):,} in all, from row {short[0]})."
        )
    return Assigned(table, sheet.rows, notes + sheet.notes)


def _names(sheet: Sheet, meaning: Meaning) -> dict[str, list[str]]:
    """The columns of each role that the sheet has. Refuses a sheet that lacks one."""
    header = {fold(name): name for name in sheet.header}
    # A group can also be part of the id, and the sides can also say what was on the screen.
    claimed = {
        fold(name)
        for role, names in meaning.columns.items()
        for name in names
        if role != "on_screen" and (role != "participant" or len(names) == 1)
    }
    free = header.keys() - claimed
    names = {role: [role] for role in ROLES if role in REQUIRED or role in free}
    if "options" not in names and set(SIDES) <= free:
        names["options"] = SIDES
    names |= meaning.columns
    if meaning.keep_sides and [*map(fold, names.get("options", []))] == SIDES:
        names.setdefault("on_screen", SIDES)
    names = {role: names[role] for role in ROLES if names.get(role)}

    known = {*header, ROW_ORDER, *[FILE_NAME] * (sheet.path is not None)}
    missing = {
        name: role
        for role, given in names.items()
        for name in given
        if fold(_unsigned(sheet, name)) not in known
    }
    if missing:
        guesses = {
            role: next((header[x] for x in _usual(role, header) if x in free), "NAME")
            for role in missing.values()
        }
        by_file = guesses.get("participant") == "NAME" and sheet.path is not None
        raise TrialError(
            f"{sheet.label} has no column {some(list(missing))}. Its header row has "
            f"{some(sheet.header, 40)}. Name yours, as in {typed(columns=guesses)}"
            + f"\nFor a file that is named after its participant, NAME is {FILE_NAME}"
            * by_file
        )
    return names


def _usual(role: str, header: Iterable[str]) -> list[str]:
    psychopy = [name for name in header if role == "choice" and name.endswith(".keys")]
    return USUAL_NAMES.get(role, "").split() + psychopy * (len(psychopy) == 1)


def _unsigned(sheet: Sheet, name: str) -> str:
    """A column's name, without the minus that says to subtract it."""
    return name if fold(name) in map(fold, sheet.header) else name.removeprefix("-")


def _column(sheet: Sheet, name: str) -> np.ndarray:
    if name == FILE_NAME and sheet.path is not None:
        return np.full(len(sheet.rows), sheet.path.stem, dtype=object)
    return sheet.column(name)


def _picked(
    sheet: Sheet, setting: str, wanted: dict[str, list[str]], matched: Counter[tuple[str, ...]]
) -> np.ndarray:
    """Whether each row has one of the wanted values in every one of these columns."""
    picked = np.ones(len(sheet.rows), bool)
    for name, values in wanted.items():
        codes, distinct = pd.factorize(sheet.column(name))
        texts = np.array([fold(cells.name(cell)) for cell in distinct], dtype=object)
        for text, count in zip(texts, np.bincount(codes, minlength=len(texts)), strict=True):
            matched[setting, name, text] += int(count)
        fits = [cells.matches(text, values, ANYTHING) for text in texts]
        picked &= np.array(fits, bool)[codes]
    matched[(setting,)] += int(picked.sum())
    matched[setting, "all"] += len(picked)
    return picked


def _reward(sheet: Sheet, amounts: Columns) -> Columns:
    """The sum of the columns, in which an empty cell is 0 unless all are. Each part is kept."""
    signed = np.array(
        [x if name == _unsigned(sheet, name) else 0 - x for name, x in amounts.items()]
    )
    if len(signed) == 1:
        return {"reward": signed[0]}
    shown = ~np.isnan(signed).all(axis=0)
    kept = {
        _unsigned(sheet, name): np.where(shown, np.nan_to_num(x), x) for name, x in amounts.items()
    }
    kept = {name: x for name, x in kept.items() if fold(name) not in ROLES}
    return {"reward": np.where(shown, np.nansum(signed, axis=0), np.nan)} | kept


def _trial(sheet: Sheet, names: list[str], decimal: str | None) -> Columns:
    *blocks, last = names
    table = {f"@block {n}": _column(sheet, name) for n, name in enumerate(blocks)}
    if last == ROW_ORDER:
        return table | {"@in order 0": np.ones(len(sheet.rows), bool)}
    # A trial number is whole, so its points and commas can only separate thousands.
    whole = cells.map_distinct(sheet.column(last), cells.name)
    trial = cells.numbers(
        sheet, whole, "trial", decimal or ("," if sheet.delimiter == ";" else ".")
    )
    if np.isnan(trial).any():
        raise sheet.error(
            int(np.argmax(np.isnan(trial))),
            "the trial is empty. Number every row, or if such rows are not trials, give "
            + typed(rows=last),
        )
    return table | {"trial": trial}


def _joined(columns: list[np.ndarray]) -> np.ndarray:
    """One id from its parts, as in ``patients/7``. It is empty if any part is."""
    if len(columns) == 1:
        return columns[0]
    texts = [cells.map_distinct(column, cells.name) for column in columns]
    codes, distinct = cells.combinations(texts)
    return np.array(["/".join(each) * all(each) for each in distinct], dtype=object)[codes]


def _with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if re.fullmatch(r"\s*[+-]?\d+,\d+\s*", cell) else cell
