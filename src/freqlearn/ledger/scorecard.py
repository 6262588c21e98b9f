"""Everything that a book's chapters handed to the ledger, and the ways to show it."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from freqlearn.ledger.claim_list import CLAIMS, OF_NO_EFFECT, claim_list
from freqlearn.ledger.claims import (
    NO_TEST,
    NOT_REPRODUCED,
    REPRODUCED,
    format_interval,
    our_finding,
    show_claim,
)
from freqlearn.ledger.number_tables import place_name, show_numbers
from freqlearn.ledger.published import PAPERS, published
from freqlearn.ledger.record import Output, Row, badge, folded
from freqlearn.ledger.robust_rules import (
    CLEAR,
    DEPENDS,
    HOLDS,
    UNTESTED,
    Verdict,
    judge,
    judge_parts,
    outcome,
)
from freqlearn.ledger.robust_tables import estimate_and_range, show_robustness, verdict_badge
from freqlearn.ledger.rules import DIFFERS, SIMULATED, UNCOVERED, wrong_rows
from freqlearn.plots.numbers import count_words
from freqlearn.plots.tables import html_block, html_note, html_table, text_table

_COUNTED = {NO_TEST: f"with {NO_TEST}", HOLDS: "holding", DEPENDS: "depending on a decision"}
_IN_ORDER = (REPRODUCED, NOT_REPRODUCED, _COUNTED[HOLDS], _COUNTED[DEPENDS])
_INSET = '<div style="margin:0 0 1em 1.1em">{}</div>'


@dataclass(frozen=True, repr=False)
class Scorecard:
    """Everything that a book's chapters handed to the ledger. Make one with `collect`."""

    number_rows: dict[str, Row]
    claim_rows: dict[str, Row]
    robustness_rows: dict[str, Row]
    titles: dict[str, str]  # of the chapters, by path within the book

    @property
    def numbers(self) -> pd.DataFrame:
        """One row for every printed number, covered or not."""
        table = published().join(pd.DataFrame(self.number_rows.values()).set_index("id"))
        return table.assign(paper=table.index.str.partition(".").get_level_values(0))

    @property
    def claims(self) -> pd.DataFrame:
        """One row for every claim, with its verdicts. A claim of no effect has no robustness."""
        rows = {}
        for id in CLAIMS:
            tested, varied = self.claim_rows.get(id, {}), self._robustness(id)
            rows[id] = {
                "paper": id.partition(".")[0],
                "verdict": tested.get("verdict", UNCOVERED),
                "verdict_authors_fits": tested.get("verdict_authors_fits") or "",
                "our_test": our_finding(tested) if tested else "",
                "robustness": varied.word,
                "robustness_in_full": varied.phrase,
                "estimate": self._estimate(id),
                "chapter": tested.get("chapter"),
            }
        return claim_list().join(pd.DataFrame.from_dict(rows, orient="index"))

    def count_claims(self, paper: str | None = None) -> str:
        """The verdicts on a paper's claims, or on all, as two sentences of Markdown."""
        claims = self.claims if paper is None else self.claims.query("paper == @paper")
        replication, robustness = (
            count_words(filter(None, claims[column].replace(_COUNTED)), first=_IN_ORDER)
            for column in ("verdict", "robustness")
        )
        return (
            f"Of {len(claims)} claims: **{replication}**. Under other analyses: **{robustness}**."
        )

    def wrong_rows(self) -> pd.DataFrame:
        """For each kind of statistic, how often our value for another row would pass."""
        return wrong_rows(self.numbers)

    def show_overview(self) -> Output:
        """Each paper's headlines with their verdicts, and folded beneath, its other claims."""
        html, text = "", []
        for _, claims in self.claims.groupby("paper", sort=False):
            first, rest = (claims[claims["headline"] == x] for x in (True, False))
            shown = [self._table(each, estimates=False, linked=True) for each in (first, rest)]
            html += shown[0][0] + folded(f"Its other {len(rest)} claims", shown[1][0])
            text += [part for _, part in shown]
        return Output(html_block(f'<div class="overview">{html}</div>'), "\n\n".join(text))

    def show_claims(self, paper: str, evidence: bool = True) -> Output:
        """A paper's claims with their verdicts, and folded beneath, the `evidence` for each."""
        claims = self.claims.query("paper == @paper")
        html, text = self._table(claims, estimates=True, linked=evidence)
        for number, id in enumerate(claims.index if evidence else [], 1):
            tested, varied = self.claim_rows.get(id), self.robustness_rows.get(id)
            shown = [show_claim(tested, "Replication")] if tested else []
            shown += [show_robustness(varied, "Robustness")] if varied else []
            if shown:
                chapters = dict.fromkeys(row["chapter"] for row in (tested, varied) if row)
                links = (f'<a href="{escape(x)}">{escape(self.titles[x])}</a>' for x in chapters)
                sources = html_note(f"Worked out in: {' · '.join(links)}")
                inset = _INSET.format("".join(part for part, _ in shown) + sources)
                html += folded(f"Evidence for {number}: {CLAIMS[id]}", inset, f"claim-{id}")
                text += "".join(f"\n\n{part}" for _, part in shown)
        return Output(html_block(html), text)

    def show_findings(self, *ids: str) -> Output:
        """Some claims in prose: their verdicts, and the notes that the chapters set beside them."""
        html, text, claims = "", [], self.claims
        for id in ids:
            claim, rows = claims.loc[id], (self.claim_rows, self.robustness_rows)
            notes = [found[id]["note"] for found in rows if id in found and found[id]["note"]]
            notes = [f"{claim['estimate']}."] * bool(claim["estimate"]) + notes
            marked, plain = (" · ".join(filter(None, cells)) for cells in self._verdicts(claim))
            html += f'<p style="margin:.8em 0 0"><b>{escape(claim["claim"])}.</b> {marked}</p>'
            html += "".join(html_note(escape(note)) for note in notes)
            text += [f"{claim['claim']}: {plain}.", *notes]
        return Output(html_block(_INSET.format(html)), "\n".join(text))

    def show_differences(self, paper: str) -> Output:
        """The notes on a paper's numbers that differ, each with the numbers that it covers."""
        table = self.numbers.query("paper == @paper")
        unjudged = table["verdict"].isin([UNCOVERED, SIMULATED]).sum()
        table = table[table[["verdict", "verdict_authors_fits"]].eq(DIFFERS).any(axis=1)]
        if table.empty:
            text = "No number differs."
            if unjudged:
                text = f"{unjudged} numbers have no verdict: run their chapters on the real data."
            return Output(html_block(f"<p>{text}</p>"), text)
        cells = []
        for note, rows in table.groupby(table["note"].fillna("No note."), sort=False):
            places = rows["label"] if len(rows) == 1 else rows["section"].unique()
            where = "; ".join(map(place_name, places))
            ours, theirs = rows[["verdict", "verdict_authors_fits"]].eq(DIFFERS).sum()
            cells.append([where, f"{ours}" + f" ({theirs} on their fits)" * bool(theirs), note])
        header = ["Where", "Numbers", "Note"]
        html = html_table(header, [map(escape, row) for row in cells], [True, False, True])
        return Output(html_block(html), "\n".join("  ".join(row) for row in [header, *cells]))

    def show_numbers(self, paper: str) -> Output:
        """A paper's numbers, folded by chapter."""
        chapters: dict[str, list[Row]] = {}
        for id, row in self.number_rows.items():
            if id.startswith(f"{paper}."):
                chapters.setdefault(self.titles.get(row["chapter"], "In no chapter"), []).append(
                    row
                )
        shown = [
            show_numbers(rows, title if title.endswith("?") else f"{title}.", fold=True)
            for title, rows in chapters.items()
        ]
        html, text = zip(*shown, strict=True)
        return Output(html_block("".join(html)), "\n\n".join(text))

    def _robustness(self, id: str) -> Verdict:
        if id in self.robustness_rows:
            return judge(self.robustness_rows[id])
        return Verdict("" if id in OF_NO_EFFECT else UNTESTED, [], [])

    def _estimate(self, id: str) -> str:
        if (verdict := self._robustness(id)).admitted:
            parts, part = judge_parts(self.robustness_rows[id]), verdict.admitted[0]["part"]
            clear = sum(outcome(p.admitted[0]) == CLEAR for p in parts.values() if p.admitted)
            count = f"{clear} of {len(parts)} parts are clear in the primary analysis. " * (
                len(parts) > 1
            )
            return count + f"{part}: " * bool(part) + estimate_and_range(verdict)
        tests = self.claim_rows.get(id, {}).get("evidence", [])
        return "; ".join(f"{t['what']}: {format_interval(t, t['digits'])}" for t in tests)

    def _verdicts(self, claim: pd.Series) -> tuple[list[str], list[str]]:
        """Replication and robustness, as HTML and as text."""
        beside = f" ({claim['our_test']})" * bool(claim["our_test"])
        if claim["verdict_authors_fits"] not in ("", claim["verdict"]):
            beside += f" (on the authors' fits: {claim['verdict_authors_fits']})"
        varied = self._robustness(claim.name)
        marked = [badge(claim["verdict"]) + escape(beside), varied.word and verdict_badge(varied)]
        return marked, [claim["verdict"] + beside, varied.phrase]

    def _table(self, claims: pd.DataFrame, estimates: bool, linked: bool) -> tuple[str, str]:
        header = [PAPERS[claims["paper"].iloc[0]], "Replication", "Robustness"]
        html, text = [], []
        for number, (id, claim) in enumerate(claims.iterrows(), 1):
            marked, plain = self._verdicts(claim)
            prefix = f"{number}. " + "Headline: " * claim["headline"]
            wording = prefix * estimates + claim["claim"]
            first = f"<b>{escape(wording)}</b>" if claim["headline"] else escape(wording)
            if linked and (id in self.claim_rows or id in self.robustness_rows):
                page = "" if estimates else "scorecard.ipynb"
                first = f'<a href="{page}#claim-{id}">{first}</a>'
            if estimates:
                first += html_note(escape(claim["place"]))
                marked[1] += html_note(escape(claim["estimate"]))
                plain[1] = f"{plain[1]} {claim['estimate']}".strip()
            html.append([first, marked[0], marked[1] or "–"])
            text.append([wording, *plain])
        table = html_table(header, html, [True] * len(header))
        return f'<div class="claims">{table}</div>', text_table(header, text)
