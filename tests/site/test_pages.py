"""Every page of the built site, in Chromium."""

import re
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect

from freqlearn import ledger

INSPECT = """async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("article details").forEach(each => each.open = true);
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
    const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
    return {
        links: all("a[href]", a => a.href),
        ids: all("[id]", element => element.id),
        rawMaths: all(".math:not(:has(mjx-container)), [data-mjx-error]", m => m.textContent),
        equations: all("mjx-container svg", () => 1).length,
        undescribed: all("article img", i => i).filter(i => !i.alt || i.alt.includes("_images/"))
            .map(i => i.src),
        ...window.inspect(),
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    };
}"""


def test_every_page_at_phone_width(site, site_url, page):
    """The `page` fixture adds: no console error, and no outside request."""
    page.set_viewport_size({"width": 390, "height": 700})
    names = {path.relative_to(site).as_posix() for path in site.rglob("*.html")}
    page.add_init_script(path=Path(__file__).with_name("inspect.js"))
    seen = {}
    # index.html only redirects, and _static holds the theme's templates.
    for name in sorted(name for name in names - {"index.html"} if not name.startswith("_static")):
        page.goto(site_url + name)
        seen[name] = page.evaluate(INSPECT)

    problems = []
    for name, found in seen.items():
        problems += [(name, "maths not rendered", text) for text in found["rawMaths"]]
        problems += [(name, "no alt text", image) for image in found["undescribed"]]
        problems += [(name, *fault) for fault in found["faults"]]
        if found["overflow"] > 1:
            problems.append((name, "wider than a phone by", found["overflow"]))
        for link in {link for link in found["links"] if link.startswith(site_url)}:
            target, anchor = map(unquote, urldefrag(link.removeprefix(site_url)))
            target = target.partition("?")[0]
            if not (site / target).exists() or (anchor and anchor not in seen[target]["ids"]):
                problems.append((name, "broken link", link))
    assert not problems
    assert sum(found["equations"] for found in seen.values()) > 0


def test_the_site_opens_from_a_folder_on_its_front_page(site, page):
    page.goto((site / "index.html").as_uri())
    page.wait_for_url("**/book/index.html")
    assert page.locator("article h1").is_visible()


def test_search_finds_a_chapter(site_url, page):
    page.goto(f"{site_url}search.html?q=softmax")
    assert page.wait_for_selector("#search-results li a").inner_text()


def test_a_solution_is_shown_as_plain_code_and_only_when_asked_for(site_url, page):
    page.goto(f"{site_url}book/primer/softmax.html")
    solution = page.locator(".tag_solution").first
    assert solution.inner_text().strip() == "Show solution"
    solution.locator("summary").click()
    assert "P(C) is" in solution.inner_text()
    assert not re.search(r"exercises\.|is hidden|Right\.|my_answer", page.inner_text("article"))


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("-4.22", "don2019.ca.vs_ratio.t"),
        ("−4.22", "don2019.ca.vs_ratio.t"),
        ("234.845", "hu2025.fits.baseline.hybrid.bic"),
    ],
)
def test_a_search_for_a_printed_number_leads_to_its_row(site_url, page, query, id):
    page.goto(f"{site_url}search.html?q={query}")
    page.click(f"#printed-numbers a[href$='{id}']")
    expect(page.locator(f"[id='{id}']")).to_be_in_viewport()


def test_the_scorecards_numbers_can_be_filtered_and_lead_to_their_notes(site_url, page):
    page.goto(f"{site_url}book/scorecard.html")
    numbers = ledger.collect().numbers.query("paper == 'don2019' and verdict == 'differs'")
    section = numbers["section"].mode()[0]
    page.get_by_label("Paper").select_option(ledger.PAPERS["don2019"])
    page.get_by_label("Verdict").select_option("differs")
    rows = page.locator("tr[data-verdict]:visible")
    assert rows.count() == len(numbers)
    page.get_by_label("Section").select_option(
        f"Section {section}" if section[0].isdigit() else section
    )
    assert rows.count() == (numbers["section"] == section).sum() > 20

    rows.last.locator("xpath=ancestor::table/..").evaluate(
        "box => { box.scrollIntoView({block: 'center', behavior: 'instant'}); box.scrollTop = 1e6 }"
    )
    expect(rows.last).to_be_in_viewport()
    expect(rows.last.locator("xpath=ancestor::table//th").first).to_be_in_viewport()
    marker = rows.last.locator("a")
    marker.click()
    assert page.inner_text(":target").startswith(marker.inner_text())


def test_the_keyboard_leads_from_a_headline_to_its_evidence_and_its_chapter(site_url, page):
    def tab_to(selector):
        for _ in range(200):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {selector}")

    page.goto(f"{site_url}book/index.html")
    tab_to(".overview a")
    page.wait_for_url("**/scorecard.html#claim-don2019.ca")
    tab_to(":target[open] a")
    page.wait_for_url("**/don2019/choices.html")


def test_a_chapter_links_a_term_to_the_glossary_once(site_url, page):
    page.goto(f"{site_url}book/beyond/tournament.html")
    [link] = page.locator("a.glossary-term[href$='#term-lapse-rate']").all()
    link.click()
    assert page.inner_text(":target").startswith("Lapse rate")


def test_the_article_prints_whole_and_without_the_sites_furniture(site_url, page):
    page.set_viewport_size({"width": 700, "height": 1000})
    page.goto(f"{site_url}book/article.html")
    page.emulate_media(media="print")
    assert 2000 < len(page.inner_text("article").split()) < 3200
    boxes = [image.bounding_box() for image in page.locator("article img").all()]
    assert len(boxes) == 4
    assert all(box["x"] + box["width"] <= 700 for box in boxes)
    assert (
        not page.locator(".scroll-hint, .cell_input, .bd-sidebar-primary")
        .filter(visible=True)
        .count()
    )
