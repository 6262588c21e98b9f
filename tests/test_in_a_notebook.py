"""What a student sees in a kernel of their own, where solutions do not run unasked."""

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient

CELLS = {
    "setup": """
import os
os.environ.update(FREQLEARN_SOLUTIONS="", FREQLEARN_DATA="no data", FREQLEARN_SIMULATED="0")
import pandas as pd
from IPython.display import Markdown
import freqlearn as fl
from freqlearn import ledger, plots, studies
from freqlearn.exercises import Exercises
from freqlearn.studies import don2019
exercises, share = Exercises("primer/learning-rules"), "mine"
""",
    "unanswered": "exercises.check(2, ...)",
    "right": "exercises.check(2, pd.Series([0.54])); exercises.check(3, ' a ')",
    "wrong": "exercises.check(2, 0.5); exercises.check(2, float('nan')); exercises.check(3, 'C')",
    "not a number": "exercises.check(2, '54%'); exercises.check(2, [1, 2]); exercises.check(3, 1)",
    "early": "exercises.reveal(2)",
    "solution": """
@exercises.solution(2)
def _solution_2():
    share = 0.75 / 1.4
    exercises.check(2, share)
    return Markdown(f"It is {share:.1%}.")
""",
    "reveal": "exercises.reveal(2); print(share)",
    "no data": "trials = don2019.load_trials()",
    "no model": "x = 1\nfl.get_model('delt')",
    "scorecard": "ledger.collect().show_differences('don2019')",
    "empty scorecard": "ledger.collect('.').show_differences('don2019')",
    "real": "Markdown('People chose C.')",
    "switch": "studies.use_simulated()",
    "sentence": "Markdown('People chose C.')",
    "table": "plots.table(pd.Series([1]))",
    "figure": "plots.show(plots.subplots()[0], caption='People.', alt='People.')",
    "simulated check": "Exercises('don2019/task').check(2, -0.25)",
}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """Each cell's outputs, as text."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=manager, allow_errors=True)
    client.execute(cwd=str(tmp_path_factory.mktemp("elsewhere")), cleanup_kc=True)

    def text(output):
        data = output.get("data", {})
        rich = data.get("text/markdown") or data.get("text/html") or data.get("text/plain")
        return rich or output.get("text") or "\n".join(output.traceback)

    return {
        name: list(map(text, cell.outputs))
        for name, cell in zip(CELLS, notebook.cells, strict=True)
    }


def test_a_check_waits_for_an_answer_and_a_wrong_one_gets_a_hint(shown):
    assert shown["setup"] == shown["unanswered"] == []
    assert shown["right"] == ["Right."] * 2
    assert [text[:8] for text in shown["wrong"]] == ["Not yet."] * 3
    assert "solve for f" in shown["wrong"][0]
    assert [text[:20] for text in shown["not a number"]] == ["The check needs one "] * 3


def test_a_solution_shows_nothing_until_asked_and_overwrites_nothing(shown):
    assert "no solution 2 yet" in shown["early"][0]
    assert shown["solution"] == ["Solution 2 is hidden. To see it, run `exercises.reveal(2)`."]
    code, *_, result, variable = shown["reveal"]
    assert code == '```python\nshare = 0.75 / 1.4\nMarkdown(f"It is {share:.1%}.")\n```'
    assert (result, variable) == ("It is 53.6%.", "mine\n")


def test_an_error_begins_with_its_cause_and_has_no_traceback(shown):
    lines = shown["no data"][0].splitlines()
    assert lines[0].startswith("DataUnavailableError: ABCD_2019_1.csv is missing")
    assert "`freqlearn data`" in lines[1]
    assert sum(line.endswith(".csv") for line in lines) == 10
    assert shown["no model"][0].splitlines()[1:] == ["It came from your line: fl.get_model('delt')"]


def test_a_scorecard_run_elsewhere_has_the_books_results_or_says_why_not(shown):
    assert "<table" in shown["scorecard"][0]
    assert "464 numbers have no verdict" in shown["empty scorecard"][0]


def test_on_the_simulated_cohort_everything_says_so(shown):
    assert shown["real"] == ["People chose C."]
    for name in ("sentence", "table", "figure"):
        assert shown[name] and all("SIMULATED DATA" in text for text in shown[name])
    assert shown["simulated check"] == ["There is no check on the simulated cohort."]
