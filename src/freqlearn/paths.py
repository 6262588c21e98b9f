"""Where the book and its data files are, in a checkout and in an installed wheel."""

from pathlib import Path

lazy from sphinx_external_toc.parsing import parse_toc_yaml

_PACKAGE = Path(__file__).resolve().parent
_PACKAGED = _PACKAGE / "_project"

IN_CHECKOUT = not _PACKAGED.is_dir()
#: The folder that holds ``_config.yml``, ``_toc.yml``, ``book/`` and ``data/``.
PROJECT = _PACKAGE.parents[1] if IN_CHECKOUT else _PACKAGED
#: A build sets it to the folder through which its chapters share fits.
SHARED_FITS_VARIABLE = "FREQLEARN_SHARED_FITS"


def listed_pages(project: Path) -> list[str]:
    """Every page in a book's ``_toc.yml``, in order, without its suffix."""
    names = parse_toc_yaml(project / "_toc.yml")
    return [name.removesuffix(".ipynb").removesuffix(".md") for name in names]
