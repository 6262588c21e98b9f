"""Check a model's kernels against its rules in plain NumPy, on trials that invite trouble."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from freqlearn.engine.compile.elementary import EXACT
from freqlearn.engine.play import SUM_TOLERANCE, replay
from freqlearn.engine.rows import Conventions, Prepared
from freqlearn.engine.runs import Trials
from freqlearn.engine.surface import score_one
from freqlearn.engine.trace.program import spans
from freqlearn.engine.trace.tracing import input_sizes
from freqlearn.models import Model, ModelError
from freqlearn.models.plain import Trial, run_plainly

N_TRIALS = 14
# Each probe has its rewards and each parameter's place in its range; None draws them. Some have no
# loss, since a model that is undefined for losses would show nothing else.
PROBES: list[tuple[list[float] | None, float | None]] = [
    ([0, 1], 0.25),
    ([0, 1, 1], 0.5),
    ([0, -1, 1], 0),
    ([0, 0.25, 0.5], 1),
    ([0, 0.5, 0.5, 1, 2], None),
    ([-2, -1, -1, 0, 0.5, 1], None),
    (None, None),
    ([-300, 0, 20, 60, 1000], 0.0002),
]
RELATIVE, ABSOLUTE = 1e-7, 1e-10  # differences that count as rounding
NUDGE, N_NUDGES = 1e-12, 12


class Probe(NamedTuple):
    """One made-up run, and the parameters to try on it."""

    trials: Trials
    inputs: ndarray
    point: ndarray


class Replayed(NamedTuple):
    probabilities: ndarray
    states: ndarray


def replay_plainly(
    model: Model, n_options: int, trials: Trials, inputs: ndarray, point: ndarray
) -> Replayed:
    """The plain interpreter's results for one run, laid out as the engine's are."""
    places = spans(input_sizes(model, n_options))

    def trial(t: int) -> Trial:
        before: dict[str, Any] = {"offered": trials.offered[t, : trials.size[t]].astype(np.int64)}
        after = {"reward": inputs[t, 0]}
        for name, column in model.reads.items():
            values = inputs[t, places[name]]
            (before if column.before_choice else after)[name] = (
                values if column.per_option else values[0]
            )
        choice = before["offered"][trials.slot[t]] if trials.slot[t] >= 0 else None
        return Trial(trials.fresh[t], before, choice, {} if np.isnan(inputs[t, 0]) else after)

    parameters = dict(zip(model.parameters, point, strict=True))
    probabilities, states, run = np.zeros(trials.offered.shape), [], map(trial, range(len(inputs)))
    for t, (state, p) in enumerate(run_plainly(model, parameters, n_options, run)):
        probabilities[t, : trials.size[t]] = p
        states.append(np.concatenate([[], *state.values()], axis=None))
    return Replayed(probabilities, np.array(states))


def are_valid(probabilities: ndarray) -> ndarray:
    """Whether each row holds probabilities that sum to 1."""
    positive = (probabilities >= -EXACT.rounding).all(axis=1)
    return positive & (abs(probabilities.sum(axis=1) - 1) <= SUM_TOLERANCE)


class Verifier:
    """Runs a model plainly on the probes. Whatever its rules raise comes through."""

    def __init__(self, model: Model, n_options: int, sizes: list[int]) -> None:
        self.model, self.n_options = model, n_options
        self.expected: list[tuple[Probe, Replayed]] = []
        for probe in _probes(model, n_options, sizes):
            try:
                plain = self.plain(probe)
            except FloatingPointError:
                continue  # at the edge of floating point, the engine's softmax is the more exact
            self.expected.append((probe, plain))
            sums = plain.probabilities.sum(axis=1)
            if (wrong := abs(sums - 1) > SUM_TOLERANCE).any():
                raise ModelError(
                    "`choose` must return probabilities that sum to 1, also when values tie. With "
                    f"{probe.trials.size[wrong][0]} options on offer they can sum to "
                    f"{sums[wrong][0]:.3g}."
                )

    def plain(self, probe: Probe) -> Replayed:
        with np.errstate(over="raise", under="raise", divide="ignore", invalid="ignore"):
            return replay_plainly(self.model, self.n_options, *probe)

    def check_steps(self, kernel: int, conventions: Conventions) -> None:
        def differences(probe: Probe, plain: Replayed) -> ndarray:
            prepared, run = Prepared(conventions, *probe[:2]), np.zeros(1, np.int64)
            found = np.hstack(replay(kernel, prepared, run, np.ones(1), probe.point[None]))
            valid = are_valid(plain.probabilities)[:, None] | (probe.trials.offered < 0)
            expected = np.hstack([np.where(valid, plain.probabilities, np.nan), plain.states])
            return _differ(found, expected)

        self._check(differences)

    def check_likelihood(self, kernel: int, conventions: Conventions) -> None:
        def differences(probe: Probe, plain: Replayed) -> ndarray:
            found = score_one(kernel, Prepared(conventions, *probe[:2]), probe.point)
            scored = np.flatnonzero(is_scored(probe.trials, conventions.score_first))
            p = plain.probabilities[scored, probe.trials.slot[scored]]
            lowest, highest = (
                -np.log(
                    np.maximum(
                        p * (1 + sign * RELATIVE) + sign * ABSOLUTE, EXACT.smallest_probability
                    )
                )
                for sign in (1, -1)
            )
            valid = are_valid(plain.probabilities[scored]).all()
            agree = lowest.sum() <= found <= highest.sum() if valid else np.isnan(found)
            return np.arange(len(probe.inputs)) == (-1 if agree else len(probe.inputs) - 1)

        self._check(differences)

    def _check(self, differences: Callable[[Probe, Replayed], ndarray]) -> None:
        """`differences` says of each trial whether the engine is wrong by then."""
        for probe, plain in self.expected:
            if (wrong := differences(probe, plain)).any() and not self._rounding_decides(
                probe, plain, int(wrong.argmax()) + 1
            ):
                raise ModelError(
                    "compiled, its rules would not do what they do in plain NumPy. Look for a "
                    "try or a test of a type in them, for something that they remember outside "
                    "the state, or for state put in a list or array and changed afterwards."
                )

    def _rounding_decides(self, probe: Probe, plain: Replayed, n_trials: int) -> bool:
        """Whether NumPy's own result changes with the twelfth digit, as at a tie of two powers."""
        rng = np.random.default_rng(0)
        for _ in range(N_NUDGES):
            inputs, point = (x * (1 + rng.uniform(-NUDGE, NUDGE, x.shape)) for x in probe[1:])
            try:
                nudged = self.plain(Probe(probe.trials, inputs, point))
            except FloatingPointError:
                return True
            if _differ(np.hstack(nudged), np.hstack(plain))[:n_trials].any():
                return True
        return False


