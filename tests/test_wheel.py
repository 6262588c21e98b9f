"""The wheel carries the book, and works away from the checkout."""

import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from freqlearn.paths import PROJECT
from freqlearn.site.chapters import page_names


def test_an_unpacked_wheel_hands_out_the_book_and_carries_no_raw_data(tmp_path):
    [wheel] = WheelBuilder(str(PROJECT)).build(directory=str(tmp_path), versions=["standard"])
    installed = tmp_path / "bibliothèque Python"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
    tables = {path.relative_to(installed).parent.as_posix() for path in installed.rglob("*.csv")}
    assert tables == {
        f"freqlearn/_project/data{x}" for x in ("", "/published", "/stored", "/forecasts")
    }

    code = """
from freqlearn import cli, ledger, paths
from freqlearn.studies.downloads import data_folder
assert not paths.IN_CHECKOUT and paths.PROJECT not in data_folder().parents
assert len(ledger.published())
assert cli.main(["init", "course"]) == 0
"""
    environment = os.environ | {"PYTHONPATH": str(installed), "FREQLEARN_DATA": ""}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    pages = [
        page for page in (tmp_path / "course/book").rglob("*") if page.suffix in (".md", ".ipynb")
    ]
    assert len(pages) == len(page_names(PROJECT))
