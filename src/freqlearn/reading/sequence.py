"""Whose trial each row is, and in what order the trials came."""

import numpy as np
import pandas as pd

from freqlearn.reading.columns import Columns
from freqlearn.reading.meaning import FILE_NAME, ROLES, ROW_ORDER, Meaning
from freqlearn.reading.offers import Where
from freqlearn.trials import TrialError, first_rows, run_columns
from freqlearn.wording import typed

LONG_STRETCH = 5  # rows: people whose logs are interleaved take turns more often than this


class Sequence:
    """Puts each run in order, and refuses rows that may be a copy, or another person's."""

    def __init__(self, trials: pd.DataFrame, meaning: Meaning, where: Where) -> None:
        self.trials, self.meaning, self.where = trials, meaning, where
        self.trial_name = meaning.columns.get("trial", ["trial"])
        self.person = pd.factorize(np.asarray(trials["participant"]))[0]
        self.run = self.person
        for name in ("participant", "condition"):
            if name in trials and (empty := trials[name].isna().to_numpy()).any():
                raise TrialError(
                    f"{where(int(empty.argmax()))}: the {name} is empty. Fill it in on every row, "
                    f"or if such rows are not trials, give {typed(rows='COLUMN')}"
                )
        if "condition" in trials:
            condition, names = pd.factorize(np.asarray(trials["condition"]))
            self.run = pd.factorize(self.person * len(names) + condition)[0]

    def alternates(self) -> bool:
        """Whether people went back and forth between their runs."""
        trial = self.trials.get("trial", self.trials.index)
        steps = pd.DataFrame({"person": self.person, "run": self.run, "trial": trial})
        spans = steps.groupby(["person", "run"])["trial"].agg(["min", "max"]).sort_values("min")
        overlap = (spans["min"] < spans.groupby("person")["max"].shift()).any()
        return bool(overlap and not steps.duplicated(["person", "trial"]).any())

    def order(self, source: np.ndarray, blocks: list[np.ndarray], as_rows: bool) -> np.ndarray:
        """The rows in order. Where the file gives no whole trial numbers, it writes them."""
        trials, run = self.trials, self.run
        # Blocks with names, such as training and test, keep the order in which they first appear.
        keys = [run, *(b if b.dtype.kind in "if" else _by_appearance(b) for b in blocks)]
        numbered = "trial" in trials
        if not numbered:
            if not as_rows:
                self._refuse_returns(source)
            trials.insert(len(run_columns(trials)) + ("group" in trials), "trial", trials.index)
        keys.append(trials["trial"].to_numpy())
        order = np.lexsort(keys[::-1])
        if (twice := np.all([np.diff(key[order]) == 0 for key in keys], axis=0)).any():
            first, second = order[np.argmax(twice) :][:2]
            problem = f"trial {trials['trial'].iloc[second]:g} of participant"
            raise self._doubt(first, second, problem, numbered=True)
        if blocks or not numbered:
            number = np.empty(len(order), int)
            number[order] = np.arange(len(order)) - np.searchsorted(run[order], run[order]) + 1
            trials["trial"] = number
        elif (trials["trial"] % 1 == 0).all() and trials["trial"].abs().max() < 2**53:
            trials["trial"] = trials["trial"].astype(int)
        return order

    def _refuse_returns(self, source: np.ndarray) -> None:
        """Without trial numbers, a run that comes back later may be another person's."""
        breaks = (np.diff(self.person, prepend=-1) != 0) | (np.diff(source, prepend=-1) != 0)
        stretch = breaks.cumsum()
        first = first_rows(self.run)[self.run]
        back = stretch != stretch[first]
        if len(stretch) / stretch[-1] < LONG_STRETCH:
            back &= source != source[first]
        elif "phase" in self.trials:
            phase = _by_appearance(self.trials["phase"].astype(str).to_numpy())
            back &= (phase == phase[first]) | (source != source[first])
        if back.any():
            raise self._doubt(first[back.argmax()], int(back.argmax()), "participant", False)

    def _doubt(self, first: int, second: int, what: str, numbered: bool) -> TrialError:
        trials = self.trials
        rows = trials.iloc[[first, second]].astype(str)
        differ = [name for name in trials if name not in ROLES and rows[name].nunique() > 1]
        name = min(differ, key=lambda each: trials[each].nunique(), default="NAME")
        files = {self.where(row).rpartition(", row")[0] for row in (first, second)}
        in_turn = [name, *self.trial_name] if numbered else ROW_ORDER
        id_part = name if differ or len(files) < 2 else FILE_NAME
        return TrialError(
            f"{self.where(second)}: {what} {trials['participant'].iloc[second]!r} is also in "
            f"{self.where(first)}. If it is a copy, remove it."
            f"\n  They are different people: {_with_id(id_part, self.meaning)}"
            f"\n  They are separate runs of one person: {typed(columns={'condition': name})}"
            f"\n  One run goes on, in order: {typed(columns={'trial': in_turn})}"
        )


def refuse_mixed_groups(table: Columns, meaning: Meaning, where: Where) -> None:
    """One id in two groups is probably two people."""
    if "group" in table:
        person, group = (
            pd.factorize(table[x], use_na_sentinel=False)[0] for x in ("participant", "group")
        )
        first, known = first_rows(person)[person], pd.notna(table["participant"])
        if (other := (group != group[first]) & known).any():
            row = int(other.argmax())
            raise TrialError(
                f"{where(row)}: participant {table['participant'][row]!r} has another group than "
                f"in {where(first[row])}."
                f"\n  They are different people: {_with_id('group', meaning)}"
                f"\n  The column means something else: {typed(columns={'group': []})}"
            )


def _with_id(name: str, meaning: Meaning) -> str:
    own = meaning.columns.get("participant", ["participant"])
    return typed(columns={"participant": [name, *own]})


def _by_appearance(labels: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    return pd.factorize(np.array([str(each).casefold() for each in distinct], dtype=object))[0][
        codes
    ]
