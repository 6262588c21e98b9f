"""``freqlearn lab``: JupyterLab, opened on a page that lists the chapters in reading order."""

import os
import re
from pathlib import Path

import nbformat
import yaml
lazy from jupyterlab.labapp import LabApp

from freqlearn.site.chapters import read_chapter

START_PAGE = "start.ipynb"
_OURS = "freqlearn_start_page"
_WELCOME = """# Start here

Each chapter is a notebook that runs alone. Follow a link, and press Shift+Enter to run a cell.
Three dots are a folded cell, which a click opens.

Under each exercise is a cell for your answer. Where it has `my_answer = ...`, put your result in
place of the dots, and the cell says whether it is right.
"""


def open_lab(project: Path, arguments: list[str]) -> None:
    """Run JupyterLab until it is stopped. The `arguments` are passed on to it."""
    write_start_page(project)
    settings = [
        f"--ServerApp.root_dir={project}",
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        # These make a Markdown page open as a page, and not as text.
        f"--LabApp.app_settings_dir={Path(__file__).parent / 'assets' / 'lab'}",
    ]
    # Containers often have no other user, and JupyterLab would exit.
    as_root = ["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    LabApp.launch_instance([*settings, *as_root, *arguments])


def write_start_page(project: Path) -> None:
    """Write the list of chapters. Cells that a reader has added to the page are kept."""
    toc = yaml.safe_load((project / "_toc.yml").read_text(encoding="utf-8"))
    lines = [_WELCOME, _entry(project, toc["root"])]
    for part in toc.get("parts", [toc]):
        lines += [f"\n## {part['caption']}\n"] if "caption" in part else []
        lines += [
            _entry(project, each["file"]) for each in part.get("chapters", []) if "file" in each
        ]
    path = project / START_PAGE
    notebook = nbformat.read(path, 4) if path.exists() else nbformat.v4.new_notebook()
    notebook.metadata.setdefault("kernelspec", {"name": "python3", "display_name": "Python 3"})
    listing = nbformat.v4.new_markdown_cell(
        "\n".join(lines), metadata={_OURS: True, "editable": False}
    )
    notebook.cells = [listing, *(cell for cell in notebook.cells if _OURS not in cell.metadata)]
    nbformat.write(notebook, path)


def _entry(project: Path, name: str) -> str:
    name = name.removesuffix(".ipynb").removesuffix(".md")
    if (project / f"{name}.ipynb").exists():
        cells = read_chapter(project, name).notebook.cells
        file, text = (
            f"{name}.ipynb",
            "\n".join(c.source for c in cells if c.cell_type == "markdown"),
        )
    else:
        file, text = f"{name}.md", (project / f"{name}.md").read_text(encoding="utf-8")
    title = re.search(r"(?m)^# (.+)", text)
    return f"1. [{title[1] if title else name}](<{file}>)"
