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
from freqlearn.engine.compile.likelihood import MOST_LANES
from freqlearn.engine.trace.program import Program

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
OVERSHOOT = 0.1  # of the box's width, on each side: these starts land on a bound, as many optima do
CENTRE = 0.3  # how much denser the starts are in the middle
SLIGHTLY_ROUGH, VERY_ROUGH = 0.05, 3.0  # in log likelihood: see `wandering.set_out`


class Plan(NamedTuple):
    """The defaults suit a smooth likelihood."""

    screened: int = 0  # points scored at the outset
    starts: int = 0  # regions of the box, whose best points are refined
    cliffs: int = 0  # searches along the edges of caps, at most
    cliff_patience: int = 1  # of those, how many without a gain before it stops
    care: int = 1  # how many times as widely each one looks
    rounds: int = 0  # of shaking, at most
    patience: int = 1  # rounds without a gain before it stops
    more_patience: int = 0  # at most, where the likelihood is rough
    wanderings: int = 0  # and as many rounds of wandering after those, at most
    window: float = 3.0  # how far behind the best an optimum is still shaken
    shakes: int = 16  # in a round
    proposals: int = 16  # in a shake
    spread: float = 6.5  # the longest shake, in standard errors
    sweeps: float = 0.3  # the share of shakes that sweep one parameter
    near_top: float = 0.0  # and of those that take one close to its upper bound
    hopeless: float = 20.0  # how far behind the best a shaken point is not refined
    steps: int = 40  # of refinement, at most
    longest_step: float = 2.5  # on the search scale
    damping: float = 0.01  # of the first step
    tolerance: float = 2e-4  # the least gain that is worth a step
    haste: float = 0.1  # how soon a point that lags behind the best is given up
    straggling: int = 30  # and how many times as soon, once most others have ended

    @property
    def cost(self) -> int:
        """Roughly how many likelihoods one fit takes."""
        rounds = bool(self.rounds) * (self.patience + self.more_patience)
        shaking = rounds * self.shakes * (self.proposals + 20) + 300 * self.wanderings
        return self.screened + 20 * self.starts + 1000 * self.cliffs + shaking


#: For refining the best optima in full precision, and for refitting with one parameter held.
POLISH = Plan(window=0.03, damping=1e-4, tolerance=1e-6, haste=0.03)
PROFILE = Plan(steps=12, tolerance=1e-3, straggling=1)


def make_plan(program: Program, effort: float, meets_ties: bool) -> Plan:
    """More parameters, jumps and caps each make for more local optima."""
    k, n_jumps = len(program.parameters), len(program.jumps)
    rugged, hardest = program.clips and k > 2, n_jumps > 2 or (program.clips and k > 4)
    if n_jumps:
        plan = Plan(
            screened=(768 if hardest else 512 if rugged else 256) * k,
            starts=(80 if hardest else 60 if rugged else 24) * k,
            cliff_patience=2 if rugged and k > 3 else 1,
            rounds=18,
            patience=2 if meets_ties or hardest else 1,
            more_patience=3,
            wanderings=64 if hardest else 16 * rugged,
            window=4.0,
            shakes=max((32 if rugged else 24 if meets_ties else 20) * n_jumps, 32),
            proposals=16 if meets_ties else 24,
            spread=2.0,
            sweeps=0.12,
            # A rate near 1 brings a value to within rounding of a reward, which makes fine jumps.
            near_top=0.4 * meets_ties,
            hopeless=5.0,
            steps=20 if meets_ties else 14,
            longest_step=1.0,
            tolerance=5e-4,
            haste=0.018,
        )
    elif k > 2:
        plan = Plan(
            screened=32 * max(k, 4 * rugged) ** 2,
            starts=16 * max(k - 1, 6 * rugged),
            cliff_patience=6 if hardest else 2 if k > 3 else 1,
            rounds=4,
            wanderings=32 if hardest else 16 * (rugged and k > 3),
            haste=0.01 if k == 3 else 0.003,
        )
    else:
        plan = Plan(screened=max(32 * k * k, 16), starts=16, straggling=1)
    capped = program.clips and k > 1
    cliffs = 3 * plan.cliff_patience if hardest else max(k - 2, 1) * plan.cliff_patience
    patiences = ("patience", "more_patience", "cliff_patience")
    scaled = ("screened", "starts", "rounds", "wanderings", *patiences)
    return plan._replace(
        shakes=math.ceil(plan.shakes * min(2 * effort, 1)),
        # A ray that finds no cap keeps a screened point, so there must be one for each.
        cliffs=round(effort * cliffs * capped) * (plan.screened * effort >= MOST_LANES),
        care=3 if hardest else 1,
        **{name: math.ceil(getattr(plan, name) * effort) for name in scaled},
    )


@inline
def rounds_due(plan: Plan, roughness: float) -> tuple[int, int]:
    """After how many rounds without a gain the shaking stops, and after how many the wandering."""
    more = int((plan.more_patience + 1) * roughness / (roughness + SLIGHTLY_ROUGH))
    wanderings = int(plan.wanderings * min(roughness / VERY_ROUGH, 1.0))
    return plan.patience + more, plan.patience + more + wanderings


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
