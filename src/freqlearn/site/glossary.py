"""Give each entry of the glossary an anchor, and link each chapter's first use of its term."""

import re
from functools import cache
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

GLOSSARY = "book/reference/glossary"
#: Words that chapters also use in their everyday sense.
_EVERYDAY = """account, bound, close, consistency, contradicted, contrast, depends on, differs,
    feedback, guessing, habit, holds, liking, match, not tested, parameter, power, prior,
    reproduced, run, training and test, trial, unsupported, value"""
_NO_LINK_IN = (nodes.reference, nodes.literal, nodes.math, nodes.raw, nodes.table)


def link_terms(app: Sphinx, doctree: nodes.document, page: str) -> None:
    source = Path(app.srcdir, f"{GLOSSARY}.md")
    if page == GLOSSARY:
        for paragraph in doctree.findall(nodes.paragraph):
            if entry := paragraph.next_node(nodes.strong):
                paragraph["ids"].append(_anchor(entry.astext()))
    elif source.exists() and "/reference/" not in page:
        waiting, address = dict(_terms(source)), app.builder.get_relative_uri(page, GLOSSARY)
        for text in [text for text in doctree.findall(nodes.Text) if _is_prose(text)]:
            pieces: list[nodes.Node] = []
            rest = str(text)
            while waiting and (found := _pattern(tuple(waiting)).search(rest)):
                anchor = waiting[found[1].lower()]
                waiting = {term: each for term, each in waiting.items() if each != anchor}
                link = nodes.reference("", found[0], refuri=f"{address}#{anchor}", internal=True)
                link["classes"].append("glossary-term")
                pieces += [nodes.Text(rest[: found.start()]), link]
                rest = rest[found.end() :]
            if pieces:
                text.parent.replace(text, [*pieces, nodes.Text(rest)])


def _anchor(entry: str) -> str:
    return "term-" + nodes.make_id(re.split(r"[,(]", entry)[0])


def _terms(glossary: Path) -> list[tuple[str, str]]:
    """Each term in lower case, with its entry's anchor. An entry may name several."""
    everyday = re.split(r",\s+", _EVERYDAY)
    return [
        (term, _anchor(entry))
        for entry in re.findall(r"(?m)^\*\*(.+?)\.\*\*", glossary.read_text(encoding="utf-8"))
        for term in re.sub(r" \(.*\)", "", entry).lower().split(", ")
        if term not in everyday
    ]


@cache
def _pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    return re.compile(rf"(?<![\w-])({longest_first})s?(?![\w-])", re.IGNORECASE)


def _is_prose(text: nodes.Text) -> bool:
    """Whether it is in a paragraph that is in view, and outside links, code and tables."""
    above, node = [], text.parent
    while node is not None:
        above.append(node)
        node = node.parent
    return any(isinstance(each, nodes.paragraph) for each in above) and not any(
        isinstance(each, _NO_LINK_IN) or "tag_solution" in each["classes"] for each in above
    )
