"""Pages are written for JupyterLab. These changes make them read as well on the site."""

import json
import re

from freqlearn.exercises import NOTEBOOK_ONLY, as_plain_code

_ANCHOR = re.compile(r"(\]\((?:[^()#:\s]+\.(?:ipynb|md))?#)([^()\s]+)")
_HTML_LINK = re.compile(r'(href=\\"[\w./-]+)\.ipynb')  # in an output


def site_anchor(anchor: str) -> str:
    """JupyterLab names a heading by its very words, and MyST by their letters in lower case."""
    return re.sub(r"[^\w#-]", "", anchor).lower()


def page_for_site(text: str) -> str:
    """A Markdown page, or a notebook's JSON, with its links to headings as MyST names them."""
    return _ANCHOR.sub(lambda link: link[1] + site_anchor(link[2]), text)


def notebook_for_site(text: str) -> str:
    """A notebook's JSON, with each solution as plain code, and with a language to highlight."""
    notebook = json.loads(text)
    notebook["metadata"].setdefault(
        "language_info", {"name": "python", "pygments_lexer": "ipython3"}
    )
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and "solution" in cell["metadata"].get("tags", []):
            cell["source"] = as_plain_code("".join(cell["source"]))
            outputs = cell["outputs"]
            cell["outputs"] = [x for x in outputs if NOTEBOOK_ONLY not in x.get("metadata", {})]
    return page_for_site(_HTML_LINK.sub(r"\1.html", json.dumps(notebook)))
