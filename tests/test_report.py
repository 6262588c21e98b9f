"""`freqlearn fit`, from files to results."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn import cli, stats
from freqlearn.classroom import TASKS
from freqlearn.classroom.games import known_tasks
from freqlearn.report import behaviour, guessing_bic, on_bounds, vary_start_values
from freqlearn.report.checks import rank

TASK = fl.Task(
    {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25},
    [fl.Phase("training", {"AB": 100, "CD": 50}), fl.Phase("test", {"AC": 25}, feedback=False)],
)
FAULTS = Path(__file__).parent / "faults"
HOSTILE = ["=1+1", "<img src=x onerror=alert(1)>", "@SUM(A1)"]


@pytest.fixture(scope="module")
def trials():
    return fl.simulate("decay", TASK, {"c": 0.8, "decay": 0.2}, n=12, seed=1)


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(table, *options):
        table.to_csv("data.csv", index=False)
        return cli.main(["fit", "data.csv", *options])

    monkeypatch.chdir(tmp_path)
    return run


def report_text(folder):
    page = (folder / "results/report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_the_command_gives_the_librarys_fits_and_names_the_doubtful(run, trials, tmp_path, capsys):
    def person(name, choice):
        return pd.DataFrame(
            {"participant": name, "trial": range(60), "options": "AB", "choice": choice * 30}
        ).assign(reward=1)

    # Someone who alternates does worse than guessing under any rule that repeats what paid.
    extras = [person(name, ["A", "B"]) for name in ["007", *HOSTILE]] + [person("asleep", ["", ""])]
    assert run(pd.concat([trials, *extras])) == 0
    assert "Left out, with no answered trial: 'asleep'" in capsys.readouterr().out

    fits = pd.read_csv("results/fits.csv", dtype={"participant": str})
    np.testing.assert_allclose(fits["nll"][:24], fl.fit(trials, ["delta", "decay"])["nll"])
    assert list(fits["participant"][24::2]) == ["007", "'=1+1", HOSTILE[1], "'@SUM(A1)"]
    comparison = pd.read_csv("results/comparison.csv", index_col="model")
    assert comparison.loc["decay", "bic"] == pytest.approx(fits["bic"][1::2].mean())

    text = report_text(tmp_path)
    assert "Decay has the lowest mean BIC" in text
    assert f"still in every table. 4 participants 007, {', '.join(HOSTILE)}" in text
    assert re.search(r"Decay, c = 0: \d+ participants 007", text)
    page = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert all(source.startswith("data:") for source in re.findall(r'<\w+ src="?(\S+)', page))


def test_earlier_results_stay_unless_overwriting_is_asked_for(run, trials, tmp_path, capsys):
    earlier = tmp_path / "results/fits.csv"
    earlier.parent.mkdir()
    earlier.write_text("mine")
    assert run(trials) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert run(trials.assign(choice="Z"), "--overwrite") == 1
    assert "data.csv, row 2: the choice 'Z'" in capsys.readouterr().err
    assert earlier.read_text() == "mine"
    assert run(trials[:1], "--overwrite", "--models", "delta") == 0
    assert len(pd.read_csv(earlier)) == 1


def test_a_gambling_task_with_other_names_and_conditions(run, tmp_path):
    decks = {"$\\bad$": -25, "<b>": -25, "牌": 25, "deck 4": 25}
    task = fl.Task(decks, [fl.Phase("play", {"|".join(decks): 100})], sd=150)
    table = fl.simulate("delta", task, {"c": 0.02, "alpha": 0.2}, n=6, seed=2)
    table = table.assign(group=np.where(table["participant"] > 3, "<i>old", "-young"))
    table = table.drop(columns="options").rename(columns={"choice": "Deck"})
    models = "delta,decay_pvl"
    assert (
        run(
            table,
            "--columns",
            "choice=deck,condition=group",
            "--models",
            models,
            "--options",
            ",".join(decks),
        )
        == 0
    )
    assert set(pd.read_csv("results/comparison.csv")["condition"]) == {"<i>old", "'-young"}
    text = report_text(tmp_path)
    assert "Condition: <i>old" in text
    assert "no test trials" in text


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, ["--models", "detla"], "There is no model 'detla'"),
        ({"reward": None}, [], "nothing to learn from"),
        ({"condition": lambda table: table["phase"]}, [], "Condition 'test' has no reward"),
        ({"reward": 2.5}, ["--models", "delta_uncertainty"], "delta_uncertainty"),
    ],
)
def test_what_cannot_be_fitted_gets_a_message(
    run, trials, tmp_path, capsys, change, options, message
):
    assert run(trials.assign(**change), *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results").exists()


def test_guessing_counts_the_options_of_answered_trials():
    table = pd.DataFrame({"options": ["AB", "ABCD", "AB"], "choice": ["A", "D", None]})
    bic = guessing_bic(table.assign(participant=1, reward=1))["guessing_bic"]
    assert bic.item() == pytest.approx(2 * np.log(2 * 4))


def test_an_offer_of_three_gets_a_share_for_each_option():
    table = pd.DataFrame({"options": ["ABC"] * 4 + ["AB"], "choice": [*"AABCB"], "reward": 1})
    described = behaviour.describe(table.assign(participant=1), by_name=True)
    shares = behaviour.preferences(described)["estimate"]
    among = {
        f"{name} among A, B, C": share for name, share in [("A", 0.5), ("B", 0.25), ("C", 0.25)]
    }
    assert shares.droplevel("phase").to_dict() == among | {"AB": 0}


def test_a_small_c_is_not_on_its_bound():
    fits = pd.DataFrame({"model": "delta", "c": [0.001, 0.0], "alpha": [0.5, 1.0]})
    assert list(on_bounds(fits, "delta")) == ["", "c = 0, alpha = 1"]


def test_start_values_matter_to_delta_and_cancel_in_decay(trials):
    models = ["delta", "decay"]
    table = vary_start_values(trials, models, fl.fit(trials, models)).groupby("model")["bic"]
    assert np.ptp(table.get_group("decay")) < 0.01
    assert np.ptp(table.get_group("delta")) > 1


def shares_in(text, after):
    """People's share, its interval and the first model's share, from the first such row."""
    row = re.search(rf"{after} \d+ (\S+) \[(\S+), (\S+)\] (\S+)", text)
    return list(map(float, row.groups()))


def test_each_persons_better_option_is_their_own(run, tmp_path):
    assert run(pd.read_csv(FAULTS / "counterbalanced.csv"), "--options", "A,B") == 0
    people, _, high, delta = shares_in(report_text(tmp_path), "learning AB")
    assert (people, delta) == pytest.approx((0.94, 0.94), abs=0.02)
    assert high <= 1


def test_the_true_model_passes_when_losses_are_rare(run, tmp_path):
    assert run(pd.read_csv(FAULTS / "rare-loss.csv"), "--options", "A,B", "--models", "decay") == 0
    text = report_text(tmp_path)
    for table in (text, text.partition("whatever it paid")[2]):
        people, _, _, decay = shares_in(table, "learning AB")
        assert decay == pytest.approx(people, abs=0.011)
    assert "play alone" not in text


def test_predictions_groups_units_and_methods(run, trials, tmp_path):
    table = trials.assign(group=np.where(trials["participant"] > 4, "=old", "young"))
    table = table.assign(
        reward=table["reward"] / 100, participant=table["participant"].map("{:03}".format)
    )
    assert run(table, "--models", "delta_pvl,decay_lapse") == 0
    fits, written = (pd.read_csv(f"results/{name}.csv") for name in ("fits", "predictions"))
    assert fits.groupby("group").size().to_dict() == {"'=old": 16, "young": 8}
    assert set(fits["unit"]) == {0.01}
    predicted = fl.predict("decay_lapse", fl.read_trials("data.csv"), fits)
    for name in ("p_choice", "chosen_value", "prediction_error"):
        np.testing.assert_allclose(written[f"{name}_decay_lapse"], predicted[name], rtol=1e-4)
    text = report_text(tmp_path)
    assert "Delta-PVL λ young 0 – – –" in text
    assert re.search("2,100 choices of 12 participants .* Rewards were divided by 0.01", text)


def test_version_1s_fits_open_with_the_table_from_the_reader(run, trials):
    names = ["007", "=1+1", *map(str, range(10))]
    table = trials.assign(participant=trials["participant"].map(lambda n: names[n - 1]))
    for part in (table, table[table["participant"] != "=1+1"]):
        assert run(part[part["participant"] != "7"], "--overwrite") == 0
        fits = pd.read_csv("results/fits.csv").drop(columns=["unit", "undetermined", "checksum"])
        found = fl.likelihood("decay", fl.read_trials("data.csv"), fits)
        np.testing.assert_allclose(found["nll"], fits["nll"][1::2])
        assert fl.compare_models(fits)["bic"].idxmin() == "decay"
    with pytest.raises(ValueError, match="as 7 and 007 are"):
        fl.likelihood("decay", table, fits)


def test_results_never_replace_an_input_and_are_never_read(run, trials, tmp_path, capsys):
    trials.to_csv("data.csv", index=False)
    for _ in range(2):
        assert cli.main(["fit", ".", "--out", ".", "--overwrite"]) == 0
        assert len(pd.read_csv("predictions.csv")) == len(trials)
    (tmp_path / "data.csv").replace("fits.csv")
    for source in (".", "fits.csv"):
        assert cli.main(["fit", source, "--out", str(tmp_path), "--overwrite"]) == 1
        assert "would replace" in capsys.readouterr().err
    assert len(pd.read_csv("fits.csv")) == len(trials)


def test_an_unwritable_folder_is_found_before_reading(run, trials, monkeypatch, capsys):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    assert run(trials, "--out", "data.csv/results") == 1
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # root may write anywhere
    assert run(trials) == 1
    printed = capsys.readouterr()
    assert re.search("(?s)is a file.*Permission denied", printed.err)
    assert not printed.out


MODEL_FILE = """
import freqlearn as fl

