"""The numbers that the papers print."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

import pandas as pd

from freqlearn.paths import PROJECT

PAPERS = {"don2019": "Don et al. (2019)", "hu2025": "Hu & Worthy"}
TIMES_TEN = " × 10^"


@dataclass(frozen=True)
class Printed:
    """One printed number. `relation` is ``=``, ``<``, ``>`` or ``~`` (printed as "about")."""

    id: str
    section: str
    label: str
    relation: str
    printed: str
    kind: str
    statistic: str

    @property
    def mantissa(self) -> str:
        return self.printed.removesuffix("%").partition(TIMES_TEN)[0]

    @property
    def exponent(self) -> int:
        return int(self.printed.partition(TIMES_TEN)[2] or 0)

    @property
    def decimals(self) -> int:
        return len(self.mantissa.partition(".")[2])

    @property
    def value(self) -> float:
        return float(f"{self.mantissa}e{self.exponent}")

    @property
    def unit(self) -> float:
        """One step of the last printed digit."""
        return 10.0 ** (self.exponent - self.decimals)


def published() -> pd.DataFrame:
    """Every printed number of both papers, as text, indexed by id.

    >>> published().loc["don2019.ca.mean", "printed"]
    '0.430'
    """
    files = [PROJECT / "data" / "published" / f"{paper}.csv" for paper in PAPERS]
    return pd.concat(pd.read_csv(file, dtype=str, index_col="id") for file in files)


def printed(id: str) -> float:
    """The value of one printed number, for a figure or a cell labelled as conjecture.

    >>> printed("don2019.compare.delta_vs_decay.bf")
    79000.0
    """
    return look_up(id).value


def look_up(id: str) -> Printed:
    """The printed number with this id, or an error that suggests the nearest."""
    numbers = _numbers()
    if id not in numbers:
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(id, numbers, 1))
        raise KeyError(f"No printed number has the id {id!r}.{hint}")
    return numbers[id]


@cache
def _numbers() -> dict[str, Printed]:
    return {row[0]: Printed(*row) for row in published().itertuples()}
