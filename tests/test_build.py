"""`freqlearn build` and `freqlearn init`, on a toy book with the real configuration."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from freqlearn import cli
from freqlearn.paths import PROJECT
from freqlearn.site.chapters import read_chapters
from freqlearn.site.lab import write_start_page

LOADER = """
from freqlearn.studies import is_simulated
def load_trials():
    return "stand-ins" if is_simulated() else "people"
print("cohort:", load_trials())
"""
FIGURE = """
import matplotlib.pyplot as plt
from freqlearn import plots
plots.show(plt.subplots()[0], caption="Nothing yet.", alt="Axes with <no> data")
"""
SUMMARY = """
import nbformat
print("seen:", nbformat.read("part/sums.ipynb", 4).cells[1].outputs[0].text)
"""


def write(project, name, *sources):
    stored = [new_output("stream", name="stdout", text="stored\n")]
    cells = [new_code_cell(source, outputs=stored, execution_count=1) for source in sources]
    notebook = new_notebook(cells=[new_markdown_cell("# Title"), *cells])
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, project / "book" / f"{name}.ipynb")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def html(project, name):
    return (project / f"_build/html/book/{name}.html").read_text(encoding="utf-8")


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = tmp_path / "cours d'été"
    (project / "book/part").mkdir(parents=True)
    shutil.copytree(PROJECT / "book/_static", project / "book/_static")
    config = yaml.safe_load((PROJECT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["config"]["freqlearn_page_writers"] = []
    (project / "_config.yml").write_text(yaml.dump(config))
    chapters = [{"file": "book/part/sums"}, {"file": "book/part/people"}]
    toc = {"format": "jb-book", "root": "book/index", "chapters": chapters}
    (project / "_toc.yml").write_text(yaml.dump(toc))
    write(project, "index", SUMMARY)
    write(project, "part/sums", "print(6 * 7)")
    write(project, "part/people", LOADER)
    (project / "_build/html").mkdir(parents=True)
    (project / "_build/html/last-good.html").write_text("good")
    monkeypatch.setenv("FREQLEARN_DATA", str(tmp_path / "no data"))
    monkeypatch.chdir(project)
    return project


def test_without_data_the_other_chapters_run_and_the_summary_sees_them(project, capsys):
    write(project, "part/sums", "print(6 * 7)", FIGURE)
    before = contents(project / "book")
    assert cli.main(["build"]) == 0
    assert "stored outputs:\n  book/part/people.ipynb\n" in capsys.readouterr().out
    assert "seen: 42" in html(project, "index")
    assert "cohort: " not in html(project, "part/people")
    assert 'alt="Axes with &lt;no&gt; data"' in html(project, "part/sums")
    assert "Simulated data" not in html(project, "index")
    assert (project / "_build/html/ledger.csv").exists()
    assert not (project / "_build/html/last-good.html").exists()
    assert contents(project / "book") == before


def test_a_simulated_build_says_so_on_every_page_and_download(project):
    shutil.copy(PROJECT / "book/don2019/ex-ante.ipynb", project / "book/part/sums.ipynb")
    [_, verdicts, _] = read_chapters(project)
    assert verdicts.gives_verdicts and not verdicts.needs_data
    verdicts.notebook.cells = [new_markdown_cell("# Title"), *verdicts.code_cells]
    nbformat.write(verdicts.notebook, project / verdicts.file)
    write(project, "index", "pass")
    assert cli.main(["build", "--simulated", "people"]) == 0
    assert ",match," not in (project / "_build/html/ledger.csv").read_text(encoding="utf-8")
    assert "cohort: stand-ins" in html(project, "part/people")
    for name in ["index", "part/sums", "part/people"]:
        assert "Simulated data" in html(project, name)
    download = project / "_build/html/_sources/book/part/people.ipynb"
    assert "**Simulated data.**" in download.read_text(encoding="utf-8")


def test_update_stores_the_named_chapters_but_spares_one_edited_meanwhile(project, monkeypatch):
    monkeypatch.setattr("freqlearn.site.build.fetch_all", list)
    index = project / "book/index.ipynb"
    write(project, "part/people", LOADER, f"open({str(index)!r}, 'a').write(' ')")
    assert cli.main(["build", "--update", "people"]) == 0
    texts = [chapter.code_cells[0].outputs[0].text for chapter in read_chapters(project)]
    assert texts == ["stored\n", "stored\n", "cohort: people\n"]


def test_simulated_outputs_are_never_stored(project, capsys):
    write(
        project, "part/sums", "print(1)", "from freqlearn import studies\nstudies.use_simulated()"
    )
    before = contents(project)
    assert cli.main(["build", "--simulated", "--update"]) == 1
    assert cli.main(["build", "--update"]) == 1
    assert capsys.readouterr().err.count("never stored") == 2
    assert contents(project) == before


@pytest.mark.parametrize(
    ("source", "message"),
    [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "Python died")],
)
def test_a_failure_names_the_cell_and_changes_nothing(project, capsys, source, message):
    write(project, "part/sums", "x = 1", source)
    write(project, "part/people", "import time; time.sleep(600)")
    before = contents(project)
    assert cli.main(["build", "--update"]) == 1
    error = capsys.readouterr().err
    assert f"book/part/sums.ipynb, cell 3 ({source})" in error
    assert message in error
    assert contents(project) == before


def test_a_warning_fails_the_build_and_changes_nothing(project, capsys):
    notebook = new_notebook(cells=[new_markdown_cell("# Title\n\n[gone](gone.md)")])
    nbformat.write(notebook, project / "book/index.ipynb")
    before = contents(project)
    assert cli.main(["build", "--no-execute"]) == 1
    assert re.search(r"\nbook/index.ipynb, cell 1: .*gone.md", capsys.readouterr().err)
    assert contents(project) == before


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_names_the_cell_and_changes_nothing(project, tmp_path):
    started = tmp_path / "started"
    write(project, "part/sums", f"import time\nopen({str(started)!r}, 'w')\ntime.sleep(600)")
    before = contents(project)
    with subprocess.Popen(
        [sys.executable, "-m", "freqlearn", "build", "--update"],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        error = process.communicate(timeout=60)[1]
    assert error == "freqlearn: Interrupted in book/part/sums.ipynb, cell 2 (import time).\n"
    assert contents(project) == before


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_killed_build_leaves_no_kernel_running(project, tmp_path):
    started = tmp_path / "started"
    mark = f"open({str(started)!r}, 'w').write(str(os.getpid()))"
    write(project, "part/sums", f"import os, time\n{mark}\ntime.sleep(600)")
    with subprocess.Popen([sys.executable, "-m", "freqlearn", "build"]) as process:
        while not (started.exists() and started.read_text()) and process.poll() is None:
            time.sleep(0.1)
        kernel = psutil.Process(int(started.read_text()))
        process.kill()
    for _ in range(300):
        try:
            if kernel.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    kernel.kill()
    pytest.fail("the kernel is still running")


def test_an_unknown_chapter_lists_the_known_ones(project, capsys):
    assert cli.main(["build", "sum"]) == 1
    assert "book/part/sums" in capsys.readouterr().err


def test_init_refuses_a_folder_with_files_in_it(project):
    before = contents(project)
    assert cli.main(["init", str(project)]) == 1
    assert contents(project) == before


def test_a_student_copy_keeps_the_checks_and_loses_every_answer(tmp_path):
    def copy(*options):
        folder = tmp_path / str(len(options))
        assert cli.main(["init", str(folder), *options]) == 0
        pages = [folder / "_toc.yml", *folder.rglob("*.md"), *folder.rglob("*.ipynb")]
        return "".join(page.read_text(encoding="utf-8") for page in pages)

    whole, student = copy(), copy("--student")
    assert whole.count("my_answer)") == student.count("my_answer)") > 40
    for answer in ["@exercises.solution", "<summary>Answers", r"instructor[\w-]*(\.md|\.ipynb|\n)"]:
        assert re.search(answer, whole)
        assert not re.search(answer, student)
    assert not list((tmp_path / "1").rglob("instructor*"))


def test_a_copy_of_a_chapter_a_bare_notebook_and_a_killed_build_do_no_harm(project):
    shutil.copy(PROJECT / "book/don2019/ex-ante.ipynb", project / "book/part/sums.ipynb")
    chapter = read_chapters(project)[1]
    chapter.notebook.cells = [new_markdown_cell("# Title"), *chapter.code_cells]
    del chapter.notebook.metadata["language_info"]
    for name in ("sums", "sums-Copy1"):
        nbformat.write(chapter.notebook, project / f"book/part/{name}.ipynb")
    write(project, "index", "pass")
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    dead, alive = (project / f"_build/.stage-{pid}-x" for pid in (ended.pid, os.getpid()))
    dead.mkdir()
    alive.mkdir()
    assert cli.main(["build", "--no-execute"]) == 0
    assert list(project.glob("_build/.stage-*")) == [alive]
    # No address is known, so a download says in words how to install.
    first = nbformat.read(project / "_build/html/_sources/book/part/sums.ipynb", 4).cells[0]
    assert "python -m pip install freqlearn-" in first.source
    assert "colab" not in html(project, "part/sums")


def test_the_start_page_lists_the_chapters_in_order_and_keeps_a_readers_notes(project):
    write_start_page(project)
    page = nbformat.read(project / "start.ipynb", 4)
    page.cells.append(new_markdown_cell("My notes"))
    nbformat.write(page, project / "start.ipynb")
    write_start_page(project)
    listing, notes = nbformat.read(project / "start.ipynb", 4).cells
    assert re.findall(r"<(.*?)>", listing.source) == [x.file for x in read_chapters(project)]
    assert notes.source == "My notes"
