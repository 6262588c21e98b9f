"""The classroom's designs, the lab's handling of real files, and the graded assignment."""

import json
import re

import nbformat
import pandas as pd
import pytest
from statsmodels.stats.power import TTestPower

import freqlearn as fl
from freqlearn import classroom, ledger
from freqlearn.classroom import answer_key, assignment_trials, write_assignment
from freqlearn.classroom.assignment import CANDIDATES
from freqlearn.paths import PROJECT
from freqlearn.site.copies import init


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("*/*")}


@pytest.mark.parametrize(("model", "side"), [("delta", 1), ("decay", -1)])
def test_the_short_task_separates_the_rules(model, side):
    learners = classroom.plausible_learners(model, 400, seed=7)
    trials = fl.simulate(model, classroom.SHORT_TASK, learners, seed=7)
    c_rate = trials.query("options == 'CA'")["choice"].eq("C").mean()
    assert side * (c_rate - 0.5) > 0.04
    fits = fl.fit(trials, ["delta", "decay"]).assign(generator=model)
    assert fl.confusion(fits).loc[model, model] > 0.7


@pytest.mark.parametrize(("model", "rate"), [("delta", "alpha"), ("decay", "decay")])
def test_plausible_learners_surround_the_printed_means(model, rate):
    learners = classroom.plausible_learners(model, 500, seed=0)
    for name, hu_name in [("c", "c"), (rate, "alpha")]:
        ids = [f"hu2025.fits.{each}.{model}.{hu_name}" for each in ("baseline", "frequency")]
        for id in [f"don2019.table2.{model}.{name}", *ids]:
            assert learners[name].min() < ledger.printed(id) < learners[name].max()


def test_published_intervals_agree_with_the_printed_tests():
    table = classroom.published_preferences()
    ids = [
        "don2019.ca.vs_chance.t",
        "hu2025.chance.frequency.ca.t",
        "hu2025.chance.baseline.ca.t",
    ]
    t = (table["estimate"] - 0.5) / table["se"]
    assert t.tolist() == pytest.approx([ledger.printed(id) for id in ids], abs=0.06)


