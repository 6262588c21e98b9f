"""The game, played in Chromium."""

import csv
import re
import shutil

import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.classroom import DESIGNS, TASKS
from freqlearn.cli import main

OFFERED = "#board button:enabled"
# It chooses at random until the results appear.
PLAYER = """() => {
    const timer = setInterval(() => {
        const open = id => !document.getElementById(id).hidden;
        const offered = document.querySelectorAll("#board button:enabled");
        if (open("results")) clearInterval(timer);
        else if (open("instructions")) document.getElementById("continue").click();
        else offered[Math.round(Math.random())].click();
    }, 1000);
}"""


@pytest.fixture
def start(page, site_url):
    """Open the game with its clock stopped, and go as far as the first trial."""
    page.clock.install(time=0)
    page.clock.pause_at(1000)

    def start(design="short", code="", url=f"{site_url}play/index.html"):
        page.goto(f"{url}?design={design}")
        page.fill("#code", code)
        page.get_by_role("button", name="Start", exact=True).click()
        page.click("#continue")

    return start


def save(page, folder, button="#save-part"):
    with page.expect_download() as download:
        page.click(button)
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def next_trial(page):
    page.clock.run_for(1000)


def names(page, selector=OFFERED):
    return page.eval_on_selector_all(selector, "buttons => buttons.map(b => b.ariaLabel)")


@pytest.mark.parametrize("design", ["short", "don2019-1", "hu2025", "losses"])
def test_a_scripted_player_finishes_and_fit_reads_the_file(page, start, tmp_path, design):
    start(design)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.evaluate(PLAYER)
    page.clock.run_for(410_000)
    file = save(page, tmp_path, "#save")
    assert not [url for url in requests if not url.startswith("blob:")]

    trials = fl.read_trials(file)
    assert set(trials["condition"]) == set(DESIGNS[design].conditions)
    assert (
        trials.groupby("shape")[["condition", "choice", "position"]].nunique().eq(1).all(axis=None)
    )
    assert trials["better"].eq(trials["choice"] == trials["options"].str[0]).all()
    for condition, run in trials.groupby("condition"):
        task = TASKS[condition]
        assert run["phase"].tolist() == [p.name for p in task.phases for _ in range(p.n_trials)]
        for phase in task.phases:
            rows = run[run["phase"] == phase.name]
            assert rows["options"].value_counts().to_dict() == phase.trials
            assert rows["options"].ne(rows["options"].shift()).sum() > len(phase.trials)
            assert rows["reward"].notna().eq(phase.feedback).all()
        # The bounds are five standard errors, as the page's draws cannot be seeded.
        error = (run["reward"] - run["choice"].map(task.means)).dropna()
        assert abs(error.mean()) < 5 * 0.48 / len(error) ** 0.5
        if task.sd:
            assert error.std() == pytest.approx(task.sd, abs=5 * task.sd / (2 * len(error)) ** 0.5)
        else:
            assert set(run["reward"].dropna()) == {0, 1}
        critical = run.query("options == 'CA'")
        told = f"you chose C on {critical['better'].sum()} of {len(critical)} trials"
        assert told in page.inner_text("#debrief")
    assert page.locator("#chart .you").count() == len(DESIGNS[design].conditions)
    assert "Don et al.: 43%" in page.text_content("#chart")
    assert page.is_visible("#chart") == (design != "losses")

    assert main(["fit", str(file), "--models", "delta,decay", "--out", str(tmp_path / "out")]) == 0
    fits = pd.read_csv(tmp_path / "out/fits.csv")
    assert fits["n_trials"].sum() == 2 * len(trials)


@pytest.mark.parametrize(
    ("how", "side"),
    [("click", 0), ("tap", 1), ("ArrowLeft", 0), ("ArrowRight", 1), ("f", 0), ("J", 1)],
)
def test_mouse_touch_and_keyboard_choose_the_shape_meant(page, start, tmp_path, how, side):
    page.set_viewport_size({"width": 320, "height": 568})
    start()
    meant = []
    for _ in range(3):
        meant.append(names(page)[side])
        if how in ("click", "tap"):
            getattr(page.locator(OFFERED).nth(side), how)()
        else:
            page.keyboard.press(how)
        next_trial(page)
    assert pd.read_csv(save(page, tmp_path))["shape"].tolist() == meant


