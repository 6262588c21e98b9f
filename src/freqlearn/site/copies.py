"""Copies of the book: for a build to work in, and for a reader."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import nbformat

from freqlearn.paths import PROJECT
from freqlearn.site import BuildError
from freqlearn.site.chapters import page_names, read_chapters

_SETTINGS = ["_config.yml", "_toc.yml"]
_TO_INSTRUCTORS = r"\[([^\]]*)\]\([^)]*instructor[^)]*\)"


def book_files(project: Path) -> list[str]:
    """Only the book itself: an instructor may keep a class's files or answers beside it."""
    pages = [f"{name}.{suffix}" for name in page_names(project) for suffix in ("ipynb", "md")]
    return _matching(project, [*_SETTINGS, *pages, "book/_static/**/*"])


def copy_book(project: Path, folder: Path, files: Iterable[str] | None = None) -> None:
    """Copy these files, or all of ``book/``, without their read-only permissions."""
    for file in files or _matching(project, [*_SETTINGS, "book/**/*"]):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(project / file, folder / file)


def init(folder: Path, *, student: bool = False) -> None:
    """Put a copy of the book in a new or empty folder; for a `student`, without the answers."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise BuildError(f"{folder} already exists and is not an empty folder. Name a new one.")
    files = book_files(PROJECT)
    copy_book(PROJECT, folder, [file for file in files if not (student and "instructor" in file)])
    if student:
        _remove_answers(folder)


def _matching(project: Path, patterns: list[str]) -> list[str]:
    found = [
        path for pattern in patterns for path in sorted(project.glob(pattern)) if path.is_file()
    ]
    within = [path.relative_to(project) for path in found]
    return [
        x.as_posix() for x in within if not {".ipynb_checkpoints", "__pycache__"} & set(x.parts)
    ]


def _remove_answers(folder: Path) -> None:
    for path in [folder / "_toc.yml", *folder.glob("book/**/*.md")]:
        path.write_text(_for_students(path.read_text(encoding="utf-8")), encoding="utf-8")
    for chapter in read_chapters(folder):
        cells = chapter.notebook.cells
        cells[:] = [cell for cell in cells if "solution" not in cell.metadata.get("tags", [])]
        for cell in cells:
            if cell.cell_type == "markdown":
                cell.source = _for_students(cell.source)
        nbformat.write(chapter.notebook, folder / chapter.file)


def _for_students(text: str) -> str:
    """Without folded answers, and without the lines and links that lead to instructors' pages."""
    text = re.sub(r"(?s)<details>\s*<summary>Answers</summary>.*?</details>\s*", "", text)
    text = re.sub(rf"(?m)^( *- file: .*instructor|\|.*{_TO_INSTRUCTORS}).*\n?", "", text)
    return re.sub(_TO_INSTRUCTORS, r"\1", text)
