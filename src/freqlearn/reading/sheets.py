"""From files to columns of text: finding the header in CSV, TSV and Excel files."""

import csv
import itertools
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import openpyxl
lazy from openpyxl.cell.read_only import EMPTY_CELL

from freqlearn.trials import TrialError
from freqlearn.wording import some, typed

MAX_TRIALS = 5_000_000
MAX_BYTES = 250_000_000
SUFFIXES = (".csv", ".tsv", ".xlsx")
HEADER_WITHIN = 50  # rows
#: The command's own tables, each with a column that shows it to be that.
RESULTS = {
    "fits.csv": "n_parameters",
    "comparison.csv": "exceedance",
    "predictions.csv": "p_choice_",
    "hierarchical.csv": "parameter,estimate,low,high,model",
}
_CHUNK = 500  # rows; more would only feed the garbage collector


@dataclass
class Sheet:
    """A text file, a worksheet or a DataFrame. `rows` has the row numbers that its user sees."""

    path: Path | None
    label: str
    delimiter: str | None  # of a text file
    header: list[str]
    columns: list[np.ndarray]
    rows: np.ndarray
    short_rows: list[int] = field(default_factory=list)  # with fewer cells than the header
    last_row: int = 0
    notes: list[str] = field(default_factory=list)

    def error(self, position: int, problem: str) -> TrialError:
        """An error that points at one row."""
        return TrialError(f"{self.label}, row {self.rows[position]}: {problem}")

    def column(self, name: str) -> np.ndarray:
        """The cells of one column, as text."""
        found = [
            x for each, x in zip(self.header, self.columns, strict=True) if fold(each) == fold(name)
        ]
        if not found:
            raise TrialError(f"{self.label} has no column {name!r}, only {some(self.header, 40)}.")
        if len(found) > 1:
            raise TrialError(f"{self.label} has two columns called {name!r}. Rename one.")
        return found[0] if found[0].dtype == object else _as_text(pd.Series(found[0]))

    def only(self, picked: np.ndarray) -> Sheet:
        """The sheet with only these rows."""
        rows = self.rows[picked]
        short = sorted(set(self.short_rows) & set(rows.tolist())) if self.short_rows else []
        return replace(self, columns=[x[picked] for x in self.columns], rows=rows, short_rows=short)


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """A DataFrame as a sheet. Its columns of numbers, truth values and times keep their type."""
    if len(frame) > MAX_TRIALS:
        raise _too_large("The table has too many rows")
    rows = frame.index.to_numpy()
    frame = frame.reset_index([x for x in frame.index.names if x is not None and x not in frame])
    columns = [
        column.to_numpy()
        if column.dtype.kind in "biufmM" and isinstance(column.dtype, np.dtype)
        else _as_text(column)
        for _, column in frame.items()
    ]
    return Sheet(None, "The table", None, [str(name).strip() for name in frame], columns, rows)


def _as_text(column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column.map(str, "ignore") if column.dtype == object else column)
    return np.array([*map(str, distinct), ""], dtype=object)[codes]


def fold(text: str) -> str:
    """Text without the differences of case and spacing that mean nothing."""
    return " ".join(text.split()).casefold()


def read_sheets(
    files: list[Path], wanted: set[str], encoding: str, notes: list[str]
) -> Iterator[Sheet]:
    """Each table in these files. Its header is the row with most `wanted` names."""
    if (size := sum(map(_size, files))) > MAX_BYTES:
        unzipped = " unzipped" * any(file.suffix.lower() == ".xlsx" for file in files)
        raise _too_large(f"The files hold {size / 1e6:,.0f} MB{unzipped}")
    trials = 0
    for file in files:
        is_excel = file.suffix.lower() == ".xlsx"
        for sheet in _excel(file, wanted, notes) if is_excel else [_text(file, wanted, encoding)]:
            if (trials := trials + len(sheet.rows)) > MAX_TRIALS:
                raise _too_large("The files have too many rows")
            yield sheet