def rule(tally, choice, decay):
    tally *= 1 - decay
    tally[choice] += 1

def choose(tally, offered, c):
    return fl.softmax(c * tally[offered])

habit = fl.Model("Habit", {"c": (0, 5), "decay": (0, 1)}, rule, {"tally": 0}, choose=choose)
optimist = fl.get_model("delta").replace(start={"value": 1})
"""


def test_models_from_a_file_and_additions_by_name(run, trials, tmp_path, capsys):
    (tmp_path / "Mine.py").write_text(MODEL_FILE)
    sides = trials.assign(left=trials["options"].str[1], right=trials["options"].str[0])
    assert (
        run(sides.drop(columns="options"), "--models", "Mine.py,Mine.py:habit_lapse,delta_side")
        == 0
    )
    names = pd.read_csv("results/comparison.csv")["model"].tolist()
    assert names == ["Habit", "optimist", "Habit_lapse", "delta_side"]
    (tmp_path / "Mine.py").write_text("import freqlearn\nfreqlearn.Modl")
    assert run(trials, "--models", "Mine.py") == 1
    assert "Mine.py, line 2: AttributeError" in capsys.readouterr().err


def test_a_file_of_models_may_import_its_neighbours_lazily(run, trials, tmp_path, capsys):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/our_rates.py").write_text("def kept(decay): return 1 - decay")
    rules = "lazy from our_rates import kept" + MODEL_FILE.replace("1 - decay", "kept(decay)")
    (tmp_path / "lab/our_rules.py").write_text(rules)
    (tmp_path / "lab/mine.py").write_text("lazy from our_rules import habit, optimist")
    assert run(trials, "--models", "lab/mine.py") == 0
    assert pd.read_csv("results/comparison.csv")["model"].tolist() == ["Habit", "optimist"]
    (tmp_path / "lab/mine.py").write_text("lazy from our_rules import habbit")
    assert run(trials, "--models", "lab/mine.py") == 1
    assert re.search("mine.py.*ImportError.*habbit", capsys.readouterr().err)


def save_games(folder, condition, n, c=0.6, seed=0, cut=None):
    """Files as the game writes them. Returns the finished games' trials."""
    played = fl.simulate("decay", TASKS[condition], {"c": c, "decay": 0.1}, n=n, seed=seed)
    played = played.assign(participant=played["participant"].map(f"s{seed}p{{}}".format))
    played = played.assign(condition=condition, better=1, shape="star", position=1, rt_ms=500)
    (folder / "class").mkdir(exist_ok=True)
    for name, rows in played.groupby("participant"):
        rows[:cut].to_csv(folder / "class" / f"trials-{name}.csv", index=False)
    return played


