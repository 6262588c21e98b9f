"""From files or a DataFrame to one checked trial table."""

import itertools
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from freqlearn.reading import cells
from freqlearn.reading.columns import Columns, assign, parts
from freqlearn.reading.meaning import ANYTHING, ROLES, Meaning, Rows, Values
from freqlearn.reading.offers import Offers, Where
from freqlearn.reading.sequence import Sequence, refuse_mixed_groups
from freqlearn.reading.sheets import Sheet, files_at, fold, frame_sheet, read_sheets
from freqlearn.trials import TrialError, code_trials, first_rows
from freqlearn.wording import argument, counted, some, typed

type Source = pd.DataFrame | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
NOT_AVAILABLE = ["NA", "NaN", "nan", "#N/A"]


class ReadingNote(UserWarning):
    """Something that `read_trials` merged or left unread."""


class Reading(NamedTuple):
    trials: pd.DataFrame
    notes: list[str]
    files: list[Path]
    origins: list[str]  # for each run, in the table's order: the file in which it begins


def read_trials(
    paths: Source,
    *,
    columns: Mapping[str, Values] | None = None,
    options: Values | None = None,
    positions: Values | None = None,
    no_answer: Values = (),
    rows: Rows | None = None,
    unseen: Rows | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read CSV, TSV or Excel files, folders of them, or a DataFrame, as one checked trial table.

    It never guesses what the task was. Whatever is merged or left unread is reported as a
    `ReadingNote` warning.

    Parameters
    ----------
    paths
        A file or folder, or several, or a DataFrame. The limit is 5,000,000 trials and 250 MB.
    columns
        Your column for each role: ``participant``, ``condition``, ``group``, ``trial``,
        ``learning_block``, ``options``, ``on_screen``, ``choice``, ``reward`` and ``forgone``. Some
        take several, as in ``{"options": ["left", "right"], "reward": ["gain", "-loss"]}``.
        ``"@file"`` stands for the file's name, and ``[]`` switches an optional column off.
    options
        All the options. Without an options column, every trial offers them all.
    positions
        If a choice is a key or a position: what stands for the first place of an offer, the
        second, and so on, such as ``["f", "j"]``.
    no_answer
        Further codes for an unanswered trial, such as ``["timeout"]``.
    rows
        Which rows are trials: those with a value in this column, or with these values in these
        columns, as in ``{"phase": ["learning", "test"]}``.
    unseen
        Likewise, the rows on which the logged reward was not shown.
    decimal
        ``"."`` or ``","``. Needed only when every reward with a mark looks like ``1,250``.
    encoding
        The encoding of text files.

    Returns
    -------
    pandas.DataFrame
        The trial table, each run in trial order, followed by the files' other columns.

    Raises
    ------
    TrialError
        With the file, the row and the fix.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "pilot.csv")
    ...     _ = file.write_text("ID;Options;Choice;Reward\\n007;AB;a;0,5\\n007;AB;B;1")
    ...     read_trials(file, columns={"participant": "ID"})
      participant  trial options choice  reward
    0         007      1      AB      A     0.5
    1         007      2      AB      B     1.0
    """
    meaning = Meaning.of(columns, options, positions, no_answer, rows, unseen, decimal, encoding)
    reading = read(paths, meaning)
    for note in reading.notes:
        warnings.warn(note, ReadingNote, stacklevel=2)
    return reading.trials


def read(source: Source, meaning: Meaning) -> Reading:
    """What `read_trials` does, with the notes and the files."""
    notes: list[str] = []
    if isinstance(source, pd.DataFrame):
        files, sheets = [], iter([frame_sheet(source)])
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        files = [file for path in paths for file in files_at(Path(path), notes)]
        sheets = read_sheets(files, meaning.header_names, meaning.encoding, notes)
    table, where = _gather(sheets, meaning, notes)
    for role in ("participant", "condition", "group", "learning_block"):
        if role in table:
            table[role] = _one_spelling(table[role], role, notes)
    refuse_mixed_groups(table, meaning, where)
    Offers(table, meaning, where).write()

    sheet_of, blocks = table.pop("@sheet"), [_other(block) for block in parts(table, "block")]
    as_rows = bool(parts(table, "in order"))
    others = {name: _other(table[name]) for name in table if name not in ROLES}
    trials = pd.DataFrame(
        {role: table[role] for role in ROLES if role in table} | others, copy=False
    )
    sequence = Sequence(trials, meaning, where)
    if "condition" in trials and sequence.alternates():
        notes.append(
            "Conditions alternate within participants, yet each is fitted as a separate run. "
            f"If learning carries over between them, give {typed(columns={'condition': []})}"
        )
    numbered = "trial" in trials or as_rows
    order = sequence.order(sheet_of, blocks, as_rows)
    trials = trials.take(order).reset_index(drop=True)
    try:
        # Our own numbers would hide a copy.
        coded = code_trials(trials if numbered else trials.drop(columns="trial"))
    except TrialError as error:
        raise TrialError(f"{where(order[error.position or 0])}: {error.problem}") from None

    chosen = np.bincount(coded.choice + 1, minlength=len(coded.options) + 1)[1:]
    if unchosen := [name for name, n in zip(coded.options, chosen, strict=True) if not n]:
        notes.append(f"On offer but never chosen: {some(unchosen)}.")
    if len(unearned := order[(coded.choice < 0) & (np.abs(coded.reward) > 0)]):
        notes.append(
            f"No model learns from a reward without a choice ({len(unearned):,} in all, "
            f"from {where(int(unearned.min()))})."
        )
    origins = [where(row).rpartition(", row")[0] for row in order[first_rows(coded.run)]]
    return Reading(trials, notes, files, origins)


def _gather(sheets: Iterable[Sheet], meaning: Meaning, notes: list[str]) -> tuple[Columns, Where]:
    """All sheets end to end, and a function that tells where a row came from."""
    tables, labels, rows = [], [], []
    matched: Counter[tuple[str, ...]] = Counter()
    for sheet in sheets:
        assigned = assign(sheet, meaning, matched)
        notes += assigned.notes + [f"{sheet.label} has no row that is a trial."] * (
            not len(assigned.rows)
        )
        tables.append(assigned.table)
        labels.append(sheet.label)
        rows.append(assigned.rows)
    if not tables:
        raise TrialError("No file was given.")
    _check_picks(meaning, matched, notes)
    table = {}
    for name in dict.fromkeys(itertools.chain(*tables)):
        has = [name in each for each in tables]
        if not all(has) and (name in ROLES or name.startswith("@")):
            raise TrialError(
                f"{labels[has.index(False)]} has no column {name.strip('@ 0123456789')!r}, and "
                f"{labels[has.index(True)]} has. Give all files the same columns."
            )
        is_text = tables[has.index(True)][name].dtype == object
        empty = np.array([""], object) if is_text else np.array([np.nan])
        pieces = [
            each[name] if name in each else empty.repeat(len(numbers))
            for each, numbers in zip(tables, rows, strict=True)
        ]
        table[name] = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
    sheet_of, row = np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)
    table["@sheet"] = sheet_of
    return table, lambda position: f"{labels[sheet_of[position]]}, row {row[position]}"


def _check_picks(meaning: Meaning, matched: Counter[tuple[str, ...]], notes: list[str]) -> None:
    """Refuse a value that no row has, which is probably mistyped, and say how many were picked."""
    for setting, wanted in (("rows", meaning.rows), ("unseen", meaning.unseen)):
        for name, values in wanted.items():
            found = {
                key[2]: n
                for key, n in matched.most_common()
                if key[:2] == (setting, name) and key[2:]
            }
            for value in values:
                if not any(cells.matches(text, [value], ANYTHING) for text in found):
                    raise TrialError(
                        f"In {argument(setting)}: no row has {value!r} in the column {name!r}. "
                        f"Its values are {counted(found)}."
                    )
        if wanted and not matched[(setting,)]:
            raise TrialError(f"No row has all the values that {argument(setting)} asks for.")
    if left_out := matched["rows", "all"] - matched[("rows",)]:
        notes.append(f"Rows that are not trials, and so were left out: {left_out:,}.")


def _one_spelling(column: np.ndarray, role: str, notes: list[str]) -> np.ndarray:
    spellings: dict[str, str] = {}
    merged = []

    def spell(cell: str) -> str | None:
        text = cells.name(cell)
        if (first := spellings.setdefault(fold(text), text)) != text:
            merged.append(f"{text} = {first}")
        return first or None

    column = cells.map_distinct(column, spell)
    if merged:
        notes.append(f"Taken as the same {role}, differing only in case: {some(merged)}.")
    return column


def _other(column: np.ndarray) -> np.ndarray:
    """A column that the models do not use: numbers if it plainly holds numbers."""
    if column.dtype != object:
        return column
    codes, distinct = pd.factorize(column)
    texts = np.array([cell.strip() or None for cell in distinct], dtype=object)
    try:
        return pd.to_numeric(pd.Series(texts).replace(NOT_AVAILABLE, None)).to_numpy()[codes]
    except ValueError:
        return texts[codes]
