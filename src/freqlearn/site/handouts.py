"""What a reader with only the website needs: the library, the course, and notebooks that say so."""

import os
import posixpath
import re
import zipfile
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import nbformat
from wheel.wheelfile import WheelFile

import freqlearn
from freqlearn.paths import PROJECT
from freqlearn.site import BuildError
from freqlearn.site.chapters import page_names
from freqlearn.site.copies import book_files
from freqlearn.site.sources import site_anchor

INSTALL_PAGE = "book/reference/install.html"
#: The branch that holds the site's ``_sources``, because Colab opens only what is on GitHub.
NOTEBOOK_BRANCH = "notebooks"
_LINK = re.compile(r"(?<=\]\()([^()#:\s]+)\.(?:ipynb|md)(#[^()\s]+)?(?=\))")


class Addresses(NamedTuple):
    """Where the book is published."""

    repository: str  # OWNER/NAME on GitHub, or empty
    site: str  # ending in a slash, or empty

    @classmethod
    def from_environment(cls) -> Addresses:
        repository, site = (
            os.environ.get(f"FREQLEARN_{x}", "") for x in ("REPOSITORY", "SITE_URL")
        )
        if repository and not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
            raise BuildError("FREQLEARN_REPOSITORY is a GitHub repository, written as OWNER/NAME.")
        if site and not re.fullmatch(r"https?://[\w.:/~%-]+", site):
            raise BuildError("FREQLEARN_SITE_URL is an address, such as https://example.org/book/.")
        owner, _, name = repository.partition("/")
        site = site or (repository and f"https://{owner}.github.io/{name}")
        return cls(repository, site and f"{site.rstrip('/')}/")


def write_handouts(project: Path, site: Path) -> None:
    """Write ``downloads/``, and prepare the notebooks that the download buttons give."""
    wheel, address = _write_wheel(site / "downloads"), Addresses.from_environment().site
    with zipfile.ZipFile(wheel.with_name("course.zip"), "w", zipfile.ZIP_DEFLATED) as course:
        for file in book_files(project):
            course.write(project / file, f"course/{file}")
        course.write(wheel, f"course/{wheel.name}")
    if address:  # Binder installs from this
        requirement = f"{address}downloads/{wheel.name}\n"
        (site / "_sources" / "requirements.txt").write_text(requirement, encoding="utf-8")
    for file in [f"{name}.ipynb" for name in page_names(project)]:
        if (project / file).exists():
            notebook = nbformat.read(project / file, 4)
            _make_standalone(notebook, file, address, wheel.name)
            nbformat.write(notebook, site / "_sources" / file)


def _write_wheel(folder: Path) -> Path:
    """Repack the installed library, which works without its source tree too."""
    installed, package = distribution("freqlearn"), Path(freqlearn.__file__).parent
    stem = f"freqlearn-{installed.version}"
    folder.mkdir(exist_ok=True)
    files = {
        f"freqlearn/{path.relative_to(package).as_posix()}": path
        for path in package.rglob("*")
        if path.is_file() and not {"__pycache__", "_project"} & set(path.relative_to(package).parts)
    }
    # Only the book's own tables: a checkout keeps the participants' files in data/raw.
    tables = ("*.csv", "published/*.csv", "stored/*.csv", "forecasts/*")
    carried = [path for pattern in tables for path in (PROJECT / "data").glob(pattern)]
    for path in [*carried, *(PROJECT / file for file in book_files(PROJECT))]:
        files[f"freqlearn/_project/{path.relative_to(PROJECT).as_posix()}"] = path
    with WheelFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, path in sorted(files.items()):
            wheel.write(str(path), name)
        licences = [f"licenses/{name}" for name in installed.metadata.get_all("License-File", [])]
        for name in ["METADATA", "WHEEL", "entry_points.txt", *licences]:
            wheel.writestr(f"{stem}.dist-info/{name}", installed.read_text(name) or "")
    return folder / f"{stem}-py3-none-any.whl"


def _make_standalone(notebook: nbformat.NotebookNode, file: str, address: str, wheel: str) -> None:
    new = nbformat.v4
    if address:
        install = [
            new.new_markdown_cell(
                f"This chapter of [the book]({address}) needs its library. The next cell installs "
                f"it if it is missing. [Installing]({address}{INSTALL_PAGE}) has other ways."
            ),
            new.new_code_cell(
                "import importlib.util\n\nif not importlib.util.find_spec('freqlearn'):\n"
                f"    %pip install --quiet {address}downloads/{wheel}"
            ),
        ]
    else:
        install = [
            new.new_markdown_cell(
                f"This chapter needs the library `freqlearn`. Download `{wheel}` from the page "
                f"*Installing* of the book's website, and run `python -m pip install {wheel}`. "
                "Links to other chapters work only in the whole course, which is on that page too."
            )
        ]

    def to_site(link: re.Match[str]) -> str:
        page = posixpath.normpath(posixpath.join(posixpath.dirname(file), link[1]))
        return f"{address}{page}.html{site_anchor(link[2] or '')}"

    for cell in notebook.cells if address else []:
        if cell.cell_type == "markdown":
            cell.source = _LINK.sub(to_site, cell.source)
        for data in [output.data for output in cell.get("outputs", []) if "data" in output]:
            if "text/markdown" in data:
                data["text/markdown"] = _LINK.sub(to_site, data["text/markdown"])
    notebook.cells[:0] = install
    notebook.nbformat_minor = max(notebook.nbformat_minor, new.nbformat_minor)
