"""The unit of reward. A model sees each reward divided by it, so that its bounds suit any task."""

import functools
import math

import numpy as np

from freqlearn.engine.checked import CheckedModel
from freqlearn.engine.objective import Objective
from freqlearn.engine.trace.dimensions import dimensions
from freqlearn.wording import argument, typed


def suited_unit(rewards: np.ndarray, starts: np.ndarray) -> float:
    """The power of ten nearest to the size of the rewards. Each run begins at one of `starts`.

    Too large a unit lets the bound on c cut fits short, and too small a one does little harm. So
    the size is the lower quartile over runs of the mean reward, leaving out signs and zeros, and at
    most five times the range, for rewards such as 1,000 give or take 1.

    >>> [suited_unit(np.array([0, 1, 1]) * size, np.array([0])) for size in (0.01, 1, 2, 250)]
    [0.01, 1.0, 1.0, 100.0]
    """
    sizes = np.fmax(abs(rewards), 0)  # and 0 for NaN
    counts = np.add.reduceat(sizes > 0, starts, dtype=np.int64)
    if not counts.any():
        return 1.0
    means = np.sort(np.add.reduceat(sizes, starts)[counts > 0] / counts[counts > 0])
    spread = np.fmax.reduce(rewards) - np.fmin.reduce(rewards)
    size = min(means[len(means) // 4], 5 * spread or math.inf)
    return float(f"1e{round(math.log10(size))}")


def unit_of_fit(objectives: list[Objective], given: float | None) -> list[float]:
    """Each model's unit for one table: its own, or else the one given, or else the default."""
    if given is not None and not 0 < given < math.inf:
        raise ValueError(f"{argument('unit')} must be a number above 0, not {given!r}.")
    runs, units = objectives[0].runs, []
    suited = functools.cache(lambda: suited_unit(runs.reward, runs.trials.starts[:-1]))
    for objective in objectives:
        unit = objective.model.unit or given or unit_for(objective.parts[-1].checked, suited())
        everyone = np.arange(len(runs.options))
        objective.require_rewards(everyone, np.full(len(everyone), unit))
        units.append(float(unit))
    return units


def unit_for(checked: CheckedModel, suited: float) -> float:
    """The unit in which a model works by default: the suited one, unless that would change it."""
    model = checked.model
    if model.unit:
        return model.unit
    if suited == 1 or model.binary_rewards or not dimensions(model, checked.program).has_amounts:
        return suited
    if suited > 1:
        return 1.0
    raise model.error(
        f"the rewards are about {suited:g}, and it holds an amount of its own: a start value, a "
        "threshold, or the bounds of a sensitivity. Say what that amount is measured in: "
        f"{typed(unit=1)} for the rewards as written, or "
        f"{typed(unit=suited)} for rewards of about 1."
    )