def test_the_keyboard_alone_gets_from_the_start_to_a_trial(page, site_url):
    page.goto(f"{site_url}play/index.html")
    for key in ["Tab", "ArrowDown", "Tab", "f", "Enter", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert page.inner_text("#count") == "Trial 1 of 250"


def test_a_double_press_or_a_held_key_answers_once(page, start, tmp_path):
    start()
    page.keyboard.down("f")
    page.keyboard.press("j")
    next_trial(page)
    page.keyboard.down("f")
    assert len(pd.read_csv(save(page, tmp_path))) == 1


def test_a_reload_loses_no_answered_trial(page, start, tmp_path):
    start("hu2025")
    layout, shown = names(page, "#board button"), []
    for _ in range(3):
        page.keyboard.press("f")
        shown.append(float(page.inner_text("#feedback").split()[0].replace("−", "-")))
        page.reload()  # while the feedback is still on screen
    offer = names(page)
    page.reload()
    assert page.inner_text("#count") == "Trial 4 of 200"
    assert (names(page, "#board button"), names(page)) == (layout, offer)
    file = save(page, tmp_path)
    assert "unfinished" in file.name
    assert pd.read_csv(file)["reward"].tolist() == shown


def test_a_second_tab_does_not_overwrite_the_first(page, start, tmp_path):
    start()
    other = page.context.new_page()
    other.goto(page.url)
    page.keyboard.press("f")
    other.get_by_text("Trial 2 of").wait_for()
    other.keyboard.press("f")
    page.get_by_text("Trial 3 of").wait_for()
    assert len(pd.read_csv(save(page, tmp_path))) == 2


def test_erasing_asks_first_and_leaves_nothing(page, start):
    start()
    page.keyboard.press("f")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.click("#erase")
    page.reload()
    assert page.inner_text("#count") == "Trial 2 of 100"
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#erase")
    assert page.is_visible("#welcome")
    assert page.evaluate("localStorage.length") == 0


def test_a_link_to_another_design_starts_it_and_keeps_the_earlier_game(page, start, site_url):
    start("short")
    page.keyboard.press("f")
    start("hu2025-1")
    page.reload()
    assert page.inner_text("#count") == "Trial 1 of 200"
    for query in ("?design=short", ""):
        page.goto(f"{site_url}play/index.html{query}")
        assert page.inner_text("#count") == "Trial 2 of 100"


def test_a_player_who_picks_another_design_than_the_link_finds_it_after_a_reload(page, site_url):
    page.goto(f"{site_url}play/index.html?design=short")
    page.check("input[value=losses]")
    page.get_by_role("button", name="Start", exact=True).click()
    page.click("#continue")
    page.keyboard.press("f")
    page.reload()
    assert page.inner_text("#count") == "Trial 2 of 200"


@pytest.mark.parametrize(("width", "height"), [(844, 340), (568, 280), (390, 660)])
def test_the_reward_is_on_the_screen_however_the_phone_is_held(page, start, width, height):
    page.set_viewport_size({"width": width, "height": height})
    start("hu2025-1")
    assert not page.is_visible("#erase")  # where a double tap on Continue could land
    page.locator(OFFERED).first.tap()
    for part in ("#count", "#board", "#feedback"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] <= height - box["height"]


def test_only_a_player_who_came_from_the_book_gets_a_link_to_it(page, site_url):
    page.goto(f"{site_url}play/index.html")
    assert page.evaluate("document.getElementById('book').hidden")
    page.goto(f"{site_url}book/classroom/play.html")
    page.click("text=Play the game")
    page.wait_for_selector("#welcome")
    assert not page.evaluate("document.getElementById('book').hidden")


def test_without_storage_it_warns_and_still_plays(page, start, tmp_path):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    start()
    page.keyboard.press("f")
    assert page.is_visible("#unstored")
    assert len(pd.read_csv(save(page, tmp_path))) == 1


def test_shapes_positions_and_order_differ_between_players(page, site_url):
    page.goto(f"{site_url}play/index.html?design=hu2025")
    games = page.evaluate(
        """() => Array.from({length: 200}, () => {
            localStorage.clear();
            document.getElementById("setup").requestSubmit();
            return JSON.parse(localStorage.getItem(localStorage.key(0)));
        }).map(({participant, runs: [run]}) =>
            [participant, run.condition, run.layout.join(""), run.shapeOf.A])"""
    )
    participants, conditions, layouts, shapes = map(set, zip(*games, strict=True))
    assert len(participants) == 200
    assert conditions == {"Baseline", "Frequency"}
    assert layouts == {"ABCD", "ABDC", "BACD", "BADC", "CDAB", "CDBA", "DCAB", "DCBA"}
    assert len(shapes) == 8


@pytest.mark.parametrize("code", ["=1+1", "007", 'Zoë, "Z"; @x', "<b>bold</b>"])
def test_typed_text_stays_text(page, start, tmp_path, code):
    start(code=code)
    page.keyboard.press("f")
    assert page.inner_text("#who").endswith(code)
    file = save(page, tmp_path)
    assert re.fullmatch(r"trials-[a-z]{8}-unfinished\.csv", file.name)
    with file.open(encoding="utf-8-sig", newline="") as text:
        (row,) = csv.DictReader(text)
    # A cell that starts with letters is no formula, number or date.
    assert re.fullmatch(f"[a-z]{{8}}-{re.escape(code)}", row["participant"])
    with pytest.warns(UserWarning, match="never chosen"):
        assert fl.read_trials(file)["participant"].item() == row["participant"]


def test_the_page_works_as_a_file_on_its_own(page, start, site, tmp_path):
    start(url=shutil.copy(site / "play/index.html", tmp_path / "game.html").as_uri())
    page.keyboard.press("j")
    page.reload()
    assert page.inner_text("#count") == "Trial 2 of 100"
