"""The built site, served on the loopback address, and a Chromium page to visit it with."""

import functools
import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from freqlearn.site.build import build
from freqlearn.site.copies import init


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The book from its stored outputs, or the folder that FREQLEARN_SITE names."""
    if folder := os.environ.get("FREQLEARN_SITE"):
        return Path(folder).resolve()
    project = tmp_path_factory.mktemp("book")
    init(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FREQLEARN_REPOSITORY", "owner/book")
        return build(project, execute=False)


@pytest.fixture(scope="session")
def site_url(site):
    handler = functools.partial(QuietHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


# Playwright holds the thread's event loop, which a build needs, so it ends with each module.
@pytest.fixture(scope="module")
def browser(site):
    if name := os.environ.get("FREQLEARN_BROWSER"):
        with sync_playwright() as playwright:
            yield getattr(playwright, name).launch()
        return
    names = ["chromium", "chromium-browser", "google-chrome"]
    program = os.environ.get("FREQLEARN_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), ""
    )
    if not program:
        pytest.skip("browser tests need Chromium on the PATH, or its path in FREQLEARN_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, site_url):
    """A page whose test fails on any console error or outside request. None is let through."""
    problems = []

    def refuse(route):
        problems.append(f"{page.url} requested {route.request.url}")
        route.abort()

    def note(message):
        # The browser asks for an icon of its own accord.
        if message.type == "error" and not message.location["url"].endswith("/favicon.ico"):
            problems.append(f"{page.url} logged {message.text} ({message.location['url']})")

    context = browser.new_context(has_touch=True)
    context.route(lambda url: not url.startswith((site_url, "file:", "blob:", "data:")), refuse)
    page = context.new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(f"{page.url} threw {error}"))
    yield page
    context.close()
    assert not problems
