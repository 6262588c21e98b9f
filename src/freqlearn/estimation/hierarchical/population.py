"""One population of learners, as numbers that can be stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from freqlearn.models import Model
from freqlearn.simulation.design import check_count


@dataclass(frozen=True, eq=False)
class Population:
    """A normal distribution of a model's parameters, each as log odds within its bounds.

    Parameters
    ----------
    model
        Whose parameters they are.
    table
        A row for each parameter, by its name: its ``mean``, and its covariance with each parameter.
    unit
        The unit of reward.

    Examples
    --------
    >>> from freqlearn import get_model
    >>> table = pd.DataFrame({"mean": [0.0], "c": [4.0]}, index=["c"])
    >>> Population(get_model("cumulative"), table).summary.loc["c"].to_dict()
    {'typical': 2.5, 'spread': 2.0}
    """

    model: Model
    table: pd.DataFrame
    unit: float = 1.0

    def __post_init__(self) -> None:
        names = list(self.model.parameters)
        if sorted(self.table.index) != sorted(names) or not {"mean", *names} <= set(self.table):
            raise self.model.error(f"its population needs a row and a column for each of {names}.")
        table = self.table.loc[names, ["mean", *names]].rename_axis("parameter")
        object.__setattr__(self, "table", table)

    @property
    def summary(self) -> pd.DataFrame:
        """Each parameter's ``typical`` (median) value, and its ``spread`` in log odds."""
        typical = self._natural(self.table["mean"].to_numpy())
        spread = np.sqrt(np.diag(self._covariance))
        return pd.DataFrame({"typical": typical, "spread": spread}, self.table.index)

    def new_people(self, n: int, *, seed: int | None = None) -> pd.DataFrame:
        """`n` learners, as a table for `simulate`."""
        noise = np.random.default_rng(seed).standard_normal((check_count(n), len(self.table)))
        log_odds = self.table["mean"].to_numpy() + noise @ np.linalg.cholesky(self._covariance).T
        # Rounding hides the last bits, which differ between processors.
        points = self._natural(log_odds).round(7)
        return pd.DataFrame(points, columns=list(self.model.parameters)).assign(unit=self.unit)

    @property
    def _covariance(self) -> np.ndarray:
        return self.table.drop(columns="mean").to_numpy(float)

    def _natural(self, log_odds: np.ndarray) -> np.ndarray:
        low, high = np.transpose(list(self.model.parameters.values()))
        return low + (high - low) * expit(log_odds)
