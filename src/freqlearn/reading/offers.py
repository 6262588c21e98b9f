"""What was on offer and what was chosen. Where the file does not say, the user is asked."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np
import pandas as pd

from freqlearn.reading import cells
from freqlearn.reading.columns import SIDES, Columns, parts
from freqlearn.reading.meaning import ROLES, Meaning
from freqlearn.reading.sheets import fold
from freqlearn.trials import MAX_OPTIONS, TrialError, join_options
from freqlearn.wording import argument, counted, some, typed

Where = Callable[[int], str]
#: An offer by place on the screen, in which an empty place is "".
Places = tuple[str, ...]


class Offers:
    """Writes the offers, the choices and any forgone outcomes as the trial table does."""

    def __init__(self, table: Columns, meaning: Meaning, where: Where) -> None:
        self.table, self.meaning, self.where = table, meaning, where
        self.spellings: dict[str, str] = {}
        self.declared = [self.spell(name) for name in meaning.options]
        self.no_answer = {*map(fold, meaning.no_answer)}
        self.answer, texts = pd.factorize(table["choice"])
        self.answers = [cells.name(text) for text in texts]
        self.named = {*map(fold, self.declared + meaning.positions)}
        self.chosen = {*map(fold, self.answers)} - (cells.MISSING - self.named) - self.no_answer

    def spell(self, text: str) -> str:
        """One spelling for each option: the first seen, and a capital for a single letter."""
        return self.spellings.setdefault(
            fold(text), text.upper() if len(text.upper()) == 1 else text
        )

    def write(self) -> None:
        table = self.table
        if not self.chosen:
            fix = typed(columns={"choice": "NAME"})
            raise TrialError(f"No trial has a choice. Name the right column with {fix}")
        sides = parts(table, "options")
        if sides:
            offer, offers = self.places(sides)
        elif self.declared:
            offer, offers = np.zeros(len(self.answer), np.intp), [tuple(self.declared)]
        else:
            self.ask_for_options()
        if (empty := np.array([not any(each) for each in offers])[offer]).any():
            raise TrialError(
                f"{self.where(int(empty.argmax()))}: nothing is on offer. If such rows are not "
                f"trials, name a column that is filled only on trials: {typed(rows='NAME')}"
            )
        screen, screens = offer, offers
        if shown := parts(table, "on_screen"):
            screen, screens = self.places(shown)
            table["on_screen"] = _cells(screens, screen)
        if len(self.spellings) > MAX_OPTIONS:
            raise TrialError(
                f"There are {len(self.spellings):,} options ({some([*self.spellings.values()])}), "
                f"and the limit is {MAX_OPTIONS}. Check the options and choice columns."
            )
        if self.declared and (strays := [*self.spellings.values()][len(self.declared) :]):
            raise TrialError(f"The file offers {some(strays)}, which {argument('options')} lacks.")
        table["options"] = _cells(offers, offer)
        table["choice"] = self.choices(offer, offers, screen, screens, len(sides))
        for name in [name for name in table if name.startswith("forgone_")]:
            option = name.removeprefix("forgone_")
            table[f"forgone_{self.spellings.get(fold(option), option)}"] = table.pop(name)
        if outcomes := parts(table, "forgone"):
            self.write_forgone(np.column_stack(outcomes), screen, screens)

    def places(self, columns: list[np.ndarray]) -> tuple[np.ndarray, list[Places]]:
        """Each row's code, and the offer that each code stands for."""
        codes, distinct = cells.combinations(columns)
        if len(columns) == 1:
            names = {*map(fold, self.declared), *(() if self.meaning.positions else self.chosen)}
            return codes, [tuple(map(self.spell, cells.offered(x, names))) for (x,) in distinct]
        texts = [tuple(map(cells.name, row)) for row in distinct]
        empty = (cells.MISSING | self.no_answer) - self.named
        for code, row in enumerate(texts):
            for text in row:
                if fold(text) in (cells.MAY_BE_A_NAME - self.no_answer) & empty:
                    listed = sorted(
                        {x for row in texts for x in row if fold(x) not in empty} | {text}
                    )
                    raise TrialError(
                        f"{self.where(int(np.argmax(codes == code)))}: is {text!r} an option, or "
                        f"an empty place?\n  An option: {typed(options=listed[:MAX_OPTIONS])}"
                        f"\n  Empty: {typed(no_answer=[*self.meaning.no_answer, text])}"
                    )
        return codes, [
            tuple("" if fold(x) in empty else self.spell(x) for x in row) for row in texts
        ]

    def choices(
        self,
        offer: np.ndarray,
        offers: list[Places],
        screen: np.ndarray,
        screens: list[Places],
        n_sides: int,
    ) -> np.ndarray:
        """Each trial's chosen option, or None."""
        positions = [*map(fold, self.meaning.positions)]
        if positions and (wide := [each for each in screens if len(each) > len(positions)]):
            raise TrialError(
                f"An offer has {len(wide[0])} places ({some(wide[0])}), and "
                f"{argument('positions')} has {len(positions)}. Give a value for each place."
            )
        words = [word if word not in self.spellings else None for word in SIDES] * (n_sides == 2)
        codes, distinct = cells.combinations([offer, screen, self.answer])
        found: list[str | None] = []
        strays = []
        for offered, shown, answer in distinct:
            text = fold(self.answers[answer])
            if positions and text in positions:
                option = (*screens[shown], *[""] * len(positions))[positions.index(text)]
            elif not positions and text in words:
                option = offers[offered][words.index(text)]
            elif not text or text in self.no_answer:
                option = None
            elif not positions and text in self.spellings:
                option = self.spellings[text]
            else:
                option = None if text in cells.MISSING else ""
            found.append(option)
            strays.append(option is not None and (not option or option not in offers[offered]))
        if (stray := np.array(strays)[codes]).any():
            self.ask_about_choices(stray, offers[offer[stray.argmax()]])
        return np.array(found, dtype=object)[codes]

    def counts(self, rows: np.ndarray | slice = slice(None)) -> dict[str, int]:
        """How often each answer was given, the commonest first."""
        found: dict[str, tuple[str, int]] = {}
        for text, n in zip(self.answers, np.bincount(self.answer[rows]).tolist(), strict=False):
            if n and fold(text) in self.chosen | self.spellings.keys():
                first, total = found.get(fold(text), (text, 0))
                found[fold(text)] = (first, total + n)
        return dict(sorted(found.values(), key=lambda each: -each[1]))

    def ask_for_options(self) -> NoReturn:
        counts = self.counts()
        values, rarest = sorted(counts)[:MAX_OPTIONS], list(counts)[-1]
        others = [name for name in self.table if name not in ROLES and not name.startswith("@")]
        lines = [
            f"{self.where(0).rpartition(', row')[0]} does not say what was on offer. "
            f"The choices are {counted(counts)}.",
            "Is each of these an option, and were all of them on offer on every trial?",
            f"  Yes: {typed(options=values)}",
        ]
        if len(values) > 2:
            code = next((each for each in values if each.startswith("-")), rarest)
            rest = [each for each in values if each != code]
            lines.append(
                f"  Yes, but {code!r} is no answer: {typed(options=rest, no_answer=[code])}"
            )
        lines += [
            f"  No, a column holds each offer: {typed(columns={'options': 'NAME'})}",
            f"  No, each side has a column: {typed(columns={'options': ['LEFT', 'RIGHT']})}",
            *_as_positions(
                values, "If a choice is a key or a position and not an option, add this."
            ),
        ]
        raise TrialError(
            "\n".join(lines + [f"The other columns are {some(others, 40)}."] * bool(others))
        )

    def ask_about_choices(self, stray: np.ndarray, offered: Places) -> NoReturn:
        row, counts = int(stray.argmax()), self.counts(stray)
        unknown = [text for text in counts if fold(text) not in {*self.spellings, *self.named}]
        lines = [
            f"{self.where(row)}: the choice {self.answers[self.answer[row]]!r} was not among the "
            f"options {join_options(filter(None, offered))!r}. Such choices are {counted(counts)}.",
            "Correct them, or say what they are.",
        ]
        if unknown:
            codes = [*self.meaning.no_answer, *unknown[:12]]
            lines.append(f"  They mean no answer: {typed(no_answer=codes)}")
        if not self.meaning.positions:
            lines += _as_positions(sorted(self.counts()), "  They are keys or positions.")
        lines.append(f"  These rows are not trials: {typed(rows={'COLUMN': 'VALUE OF TRIALS'})}")
        raise TrialError("\n".join(lines))

    def write_forgone(
        self, outcomes: np.ndarray, screen: np.ndarray, screens: list[Places]
    ) -> None:
        """There is a column for each place, or for each option that was not chosen, in order."""
        n, width = outcomes.shape[1], max(map(len, screens))
        if n not in (width, width - 1):
            raise TrialError(
                f"An offer has up to {width} places, and there are {n} forgone columns. "
                "Give one for each place, or one for each option that was not chosen."
            )
        options = sorted(self.spellings.values())
        forgone = np.full((len(screen), len(options)), np.nan)
        groups = pd.DataFrame({"screen": screen, "choice": self.table["choice"]})
        for (code, choice), rows in groups.groupby(["screen", "choice"]).indices.items():
            places = [x for x in screens[code] if n == width or x not in ("", choice)]
            for column, option in enumerate(places):
                if option not in ("", choice):
                    forgone[rows, options.index(option)] = outcomes[rows, column]
        self.table |= {f"forgone_{option}": forgone[:, n] for n, option in enumerate(options)}


def _as_positions(values: list[str], opening: str) -> list[str]:
    """Which value means which place is the user's to say, so no one order is put forward."""
    if len(values) == 2:
        orders = (values, values[::-1])
        return [
            opening,
            *(f"    {x[0]!r} picks the first of an offer: {typed(positions=x)}" for x in orders),
        ]
    return [
        opening,
        f"    From an offer's first place on: {typed(positions=['FIRST', 'SECOND', '...'])}",
    ]


def _cells(offers: list[Places], codes: np.ndarray) -> np.ndarray:
    return np.array([join_options(filter(None, each)) for each in offers], dtype=object)[codes]
