"""The folder of results. Nothing in it is replaced unasked, and never an input."""

import csv
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from freqlearn.reading.sheets import RESULTS, is_result
from freqlearn.wording import typed

REPORT, POOLED = "report.html", "hierarchical.csv"


def result_files(hierarchical: bool) -> list[str]:
    return [name for name in (*RESULTS, REPORT) if hierarchical or name != POOLED]


def check_folder(
    folder: Path, names: list[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a folder that cannot take the results, before any work is done."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is a file. Name a folder for the results.")
    earlier = [folder / name for name in names if (folder / name).exists()]
    for source in inputs:
        if any(file.samefile(source) for file in earlier):
            raise FileExistsError(f"The results would replace {source}. Name another folder.")
    if earlier and not overwrite:
        raise FileExistsError(
            f"{folder} already has {', '.join(file.name for file in earlier)}. "
            f"Name another folder, or add {typed(overwrite=True)}."
        )
    if folders := [file for file in earlier if file.is_dir()]:
        raise IsADirectoryError(f"{folders[0]} is a folder. Name another folder for the results.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        problem = f"Nothing can be written to {folder} ({error.strerror}). Name another folder."
        raise PermissionError(problem) from None


def write_results(
    folder: Path, tables: Mapping[str, pd.DataFrame], report: str, overwrite: bool
) -> None:
    """Write all the files, or if that fails, none."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        stage = Path(temporary)
        for name, table in tables.items():
            _write_csv(table, stage / name)
        (stage / REPORT).write_text(report, encoding="utf-8")
        check_folder(
            folder, [*tables, REPORT], overwrite
        )  # another run may have finished meanwhile
        for name in (*tables, REPORT):
            (stage / name).replace(folder / name)
    if overwrite and POOLED not in tables and is_result(folder / POOLED):
        (folder / POOLED).unlink()  # it would pass for a part of these results


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """Each distinct value is put into words once, which makes this far quicker than pandas'."""
    columns = []
    for _, column in table.items():
        codes, distinct = pd.factorize(column)
        texts = pd.Series(list(map(str, distinct.tolist())), dtype=object)
        if not pd.api.types.is_numeric_dtype(column):  # no text may be a spreadsheet formula
            texts = texts.str.replace(r"^(?!-\d+$)(\s*[=+\-@])", r"'\1", regex=True)
        columns.append(np.append(texts.to_numpy(), "")[codes])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table.columns)
        writer.writerows(zip(*columns, strict=True))
