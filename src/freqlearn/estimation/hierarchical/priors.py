"""What is assumed about the population before any trial is seen."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass

Setting = float | Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Priors:
    """The priors of `fit_hierarchical`. The defaults are weak.

    They apply to each parameter's *log odds* within its bounds: 0 is the middle of its range, and
    -3 and 3 are a twentieth of the way in from its ends. Rewards are in the fit's unit. Give one
    number for all parameters, or a dict for some of them.

    Parameters
    ----------
    mean, mean_sd
        The normal prior of the population's mean.
    spread_scale, spread_df
        The half-t prior of its standard deviation. With infinite degrees of freedom it is
        half-normal.
    effect_sd
        The normal prior, around 0, of the effect of one standard deviation of a predictor.
    correlation
        The shape of the LKJ prior. At 1 all correlation matrices are equally likely, and above 1
        strong correlations are less so.

    Examples
    --------
    >>> Priors(mean={"c": -1}).of("mean", "c"), Priors(mean={"c": -1}).of("mean", "alpha")
    (-1.0, 0.0)
    """

    mean: Setting = 0.0
    mean_sd: Setting = 2.5
    spread_scale: Setting = 2.0
    spread_df: Setting = math.inf
    effect_sd: Setting = 1.0
    correlation: float = 2.0

    def __post_init__(self) -> None:
        if isinstance(self.correlation, Mapping):
            raise ValueError("The prior's `correlation` is one number for all parameters.")
        for name, setting in vars(self).items():
            for value in setting.values() if isinstance(setting, Mapping) else [setting]:
                low = -math.inf if name == "mean" else 0
                if not (low < value < math.inf or (name == "spread_df" and value > 0)):
                    raise ValueError(f"The prior's `{name}` cannot be {value}.")

    def of(self, setting: str, parameter: str) -> float:
        """One setting, for one parameter."""
        given = getattr(self, setting)
        if isinstance(given, Mapping):
            default = next(x.default for x in dataclasses.fields(self) if x.name == setting)
            given = given.get(parameter, default)
        return float(given)

    @property
    def parameters(self) -> set[str]:
        """The parameters that have settings of their own."""
        return {name for each in vars(self).values() if isinstance(each, Mapping) for name in each}
