"""The reader never guesses a task: it asks, and the user's answer gives the right table."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn import cli
from freqlearn.paths import PROJECT

pytestmark = pytest.mark.filterwarnings("ignore::freqlearn.reading.ReadingNote")
FAULTS = Path(__file__).parent / "faults"


def fault(name, **settings):
    return fl.read_trials(FAULTS / f"{name}.csv", **settings)


def read(**columns_and_settings):
    """Read a small table. Lists are its columns, and `settings` goes to the reader."""
    settings = columns_and_settings.pop("settings", {})
    return fl.read_trials(pd.DataFrame({"participant": 1} | columns_and_settings), **settings)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("choice-is-a-position", {}, r"'0' \(192\), '1' \(168\).*other columns are 'type'"),
        ("choice-is-a-position", {"columns": {"options": "type"}}, r'positions=\["1", "0"\]'),
        ("choice-is-a-key", {}, r'positions=\["f", "j"\]'),
        ("missed-trial-code", {}, r'options=\["1", "2"\], no_answer=\["-1"\]'),
        ("missed-trial-code", {"options": [1, 2]}, r"row 9.*'-1' \(3\)"),
        ("ids-reused", {}, r'"participant": \["group", "participant"\]'),
        ("instruction-rows", {}, '"choice": "key.keys"'),
        ("instruction-rows", {"columns": {"choice": "key.keys"}}, "row 2.*rows="),
        ("data-row-taken-as-header", {}, "'id', 'key', 'points'"),
        ("open-quote", {}, "row 3: a quotation mark"),
        ("option-named-none", {}, r'options=\["Gamble", "None"\]'),
    ],
)
def test_refused_with_pythons_own_arguments(name, settings, message):
    with pytest.raises(fl.TrialError, match=f"(?s){message}") as caught:
        fault(name, **settings)
    assert " --" not in str(caught.value)


def test_what_a_refusal_prints_can_be_pasted(tmp_path, capsys):
    command = ["fit", str(FAULTS / "missed-trial-code.csv"), "--out", str(tmp_path)]
    assert cli.main(command) == 1
    answer = re.search("is no answer: (.*)", capsys.readouterr().err)[1]
    assert cli.main([*command, *shlex.split(answer), "--no-answer", "-9,99"]) == 0
    assert "60 (3 unanswered)" in capsys.readouterr().out


def test_positions_and_keys():
    trials = fault("choice-is-a-position", columns={"options": "type"}, positions=[1, 0])
    assert fl.fit(trials, "delta")["alpha"].round(2).tolist() == [0.26, 0.26, 0.31]
    raw = pd.read_csv(FAULTS / "choice-is-a-key.csv", dtype=str)
    trials = fault("choice-is-a-key", columns={"options": ["stimL", "stimR"]}, positions=["F", "J"])
    assert (
        trials["choice"].tolist() == raw["stimL"].where(raw["choice"] == "f", raw["stimR"]).tolist()
    )


def test_a_position_counts_an_empty_place_and_an_option_that_cannot_be_chosen():
    places = {"a": ["X", "X"], "b": [None, "Y"], "c": ["Z", "Z"], "reward": 1}
    settings = {"columns": {"options": [*"abc"]}, "positions": [-1, 0, 1]}
    assert read(**places, choice=[1, 0], settings=settings)["choice"].tolist() == ["Z", "Y"]
    with pytest.raises(fl.TrialError, match="row 0: the choice '0' was not among"):
        read(**places, choice=[0, 0], settings=settings)
    settings["columns"] = {"on_screen": [*"abc"]}
    trials = read(**places, options=["XZ", "YZ"], choice=[-1, 0], settings=settings)
    assert trials[["on_screen", "choice"]].to_numpy().tolist() == [["XZ", "X"], ["XYZ", "Y"]]


def test_the_other_faults():
    people = fault("ids-reused", options=[1, 2], columns={"participant": ["group", "participant"]})
    assert people.groupby("group")["participant"].nunique().tolist() == [2, 2]
    trials = fault("instruction-rows", columns={"choice": "key.keys"}, rows="trials.thisN")
    assert trials["choice"].fillna("").tolist() == ["A", "A", ""]
    assert fault("column-named-right", options=["A", "B"])["choice"].tolist() == [*"ABA"]
    assert fault("accounting-zero")["reward"].tolist() == [1, 0, -1]
    trials = fault("option-named-none", options=["Gamble", "None"])
    assert trials[["options", "choice"]].iloc[1].tolist() == ["Gamble|None", "None"]


def test_rows_and_unseen_rewards():
    table = {"options": "AB", "choice": "A", "reward": ["x", 1, 2, "?"], "part": [0, 1.0, 2, 3]}
    settings = {"rows": {"part": [1, 2, 3]}, "unseen": {"PART": 3}}
    with pytest.warns(fl.reading.ReadingNote, match="left out: 1"):
        np.testing.assert_array_equal(read(**table, settings=settings)["reward"], [1, 2, np.nan])
    with pytest.raises(fl.TrialError, match=r"no row has 'tset'.*'test' \(1\)"):
        read(
            options="AB",
            choice="A",
            reward=1,
            phase=["test"],
            settings={"unseen": {"phase": "tset"}},
        )


def test_a_reward_in_parts():
    table = {"options": "AB", "choice": "A", "gain": [100, 50, None], "loss": [250, None, None]}
    trials = read(**table, settings={"columns": {"reward": ["gain", "-loss"]}})
    np.testing.assert_array_equal(
        trials[["reward", "loss"]].T, [[-150, 50, np.nan], [250, 0, np.nan]]
    )


@pytest.mark.parametrize("forgone", [["out_left", "out_right"], "other"])
def test_forgone_outcomes_by_place_or_for_the_unchosen(forgone):
    table = {"left": [*"BA"], "right": [*"CB"], "choice": [*"BB"], "reward": [1, 4]}
    outcomes = {"out_left": [1, 3], "out_right": [2, 4], "other": [2, 3]}
    trials = read(**table, **outcomes, settings={"columns": {"forgone": forgone}})
    assert trials.filter(like="forgone_").fillna(0).to_numpy().tolist() == [[0, 0, 2], [3, 0, 0]]


def test_a_simulated_table_with_everything_comes_back_from_a_european_file(tmp_path):
    phases = [fl.Phase(name, {"AB": 5, "(C)AB": 5}, "complete", restart=True) for name in "xy"]
    task = fl.Task(dict.fromkeys("ABC", 0.5), phases, sd=1, sides="shuffled")
    trials = fl.simulate("delta", task, {"c": 1, "alpha": 0.3}, n=2, seed=1)
    renamed = trials.rename(columns={"learning_block": "game"}).rename(columns=str.lower)
    renamed.to_csv(tmp_path / "data.csv", sep=";", decimal=",", index=False)
    back = fl.read_trials(tmp_path, columns={"learning_block": "game"})
    ours, theirs = (fl.fit(each, "delta_forgone_side")["nll"] for each in (trials, back))
    assert ours.tolist() == theirs.tolist()


def two_cohorts():
    trials = fl.simulate("delta", TASK, {"c": 1, "alpha": 0.3}, n=4, seed=1).drop(columns="phase")
    return trials.assign(site=trials["participant"] // 3, participant=trials["participant"] % 2)


TASK = fl.Task({"A": 0.7, "B": 0.3}, [fl.Phase("all", {"AB": 30})])


@pytest.mark.parametrize("dropped", [[], ["trial"]])
def test_reused_ids_are_never_merged_whatever_the_column_is_called(dropped):
    table = two_cohorts().drop(columns=dropped)
    with pytest.raises(fl.TrialError, match=r'"participant": \["site", "participant"\]'):
        fl.read_trials(table)
    assert (
        fl.read_trials(table, columns={"participant": ["site", "participant"]})["trial"].max() == 30
    )
    assert fl.read_trials(table, columns={"trial": "@row"})["trial"].max() == 60


def test_interleaved_people_need_no_trial_numbers():
    table = two_cohorts().query("site == 0")
    mixed = fl.read_trials(table.sort_values("trial", kind="stable").drop(columns="trial"))
    pd.testing.assert_frame_equal(mixed, fl.read_trials(table))


RECIPES = re.findall(
    r"(?s)### (\w+)\n.*?```text\n(.*?)```.*?```bash\nfreqlearn (.*?)```",
    (PROJECT / "book/reference/file-format.md").read_text(encoding="utf-8"),
)
RECIPE_TRIALS = {
    "PsychoPy": [["fox|owl", "fox", 1], ["owl|fox", "fox", 0], ["fox|owl", "", ""]],
    "jsPsych": [["red|blue", "blue", 10], ["blue|green", "blue", 0], ["green|red", "red", ""]],
    "hBayesDM": [["1234", "2", 100], ["1234", "2", -1150], ["1234", "4", 50]],
}


@pytest.mark.parametrize("name", RECIPE_TRIALS)
def test_the_manuals_recipes(name, tmp_path, monkeypatch):
    ((text, command),) = [recipe[1:] for recipe in RECIPES if recipe[0] == name]
    arguments = shlex.split(command.replace("\\\n", " "))
    monkeypatch.chdir(tmp_path)
    Path(arguments[1]).write_text(text, encoding="utf-8")
    assert cli.main(arguments) == 0
    found = pd.read_csv("results/predictions.csv", dtype={"options": str, "choice": str})
    found = found[["options", "choice", "reward"]].astype(object).fillna("")
    assert found.to_numpy().tolist() == RECIPE_TRIALS[name]
