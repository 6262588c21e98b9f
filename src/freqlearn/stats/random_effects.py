"""The grouped, well-scaled form in which both mixed models are fitted."""

import numpy as np
import pandas as pd
from scipy import linalg

from freqlearn.stats.formula import Design
from freqlearn.stats.r_syntax import RegressionError


def whiten(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Uncorrelated columns of unit size, and the matrix that takes their coefficients back.

    The search then behaves alike whatever the units of the predictors.
    """
    back = np.linalg.inv(np.linalg.qr(matrix, mode="r") / np.sqrt(len(matrix)))
    return matrix @ back, back


class Grouped:
    """The chosen rows of a design, sorted by group and whitened.

    A group's random effects are ``factor(theta) @ u`` with standard normal u. The lower
    triangle `theta` is free of bounds, so a variance of zero is an ordinary minimum.
    """

    def __init__(self, design: Design, rows: np.ndarray) -> None:
        if not design.random or design.group is None:
            raise RegressionError(
                "The formula has no random effect. Add one, such as + (1 | participant), "
                "or use lm or glm."
            )
        self.order = np.argsort(design.group[rows], kind="stable")
        rows = rows[self.order]
        _, self._starts, self._sizes = np.unique(
            design.group[rows], return_index=True, return_counts=True
        )
        self.n_groups = len(self._starts)
        self.fixed, self.fixed_back = whiten(design.fixed[rows])
        blocks, backs = zip(*(whiten(block[rows]) for block in design.random), strict=True)
        self.random, self._random_back = np.hstack(blocks), linalg.block_diag(*backs)
        self.free = linalg.block_diag(*(np.tri(len(back)) for back in backs)) > 0
        self.identity = np.eye(len(self.free))
        self._names = design.random_names

        self.random_squares = self.total(self.random[:, :, None] * self.random[:, None, :])
        if len(backs) == 1 and np.linalg.eigvalsh(self.random_squares)[:, 0].max() < 1e-9:
            raise RegressionError(
                f"The random effects {', '.join(self._names)} cannot be told apart within any "
                f"{design.group_name}. A random slope needs a predictor that varies within them."
            )

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum rows within each group."""
        return np.add.reduceat(values, self._starts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each group's value on its rows."""
        return np.repeat(values, self._sizes, axis=0)

    def factor(self, theta: np.ndarray) -> np.ndarray:
        """The Cholesky factor of the random effects' covariance."""
        factor = np.zeros(self.free.shape)
        factor[self.free] = theta
        return factor

    def covariance(self, theta: np.ndarray) -> pd.DataFrame:
        """The random effects' covariance in the predictors' own units."""
        factor = self._random_back @ self.factor(np.where(np.abs(theta) < 1e-8, 0, theta))
        return pd.DataFrame(factor @ factor.T, self._names, self._names)

    def is_singular(self, theta: np.ndarray) -> bool:
        """Whether some combination of the random effects has no variance."""
        return bool(np.abs(np.diag(self.factor(theta))).min() < 1e-4)
