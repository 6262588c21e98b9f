"""Put a chapter's answer at its top, although the last cell computes it."""

import math
from typing import Any

from IPython.display import Markdown, display
from IPython.utils.capture import capture_output
from matplotlib.figure import Figure

from freqlearn.plots.output import show
from freqlearn.studies.cohort import is_simulated

FACTS_KEY = "freqlearn_facts"


class Opening:
    """A place at the top of a notebook for an answer and its figure, which `fill` supplies later.

    Tag the cell that makes it ``nbval-ignore-output``, because its output changes after it has run.

    Examples
    --------
    A later cell of the notebook then calls ``opening.fill(text, figure, caption=..., alt=...)``.

    >>> opening = Opening()  # doctest: +ELLIPSIS
    <IPython...
    """

    def __init__(self) -> None:
        texts = ("*The answer appears here when the whole chapter has run.*", "", "")
        self._places = [display(Markdown(text), display_id=True) for text in texts]

    def fill(self, answer: str, figure: Figure, *, caption: str, alt: str, **facts: Any) -> None:
        """Show the Markdown `answer` and the figure at the top.

        The answer is also shown in this cell, where nbval can check it. The `facts`, numbers or
        text, are kept with it for ``ledger.findings``.
        """
        with capture_output(stdout=False, stderr=False) as captured:
            display(Markdown(answer))
            show(figure, caption=caption, alt=alt)
        for place, output in zip(self._places, captured.outputs, strict=True):
            place.update(output.data, metadata=output.metadata, raw=True)
        kept = {name: x if isinstance(x, str) else _number(x) for name, x in facts.items()}
        display(
            Markdown(answer), metadata={FACTS_KEY: {"facts": kept, "simulated": is_simulated()}}
        )


def _number(value: float) -> float | None:
    return round(float(value), 6) if math.isfinite(value) else None
