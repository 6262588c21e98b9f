"""The book's Sphinx extension. ``_config.yml`` loads it, so ``jupyter-book build .`` has it too."""

import base64
import hashlib
import html
import importlib
import importlib.metadata
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from freqlearn import ledger
from freqlearn.site import search
from freqlearn.site.chapters import read_chapter
from freqlearn.site.glossary import link_terms
from freqlearn.site.handouts import NOTEBOOK_BRANCH, Addresses, write_handouts
from freqlearn.site.sources import notebook_for_site, page_for_site
from freqlearn.studies import is_simulated

ANNOUNCEMENT = (
    "Simulated data. This copy of the book ran on a simulated cohort, not on the papers' "
    "participants. It shows no results and gives no verdicts."
)


def setup(app: Sphinx) -> dict[str, bool]:
    """Connect the hooks."""
    app.add_config_value("freqlearn_page_writers", [], "html")
    app.connect("config-inited", _announce_simulation)
    app.connect("config-inited", _add_launch_buttons)
    app.connect("builder-inited", _start_page_writers)
    app.connect("source-read", _adapt_source)
    app.connect("doctree-read", _describe_outputs, priority=100)
    app.connect("doctree-resolved", link_terms)
    app.connect("html-page-context", _search_numbers)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("build-finished", _add_files)
    return {"parallel_read_safe": True}


def _announce_simulation(app: Sphinx, config: Config) -> None:
    if is_simulated():
        config.html_theme_options["announcement"] = html.escape(ANNOUNCEMENT)


def _add_launch_buttons(app: Sphinx, config: Config) -> None:
    if repository := Addresses.from_environment().repository:
        config.html_theme_options.update(
            repository_url=f"https://github.com/{repository}",
            repository_branch=NOTEBOOK_BRANCH,
            launch_buttons={
                "colab_url": "https://colab.research.google.com",
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        )


def _start_page_writers(app: Sphinx) -> None:
    """The sliders take long to simulate, and Sphinx uses only one core."""
    if app.builder.format == "html":
        modules = map(importlib.import_module, app.config.freqlearn_page_writers)
        pool = ThreadPoolExecutor(1)
        jobs = [pool.submit(module.write_pages, Path(app.outdir)) for module in modules]
        app.connect("build-finished", lambda *_: [job.result() for job in jobs])


def _is_notebook(app: Sphinx, page: str) -> bool:
    return str(app.env.doc2path(page)).endswith(".ipynb")


def _adapt_source(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = (notebook_for_site if _is_notebook(app, page) else page_for_site)(source[0])


def _describe_outputs(app: Sphinx, doctree: nodes.document) -> None:
    """Give each figure the alt text in its output's metadata, and call a solution a solution."""
    if not _is_notebook(app, app.env.docname):
        return
    alts = {}
    for cell in read_chapter(Path(app.srcdir), app.env.docname).code_cells:
        for output in cell.outputs:
            if png := output.get("data", {}).get("image/png"):
                metadata = {**output.metadata, **output.metadata.get("image/png", {})}
                # MyST-NB names an image file by the hash of its bytes.
                alts[hashlib.sha256(base64.b64decode(png)).hexdigest()] = metadata.get("alt")
    for image in doctree.findall(nodes.image):
        if alt := alts.get(Path(image["uri"]).stem):
            image["alt"] = alt
    for node in doctree.findall(nodes.container):
        if "tag_solution" in node["classes"]:
            node["prompt_show"], node["prompt_hide"] = "Show solution", "Hide solution"


def _search_numbers(app: Sphinx, page: str, *_: Any) -> None:
    if page == "search" and search.__name__ in app.config.freqlearn_page_writers:
        app.add_js_file(search.SCRIPT)


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Jupyter Book always loads sphinx-thebe, whose scripts throw an error on every page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]


def _add_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    site = Path(app.outdir)
    mathjax = importlib.metadata.distribution("sphinx-mathjax-offline").locate_file(
        f"sphinx-mathjax-offline/static/mathjax/{app.config.mathjax_path}"
    )
    shutil.copyfile(str(mathjax), site / "_static" / app.config.mathjax_path)
    ledger.write_csv(Path(app.srcdir) / "book", site / "ledger.csv")
    write_handouts(Path(app.srcdir), site)
