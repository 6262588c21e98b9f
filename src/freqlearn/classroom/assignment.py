"""An assignment in which each student identifies the models behind their own simulated data.

This code is public, so the answers rest on a secret that only the instructor holds.
"""

import hmac
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from freqlearn.simulation.learners import simulate
from freqlearn.studies.hu2025 import TASKS, TEST_PAIRS
from freqlearn.tasks import Phase, Task

#: Hu & Worthy's Frequency condition with twice the training, so that the answer can be found.
TASK = Task(
    TASKS["Frequency"].means,
    (
        Phase("training", {"AB": 160, "CD": 80}),
        Phase("test", dict.fromkeys(TEST_PAIRS, 15), feedback=False),
    ),
    TASKS["Frequency"].sd,
)
GROUPS = ("north", "east", "south", "west")
GROUP_SIZE = 25
#: The candidates, and for each parameter a range within which the four can be told apart.
CANDIDATES = {
    "delta": {"c": (1.2, 1.8), "alpha": (0.15, 0.5)},
    "delta_asymmetric": {"c": (1.7, 2.2), "alpha_pos": (0.06, 0.13), "alpha_neg": (0.45, 0.7)},
    "decay": {"c": (0.6, 1.0), "decay": (0.2, 0.45)},
    "decay_win": {"c": (0.5, 0.9), "alpha": (0.2, 0.45)},
}
MIN_SECRET_LENGTH = 16
# An id names a file and fills a spreadsheet cell, so it holds no path and starts no formula.
_ID = re.compile(r"[^\W_][\w .@-]{0,63}")


def answer_key(student: str, secret: str) -> pd.DataFrame:
    """The model and the parameters behind each group in one student's data.

    Each group's model is drawn on its own, so no group can be named by elimination. The draws are
    hashes, so no version of Python or NumPy changes them.

    Parameters
    ----------
    student
        The student's id. Letter case and surrounding spaces do not matter.
    secret
        The text in the ``secret.txt`` that `write_assignment` wrote.

    Examples
    --------
    >>> answer_key("practice", "practice")["group"].tolist()
    ['north', 'east', 'south', 'west']
    """
    rows = []
    for group in GROUPS:
        model = list(CANDIDATES)[_draw(student, secret, group, "model") % len(CANDIDATES)]
        parameters = {
            name: round(low + (high - low) * _draw(student, secret, group, name) / 2**64, 2)
            for name, (low, high) in CANDIDATES[model].items()
        }
        rows.append({"group": group, "model": model} | parameters)
    names = dict.fromkeys(name for ranges in CANDIDATES.values() for name in ranges)
    return pd.DataFrame(rows, columns=["group", "model", *names])


def assignment_trials(student: str, secret: str) -> pd.DataFrame:
    """One student's simulated trial table. The arguments are those of `answer_key`.

    Examples
    --------
    >>> trials = assignment_trials("practice", "practice")
    >>> list(trials), trials["participant"].nunique()
    (['participant', 'group', 'trial', 'phase', 'options', 'choice', 'reward'], 100)
    """
    parts = []
    for _, answer in answer_key(student, secret).iterrows():
        group, model = answer["group"], answer["model"]
        parameters = {name: answer[name] for name in CANDIDATES[model]}
        seed = _draw(student, secret, group, "trials")
        trials = simulate(model, TASK, parameters, n=GROUP_SIZE, seed=seed)
        trials["participant"] = trials["participant"].map(f"{group}-{{:02d}}".format)
        trials.insert(1, "group", group)
        parts.append(trials)
    return pd.concat(parts, ignore_index=True).round({"reward": 4})


def write_assignment(
    students: Iterable[str], folder: str | os.PathLike[str], *, secret: str | None = None
) -> pd.DataFrame:
    """Write a data file for each student to ``handouts/``, and the answers to ``private/``.

    Parameters
    ----------
    students
        Their ids: letters, digits, spaces and ``_ . @ -``, starting with a letter or a digit.
    folder
        A new or empty folder, outside any copy of the book.
    secret
        An earlier secret, to write the same files again. By default a new one is drawn.

    Returns
    -------
    pandas.DataFrame
        The answers, as in ``private/answers.csv``: each student's ``file``, and `answer_key`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_assignment(["ada", "007"], folder)["file"].unique().tolist()
    ['data-ada.csv', 'data-007.csv']
    """
    ids, folder = _checked_ids(students), Path(folder).expanduser()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} is not an empty folder. Name a new one.")
    if any((parent / "_toc.yml").exists() for parent in folder.resolve().parents):
        raise ValueError(
            f"{folder} is inside a copy of the book, so the answers could be handed out or "
            "published with it. Name a folder elsewhere, such as ~/assignment."
        )
    secret = secrets.token_hex(16) if secret is None else secret.strip()
    if len(secret) < MIN_SECRET_LENGTH:
        raise ValueError(
            f"A secret of fewer than {MIN_SECRET_LENGTH} characters could be guessed. "
            "Leave it out to have one drawn."
        )
    for name in ("handouts", "private"):
        (folder / name).mkdir(parents=True)
    (folder / "private" / "secret.txt").write_text(f"{secret}\n", encoding="utf-8")
    keys = {}
    for student in ids:
        file = f"data-{student}.csv"
        assignment_trials(student, secret).to_csv(folder / "handouts" / file, index=False)
        keys[file] = answer_key(student, secret)
    answers = pd.concat(keys, names=["file"]).reset_index("file").reset_index(drop=True)
    answers.to_csv(folder / "private" / "answers.csv", index=False, encoding="utf-8-sig")
    return answers


def _draw(student: str, secret: str, *purpose: str) -> int:
    """A 64-bit number that nobody can work out without the secret."""
    message = "\n".join([str(student).strip().casefold(), *purpose])
    return int.from_bytes(hmac.digest(secret.strip().encode(), message.encode(), "sha256")[:8])


def _checked_ids(students: Iterable[str]) -> list[str]:
    if isinstance(students, str) or not (ids := [str(each).strip() for each in students]):
        raise ValueError('Give the students as a list, such as ["ada", "ben"].')
    seen = set()
    for student in ids:
        if not _ID.fullmatch(student):
            raise ValueError(
                f"The id {student!r} cannot name a file. Use at most 64 letters, digits, spaces "
                "and _ . @ -, starting with a letter or a digit."
            )
        if student.casefold() in seen:
            raise ValueError(f"Two students have the id {student!r}. Give each their own.")
        seen.add(student.casefold())
    return ids
