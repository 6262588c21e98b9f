"""Show a figure with its caption and alternative text."""

import base64
import io
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure
from PIL import Image

from freqlearn.plots.simulated import LABEL, labelled
from freqlearn.studies.cohort import is_simulated

DOTS_PER_INCH = 160
SCREEN_DOTS_PER_INCH = 96


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Display a figure in a notebook, with its caption beneath, and close it.

    Parameters
    ----------
    figure
        A Matplotlib figure.
    caption
        Markdown: what is plotted, and what the bars or bands are.
    alt
        Plain text for a reader who cannot see the figure.

    Examples
    --------
    >>> figure, ax = plt.subplots()
    >>> show(figure, caption="Nothing yet.", alt="Empty axes.")  # doctest: +ELLIPSIS
    {'image/png': ...
    """
    if not caption.strip() or not alt.strip():
        raise ValueError("A figure needs both a caption and alternative text.")
    if is_simulated():  # in the picture itself, which may be copied without its caption
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": 34, "alpha": 0.25}
        figure.text(0.5, 0.5, LABEL, rotation=15, weight="bold", **look)
    drawn, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", dpi=DOTS_PER_INCH, pil_kwargs={"compress_level": 0})
    plt.close(figure)
    # A palette makes the stored notebook about a third of the size.
    image = Image.open(drawn).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "png")
    width = round(figure.get_figwidth() * SCREEN_DOTS_PER_INCH)
    alt = labelled(" ".join(alt.split()))
    display(
        {"image/png": base64.b64encode(packed.getvalue()).decode(), "text/plain": alt},
        metadata={"image/png": {"alt": alt, "width": width}, "alt": alt},
        raw=True,
    )
    caption = labelled(" ".join(caption.split()))
    display({"text/markdown": f"> {caption}", "text/plain": caption}, raw=True)
