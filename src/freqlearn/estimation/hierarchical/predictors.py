"""What a formula says about each person, as the columns that the population's means depend on."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freqlearn.parameters import match_runs
from freqlearn.stats.formula import Terms, build_design, names_in

Formula = str | Mapping[str, str] | None


class Predictors:
    """The intercept, and then each term centred and scaled over the people."""

    def __init__(self, formulas: dict[str, str], people: pd.DataFrame) -> None:
        self.formulas, self.people = formulas, people
        self.terms = {name: self._coding(formula).names[1:] for name, formula in formulas.items()}
        self.names = list(dict.fromkeys(term for each in self.terms.values() for term in each))
        raw = self._raw(people)
        self.centre, self.scale = raw.mean(axis=0), raw.std(axis=0)

    @classmethod
    def of(
        cls,
        formula: Formula,
        parameters: list[str],
        trials: pd.DataFrame,
        participants: pd.DataFrame | None,
    ) -> Predictors:
        """Look each predictor up in `participants`, or else in the trials."""
        given = dict.fromkeys(parameters, formula) if isinstance(formula, str) else formula or {}
        for text in given.values():
            if text.rpartition("~")[0].strip() or "|" in text:
                raise ValueError(
                    f"Write only the predictors, as in '~ group + age', and not {text!r}. "
                    "For one parameter, write formula={'alpha': '~ group'}."
                )
        formulas = {name: text.strip().removeprefix("~") for name, text in given.items()}
        words = set().union(*map(names_in, formulas.values())) - {"participant"}
        if "condition" in words and "condition" in trials:
            raise ValueError(
                "Each condition has its own means already, so leave it out of `formula`."
            )
        people = trials[["participant"]].drop_duplicates().reset_index(drop=True)
        if participants is not None:
            table = participants if "participant" in participants else participants.reset_index()
            if "participant" not in table:
                raise ValueError("`participants` needs a column called participant.")
            person, row = match_runs(people, table[["participant"]], "predictors")
            if len(person) > len(people):
                raise ValueError("`participants` has several rows for one participant. Give one.")
            found = table[[name for name in table if name in words]]
            people = people.join(found.iloc[row].reset_index(drop=True))
        for name in [name for name in trials if name in words and name not in people]:
            values = trials[["participant", name]].drop_duplicates()
            if len(values) > len(people):
                raise ValueError(
                    f"{name!r} varies within a participant, so it cannot be a predictor."
                )
            people[name] = values[name].reset_index(drop=True)
        return cls(formulas, people)

    def _coding(self, formula: str) -> Terms:
        """Made anew each time, because patsy's codings cannot be pickled."""
        terms = build_design(f"_ ~ {formula}", self.people.assign(_=0.0)).terms
        if terms.names[0] != "Intercept":
            raise ValueError("A formula keeps its intercept. To hold a mean, use `fixed_means`.")
        return terms

    def _raw(self, data: pd.DataFrame) -> np.ndarray:
        columns: dict[str, np.ndarray] = {}
        for formula in set(self.formulas.values()):
            terms = self._coding(formula)
            columns |= dict(zip(terms.names, terms.matrix(data).T, strict=True))
        return np.array([columns[name] for name in self.names]).reshape(-1, len(data)).T

    def matrix(self, data: pd.DataFrame) -> np.ndarray:
        """A row for each row of the data."""
        # Rounding hides the last bits of NumPy's functions, which differ between processors.
        scaled = np.round((self._raw(data) - self.centre) / self.scale, 8)
        return np.ascontiguousarray(np.column_stack([np.ones(len(data)), scaled]))

    def with_values(self, values: Mapping[str, object]) -> np.ndarray:
        """Everyone's row, if they had these values and kept their others."""
        if unknown := set(values) - set(self.people.columns[1:]):
            raise ValueError(f"{min(unknown)!r} is not a predictor in this fit's formula.")
        return self.matrix(self.people.assign(**values))
