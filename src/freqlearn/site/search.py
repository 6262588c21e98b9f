"""Let the site's search find the papers' printed numbers, which Sphinx's own index leaves out."""

from pathlib import Path

from freqlearn.ledger import PAPERS, published
from freqlearn.site.scripts import script

SCRIPT = "search-numbers.js"


def write_pages(folder: Path) -> None:
    """Write the script that the search page loads."""
    rows = [
        [id, row["printed"], row["label"], f"{PAPERS[str(id).partition('.')[0]]}, {row['section']}"]
        for id, row in published().iterrows()
    ]
    (folder / "_static").mkdir(parents=True, exist_ok=True)
    (folder / "_static" / SCRIPT).write_text(script(SCRIPT, {"rows": rows}), encoding="utf-8")
