"""The book's notebooks, and what each of them needs."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import nbformat
import yaml
from nbformat import NotebookNode
lazy from sphinx_external_toc.parsing import MalformedError

from freqlearn.paths import listed_pages
from freqlearn.site import BuildError
from freqlearn.studies import SIMULATED_BANNER

_LOADER = re.compile(r"\bload_(trials|participants|ratings|authors_fits)\b")


@dataclass
class Chapter:
    """A notebook, read into memory. `name` is its path in ``_toc.yml``, without a suffix."""

    name: str
    notebook: NotebookNode

    @property
    def file(self) -> str:
        """The notebook's path from the project's folder."""
        return f"{self.name}.ipynb"

    @property
    def code_cells(self) -> list[NotebookNode]:
        """The cells that run."""
        return [cell for cell in self.notebook.cells if cell.cell_type == "code"]

    @property
    def needs_data(self) -> bool:
        """Whether it loads the papers' participants."""
        return any(_LOADER.search(cell.source) for cell in self.code_cells)

    @property
    def gives_verdicts(self) -> bool:
        """Whether it hands results to the ledger."""
        outputs = [output for cell in self.code_cells for output in cell.outputs]
        return any("freqlearn_ledger" in output.get("metadata", {}) for output in outputs)

    @property
    def summarises(self) -> bool:
        """Whether it reads other chapters' outputs: it collects the ledger, or is in ``book/``."""
        collects = any("ledger.collect(" in cell.source for cell in self.code_cells)
        return collects or PurePosixPath(self.name).parent.name == "book"

    @property
    def is_simulated(self) -> bool:
        """Whether its outputs come from the simulated cohort."""
        return any(
            SIMULATED_BANNER in output.get("data", {}).get("text/plain", "")
            or "'simulated': True" in str(output.get("metadata"))
            for cell in self.code_cells
            for output in cell.outputs
        )


def page_names(project: Path) -> list[str]:
    """`listed_pages`, or a sentence if they cannot be read."""
    try:
        return listed_pages(project)
    except (yaml.YAMLError, MalformedError) as error:
        raise BuildError(f"_toc.yml cannot be read: {error}") from None


def read_chapter(project: Path, name: str) -> Chapter:
    """One notebook of the project."""
    try:
        return Chapter(name, nbformat.read(project / f"{name}.ipynb", as_version=4))
    except (ValueError, nbformat.ValidationError) as error:
        raise BuildError(f"{name}.ipynb is not a readable notebook: {error}") from None


def read_chapters(project: Path) -> list[Chapter]:
    """The notebooks in ``_toc.yml``, in order."""
    names = [name for name in page_names(project) if (project / f"{name}.ipynb").exists()]
    return [read_chapter(project, name) for name in names]


def select(chapters: list[Chapter], wanted: list[str]) -> list[Chapter]:
    """The chapters named by a path, a file name or a part, such as ``primer``."""
    chosen = set()
    for pattern in wanted:
        piece = Path(pattern).as_posix().removesuffix(".ipynb")
        found = {chapter.name for chapter in chapters if f"/{piece}/" in f"/{chapter.name}/"}
        if not found:
            names = "\n  ".join(chapter.name for chapter in chapters)
            raise BuildError(f"No chapter is called {pattern!r}. _toc.yml lists:\n  {names}")
        chosen |= found
    return [chapter for chapter in chapters if chapter.name in chosen]
