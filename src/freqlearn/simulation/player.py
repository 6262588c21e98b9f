"""Hand a schedule's arrays to the engine."""

from collections.abc import Mapping

import numpy as np
from numpy import ndarray

from freqlearn.engine.checked import CheckedModel, not_probabilities
from freqlearn.engine.objective import require_binary
from freqlearn.engine.play import INDEX, Offers, Played, Schedule, play
from freqlearn.engine.trace.program import spans
from freqlearn.models import Model


class Player:
    """A model, ready to meet these offers: rows of option numbers, as written."""

    def __init__(self, model: Model, n_options: int, offers: ndarray) -> None:
        self.model, self.offers = model, Offers.of(offers)
        self.checked = CheckedModel(model, n_options, np.unique(self.offers.size).tolist())
        self.kernel, self.inputs = self.checked.step_kernel(), spans(self.checked.program.inputs)

    def play(
        self,
        points: ndarray,
        units: ndarray,
        *,
        offer: ndarray,
        fresh: ndarray,
        rank: ndarray,
        luck: ndarray,
        columns: Mapping[str, ndarray],
        outcomes: Mapping[str, ndarray],
    ) -> Played:
        """Simulate a learner for each point. The arrays are by learner and trial.

        `outcomes` holds the reward, and any column that depends on the choice, with the place of
        the chosen option as a further, first axis. `columns` holds the model's other columns.
        """
        conventions = self.checked.conventions
        if self.model.binary_rewards:
            require_binary(self.model, outcomes["reward"] / units[:, None])
        inputs = np.zeros((*offer.shape, len(conventions.is_amount) - 1))
        for name, values in columns.items():
            span = self.inputs[name]
            inputs[..., span.start - 1 : span.stop - 1] = values.reshape(*offer.shape, -1)
        schedule = Schedule(
            self.offers,
            offer,
            fresh,
            fresh.max(axis=0),
            rank,
            inputs,
            np.stack(list(outcomes.values())) if len(outcomes) > 1 else outcomes["reward"][None],
            np.array([self.inputs[name].start for name in outcomes], INDEX),
            self.inputs["forgone"].start if "forgone" in self.inputs else -1,
        )
        played = play(self.kernel, conventions, schedule, units, points, luck)
        if np.isnan(played.p_first).any():
            who = np.isnan(played.p_first).any(axis=1).argmax()
            raise not_probabilities(self.model, "a simulated learner", points[who])
        return played
