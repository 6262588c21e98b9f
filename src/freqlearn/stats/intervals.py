"""95% intervals for a mean and for a share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


def t_interval(estimate: ArrayLike, se: ArrayLike, df: ArrayLike, level: float = 0.95) -> Any:
    """The ends of a t interval, as a dict with ``low`` and ``high``. Arrays give arrays.

    Examples
    --------
    >>> {end: round(float(x), 2) for end, x in t_interval(2, se=1, df=np.inf).items()}
    {'low': 0.04, 'high': 3.96}
    """
    margin = np.multiply(se, stdtrit(df, (1 + level) / 2))
    return {"low": np.subtract(estimate, margin), "high": np.add(estimate, margin)}


def share_interval(estimate: ArrayLike, se: ArrayLike, df: ArrayLike) -> Any:
    """`t_interval` for a mean of people's shares, cut off at 0 and 1.

    Examples
    --------
    >>> {end: round(float(x), 2) for end, x in share_interval(0.9, se=0.1, df=4).items()}
    {'low': 0.62, 'high': 1.0}
    """
    return {end: np.clip(value, 0, 1) for end, value in t_interval(estimate, se, df).items()}