def report_on_class(folder):
    assert cli.main(["fit", str(folder / "class"), "--out", str(folder / "results")]) == 0
    return report_text(folder).partition("to your data ")[2].partition("to your data ")[2]


@pytest.mark.parametrize("condition", ["Don with feedback", "Don without feedback", "Frequency"])
def test_a_class_gets_the_labs_number_first(tmp_path, condition):
    finished = save_games(tmp_path, condition, 40)
    save_games(tmp_path, condition, 1, c=0, seed=1, cut=180)
    save_games(tmp_path, "Baseline", 3, seed=2)
    lab = stats.mean_test(stats.choice_shares(finished)["CA"])
    text = report_on_class(tmp_path)
    opening = "The class shows" if lab["high"] < 0.5 else "It is not clear whether the class shows"
    assert text.startswith(
        f"{opening} the frequency effect. On CA, 40 players chose C on a share of "
        f"{lab['estimate']:.2f} of the trials, 95% interval [{lab['low']:.2f}, {lab['high']:.2f}]"
    )
    assert re.search(r"Left out, as unfinished: \S*trials-s1p1.csv \(180 trials\)", text)
    own = text.partition(f"Condition: {condition}")[2]
    people, *_ = shares_in(own.partition("Test preferences")[2], "test CA")
    assert people == round(lab["estimate"], 2)
    alone = re.search(r"play alone.*?test CA 40 \S+ \[.*?\] \S+ (\S+)", own)
    truth = fl.choice_rates("decay", TASKS[condition], {"c": 0.6, "decay": 0.1}, seed=1)
    assert float(alone[1]) == pytest.approx(truth.query("options == 'CA'")["p"].item(), abs=0.05)


