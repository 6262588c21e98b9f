"""What the built site hands to someone who has nothing else. It is built as owner/book."""

import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest

from freqlearn.paths import PROJECT
from freqlearn.site import BuildError
from freqlearn.site.chapters import page_names, read_chapters
from freqlearn.site.handouts import Addresses

SITE = "https://owner.github.io/book/"


def test_the_course_and_its_wheel_work_away_from_the_checkout(site, tmp_path):
    with zipfile.ZipFile(site / "downloads/course.zip") as archive:
        archive.extractall(tmp_path)
    course, library = tmp_path / "course", tmp_path / "library"
    assert page_names(course) == page_names(PROJECT)
    [wheel] = course.glob("*.whl")
    assert f"pip install {wheel.name}" in (course / "book/reference/install.md").read_text("utf-8")
    subprocess.run([sys.executable, "-m", "wheel", "unpack", wheel, "-d", library], check=True)
    [library] = library.iterdir()
    tables = {path.parent.name for path in library.rglob("*.csv")}
    assert tables == {"data", "published", "stored", "forecasts"}
    code = """
from importlib.metadata import distribution
from freqlearn import cli, ledger, paths
from freqlearn.studies import new
assert not paths.IN_CHECKOUT and distribution("freqlearn").entry_points.names == {"freqlearn"}
assert ledger.collect().numbers["recomputed"].notna().all() and len(new.stored_forecasts())
assert cli.main(["init", "again"]) == 0
"""
    environment = os.environ | {"PYTHONPATH": str(library)}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)


def test_a_downloaded_chapter_installs_the_library_and_links_to_the_site(site):
    for chapter in read_chapters(PROJECT):
        link = f"_sources/{chapter.file}"
        page = (site / f"{chapter.name}.html").read_text(encoding="utf-8")
        assert link in page
        assert f"colab.research.google.com/github/owner/book/blob/notebooks/{chapter.file}" in page
        assert "mybinder.org/v2/gh/owner/book/notebooks" in page
        cells = nbformat.read(site / link, 4).cells
        install, *code = (cell.source for cell in cells if cell.cell_type == "code")
        assert (site / install.rpartition(SITE)[2]).is_file()
        assert code == [cell.source for cell in chapter.code_cells]
        prose = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
        for target in re.findall(r"\]\(([^()#\s]+)", prose):
            assert target.startswith("https://")
            assert not target.startswith(SITE) or (site / target.removeprefix(SITE)).exists()


@pytest.mark.parametrize(("name", "value"), [("REPOSITORY", "book"), ("SITE_URL", "https://a; b")])
def test_an_address_that_is_none_is_refused(monkeypatch, name, value):
    monkeypatch.setenv(f"FREQLEARN_{name}", value)
    with pytest.raises(BuildError, match=name):
        Addresses.from_environment()