def _too_large(problem: str) -> TrialError:
    return TrialError(
        f"{problem}. The limit is {MAX_TRIALS:,} trials and {MAX_BYTES / 1e6:.0f} MB. "
        "Participants are fitted separately, so split them into batches."
    )


def files_at(path: Path, notes: list[str]) -> list[Path]:
    """The file, or the tables in the folder."""
    if not path.exists():
        raise TrialError(f"{path}: there is no such file or folder.")
    if not path.is_dir():
        if path.suffix.lower() in (".xls", ".ods", ".sav", ".mat", ".numbers", ".zip", ".gz"):
            raise TrialError(f"{path}: save it as CSV, TSV or .xlsx first.")
        return [path]
    # Excel leaves ~$ files beside the workbooks it has open.
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "~$")))
    files = [entry for entry in entries if entry.is_file() and entry.suffix.lower() in SUFFIXES]
    if results := [file for file in files if is_result(file)]:
        notes.append(
            f"Not read from {path}, as they are results: {some([x.name for x in results])}."
        )
        entries, files = ([x for x in each if x not in results] for each in (entries, files))
    if not files:
        raise TrialError(f"{path}: the folder has no {', '.join(SUFFIXES)} file.")
    if others := sorted(entry.name for entry in set(entries) - set(files)):
        notes.append(f"Not read from {path}, which is only searched for tables: {some(others)}.")
    return files


def is_result(file: Path) -> bool:
    """Whether the command wrote this file."""
    if file.name not in RESULTS or not file.is_file():
        return False
    with file.open("rb") as lines:
        return f",{RESULTS[file.name]}".encode() in lines.readline()


def _damaged(file: Path) -> TrialError:
    return TrialError(f"{file} is not a readable workbook. Open it in Excel, and save it again.")


def _size(file: Path) -> int:
    if file.suffix.lower() != ".xlsx":
        return file.stat().st_size
    with file.open("rb") as stream:
        try:
            return sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        except Exception:
            raise _damaged(file) from None


def _score(row: Sequence[str], wanted: set[str]) -> tuple[int, int]:
    """How much a row looks like a header. One known name may be a cell's value, or in a title."""
    known = len(wanted & set(map(fold, row)))
    return known * (known > 1), sum(any(map(str.isalpha, cell)) for cell in row)


def _text(file: Path, wanted: set[str], encoding: str) -> Sheet:
    try:
        with file.open(encoding=encoding, newline="") as text:
            top = [line.lstrip("\ufeff") for line in itertools.islice(text, HEADER_WITHIN)]

            def best_header(delimiter: str) -> tuple[int, int]:
                rows = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
                return max((_score(row, wanted) for row in rows), default=(0, 0))

            delimiter = max(",;\t|", key=best_header)
            rows = csv.reader(
                itertools.chain(top, text), delimiter=delimiter, skipinitialspace=True
            )
            return _sheet(file, str(file), delimiter, rows, wanted)
    except UnicodeError:
        raise TrialError(
            f"{file} is not {encoding} text. Save it as 'CSV UTF-8', or name its encoding: "
            f"{typed(encoding='cp1252')} for Excel's plain CSV, or {typed(encoding='utf-16')} for "
            "'Unicode text'."
        ) from None
    except LookupError:
        raise TrialError(f"There is no encoding called {encoding!r}.") from None
    except csv.Error as error:
        raise TrialError(
            f"{file} is not a table ({error}). Is a quotation mark open{_odd_quote(file)}?"
        ) from None


def _odd_quote(file: Path) -> str:
    with file.open("rb") as lines:
        return next((f" in row {n}" for n, line in enumerate(lines, 1) if line.count(b'"') % 2), "")


