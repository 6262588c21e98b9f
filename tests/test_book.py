"""The stored notebooks. nbval compares their outputs; these tests cover what it lets through."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import freqlearn
from freqlearn import ledger
from freqlearn.exercises import RIGHT, answer_key
from freqlearn.paths import PROJECT
from freqlearn.site.chapters import page_names, read_chapter, read_chapters
from freqlearn.site.execution import run_chapters

CHAPTERS = read_chapters(PROJECT)
# These only hand out or list. Like the pages that sum up, they teach no analysis.
NO_EXERCISES = re.compile(r"assignment|reference/")
ANALYSES = [c for c in CHAPTERS if not c.summarises and not NO_EXERCISES.search(c.name)]


def each(chapters):
    return pytest.mark.parametrize("chapter", chapters, ids=lambda chapter: chapter.name)


def test_every_page_is_in_the_table_of_contents():
    files = [path for suffix in ("md", "ipynb") for path in PROJECT.glob(f"book/**/*.{suffix}")]
    names = [path.relative_to(PROJECT).with_suffix("").as_posix() for path in files]
    assert sorted(name for name in names if "/." not in name) == sorted(page_names(PROJECT))


@each(CHAPTERS)
def test_stored_from_one_clean_run_on_the_real_data(chapter):
    counts = [cell.execution_count for cell in chapter.code_cells]
    assert counts == list(range(1, len(counts) + 1))
    assert not chapter.is_simulated
    for cell in chapter.code_cells:
        # A chapter's opening is filled in by a later cell, which repeats it for nbval to check.
        if "plots.Opening()" not in cell.source:
            assert not re.search("nbval", f"{cell.source} {cell.metadata}", re.IGNORECASE)
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr", output.text
            assert "image/png" not in output.get("data", {}) or output.metadata.get("alt")
            # nbval cannot see a number in a row that pandas hides.
            assert not re.search(r"\[\d+ rows x \d+ columns\]", str(output.get("data")))


@each(ANALYSES)
def test_has_objectives_a_time_and_exercises_with_solutions(chapter):
    prose = [cell.source for cell in chapter.notebook.cells if cell.cell_type == "markdown"]
    opening = " ".join(prose[:3])
    assert re.search(r"objectives|you (will|can)", opening, re.IGNORECASE)
    assert re.search(r"\d+\s+min", opening)
    exercises = re.findall(r"\*\*Exercise \d", " ".join(prose))
    solutions = [cell for cell in chapter.code_cells if "solution" in cell.metadata.get("tags", [])]
    assert len(solutions) >= len(exercises) >= 2
    cells = chapter.notebook.cells
    for number, solution in enumerate(solutions, 1):
        assert cells[cells.index(solution) - 1].source.startswith(
            f"# Your answer to exercise {number}"
        )
        assert solution.source.startswith(f"# Solution {number}. ")
        assert f"@exercises.solution({number})" in solution.source
        assert "hide-cell" in solution.metadata.tags
        assert solution.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}
        # JupyterLab shows the first line of a folded output.
        label, *shown = (output.data["text/plain"] for output in solution.outputs)
        assert "is hidden" in label and shown
        has_check = (chapter.name.removeprefix("book/"), number) in answer_key()
        assert (
            has_check
            == (RIGHT in shown)
            == ("my_answer" in cells[cells.index(solution) - 1].source)
        )


@each(CHAPTERS)
def test_code_that_the_site_hides_is_folded_in_jupyterlab(chapter):
    for cell in chapter.code_cells:
        if {"hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
            assert cell.metadata.jupyter.source_hidden


@each(CHAPTERS)
def test_links_name_headings_as_jupyterlab_does(chapter):
    for target, anchor in re.findall(r"\]\(([^()#:\s]*)#([^()\s]+)\)", str(chapter.notebook.cells)):
        if not target.endswith(".md"):
            file = (PROJECT / chapter.file).parent / (target or Path(chapter.file).name)
            cells = read_chapter(file.parent, file.stem).notebook.cells
            prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
            assert anchor in [x.replace(" ", "-") for x in re.findall(r"(?m)^#+ (.+)", prose)]


@pytest.mark.simulated
@each([chapter for chapter in CHAPTERS if chapter.needs_data])
def test_runs_on_the_simulated_cohort(chapter, tmp_path, monkeypatch):
    monkeypatch.setenv("FREQLEARN_DATA", str(tmp_path / "no data"))
    (tmp_path / chapter.file).parent.mkdir(parents=True)
    fresh = read_chapter(PROJECT, chapter.name)
    run_chapters([fresh], tmp_path, simulated=True)
    for cell in fresh.code_cells:
        for output in cell.outputs:
            assert output.get("name") != "stderr", output.text
            assert output.get("metadata", {}).get("freqlearn_ledger", {}).get("simulated", True)
            data = output.get("data", {})
            if "image/png" in data or "Markdown object" in data.get("text/plain", ""):
                assert "SIMULATED DATA" in str(data)


def test_nbval_fails_when_a_learning_rule_is_changed(tmp_path):
    """The ordinary nbval run shows that the same chapter passes with the rule as it is."""
    package = shutil.copytree(Path(freqlearn.__file__).parent, tmp_path / "src/freqlearn")
    shutil.copytree(PROJECT / "data", tmp_path / "data", ignore=shutil.ignore_patterns("raw"))
    rules = package / "models/decay.py"
    source = rules.read_text(encoding="utf-8")
    assert "value *= 1 - decay" in source
    rules.write_text(source.replace("*= 1 - decay", "*= 1 - 0.9 * decay"), encoding="utf-8")
    shutil.copy(PROJECT / "book/classroom/own-data.ipynb", tmp_path)
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-x", "own-data.ipynb"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        encoding="utf-8",
    )
    assert finished.returncode == 1
    assert "Cell outputs differ" in finished.stdout


def test_the_readme_the_front_page_and_the_article_give_one_answer():
    def plain(text):
        return " ".join(text.replace("**", "").split())

    answer = plain(read_chapter(PROJECT, "book/index").notebook.cells[2].source.split("\n\n")[0])
    assert answer.count(". ") == 2
    assert answer in plain((PROJECT / "README.md").read_text(encoding="utf-8"))[:500]
    assert answer in plain(read_chapter(PROJECT, "book/article").notebook.cells[-1].source)


def test_a_summary_refuses_a_chapter_that_was_saved_without_its_results(tmp_path):
    chapter = read_chapter(PROJECT, "book/beyond/commitment")
    for cell in chapter.code_cells:
        cell.outputs = []
    nbformat.write(chapter.notebook, tmp_path / "commitment.ipynb")
    with pytest.raises(ValueError, match="saved without its results"):
        ledger.findings("commitment", tmp_path)
