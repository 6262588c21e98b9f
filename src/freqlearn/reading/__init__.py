"""Reading trial tables from files as people save them."""

import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from freqlearn.reading import cells
from freqlearn.reading.columns import ROLES, SIDES, assign, check_mapping
from freqlearn.reading.sheets import fold, read_sheets, some
from freqlearn.trials import MAX_OPTIONS, TrialError, code_trials, join_options, run_columns

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Columns = dict[str, np.ndarray]
Where = Callable[[int], str]

RARE = 0.01  # of all choices: an undeclared option this rare may be a typing error


class ReadingNote(UserWarning):
    """Something that `read_trials` assumed, merged or left unread."""


def read_trials(
    paths: Paths,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    options: Sequence[str | int] | None = None,
    no_answer: Sequence[str | int] = (),
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read CSV, TSV or Excel files, or folders of them, as one checked trial table.

    Whatever is assumed, merged or left unread is reported as a `ReadingNote` warning.

    Parameters
    ----------
    paths
        A file or folder, or several. The limit is 5,000,000 trials and 250 MB in all.
    columns
        Your names for ``participant``, ``condition``, ``trial``, ``options``, ``choice`` and
        ``reward``, such as ``{"participant": "subject", "options": ["left", "right"]}``.
        ``"@file"`` stands for the file's name, and ``[]`` switches an optional column off.
    options
        The options, where all are on offer on every trial. The default is all that were chosen.
    no_answer
        Further codes for an unanswered trial, such as ``["timeout"]``.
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
    if decimal not in (None, ".", ","):
        raise TrialError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    notes: list[str] = []
    files = [paths] if isinstance(paths, str | os.PathLike) else paths
    table, where = _gather([Path(file) for file in files], columns or {}, decimal, encoding, notes)
    for role in {"participant", "condition"} & set(table):
        table[role] = _one_spelling(table[role], role, notes)
    _read_choices(table, options, [no_answer] if isinstance(no_answer, str) else no_answer, notes)

    others = {name: _other(table[name]) for name in table if name not in ROLES}
    trials = pd.DataFrame({role: table[role] for role in ROLES if role in table} | others)
    try:
        coded = code_trials(trials)
    except TrialError as error:
        hint = " A code for no answer goes after --no-answer." * ("no answer" in error.problem)
        raise TrialError(f"{where(error.position or 0)}: {error.problem}{hint}") from None
    if len(coded.options) > MAX_OPTIONS:
        raise TrialError(
            f"There are {len(coded.options):,} options ({some(coded.options)}), and the limit is "
            f"{MAX_OPTIONS}. Check the options and choice columns."
        )
    if unchosen := sorted(set(coded.options) - set(pd.unique(table["choice"]))):
        notes.append(f"On offer but never chosen: {some(unchosen)}.")
    if len(unearned := np.flatnonzero((coded.choice < 0) & (np.abs(coded.reward) > 0))):
        notes.append(
            f"No model learns from a reward without a choice ({len(unearned):,} in all, "
            f"from {where(int(unearned[0]))})."
        )
    if "condition" in trials and _alternate(trials, coded.run):
        notes.append(
            "Conditions alternate within participants, yet each is fitted as a separate run. "
            "If learning carries over between them, give --columns condition="
        )
    trials = _in_order(trials, coded.run, where)
    for note in notes:
        warnings.warn(note, ReadingNote, stacklevel=2)
    return trials


def _gather(
    paths: list[Path],
    columns: Mapping[str, str | Sequence[str]],
    decimal: str | None,
    encoding: str,
    notes: list[str],
) -> tuple[Columns, Where]:
    """All sheets end to end, and a function that tells where a row came from."""
    mapping = check_mapping(columns)
    wanted = {*ROLES, *SIDES, *map(fold, itertools.chain(*mapping.values()))}
    parts, labels, rows = [], [], []
    for sheet in read_sheets(paths, wanted, encoding, notes):
        parts.append(assign(sheet, mapping, decimal))
        if short := sheet.short_rows:
            notes.append(
                f"{sheet.label}: rows with too few cells are taken to end in empty ones "
                f"({len(short):,} in all, from row {short[0]})."
            )
        labels.append(sheet.label)
        rows.append(sheet.rows)
    if not parts:
        raise TrialError("No file was given.")
    table = {}
    for name in dict.fromkeys(itertools.chain(*parts)):
        has = [name in part for part in parts]
        if name in ROLES and not all(has):
            raise TrialError(
                f"{labels[has.index(False)]} has no column {name!r}, and {labels[has.index(True)]} "
                "has. Give all files the same columns."
            )
        pieces = [
            part[name] if name in part else np.full(len(numbers), "", dtype=object)
            for part, numbers in zip(parts, rows, strict=True)
        ]
        table[name] = np.concatenate(pieces)
    source, row = np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)
    table["@source"] = source
    return table, lambda position: f"{labels[source[position]]}, row {row[position]}"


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


