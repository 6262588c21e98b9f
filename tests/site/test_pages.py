"""Every page of the built site, in Chromium."""

import re
from urllib.parse import unquote, urldefrag

INSPECT = """async () => {
    await window.MathJax?.startup?.promise;
    const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
    return {
        links: all("a[href]", a => a.href),
        ids: all("[id]", element => element.id),
        rawMaths: all(".math:not(:has(mjx-container)), [data-mjx-error]", m => m.textContent),
        equations: all("mjx-container svg", () => 1).length,
        undescribed: all("article img", i => i).filter(i => !i.alt || i.alt.includes("_images/"))
            .map(i => i.src),
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    };
}"""


def test_every_page_at_phone_width(site, site_url, page):
    """The `page` fixture adds: no console error, and no outside request."""
    page.set_viewport_size({"width": 375, "height": 700})
    names = {path.relative_to(site).as_posix() for path in site.rglob("*.html")}
    seen = {}
    # index.html only redirects, and _static holds the theme's templates.
    for name in sorted(name for name in names - {"index.html"} if not name.startswith("_static")):
        page.goto(site_url + name)
        seen[name] = page.evaluate(INSPECT)

    problems = []
    for name, found in seen.items():
        problems += [(name, "maths not rendered", text) for text in found["rawMaths"]]
        problems += [(name, "no alt text", image) for image in found["undescribed"]]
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