def is_scored(trials: Trials, score_first: bool) -> ndarray:
    """Whether each trial is in the likelihood."""
    scored = trials.slot >= 0
    if not score_first:
        answers = np.flatnonzero(scored)
        next_answer = np.searchsorted(answers, np.flatnonzero(trials.fresh))
        scored[answers[next_answer[next_answer < len(answers)]]] = False
    return scored


def _differ(a: ndarray, b: ndarray) -> ndarray:
    return ~np.isclose(a, b, RELATIVE, ABSOLUTE, equal_nan=True).all(axis=1)


def _probes(model: Model, n_options: int, sizes: list[int]) -> Iterator[Probe]:
    rng, n = np.random.default_rng(0), max(N_TRIALS, len(sizes) + 4)
    places = spans(input_sizes(model, n_options))
    low, high = np.array(list(model.parameters.values()), float).reshape(-1, 2).T
    for number, (rewards, share) in enumerate(PROBES):
        # With many options, a short run must keep to a few if it is to meet any twice.
        pool = rng.permutation(n_options)[: max(*sizes, 4)]
        size = rng.permutation(np.resize(sizes, n)).astype(np.int32)
        offered = np.full((n, max(sizes)), -1, np.int32)
        for row, count in zip(offered, size, strict=True):
            row[:count] = np.sort(rng.permutation(pool)[:count])
        slot = rng.integers(size).astype(np.int32)
        shape = (n, max(span.stop for span in places.values()))
        inputs = rng.normal(size=shape) if rewards is None else rng.choice(rewards, shape) * 1.0
        if model.binary_rewards:
            inputs[:, 0] = inputs[:, 0] > 0
        if "forgone" in places:
            inputs[np.arange(n), places["forgone"].start + offered[np.arange(n), slot]] = np.nan
        # Each probe has one trial without an answer and three without feedback.
        slot[number], inputs[[number - 1, -1, -2], 0] = -1, np.nan
        fresh = np.isin(np.arange(n), [0, n // 2 * (number == 1)])
        point = low + (high - low) * (rng.random(len(low)) ** 2 if share is None else share)
        yield Probe(Trials(np.array([0, n]), fresh, offered, size, slot), inputs, point)
