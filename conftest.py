"""Which notebooks are checked, and how the tests share the cores."""

import os
import signal
import sys
import tempfile
from functools import cache

import pytest

from freqlearn.paths import PROJECT, SHARED_FITS_VARIABLE
from freqlearn.site.chapters import read_chapter
from freqlearn.site.execution import KERNEL_ENVIRONMENT
from freqlearn.studies import SIMULATED_VARIABLE
from freqlearn.studies.downloads import DataUnavailableError, fetch_all

os.environ.update(KERNEL_ENVIRONMENT, FREQLEARN_OFFLINE="1")
os.environ.pop(SIMULATED_VARIABLE, None)
# A shell has its background jobs ignore Ctrl-C, which several tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@cache
def why_no_data():
    try:
        fetch_all()
    except DataUnavailableError as error:
        return str(error).partition(",")[0].splitlines()[0].rstrip(".")
    return None


def needs_data(notebook):
    return read_chapter(notebook.parent, notebook.stem).needs_data


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # the workers inherit the name
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["CHAPTERS_FITS"] = folder.name


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Chapters share their fits, as in a build. Other tests make their own."""
    is_chapter = item.path.suffix == ".ipynb"
    os.environ[SHARED_FITS_VARIABLE] = os.environ["CHAPTERS_FITS"] if is_chapter else ""


def pytest_addoption(parser):
    parser.addoption(
        "--simulated",
        action="store_true",
        help="run the data chapters on the simulated cohort even though the data are here",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not (why_no_data() or config.getoption("simulated")):
        items[:] = [item for item in items if not item.get_closest_marker("simulated")]
    uncheckable = {
        path
        for path in {item.path for item in items}
        if path.suffix == ".ipynb" and why_no_data() and needs_data(path)
    }
    items[:] = [item for item in items if item.path not in uncheckable]
    # A notebook's cells share a kernel, a module's tests its fixtures, and browser tests one site.
    for item in items:
        if not item.get_closest_marker("simulated"):
            uses_site = "site" in getattr(item, "fixturenames", ())
            group = "site" if uses_site else f"{item.path.parent.name}-{item.path.stem}"
            item.add_marker(pytest.mark.xdist_group(group))


def pytest_terminal_summary(terminalreporter):
    if why_no_data():
        terminalreporter.section("skipped without the data")
        terminalreporter.line(f"{why_no_data()}; `freqlearn data` downloads it.")
        terminalreporter.line(
            "The stored outputs of these chapters were not compared. "
            "tests/test_book.py runs them on the simulated cohort instead."
        )
        for path in sorted(PROJECT.glob("book/*/*.ipynb")):
            if needs_data(path):
                terminalreporter.line(f"  {path.relative_to(PROJECT)}")


@pytest.fixture(autouse=True)
def _real_data_by_default(monkeypatch, request):
    """A test that calls use_simulated() does not affect the next.

    The loaders' examples show only shapes, so the simulated cohort lets them run everywhere.
    """
    loader_example = isinstance(request.node, pytest.DoctestItem) and ".load_" in request.node.name
    monkeypatch.setenv(SIMULATED_VARIABLE, str(int(loader_example)))


@pytest.fixture(autouse=True)
def _no_figure_left_open():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
