"""Task designs as plain data."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from freqlearn.trials import SEPARATOR, join_options, split_options

#: A mean reward, or each possible reward with its probability.
Payoff = float | Mapping[float, float]


class Offer(NamedTuple):
    """What one kind of trial shows, in the order written."""

    shown: tuple[str, ...]
    available: tuple[str, ...]
    text: str  # what the ``options`` column says


@dataclass(frozen=True)
class Phase:
    """A stretch of trials, shuffled anew for each participant.

    Parameters
    ----------
    name
        What the ``phase`` column of a simulated trial table says.
    trials
        How many trials offer each set of options. By convention the better option comes first.
        An option in brackets, as in ``(A)BC``, is shown but cannot be chosen.
    feedback
        Whether the reward is shown. With ``"complete"``, so is what each other option shown would
        have paid.
    means
        Payoffs that replace the task's during this phase, as after a reversal.
    restart
        Whether learning starts afresh with this phase.

    Examples
    --------
    >>> Phase("training", {"AB": 100, "CD": 50}).n_trials
    150
    """

    name: str
    trials: Mapping[str, int]
    feedback: bool | Literal["complete"] = True
    means: Mapping[str, Payoff] | None = None
    restart: bool = False

    def __post_init__(self) -> None:
        if any(count < 0 or count != int(count) for count in self.trials.values()):
            raise ValueError(f"Phase {self.name!r}: trial counts must be whole and not negative.")
        if self.feedback not in (True, False, "complete"):
            raise ValueError(f"Phase {self.name!r}: `feedback` is True, False or 'complete'.")

    @property
    def n_trials(self) -> int:
        """The length of the phase."""
        return int(sum(self.trials.values()))


@dataclass(frozen=True)
class Task:
    """What each option pays, and which options are offered when.

    Parameters
    ----------
    means
        Each option's mean reward, or its possible rewards with their probabilities, as in
        ``{200: 0.8, -1050: 0.2}``.
    phases
        The phases, in order.
    sd
        The standard deviation of normally distributed rewards, for all options or for each.
        Without it a reward is 1 with the probability in `means`, and otherwise 0.
    drift
        The standard deviation of the step that each mean takes after every trial, anew for each
        participant.
    limits
        The lowest and highest mean, at which a drifting one turns back. For probabilities the
        default is 0 and 1.
    sides
        Where the options are on the screen: ``"fixed"`` as written, or ``"shuffled"`` on every
        trial. Simulated trials then have the column ``on_screen``.

    Examples
    --------
    >>> task = Task({"A": 0.65, "B": 0.35}, [Phase("training", {"AB": 100})])
    >>> task.options, task.n_trials
    (('A', 'B'), 100)
    """

    means: Mapping[str, Payoff]
    phases: Sequence[Phase]
    sd: float | Mapping[str, float] | None = None
    drift: float = 0.0
    limits: tuple[float, float] | None = None
    sides: Literal["fixed", "shuffled"] | None = None

    def __post_init__(self) -> None:
        if self.n_trials == 0:
            raise ValueError("A task needs at least one trial.")
        if self.sides not in (None, "fixed", "shuffled"):
            raise ValueError("`sides` is 'fixed' or 'shuffled'.")
        if not 0 <= self.drift < math.inf:
            raise ValueError("`drift` must be a number of 0 or more.")
        if self.limits is not None:
            low, high = self.limits
            if not -math.inf < low < high < math.inf or (self.sd is None and (low < 0 or high > 1)):
                raise ValueError("`limits` is (low, high), within 0 to 1 for probabilities.")
        for phase in self.phases:
            self._check_names(phase)
            for option, payoff in self.payoffs(phase).items():
                self._check_payoff(option, payoff)

    def _check_names(self, phase: Phase) -> None:
        for text in phase.trials:
            shown, available, _ = self.offer(text)
            if unknown := set(shown) - set(self.means):
                raise ValueError(
                    f"Phase {phase.name!r} offers {text!r}, but `means` has no "
                    f"{min(unknown)!r}. Separate longer names with |, as in 'red|blue'."
                )
            if not available or len(set(shown)) < len(shown):
                raise ValueError(f"The offer {text!r} has nothing to choose, or an option twice.")
        if unknown := set(phase.means or ()) - set(self.means):
            raise ValueError(f"Phase {phase.name!r} pays {min(unknown)!r}, which the task lacks.")

    def _check_payoff(self, option: str, payoff: Payoff) -> None:
        if not math.isfinite(_mean(payoff)):
            raise ValueError("Every mean reward must be a finite number.")
        if isinstance(payoff, Mapping):
            if abs(sum(payoff.values()) - 1) > 1e-9 or min(payoff.values()) < 0:
                raise ValueError(f"The probabilities of {option!r}'s rewards must sum to 1.")
            if self.drift:
                raise ValueError("Listed rewards cannot drift. Give each option a mean.")
        elif self.sds is None and not 0 <= payoff <= 1:
            raise ValueError("Without `sd`, means are probabilities and must lie within 0 to 1.")
        elif self.sds is not None and not 0 <= self.sds[option] < math.inf:
            raise ValueError("`sd` needs a number of 0 or more for every option.")
        elif self.limits and not self.limits[0] <= payoff <= self.limits[1]:
            raise ValueError(f"The mean of {option!r} must lie within the `limits`.")

    def payoffs(self, phase: Phase) -> dict[str, Payoff]:
        """What each option pays in a phase, before any drift."""
        return {**self.means, **(phase.means or {})}

    def offer(self, text: str) -> Offer:
        """The options that one of the phases' offers shows, and those that can be chosen."""
        parts = split_options(text) if SEPARATOR in text else re.findall(r"\(.\)|\S", text)
        blocked = {part for part in parts if re.fullmatch(r"\(.+\)", part)} - set(self.means)
        shown = tuple(part[1:-1] if part in blocked else part for part in parts)
        available = tuple(part for part in parts if part not in blocked)
        return Offer(shown, available, join_options(available) if blocked else text)

    @property
    def options(self) -> tuple[str, ...]:
        """The options that some trial shows, sorted."""
        offers = [offer for phase in self.phases for offer, n in phase.trials.items() if n]
        return tuple(sorted({option for offer in offers for option in self.offer(offer).shown}))

    @property
    def sds(self) -> dict[str, float] | None:
        """Each option's standard deviation, or None for 0/1 rewards."""
        if self.sd is None:
            return None
        sds = self.sd if isinstance(self.sd, Mapping) else dict.fromkeys(self.means, self.sd)
        return {option: sds.get(option, math.nan) for option in self.means}

    @property
    def is_binary(self) -> bool:
        """Whether every mean is the probability of a reward of 1."""
        payoffs = [each for phase in self.phases for each in self.payoffs(phase).values()]
        return self.sd is None and not any(isinstance(each, Mapping) for each in payoffs)

    @property
    def n_trials(self) -> int:
        """The length of the task."""
        return sum(phase.n_trials for phase in self.phases)

    def reward_ratio(self, offer: str) -> float:
        """The first option's share of the mean rewards on offer: what matching predicts."""
        means = [_mean(self.means[option]) for option in self.offer(offer).available]
        return means[0] / sum(means)


def _mean(payoff: Payoff) -> float:
    return sum(x * p for x, p in payoff.items()) if isinstance(payoff, Mapping) else payoff