def _read_choices(
    table: Columns,
    declared: Sequence[str | int] | None,
    no_answer: Sequence[str | int],
    notes: list[str],
) -> None:
    """Write the options and choice columns as the trial table does, one spelling an option."""
    spellings: dict[str, str] = {}

    def spell(text: str) -> str:
        return spellings.setdefault(fold(text), text.upper() if len(text.upper()) == 1 else text)

    unanswered = {fold(str(code)) for code in no_answer}
    choice = cells.map_distinct(table["choice"], cells.name)
    chosen = {fold(text) for text in pd.unique(choice)} - cells.MISSING - unanswered
    if not chosen:
        raise TrialError("No trial has a choice. Name the right column with --columns choice=NAME.")
    if "options" in table:
        if declared:
            raise TrialError("The files say what was on offer, so leave out --options.")
        table["options"] = cells.map_distinct(
            table["options"], lambda cell: join_options(map(spell, cells.offered(cell, chosen)))
        )
    else:
        names = [spell(cells.name(str(option))) for option in declared or []]
        if not names:
            names = sorted({spell(text) for text in pd.unique(choice) if fold(text) in chosen})
            _doubt_constant_offer(table, cells.map_distinct(choice, fold), chosen)
            notes.append(f"With no options column, every trial is taken to offer {some(names)}.")
        table["options"] = np.array([join_options(names)] * len(choice), dtype=object)
    unanswered |= cells.MISSING - set(spellings)
    table["choice"] = cells.map_distinct(
        choice, lambda text: None if fold(text) in unanswered else spellings.get(fold(text), text)
    )


def _doubt_constant_offer(table: Columns, choice: np.ndarray, chosen: set[str]) -> None:
    """Refuse to assume that everything was on offer when the file suggests otherwise."""
    answered = np.flatnonzero(pd.Series(choice).isin(chosen))
    fix = "If every trial offered the same options, list them, as in --options A,B,C,D."
    sample = answered[:: max(1, len(answered) // 500)]
    holds_choice = {}
    for name in [name for name in table if name not in ROLES and not name.startswith("@")]:
        offers = [{*map(fold, cells.offered(cell, chosen))} for cell in table[name][sample]]
        if set().union(*offers) <= chosen:
            holds = [pick in offer for pick, offer in zip(choice[sample], offers, strict=True)]
            holds_choice[name] = np.array(holds)
            if all(holds) and max(map(len, offers)) > 1:
                raise TrialError(
                    f"There is no column 'options', but {name!r} looks like one. "
                    f"If so, give --columns options={name}. {fix}"
                )
    for (left, on_left), (right, on_right) in itertools.combinations(holds_choice.items(), 2):
        if (on_left ^ on_right).all() and on_left.any() and on_right.any():
            raise TrialError(
                f"There is no column 'options', but {left!r} and {right!r} look like the two "
                f"sides. If so, give --columns options={left}+{right}. {fix}"
            )
    shares = pd.Series(choice[answered]).value_counts(normalize=True)
    if rare := list(shares.index[shares < RARE]):
        raise TrialError(
            f"There is no column 'options', and these choices are too rare to be surely options: "
            f"{some(rare)}. Correct them, or give a code for no answer after --no-answer. {fix}"
        )


def _other(column: np.ndarray) -> np.ndarray:
    """A column that the models do not use: numbers if it plainly holds numbers."""
    if column.dtype != object:
        return column
    column = cells.map_distinct(column, lambda cell: cell.strip() or None)
    codes, distinct = pd.factorize(column)
    try:
        values = pd.to_numeric(distinct)
    except ValueError:
        return column
    return values[codes] if codes.min() >= 0 else np.append(values, np.nan)[codes]


def _alternate(trials: pd.DataFrame, run: np.ndarray) -> bool:
    """Whether people went back and forth between their runs."""
    steps = trials[["participant"]].assign(run=run, trial=trials.get("trial", trials.index))
    spans = steps.groupby(["participant", "run"])["trial"].agg(["min", "max"]).sort_values("min")
    previous_end = spans.groupby("participant")["max"].shift()
    overlap = (spans["min"] < previous_end).any()
    return bool(overlap and not steps.duplicated(["participant", "trial"]).any())


def _in_order(trials: pd.DataFrame, run: np.ndarray, where: Where) -> pd.DataFrame:
    """Sort each run by its trial numbers, refusing a trial that is there twice."""
    source = trials.pop("@source").to_numpy()
    # Blocks with names, such as training and test, keep the order in which they first appear.
    blocks = [trials.pop(name) for name in list(trials) if name.startswith("@block")]
    keys = [
        run,
        *(b if b.dtype.kind in "if" else pd.factorize(b.str.casefold())[0] for b in blocks),
    ]
    numbered = "trial" in trials
    if not numbered:
        count = pd.Series(run).groupby([run, source]).cumcount() + 1
        trials.insert(len(run_columns(trials)), "trial", count)
    keys.append(trials["trial"])
    order = np.lexsort(keys[::-1])
    twice = np.all([np.diff(np.asarray(key)[order]) == 0 for key in keys], axis=0)
    if twice.any():
        first, second = order[np.argmax(twice) :][:2]
        who, trial = trials["participant"].iloc[second], trials["trial"].iloc[second]
        fix = (
            "If trials are counted anew in each block, give --columns trial=BLOCK+TRIAL; "
            "if these are separate runs, --columns condition=NAME."
            if numbered
            else "If these are different people, give them different ids; "
            "if one run spans several files, add a trial column."
        )
        raise TrialError(
            f"{where(second)}: trial {trial:g} of participant {who!r} is also in {where(first)}. "
            f"Remove the copy. {fix}"
        )
    trials = trials.take(order).reset_index(drop=True)
    if blocks:
        trials["trial"] = pd.Series(run[order]).groupby(run[order]).cumcount() + 1
    elif (trials["trial"] % 1 == 0).all() and trials["trial"].abs().max() < 2**53:
        trials["trial"] = trials["trial"].astype(int)
    return trials
