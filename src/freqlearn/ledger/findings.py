"""What a chapter found, read from its stored outputs, so that a summary cannot drift from it."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.display import display

from freqlearn.ledger.collection import nearest_book
from freqlearn.plots.opening import FACTS_KEY
from freqlearn.studies import is_simulated


@dataclass(frozen=True)
class Findings:
    """The `facts` that a chapter gave to its ``Opening``, by name, and its opening figure."""

    facts: dict[str, Any]
    figure: list[dict[str, Any]]  # the outputs of the picture and of its caption

    def __getitem__(self, name: str) -> Any:
        return self.facts[name]

    def show_figure(self) -> None:
        """Show the figure with its caption, as the chapter does."""
        for output in self.figure:
            data = {kind: "".join(content) for kind, content in output["data"].items()}
            display(data, metadata=output["metadata"], raw=True)


def findings(chapter: str, book: str | Path | None = None) -> Findings:
    """One chapter's findings. On the simulated cohort there are none, and every fact is NaN.

    Examples
    --------
    >>> 0 < findings("beyond/commitment")["all_or_none"] < 1
    True
    """
    if is_simulated():
        return Findings(defaultdict(lambda: math.nan), [])
    cells = json.loads(Path(book or nearest_book(), f"{chapter}.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    records = [x["metadata"][FACTS_KEY] for x in outputs if FACTS_KEY in x.get("metadata", {})]
    if not records or records[0]["simulated"]:
        raise ValueError(
            f"The chapter {chapter} is saved without its results. Run all of it on the real data "
            f"and save it, or run `freqlearn build --update {chapter}`."
        )
    return Findings(records[0]["facts"], outputs[1:3])
