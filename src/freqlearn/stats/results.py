"""What every regression returns: a tidy table, contrasts and predictions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from freqlearn.stats.formula import Terms
from freqlearn.stats.intervals import t_interval


@dataclass(frozen=True, repr=False, eq=False)
class Regression:
    """A fitted regression. ``model["term"]`` is one row of `table`.

    Attributes
    ----------
    log_likelihood
        Restricted for `lmer`. For logistic models it is that of the single trials, whether they
        were given as rows or as counts.
    random_covariance
        The spread of the random effects between groups.
    singular
        Whether a random effect has no variance of its own, which is a valid estimate.
    """

    formula: str
    terms: Terms
    coefficients: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: Callable[[np.ndarray], np.ndarray]  # of each row of contrast weights
    log_likelihood: float
    n_observations: int
    logistic: bool = False
    residual_sd: float | None = None
    random_covariance: pd.DataFrame | None = None
    singular: bool = False

    @cached_property
    def table(self) -> pd.DataFrame:
        """The coefficients and their tests, one row a term.

        The columns are ``estimate``, ``se``, ``df``, ``statistic``, two-sided ``p``, and the 95%
        interval ``low`` to ``high``. Where ``df`` is infinite the statistic is z.
        """
        tests = self._test(np.eye(len(self.coefficients)))
        return pd.DataFrame(tests, index=pd.Index(self.terms.names, name="term"))

    @property
    def random_sd(self) -> pd.Series:
        """The standard deviation of each random effect."""
        if self.random_covariance is None:
            return pd.Series(dtype=float)
        return pd.Series(np.sqrt(np.diag(self.random_covariance)), self.random_covariance.index)

    def __getitem__(self, term: str) -> pd.Series:
        return self.table.iloc[self._position(term)]

    def contrast(self, weights: Mapping[str, float]) -> pd.Series:
        """Test a weighted sum of coefficients, such as the slope in a second condition."""
        row = np.zeros((1, len(self.coefficients)))
        for term, weight in weights.items():
            row[0, self._position(term)] += weight
        return pd.DataFrame(self._test(row)).iloc[0].rename(None)

    def predict(self, data: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
        """`data` with a ``prediction`` and its confidence interval, ``low`` to ``high``.

        Random effects are set to zero, so this is the prediction for a typical group.
        Logistic models give probabilities.
        """
        if not 0 < level < 1:
            raise ValueError("`level` lies between 0 and 1, as in 0.95.")
        tests = self._test(self.terms.matrix(data), level)
        scale = special.expit if self.logistic else np.asarray
        return data.assign(
            prediction=scale(tests["estimate"]),
            low=scale(tests["low"]),
            high=scale(tests["high"]),
        )

    def _position(self, term: str) -> int:
        for position, name in enumerate(self.terms.names):
            if sorted(name.split(":")) == sorted(term.split(":")):
                return position
        raise KeyError(f"No term {term!r}. The terms are {', '.join(self.terms.names)}.")

    def _test(self, weights: np.ndarray, level: float = 0.95) -> dict[str, np.ndarray]:
        estimate = weights @ self.coefficients
        se = np.sqrt(((weights @ self.covariance) * weights).sum(axis=1))
        with np.errstate(invalid="ignore"):  # a row of zeros has an estimate but no test
            df = self.degrees_of_freedom(weights)
            statistic = estimate / se
        return {
            "estimate": estimate,
            "se": se,
            "df": df,
            "statistic": statistic,
            "p": 2 * special.stdtr(df, -np.abs(statistic)),
            **t_interval(estimate, se, np.where(se > 0, df, np.inf), level),
        }

    def summary(self) -> pd.DataFrame:
        """The table as text, rounded as a paper would print it."""
        table = self.table
        text = pd.DataFrame(
            {
                "estimate": table["estimate"].map("{:z.3f}".format),
                "SE": table["se"].map("{:.3f}".format),
                "95% CI": [f"[{row.low:z.3f}, {row.high:z.3f}]" for row in table.itertuples()],
                "df": table["df"].map("{:.0f}".format),
                "t": table["statistic"].map("{:z.2f}".format),
                "p": ["< .001" if p < 0.001 else f"{p:.3f}".lstrip("0") for p in table["p"]],
            }
        )
        if np.isinf(table["df"]).all():
            return text.drop(columns="df").rename(columns={"t": "z"})
        return text

    def __repr__(self) -> str:
        return f"{self.formula}\n{self.summary().to_string()}"

    def _repr_html_(self) -> str:
        return self.summary().rename_axis(None).to_html(border=0)


def constant_df(df: float, weights: np.ndarray) -> np.ndarray:
    """The same degrees of freedom for every contrast."""
    return np.full(len(weights), float(df))
