"""How long to search for a model's optimum, and where to start.

The sizes were chosen for fits per second at a given share of best known likelihoods reached. The
benchmark checks them on other designs too.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.calls import inline
from freqlearn.engine.trace.program import Program

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
OVERSHOOT = 0.1  # of the box's width, on each side: these starts land on a bound, as many optima do
CENTRE = 0.3  # how much denser the starts are in the middle


class Plan(NamedTuple):
    screened: int  # points scored at the outset
    starts: int  # regions of the box, whose best points are refined
    rounds: int  # of shaking, at most
    patience: int  # rounds without a gain before it stops
    shakes: int  # in a round
    proposals: int  # in a shake
    steps: int  # of refinement, at most
    tolerance: float  # the least gain that is worth a step
    haste: float  # how soon a point that lags behind the best is given up
    spread: float  # the longest shake, in standard errors
    sweeps: float  # the share of shakes that sweep one parameter

    @property
    def cost(self) -> int:
        """Roughly how many likelihoods one fit takes."""
        return (
            self.screened + 40 * self.starts + self.patience * self.shakes * (self.proposals + 30)
        )


#: For refitting with one parameter held. Only the descent's settings count.
PROFILE = Plan(0, 0, 0, 0, 0, 0, steps=12, tolerance=1e-3, haste=0.1, spread=0.0, sweeps=0.0)


def make_plan(program: Program, effort: float) -> Plan:
    """More parameters, jumps and clips each make for more local optima."""
    k, n_jumps = len(program.parameters), len(program.jumps)
    if n_jumps:
        # Where one exponent is clipped and the other nearly so, optima are very narrow.
        narrow = program.clips and k > 2
        plan = Plan(
            screened=(2048 if narrow else 256) * k,
            starts=(64 if narrow else 24) * k,
            rounds=18,
            patience=2 + max(n_jumps, 2) + narrow,
            shakes=(16 if narrow else 12) * n_jumps,
            proposals=40,
            steps=20,
            tolerance=1e-4,
            haste=0.015,
            spread=1.1,
            sweeps=0.3 if narrow else 0.2,
        )
    else:
        plan = Plan(
            screened=max(32 * k * k, 16),
            starts=16 * max(k - 1, 1),
            rounds=4 * (k > 2),
            patience=1,
            shakes=16,
            proposals=16,
            steps=40,
            tolerance=1e-6,
            haste=0.1 if k <= 2 else 0.01 if k == 3 else 0.003,
            spread=4.0,
            sweeps=0.5,
        )
    scaled = ("screened", "starts", "rounds", "patience")
    return plan._replace(**{name: math.ceil(getattr(plan, name) * effort) for name in scaled})


def search_box(program: Program) -> ndarray:
    """The ends of each parameter's search scale, in log-odds.

    Rates and weights need fine detail near their lower bound. A signed parameter does not.
    """
    signed = np.array([low < 0 < high for low, high in program.parameters.values()], bool)
    return np.array([np.where(signed, -3.0, -7.0), np.where(signed, 3.0, 3.5)])


@inline
def widen(box: ndarray, inputs: ndarray, is_amount: ndarray, wider: ndarray) -> None:
    """Large rewards need a small beta, so the scale reaches further toward the lower bounds."""
    largest, further = 4.0, 0.0
    for row in range(len(inputs)):
        for n in range(len(is_amount)):
            while is_amount[n] and abs(inputs[row, n]) > largest and further < 20:
                largest, further = 2 * largest, further + 0.7
    for i in range(box.shape[1]):
        signed = box[0, i] == -box[1, i]
        wider[0, i], wider[1, i] = box[0, i] - further * (not signed), box[1, i]


@inline
def across(box: ndarray, axis: int, fraction: float) -> float:
    """The point that lies this fraction of the way along one axis of the box."""
    return (1 - fraction) * box[0, axis] + fraction * box[1, axis]


@functools.lru_cache(maxsize=16)
def scatter(n: int, k: int, regions: int, seed: int) -> ndarray:
    """Halton points in the unit cube, shifted at random and ordered region by region."""
    points = np.random.default_rng(seed).random(k) + np.zeros((n, k))
    for axis, base in enumerate(PRIMES[:k]):
        index, scale = np.arange(n), 1.0
        while index.any():
            index, digit = np.divmod(index, base)
            scale /= base
            points[:, axis] += digit * scale
    centred = 2 * (points % 1) - 1
    centred *= (1 - CENTRE) + CENTRE * centred * centred
    points = np.clip(0.5 + (0.5 + OVERSHOOT) * centred, 0, 1)

    def split(rows: ndarray, parts: int, axis: int) -> list[ndarray]:
        if parts == 1 or k == 0:
            return [rows]
        rows, half = rows[np.argsort(centred[rows, axis % k], kind="stable")], parts // 2
        cut = len(rows) * half // parts
        return split(rows[:cut], half, axis + 1) + split(rows[cut:], parts - half, axis + 1)

    return points[np.concatenate(split(np.arange(n), regions, 0))]
