"""Build one update rule from several."""

import inspect
from dataclasses import dataclass
from typing import Any

from freqlearn.models.declaration import Rule, rule_arguments


def in_turn(*rules: Rule | None) -> Rule | None:
    """A rule that runs these rules in order, each with the arguments that it names.

    Use it to add a mechanism to an existing model. None, a model's "no rule", is passed over.

    Examples
    --------
    >>> import numpy as np
    >>> from freqlearn.models import delta_rule
    >>> def count_choices(count, choice):
    ...     count[choice] += 1
    >>> value, count = np.zeros(2), np.zeros(2)
    >>> in_turn(delta_rule, count_choices)(value=value, count=count, choice=1, reward=1, alpha=0.5)
    >>> value.tolist(), count.tolist()
    ([0.0, 0.5], [0.0, 1.0])
    """
    steps = tuple(rule for rule in rules if rule is not None)
    return RulesInTurn(steps) if steps else None


@dataclass(frozen=True)
class RulesInTurn:
    """What `in_turn` returns. Unlike a nested function, it can be pickled."""

    rules: tuple[Rule, ...]

    def __call__(self, **known: Any) -> Any:
        for rule in self.rules:
            result = rule(**{name: known[name] for name in rule_arguments(rule) if name in known})
            if result is not None:
                return result  # a mistake, which the model then reports
        return None

    @property
    def __signature__(self) -> inspect.Signature:
        """A model matches arguments by this. One is required if any of the rules requires it."""
        arguments = [each for rule in self.rules for each in rule_arguments(rule).items()]
        required = {name for name, must in arguments if must}
        return inspect.Signature(
            [
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=inspect.Parameter.empty if name in required else None,
                )
                for name in dict(arguments)
            ]
        )