def test_the_lab_pools_a_folder_and_leaves_out_control_and_unfinished_games(tmp_path):
    def hand_in(name, games, length=None):
        parts = []
        for condition, favourite in games.items():
            task = classroom.TASKS[condition]
            rows = fl.simulate("delta", task, {"c": 1, "alpha": 0.3}, seed=len(name))
            rows.loc[rows["options"] == "CA", "choice"] = favourite
            parts.append(rows.assign(participant=name, condition=condition).head(length))
        pd.concat(parts).to_csv(tmp_path / f"{name}.csv", index=False)

    hand_in("a", {"Don without feedback": "A"})
    hand_in("bb", {"Short": "A"})
    hand_in("ccc", {"Baseline": "C", "Frequency": "A"})
    hand_in("dddd", {"Don without feedback": "C"})
    hand_in("eeeee", {"Losses": "C"})
    hand_in("quitter", {"Don without feedback": "C"}, length=240)

    cells = nbformat.read(PROJECT / "book/classroom/lab.ipynb", 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    lab = {}
    exec(code.replace("FOLDER = None", f"FOLDER = {str(tmp_path)!r}"), lab)
    assert lab["c_rate"].to_dict() == {"a": 0, "bb": 0, "ccc": 0, "dddd": 1}
    pooled = lab["estimates"].loc["Papers + our class"]
    assert pooled["n"] == 133 + 495 + 4
    assert pooled["estimate"] == pytest.approx((133 * 0.43 + 495 * 0.415 + 1) / 632)
    assert lab["power"](0.25, 30) == pytest.approx(TTestPower().power(0.25, 30, 0.05))


def test_a_sound_analysis_of_a_handout_finds_the_answer(tmp_path):
    students = ["ada", "Zoë Ng", "007", "b@uni.example"]
    answers = write_assignment(students, tmp_path, secret="a secret for this test")
    assert set(answers["model"]) == set(CANDIDATES)
    for _, answer in answers.iterrows():
        trials = fl.read_trials(tmp_path / "handouts" / answer["file"])
        fits = fl.fit(trials[trials["group"] == answer["group"]], list(CANDIDATES))
        model = fits.groupby("model")["bic"].mean().idxmin()
        assert model == answer["model"]
        own = fits.loc[fits["model"] == model, list(CANDIDATES[model])]
        for name, found in own.median().items():
            assert found == pytest.approx(answer[name], abs=0.2 if name == "c" else 0.1)


def test_the_secret_regenerates_every_file_and_a_new_one_is_drawn_by_default(tmp_path):
    first = write_assignment(["ada", "ben"], tmp_path / "first")
    secret = (tmp_path / "first/private/secret.txt").read_text(encoding="utf-8")
    write_assignment(["ada", "ben"], tmp_path / "again", secret=secret)
    assert contents(tmp_path / "again") == contents(tmp_path / "first")
    assert not write_assignment(["ada", "ben"], tmp_path / "other").equals(first)

    sheet = pd.read_csv(tmp_path / "first/private/answers.csv").query("file == 'data-ben.csv'")
    regenerated = answer_key(" Ben ", secret)
    pd.testing.assert_frame_equal(sheet.drop(columns="file").reset_index(drop=True), regenerated)
    assert not regenerated.equals(answer_key("ada", secret))


def test_answers_stay_the_same_between_releases():
    key = answer_key("practice", "practice")
    assert key["model"].tolist() == ["decay_win", "delta", "decay", "decay"]
    assert key["c"].tolist() == [0.8, 1.68, 0.62, 0.81]


def test_no_group_has_a_usual_model():
    keys = pd.concat(answer_key(str(student), "a secret") for student in range(300))
    shares = pd.crosstab(keys["group"], keys["model"], normalize="index")
    assert shares.shape == (4, 4)
    assert shares.sub(0.25).abs().max(axis=None) < 0.1


def test_a_handout_looks_the_same_whatever_its_models():
    one, other = (assignment_trials(student, "a secret") for student in ("ada", "ben"))
    layout = ["participant", "group", "trial", "phase"]
    assert one[layout].equals(other[layout])
    assert set(one) - set(layout) == {"options", "choice", "reward"}


def test_the_student_copy_has_the_assignment_but_no_answer(tmp_path):
    init(tmp_path, student=True)
    pages = {
        file.stem: file.read_text(encoding="utf-8")
        for file in (tmp_path / "book/classroom").iterdir()
    }
    assert "How it is marked" in pages["assignment"]
    for name, text in pages.items():
        assert not re.search("answer_key|def solve|Discussion questions", text), name
    outputs = [cell.get("outputs") for cell in json.loads(pages["assignment"])["cells"]]
    assert not re.search("delta|decay", str(outputs), re.IGNORECASE)


@pytest.mark.parametrize(
    ("students", "secret", "message"),
    [
        ("ada", None, "as a list"),
        ([], None, "as a list"),
        (["ada", "ADA "], None, "Two students"),
        (["ada", "../ben"], None, "cannot name a file"),
        (["=1+1"], None, "cannot name a file"),
        (["ada"], "practice", "could be guessed"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, students, secret, message):
    with pytest.raises(ValueError, match=message):
        write_assignment(students, tmp_path, secret=secret)
    assert not any(tmp_path.iterdir())


def test_answers_are_neither_overwritten_nor_written_into_the_book(tmp_path):
    (tmp_path / "_toc.yml").touch()
    with pytest.raises(FileExistsError, match="not an empty folder"):
        write_assignment(["ada"], tmp_path)
    with pytest.raises(ValueError, match="inside a copy of the book"):
        write_assignment(["ada"], tmp_path / "book/classroom/answers")
