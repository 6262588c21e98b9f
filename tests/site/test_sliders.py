"""The primer's sliders, in Chromium."""

import re

import pytest

import freqlearn as fl
from freqlearn.site import sliders


@pytest.fixture
def explorer(page, site_url):
    page.goto(f"{site_url}book/primer/explore.html")
    return page


def slide(page, name, stops, value):
    page.locator(f"input[name={name}]").fill(str(stops.index(value)))


def drawings(page):
    """Delta's values, Decay's values, and the preferences."""
    return [panel.inner_html() for panel in page.locator("#sliders svg").all()]


@pytest.mark.parametrize(
    ("name", "moved"),
    [
        ("alpha", [True, False, True]),
        ("decay", [False, True, True]),
        ("c", [True, True, True]),
        ("ratio", [True, True, True]),
    ],
)
def test_each_slider_moves_the_curves_that_it_should(explorer, name, moved):
    before = drawings(explorer)
    explorer.locator(f"input[name={name}]").press("ArrowLeft")
    assert [old != new for old, new in zip(before, drawings(explorer), strict=True)] == moved


def test_preferences_are_those_of_a_fresh_simulation(explorer):
    slide(explorer, "alpha", sliders.RATES, 0.1)
    slide(explorer, "decay", sliders.RATES, 0.3)
    slide(explorer, "c", sliders.CONSISTENCIES, 1.5)
    slide(explorer, "ratio", sliders.RATIOS, (1, 4))
    shown = re.findall(r"(\d+)%", explorer.locator("#sliders [role=status]").inner_text())
    task = fl.Task(
        {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25},
        [fl.Phase("training", {"AB": 30, "CD": 120}), fl.Phase("test", {"CA": 1}, feedback=False)],
    )
    delta = fl.get_model("delta").replace(start={"value": 0.5})
    expected = [
        fl.choice_rates(model, task, {"c": 1.5, **rate}, n=5000, seed=99)["p"].iloc[-1]
        for model, rate in [(delta, {"alpha": 0.1}), ("decay", {"decay": 0.3})]
    ]
    assert [int(share) / 100 for share in shown] == pytest.approx(expected, abs=0.04)


def test_values_under_random_choice_match_their_closed_forms(explorer):
    slide(explorer, "c", sliders.CONSISTENCIES, 0)
    delta, decay, _ = (
        [float(value) for value in re.findall(r"\d+\.\d\d", panel.get_attribute("aria-label"))]
        for panel in explorer.locator("#sliders svg").all()
    )
    pays, chosen = [0.65, 0.35, 0.75, 0.25], [1 / 3, 1 / 3, 1 / 6, 1 / 6]
    assert delta == pytest.approx(pays, abs=0.08)
    tallies = [p * share / 0.1 for p, share in zip(pays, chosen, strict=True)]
    assert decay == pytest.approx(tallies, abs=0.35)


def test_a_very_consistent_learners_values_are_those_of_a_large_simulation(explorer):
    slide(explorer, "c", sliders.CONSISTENCIES, 5)
    label = explorer.locator("#sliders svg").nth(1).get_attribute("aria-label")
    task = fl.Task(
        {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25}, [fl.Phase("training", {"AB": 100, "CD": 50})]
    )
    setting = {"c": 5, "decay": 0.1}
    states = fl.predict("decay", fl.simulate("decay", task, setting, n=8000, seed=99), setting)
    expected = states[states["trial"] > 140].filter(regex="^value_").mean().tolist()
    assert list(map(float, re.findall(r"\d+\.\d\d", label))) == pytest.approx(expected, abs=0.15)


def test_every_setting_can_be_drawn(explorer):
    broken = explorer.evaluate(
        """() => {
            const [alpha, decay, c, ratio] = document.querySelectorAll("#sliders input");
            const broken = [];
            for (let i = 0; i <= alpha.max; i++)
                for (let j = 0; j <= c.max; j++)
                    for (let k = 0; k <= ratio.max; k++) {
                        [alpha.value, decay.value, c.value, ratio.value] = [i, i, j, k];
                        c.dispatchEvent(new Event("input"));
                        const html = document.getElementById("sliders").innerHTML;
                        if (/NaN|undefined/.test(html)) broken.push([i, j, k]);
                    }
            return broken;
        }"""
    )
    assert not broken
