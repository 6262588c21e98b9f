"""Gather the ledger from the outputs of a book's notebooks. This needs no data."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from freqlearn.ledger.published import published
from freqlearn.ledger.record import METADATA_KEY, Row
from freqlearn.ledger.rules import SIMULATED, UNCOVERED
from freqlearn.ledger.scorecard import Scorecard
from freqlearn.paths import PROJECT, listed_pages

_RESULTS = ["recomputed", "verdict", "note", "from_authors_fits", "verdict_authors_fits"]
CSV_COLUMNS = ["printed", *_RESULTS, "label", "section", "relation"]
_NO_NUMBER = dict.fromkeys([*_RESULTS, "error", "chapter"]) | {"verdict": UNCOVERED}


def collect(book: str | Path | None = None) -> Scorecard:
    """Read the ledger from the stored outputs of a book's chapters, or a folder's notebooks.

    By default that is the book in which this runs, or else the one that came with the library.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as empty:
    ...     collect(empty).numbers["verdict"].value_counts().to_dict()
    {'not yet recomputed': 838}
    """
    book = nearest_book() if book is None else book
    if not Path(book).is_dir():
        raise FileNotFoundError(f"There is no folder {book} to collect the ledger from.")
    found: dict[str, dict[str, Row]] = {"numbers": {}, "claims": {}, "robustness": {}}
    titles = {}
    for path in _notebooks(Path(book)):
        chapter, cells = path.relative_to(book).as_posix(), json.loads(path.read_bytes())["cells"]
        titles[chapter] = _title(cells) or chapter
        for record in _records(cells):
            for kind, rows in found.items():
                for row in record.get(kind, []):
                    if earlier := rows.get(row["id"]):
                        raise ValueError(
                            f"{row['id']} is handed to the ledger twice: in {earlier['chapter']} "
                            f"and in {chapter}. Remove one of the two."
                        )
                    rows[row["id"]] = row | {"chapter": chapter}
    numbers = {id: found["numbers"].get(id, _NO_NUMBER | {"id": id}) for id in published().index}
    return Scorecard(numbers, found["claims"], found["robustness"], titles)


def write_csv(book: str | Path, path: str | Path) -> None:
    """Write ``ledger.csv``: one row for every printed number.

    Values from the simulated cohort are left out, because a spreadsheet has no banner.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_csv(folder, Path(folder, "ledger.csv"))
    ...     Path(folder, "ledger.csv").read_text("utf-8")[:21]
    'id,printed,recomputed'
    """
    table = collect(book).numbers
    table.loc[table["verdict"] == SIMULATED, ["recomputed", "from_authors_fits"]] = None
    table[CSV_COLUMNS].to_csv(path, lineterminator="\n")


def _notebooks(book: Path) -> list[Path]:
    """In a book, those in its table of contents: a reader's copy of a chapter is not among them."""
    paths = sorted(book.rglob("*.ipynb"))
    if book.name == "book" and (book.parent / "_toc.yml").is_file():
        listed = {book.parent / f"{name}.ipynb" for name in listed_pages(book.parent)}
        return [path for path in paths if path in listed]
    return [
        p for p in paths if not any(x.startswith((".", "_")) for x in p.relative_to(book).parts)
    ]


def _records(cells: list[Any]) -> Iterator[Row]:
    for cell in cells:
        for output in cell.get("outputs", []):
            if record := output.get("metadata", {}).get(METADATA_KEY):
                yield record


def _title(cells: list[Any]) -> str:
    texts = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return next((line[2:] for text in texts for line in text.splitlines() if line[:2] == "# "), "")


def nearest_book() -> Path:
    """The book in which this runs, or else the one that came with the library."""
    here = Path.cwd()
    for folder in [here, *here.parents]:
        if (folder / "_toc.yml").is_file() and (folder / "book").is_dir():
            return folder / "book"
    return PROJECT / "book"
