"""Build one rule from several."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from freqlearn.models.choice import softmax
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


def softmax_of_sum(*terms: Rule) -> Rule:
    """A choice rule whose log odds are the sum of what these rules return.

    Examples
    --------
    >>> import numpy as np
    >>> choose = softmax_of_sum(lambda value: value, lambda bonus: bonus)
    >>> choose(value=np.log([1.5, 1]), bonus=np.log([2, 1])).round(2).tolist()
    [0.75, 0.25]
    """
    return _SoftmaxOfSum(terms)


def renamed(rule: Rule, **names: str) -> Rule:
    """The rule, with some of its arguments taken from other names. So a model can use it twice.

    Examples
    --------
    >>> import numpy as np
    >>> from freqlearn.models import delta_rule
    >>> slow = np.zeros(2)
    >>> renamed(delta_rule, value="slow", alpha="crawl")(slow=slow, choice=1, reward=1, crawl=0.1)
    >>> slow.tolist()
    [0.0, 0.1]
    """
    if unknown := set(names) - set(rule_arguments(rule)):
        raise ValueError(f"The rule has no argument {min(unknown)!r}.")
    return _Renamed((rule,), tuple(names.items()))


@dataclass(frozen=True)
class Combined:
    """Rules that act as one. Unlike a nested function, it can be pickled."""

    rules: tuple[Rule, ...]
    names: tuple[tuple[str, str], ...] = ()  # of an argument, and of what stands in for it

    def _arguments(self, rule: Rule) -> list[tuple[str, str, bool]]:
        outer = dict(self.names)
        return [(name, outer.get(name, name), must) for name, must in rule_arguments(rule).items()]

    def _results(self, known: dict[str, Any]) -> Iterator[Any]:
        for rule in self.rules:
            arguments = self._arguments(rule)
            yield rule(**{name: known[outer] for name, outer, _ in arguments if outer in known})

    @property
    def __signature__(self) -> inspect.Signature:
        """A model matches arguments by this. One is required if any of the rules requires it."""
        arguments = [each[1:] for rule in self.rules for each in self._arguments(rule)]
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


class RulesInTurn(Combined):
    """What `in_turn` returns."""

    def __call__(self, **known: Any) -> Any:
        # To return anything is a mistake, which the model then reports.
        return next((result for result in self._results(known) if result is not None), None)


class _SoftmaxOfSum(Combined):
    def __call__(self, **known: Any) -> Any:
        first, *others = self._results(known)
        return softmax(sum(others, first))


class _Renamed(Combined):
    def __call__(self, **known: Any) -> Any:
        return next(self._results(known))