def test_a_games_pairs_keep_their_order_whatever_they_paid(tmp_path):
    games = (save_games(tmp_path, "Short", 1, seed=seed) for seed in range(100))
    lucky = next(x for x in games if x.groupby("choice")["reward"].mean().idxmax() == "A")
    for file in (tmp_path / "class").iterdir():
        if lucky["participant"][0] not in file.name:
            file.unlink()
    text = report_on_class(tmp_path)
    assert f"test CA 1 {stats.choice_shares(lucky)['CA'].item():.2f}" in text
    assert text.startswith("One player cannot show")


def test_a_random_player_has_no_winner(tmp_path):
    save_games(tmp_path, "Short", 1, c=0)
    text = report_on_class(tmp_path)
    assert "cannot be told apart" in text
    assert "has the lowest" not in text


def test_a_lead_must_be_clear():
    def leaders(*gaps):
        bic = np.ravel([(100 + gap, 100) for gap in gaps])
        fits = {"participant": np.arange(len(bic)) // 2, "model": ["a", "b"] * len(gaps)}
        return rank(pd.DataFrame(fits).assign(bic=bic)).leaders

    assert leaders(7) == leaders(2, 3, 2.5) == ("b",)
    assert leaders(5) == leaders(30, -20, 1) == leaders(0.1, 0.1, 0.1) == ("a", "b")


def test_another_task_with_a_games_name_is_not_taken_for_it():
    game = fl.simulate("delta", TASKS["Frequency"], {"c": 1, "alpha": 0.3}, n=5, seed=1)
    game["condition"] = "Frequency"
    assert list(known_tasks(game)) == ["Frequency"]
    assert not known_tasks(game.assign(reward=1 - game["reward"] * 2))
    assert not known_tasks(game.replace({"options": {"CD": "AB"}}))


def test_hierarchical_estimates_in_the_report(run, tmp_path):
    rng = np.random.default_rng(1)
    learners = {
        "c": rng.uniform(0.3, 0.9, 40),
        "decay": rng.uniform(0.05, 0.2, 40) * np.repeat([1, 4], 20),
    }
    table = fl.simulate("decay", TASK, learners, seed=1)
    table["group"] = np.where(table["participant"] > 20, "<old>", "young")
    assert run(table, "--models", "decay", "--hierarchical") == 0
    people = pd.read_csv("results/hierarchical.csv").query("parameter == 'decay'")
    assert np.corrcoef(people["estimate"], learners["decay"])[0, 1] > 0.8
    gap = re.search(r"<old> − young Decay \S+ \[(\S+), (\S+)\]", report_text(tmp_path))
    assert 0 < float(gap[1]) < 0.375 < float(gap[2])
    assert run(table, "--models", "decay", "--overwrite") == 0
    assert not (tmp_path / "results/hierarchical.csv").exists()
