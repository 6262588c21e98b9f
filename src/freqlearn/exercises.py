"""A chapter's exercises: checks for a student's answers, and solutions that wait to be asked."""

import ast
import csv
import inspect
import os
import textwrap
from collections.abc import Callable
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from IPython.display import Markdown, display

from freqlearn.paths import PROJECT
from freqlearn.studies import is_simulated

#: Builds and tests set this to 1, so that every solution runs.
SOLUTIONS_VARIABLE = "FREQLEARN_SOLUTIONS"
#: Marks an output that is for someone at the keyboard, and not for the website.
NOTEBOOK_ONLY = "freqlearn_notebook_only"
RIGHT = "Right."
Solution = Callable[[], Any]


class Exercises:
    """The exercises of one chapter, named as in ``"primer/fitting"``.

    Examples
    --------
    >>> exercises = Exercises("primer/learning-rules")
    >>> exercises.check(2, 0.536)  # doctest: +ELLIPSIS
    {... 'text/plain': 'Right.'}
    """

    def __init__(self, chapter: str) -> None:
        self.chapter = chapter
        self._solutions: dict[int, Solution] = {}

    def check(self, number: int, answer: Any) -> None:
        """Say whether an answer is right, and give a hint if not. ``...`` is no answer yet."""
        if (key := answer_key().get((self.chapter, number))) is None:
            raise ValueError(f"Exercise {number} has no single right answer, and so no check.")
        if answer is ...:
            return
        if is_simulated() and key["needs_data"] == "yes":
            _say("There is no check on the simulated cohort.")
        elif (wanted := _kind_wanted(answer, key["within"])) is not None:
            _say(f"The check needs {wanted}.")
        elif _agrees(np.asarray(answer, object).item(), key["answer"], key["within"]):
            _say(RIGHT)
        else:
            _say(f"Not yet. {key['hint']}")

    def solution(self, number: int) -> Callable[[Solution], None]:
        """Keep a function for `reveal`. Its variables are its own, and overwrite nobody's."""

        def keep(function: Solution) -> None:
            self._solutions[number] = function
            _say(f"Solution {number} is hidden. To see it, run `exercises.reveal({number})`.")
            if os.environ.get(SOLUTIONS_VARIABLE) == "1":
                display(function())

        return keep

    def reveal(self, number: int) -> None:
        """Show a solution's code, and what it gives."""
        if number not in self._solutions:
            _say(f"There is no solution {number} yet. Run its cell first, if this copy has one.")
            return
        function = self._solutions[number]
        display(Markdown(f"```python\n{as_plain_code(inspect.getsource(function))}\n```"))
        display(function())


@cache
def answer_key() -> dict[tuple[str, int], dict[str, str]]:
    """The rows of ``data/answers.csv``. The tests hold each to its chapter's solution."""
    with (PROJECT / "data" / "answers.csv").open(encoding="utf-8", newline="") as file:
        return {(row["chapter"], int(row["exercise"])): row for row in csv.DictReader(file)}


def as_plain_code(source: str) -> str:
    """A solution as one would type it into a cell: without its function, and without its check."""
    lines, function = source.splitlines(), ast.parse(source).body[-1]
    if not isinstance(function, ast.FunctionDef) or not function.decorator_list:
        return source
    for step in reversed(function.body):
        first = step.lineno - 1
        if lines[first].lstrip().startswith("exercises.check("):
            del lines[first : step.end_lineno]
        elif isinstance(step, ast.Return):
            lines[first] = lines[first].replace("return ", "", 1)
    return textwrap.dedent("\n".join(lines[function.lineno :])).strip()


def _kind_wanted(answer: Any, within: str) -> str | None:
    given = np.asarray(answer, object)
    if given.size == 1 and isinstance(given.item(), Real if within else str):
        return None
    return "one number, with a share written as 0.5 and not 50" if within else "one name, in quotes"


def _agrees(answer: Any, right: str, within: str) -> bool:
    if within:
        return abs(answer - float(right)) <= float(within)
    return answer.strip().casefold().replace(" ", "_").replace("-", "_") == right.casefold()


def _say(text: str) -> None:
    display({"text/markdown": text, "text/plain": text}, metadata={NOTEBOOK_ONLY: True}, raw=True)
