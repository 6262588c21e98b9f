"""``freqlearn build``. All work happens in a copy, so a failure leaves everything as it was."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import psutil

from freqlearn.site import BuildError
from freqlearn.site.chapters import Chapter, read_chapters, select
from freqlearn.site.copies import copy_book
from freqlearn.site.execution import run_chapters, without_colour
from freqlearn.site.handouts import Addresses
from freqlearn.studies import SIMULATED_VARIABLE
from freqlearn.studies.downloads import DataUnavailableError, fetch_all

SWITCH = "import freqlearn.studies\n\nfreqlearn.studies.use_simulated()\n\n"


def find_project(folder: Path) -> Path:
    """The nearest folder, from `folder` upwards, that holds a book."""
    for candidate in [folder, *folder.parents]:
        if (candidate / "_toc.yml").is_file():
            return candidate
    raise BuildError(
        f"There is no _toc.yml in {folder}. Change to the book's folder, "
        "or make one with `freqlearn init DIR`."
    )


def build(
    project: Path,
    only: list[str] | None = None,
    *,
    execute: bool = True,
    simulated: bool = False,
    update: bool = False,
) -> Path:
    """Run the chapters, write the site to ``_build/html`` and return that folder."""
    if simulated and update:
        raise BuildError("Simulated outputs are never stored, so --update needs the real data.")
    if not execute and (simulated or update or only):
        raise BuildError("--no-execute goes with neither --simulated, --update nor chapter names.")
    start = time.perf_counter()
    site = project / "_build" / "html"
    site.parent.mkdir(exist_ok=True)
    Addresses.from_environment()  # a mistake in them should not wait for the end
    _clear_dead_stages(site)
    with tempfile.TemporaryDirectory(prefix=f".stage-{os.getpid()}-", dir=site.parent) as temporary:
        stage = Path(temporary)
        copy_book(project, stage)
        chapters = read_chapters(stage)
        originals = {chapter.file: (stage / chapter.file).read_bytes() for chapter in chapters}
        summaries = [chapter for chapter in chapters if chapter.summarises]
        wanted = select(chapters, only) if only else chapters
        analyses = [chapter for chapter in wanted if execute and not chapter.summarises]
        if simulated:
            _label_simulated(chapters, stage)
        else:
            analyses = _those_with_their_data(analyses)

        run_chapters(analyses, stage, simulated=simulated)
        run_chapters(summaries, stage, simulated=simulated)
        if update and (fake := [c.file for c in analyses if c.is_simulated]):
            raise BuildError(f"{fake[0]} calls use_simulated(), and such outputs are never stored.")
        _render(stage, simulated)

        if site.exists():
            site.rename(stage / "previous")
        (stage / "_build" / "html").rename(site)
        # Or a later plain `jupyter-book build` would take these pages for its own.
        shutil.rmtree(site.parent / ".doctrees", ignore_errors=True)
        if update:
            for chapter in analyses + summaries:
                _store(chapter.file, originals[chapter.file], stage, project)
    print(f"Built in {time.perf_counter() - start:.0f} s: {site / 'index.html'}")
    return site


def _clear_dead_stages(site: Path) -> None:
    """A build that was killed could not remove its folder. One that is still running keeps it."""
    for stage in site.parent.glob(".stage-*"):
        owner = re.match(r"\.stage-(\d+)-", stage.name)
        if not (owner and psutil.pid_exists(int(owner[1]))):
            shutil.rmtree(stage, ignore_errors=True)


def _those_with_their_data(chapters: list[Chapter]) -> list[Chapter]:
    stored = [chapter.file for chapter in chapters if chapter.needs_data]
    try:
        if stored:
            fetch_all()
    except DataUnavailableError as error:
        print(error, "Without the data, these chapters keep their stored outputs:", sep="\n")
        print(*(f"  {file}" for file in stored), sep="\n")
        print("`freqlearn build --simulated` runs them on a simulated cohort.", flush=True)
        return [chapter for chapter in chapters if not chapter.needs_data]
    return chapters


def _label_simulated(chapters: list[Chapter], stage: Path) -> None:
    """Drop the real outputs, and have each downloaded notebook say what it ran on."""
    for chapter in chapters:
        if chapter.needs_data or chapter.gives_verdicts:
            for cell in chapter.code_cells:
                cell.update(outputs=[], execution_count=None)
            # Added to the first code cell, so that cell numbers in messages stay the reader's.
            first = chapter.code_cells[0]
            first.source = SWITCH + first.source
            nbformat.write(chapter.notebook, stage / chapter.file)


def _render(stage: Path, simulated: bool) -> None:
    print("Writing the site...", flush=True)
    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    finished = subprocess.run(
        [*jupyter_book, "build", ".", "--warningiserror", "--keep-going", "--quiet"],
        cwd=stage,
        env=os.environ | {SIMULATED_VARIABLE: str(int(simulated))},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        # The traceback that follows Sphinx's warnings only says that there were some.
        problems = finished.stderr.partition("Traceback (most recent call last)")[0].strip()
        problems = (problems or finished.stderr).replace(f"{stage}{os.sep}", "")
        # MyST-NB counts 10,000 lines to a cell.
        problems = re.sub(r"\.ipynb:(\d+)\d{4}:", r".ipynb, cell \1:", without_colour(problems))
        raise BuildError(f"Jupyter Book found problems:\n{problems}")


def _store(file: str, original: bytes, stage: Path, project: Path) -> None:
    if (project / file).read_bytes() != original:
        print(f"{file} was edited during the build, so it is not updated.")
    elif (stage / file).read_bytes() != original:
        (stage / file).replace(project / file)
        print(f"Updated {file}")
