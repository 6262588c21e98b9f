"""What one cell means: a name, a set of options or a number."""

import re
import unicodedata
from collections.abc import Callable, Container
from typing import Any

import numpy as np
import pandas as pd

from freqlearn.reading.sheets import Sheet, fold
from freqlearn.trials import first_rows
from freqlearn.wording import typed

#: What R, Python, SPSS, PsychoPy and Excel write for "nothing", in folded form.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", ".", "-"})
MAY_BE_A_NAME = frozenset({"none", "null", ".", "-"})

# In order of precedence, so that `deck 1|deck 2` splits at the bar only.
_SEPARATORS = [re.compile(p, re.I) for p in (r"\|", "[,;]", r" vs?\.? ", "/", " ", "[-_+&:]")]
_SYMBOLS = str.maketrans({"−": "-", "–": "-"} | dict.fromkeys("$€£¥"))
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])
_ACCOUNTING = re.compile(r"[$€£¥(]")
_TRUTH = {"true": "1", "false": "0"}


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return re.compile(rf"[+-]? ?({whole}([{point}]\d*)?|[{point}]\d+)(e[+-]?\d+)?", re.ASCII)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def map_distinct(column: np.ndarray, function: Callable[[str], object]) -> np.ndarray:
    """Apply a function once to each distinct cell."""
    codes, cells = pd.factorize(column)
    return np.fromiter(map(function, cells), dtype=object, count=len(cells))[codes]


def combinations(columns: list[np.ndarray]) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    """Each row's code, and the cells that each code stands for."""
    codes = pd.factorize(columns[0])[0]
    for column in columns[1:]:
        own, distinct = pd.factorize(column)
        codes = pd.factorize(codes * len(distinct) + own)[0]
    rows = first_rows(codes) if len(codes) else codes
    return codes, list(zip(*(column[rows] for column in columns), strict=True))


def matches(text: str, values: list[str], anything: str) -> bool:
    """Whether a folded cell is one of the values. `anything` stands for all but an empty cell."""
    return text in map(fold, values) or (anything in values and text not in MISSING)


def name(cell: str) -> str:
    """A name without stray spaces. Programs write the name 1 as 1.0 when its column has a gap."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    return whole[1] if (whole := re.fullmatch(r"(-?\d+)[.,]0(0*[eE]\+00)?", text)) else text


def offered(cell: str, chosen: Container[str]) -> list[str]:
    """The options in a cell. A cell that is itself a `chosen` name offers just that option."""
    text = name(cell).strip("[]()")
    if fold(text) in chosen:
        return [text]
    for separator in _SEPARATORS:
        if separator.search(text):
            parts = (name(part.strip(" '\"")) for part in separator.split(text))
            return [part for part in parts if part]
    if cell.strip() == "" or text == "NA":
        return []
    return list(text) if text.isalnum() else [text]


def _numeral(cell: str) -> str:
    text = fold(cell.translate(_SYMBOLS))
    if text == "-" and fold(cell) not in ("-", "−", "–"):  # 0 in Excel's accounting format: $-
        return "0"
    if text.startswith("(") and text.endswith(")"):  # a loss in Excel's accounting format
        return f"-{text[1:-1]}"
    return "" if text in MISSING else _TRUTH.get(text, text)


def numbers(sheet: Sheet, column: np.ndarray, role: str, decimal: str | None) -> np.ndarray:
    """A column as floats, NaN where it is empty. It refuses to guess what 1,250 means."""
    codes, cells = pd.factorize(column)
    texts = list(map(_numeral, cells))

    def refuse(index: int, problem: str) -> Exception:
        return sheet.error(int(np.argmax(codes == index)), f"the {role} {cells[index]!r} {problem}")

    def first_misfit(mark: str) -> int | None:
        fits = _NUMBER[mark].fullmatch
        return next((index for index, text in enumerate(texts) if text and not fits(text)), None)

    dashes = [
        n for n, cell in enumerate(cells) if len(cell) < 9 and cell.strip() in ("-", "−", "–")
    ]
    if dashes and any(_ACCOUNTING.search(cell) for cell in cells):
        raise refuse(dashes[0], "may be an accountant's 0, or empty. Write 0, or empty the cell.")

    # Where commas are not the decimal mark of the file's region, a point is taken at its word.
    has_points = any("." in text for text in texts)
    plain = sheet.delimiter != ";" and not any("," in text for text in texts)
    marks = decimal or ("." if plain or (has_points and sheet.delimiter is None) else ".,")
    misfits = {mark: first_misfit(mark) for mark in marks}
    possible = [mark for mark in marks if misfits[mark] is None]
    if not possible:
        index = max(index for index in misfits.values() if index is not None)
        if any(pattern.fullmatch(texts[index]) for pattern in _NUMBER.values()):
            raise refuse(index, "has another decimal mark than the rest. Use one throughout.")
        raise refuse(
            index,
            "is not a number. Correct it"
            + (", or leave it empty if there was no feedback." if role == "reward" else "."),
        )
    if len(possible) == 2:
        for index, text in enumerate(texts):
            if "." in text or "," in text:
                raise refuse(
                    index,
                    "may be a decimal or thousands. "
                    f"Give {typed(decimal='.')} or {typed(decimal=',')}",
                )
    plainly = str.maketrans({possible[0]: "."} | dict.fromkeys(set(".,'’ ") - {possible[0]}))
    values = np.array([float(text.translate(plainly) or "nan") for text in texts], float)
    if np.isinf(values).any():
        raise refuse(int(np.argmax(np.isinf(values))), "is too large. Correct it.")
    return values[codes]
