"""A stored table is handed out only while the code still makes it."""

from functools import partial

import pandas as pd
import pytest

from freqlearn import studies
from freqlearn.studies import stored

CASES = [{"kind": "a", "x": 0.5}, {"kind": "b", "x": 2}]


def third(kind, x):
    return {"y": x / 3}


@pytest.fixture(autouse=True)
def made(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    with monkeypatch.context() as remaking:
        remaking.setenv(stored.REMAKE_VARIABLE, "1")
        return stored.stored_table("thirds", third, CASES)


def test_only_the_first_case_is_run_again(made):
    run = []
    table = stored.stored_table("thirds", lambda **case: run.append(case) or third(**case), CASES)
    assert table.equals(made)
    assert table["y"].tolist() == [0.1667, 0.6667]
    assert run == CASES[:1]


@pytest.mark.parametrize(
    ("experiment", "cases"),
    [
        (lambda kind, x: {"y": x / 3.01}, CASES),
        (lambda kind, x: {"z": x / 3}, CASES),
        (third, CASES[:1]),
        (third, [CASES[0], {"kind": "c", "x": 2}]),
        (third, [CASES[0], {"kind": "b", "x": 3}]),
    ],
)
def test_a_stale_table_is_refused(experiment, cases):
    with pytest.raises(ValueError, match="--remake"):
        stored.stored_table("thirds", experiment, cases)


def test_the_simulated_cohort_never_replaces_it(made, monkeypatch):
    studies.use_simulated()
    monkeypatch.setenv(stored.REMAKE_VARIABLE, "1")
    assert stored.stored_table("thirds", lambda kind, x: {"y": 0}, CASES).equals(made)


def test_a_case_can_give_several_rows(monkeypatch):
    def multiples(kind, x, factors=(1, 2)):
        return pd.DataFrame({"y": [x * factor for factor in factors]})

    with monkeypatch.context() as remaking:
        remaking.setenv(stored.REMAKE_VARIABLE, "1")
        stored.stored_table("multiples", multiples, CASES)
    assert stored.stored_table("multiples", multiples, CASES)["y"].tolist() == [0.5, 1, 2, 4]
    with pytest.raises(ValueError, match="other code"):
        stored.stored_table("multiples", partial(multiples, factors=(1, 3)), CASES)
