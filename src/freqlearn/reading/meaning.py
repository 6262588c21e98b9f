"""What the user says that a file means."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from freqlearn.reading import cells
from freqlearn.reading.sheets import fold
from freqlearn.trials import TrialError, split_options
from freqlearn.wording import argument, typed

#: In the order of the trial table.
ROLES = (
    "participant",
    "condition",
    "group",
    "trial",
    "learning_block",
    "options",
    "on_screen",
    "choice",
    "reward",
    "forgone",
)
REQUIRED = ("participant", "choice", "reward")
ONE_COLUMN = ("condition", "group", "learning_block", "choice")
FILE_NAME, ROW_ORDER, ANYTHING = "@file", "@row", "*"
#: Suggested in a refusal, and never assumed.
USUAL_NAMES = {
    "participant": "subjid subject subj sub subnum subject_id subject_nr participant_id pid id",
    "choice": "response deck action chosen key keys key_press resp",
    "reward": "outcome points payoff feedback rew",
}

Values = str | int | Iterable[str | int]
Rows = str | Mapping[str, Values]


@dataclass(frozen=True)
class Meaning:
    """The arguments of `read_trials`, checked, with a list wherever several may be given."""

    columns: dict[str, list[str]]
    options: list[str]
    positions: list[str]
    no_answer: list[str]
    rows: dict[str, list[str]]
    unseen: dict[str, list[str]]
    decimal: str | None
    encoding: str
    keep_sides: bool  # whether columns called left and right also make `on_screen`

    @classmethod
    def of(
        cls,
        columns: Mapping[str, Values] | None = None,
        options: Values | None = None,
        positions: Values | None = None,
        no_answer: Values = (),
        rows: Rows | None = None,
        unseen: Rows | None = None,
        decimal: str | None = None,
        encoding: str = "utf-8",
        keep_sides: bool = False,
    ) -> Meaning:
        if decimal not in (None, ".", ","):
            raise TrialError(f"The decimal mark is '.' or ',', not {decimal!r}.")
        roles = {fold(role): _listed(names) for role, names in (columns or {}).items()}
        for role, names in roles.items():
            if role not in ROLES:
                raise TrialError(
                    f"{argument('columns')} has no role {role!r}. Put the role first, as in "
                    f"{typed(columns={'participant': 'subject'})}. "
                    f"The roles are {', '.join(ROLES)}."
                )
            if (not names and role in REQUIRED) or (len(names) > 1 and role in ONE_COLUMN):
                raise TrialError(f"In {argument('columns')}, {role} takes one column.")
        options = list(split_options(options)) if isinstance(options, str) else options
        codes = [_codes(each) for each in (options, positions, no_answer)]
        for name, given in (("options", codes[0]), ("positions", codes[1])):
            if len({*map(fold, given + codes[2])}) < len(given) + len({*map(fold, codes[2])}):
                raise TrialError(f"A value of {argument(name)} is there twice, or means no answer.")
        options, positions, no_answer = codes
        return cls(
            roles,
            options,
            positions,
            no_answer,
            _rows(rows),
            _rows(unseen),
            decimal,
            encoding,
            keep_sides,
        )

    @property
    def header_names(self) -> set[str]:
        """The names by which a header row is known."""
        given = itertools.chain(*self.columns.values(), self.rows, self.unseen)
        return {*ROLES, *" ".join(USUAL_NAMES.values()).split(), *map(fold, given)}


def _listed(values: Any) -> list[str]:
    if values is None:
        return []
    one = isinstance(values, str) or not isinstance(values, Iterable)
    return [str(value) for value in ([values] if one else values)]


def _codes(values: Values | None) -> list[str]:
    return [cells.name(value) for value in _listed(values)]


def _rows(rows: Rows | None) -> dict[str, list[str]]:
    given = {rows: ANYTHING} if isinstance(rows, str) else rows or {}
    return {str(column): _codes(values) for column, values in given.items()}