def _excel(file: Path, wanted: set[str], notes: list[str]) -> list[Sheet]:
    sheets = []
    with file.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which play no part
        try:
            values, formulas = (
                openpyxl.load_workbook(stream, read_only=True, data_only=only).worksheets
                for only in (True, False)
            )
            for page, written in zip(values, formulas, strict=True):
                rows = _excel_rows(page, written)
                sheets.append(_sheet(file, f"{file}, sheet {page.title!r}", None, rows, wanted))
        except TrialError:
            raise
        except Exception:  # damage can surface anywhere in zipfile, zlib, the XML or openpyxl
            raise _damaged(file) from None
    tables = [sheet for sheet in sheets if _score(sheet.header, wanted)[0]] or sheets[:1]
    read = {sheet.label for sheet in tables}
    notes += [
        f"Not read, as it has no trials: {s.label}."
        for s in sheets
        if s.label not in read and s.header
    ]
    return tables


def _excel_rows(page: Any, written: Any) -> Iterator[list[str]]:
    """A formula that was never calculated stays as text: empty, it would pass for no feedback."""
    for each in (page, written):
        each.reset_dimensions()  # some programs record them wrongly
    formulas = enumerate(written.values)  # parsed only as far as needed, since that is slow
    for number, cells in enumerate(page.rows):
        row = [cell.value for cell in cells]
        # A formula whose result is empty text has another data type.
        if doubtful := [
            n
            for n, cell in enumerate(cells)
            if row[n] is None and cell is not EMPTY_CELL and cell.data_type == "n"
        ]:
            sources = next(each for n, each in formulas if n == number)
            row = [sources[n] if n in doubtful else value for n, value in enumerate(row)]
        yield ["" if value is None else str(value) for value in row]


def _sheet(
    file: Path, label: str, delimiter: str | None, rows: Iterator[list[str]], wanted: set[str]
) -> Sheet:
    top = list(itertools.islice(rows, HEADER_WITHIN)) or [[]]
    at = max(range(len(top)), key=lambda index: _score(top[index], wanted))
    header, width = top[at], len(top[at])
    rows = itertools.chain(top[at + 1 :], rows)
    columns: list[list[str]] = [[] for _ in header]
    numbers: list[int] = []
    short: list[int] = []
    number, notes = at + 1, []
    if wide := [n for n, row in enumerate(top[:at], 1) if sum(map(bool, row)) > max(2, width / 2)]:
        notes.append(f"{label}: the rows above the header are not read, from row {wide[0]}.")
    while chunk := list(itertools.islice(rows, _CHUNK)):
        kept = []
        for row in chunk:
            number += 1
            # Files joined end to end repeat their header.
            if row == header or not (text := "".join(row)).strip():
                continue
            if delimiter and ("\n" in text or "\r" in text) and _swallows(row, delimiter, width):
                raise TrialError(
                    f"{label}, row {number}: a quotation mark is left open, so the rows after it "
                    "became one cell. Close it or remove it."
                )
            if len(row) != width:
                if delimiter and "".join(row[width:]).strip():
                    raise TrialError(
                        f"{label}, row {number}: it has {len(row)} cells, and the header has "
                        f"{width}. Put quotation marks around a cell that holds {delimiter!r}."
                    )
                if delimiter and "".join(header[len(row) :]).strip():
                    short.append(number)
                row = (row + [""] * width)[:width]
            kept.append(row)
            numbers.append(number)
        for column, cells in zip(columns, zip(*kept, strict=True), strict=False):
            column.extend(map(sys.intern, cells))
        if len(numbers) > MAX_TRIALS:
            raise _too_large(f"{label} has too many rows")
    arrays = [np.array(column, dtype=object) for column in columns]
    names, last = [name.strip() for name in header], numbers[-1] if numbers else 0
    return Sheet(file, label, delimiter, names, arrays, np.array(numbers, int), short, last, notes)


def _swallows(row: list[str], delimiter: str, width: int) -> bool:
    """Whether a cell with line breaks holds what looks like a further row."""
    lines = (line for cell in row for line in cell.splitlines()[1:])
    return any(line.count(delimiter) >= max(width - 2, 2) for line in lines)
