"""How a model is declared."""

import dataclasses
import functools
import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

from freqlearn.models.choice import softmax_choice
from freqlearn.wording import ExplainedError

Rule = Callable[..., Any]
Start = Mapping[str, float | Rule]

TRIAL_NAMES = ("choice", "reward", "offered", "first_reward")
RESULT_NAMES = (
    "participant",
    "condition",
    "model",
    "nll",
    "bic",
    "aic",
    "n_trials",
    "n_parameters",
    "unit",
    "undetermined",
    "checksum",
)
_ADVICE = {
    "c": 'The default choice rule needs "c": (0, 5) among the parameters.',
    "value": '`start` replaces the default, so list "value" in it too.',
}


class ModelError(ExplainedError, ValueError):
    """A model that cannot run as it is declared."""


@dataclass(frozen=True, kw_only=True)
class Column:
    """A column of the trial table that a model's rules read. An empty cell is NaN.

    Parameters
    ----------
    per_option
        Whether there is a number for each option, in the columns ``name_A``, ``name_B`` and so on.
        The rule then gets an array like ``value``. Otherwise it gets one number.
    before_choice
        Whether the participant knew it when choosing. Only then may the choice rule read it.
    in_reward_units
        Whether it is an amount, such as a loss, and so is divided by the unit as rewards are.

    Examples
    --------
    >>> def rule(value, choice, gain, loss, alpha, aversion):
    ...     value[choice] += alpha * (gain - aversion * loss - value[choice])
    >>> amount = Column(in_reward_units=True)
    >>> bounds = {"c": (0, 5), "alpha": (0, 1), "aversion": (0, 5)}
    >>> list(Model("apart", bounds, rule, columns={"gain": amount, "loss": amount}).reads)
    ['gain', 'loss']
    """

    per_option: bool = False
    before_choice: bool = False
    in_reward_units: bool = False


#: A rule may name these without declaring them.
KNOWN_COLUMNS = {
    "forgone": Column(per_option=True, in_reward_units=True),
    "position": Column(per_option=True, before_choice=True),
}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A learning model: the one declaration behind fitting, simulation and prediction.

    Rules are plain NumPy functions. Each names the arguments that it needs, in any order: state
    variables, parameters, settings, and what happened on the trial. A parameter whose name is a
    Python keyword gains an underscore (``lambda_``).

    Parameters
    ----------
    name
        What tables of results call the model.
    parameters
        The lower and upper bound of each free parameter.
    update
        Changes the state in place after feedback. It may use ``choice``, ``reward``, ``offered``,
        and ``forgone``: what each other option was shown to pay, or NaN.
    start
        The state variables that hold one number for each option, with their start values. A start
        value may be a function of parameters and of ``first_reward``, which counts as 0 until the
        first feedback.
    shared
        The same, for state variables that hold one number for all options.
    choose
        Returns the probability of each option in ``offered``, which is always in sorted order. The
        default is the softmax of ``value``, with beta = 3^c - 1. It may use ``position``: each
        option's place on the screen, from -1 (left) to 1 (right).
    without_feedback
        Changes the state after an answer that got no feedback. By default nothing changes.
    settings
        Other arguments of the rules. Text names the parameter that stands in for the argument.
    first_trial
        ``"scored"``: like any other. ``"unscored"``: learned from, but left out of the
        likelihood. ``"start"``: unscored, and the first reward only sets start values.
    count_unscored
        Whether an unscored first trial counts toward N in BIC.
    binary_rewards
        Whether the model is defined only for rewards of 0 and 1.
    columns
        Further columns of the trial table that the rules read, each with its `Column`.
    adjust
        Rules that in turn take the ``probabilities`` of `choose` and return others, as a lapse
        does.
    outcome
        What ``value`` learns from, if that is not the reward: a function of ``reward``, parameters,
        shared state and one-number columns. It serves only the prediction errors of `predict`.
    unit
        The unit of reward in which the model is always fitted. By default `fit` chooses one.

    Examples
    --------
    >>> def rule(value, choice, reward, alpha):
    ...     value[choice] += alpha * (reward - value[choice])
    >>> Model("my_delta", {"c": (0, 5), "alpha": (0, 1)}, update=rule, start={"value": 0.5})
    Model('my_delta', c: 0 to 5, alpha: 0 to 1)
    """

    name: str
    parameters: Mapping[str, tuple[float, float]]
    update: Rule | None = None
    start: Start = field(default_factory=lambda: {"value": 0.0})
    shared: Start = field(default_factory=dict)
    choose: Rule = softmax_choice
    without_feedback: Rule | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    first_trial: Literal["scored", "unscored", "start"] = "scored"
    count_unscored: bool = False
    binary_rewards: bool = False
    columns: Mapping[str, Column] = field(default_factory=dict)
    adjust: tuple[Rule, ...] = ()
    outcome: Rule | None = None
    unit: float | None = None

    def __post_init__(self) -> None:
        for name in ("parameters", "start", "shared", "settings", "columns"):
            if not isinstance(mapping := getattr(self, name), Mapping):
                raise self.error(f"`{name}` must be a dict, with a name for each entry.")
            object.__setattr__(self, name, MappingProxyType(dict(mapping)))
        for name, bounds in self.parameters.items():
            if not _are_bounds(bounds):
                raise self.error(
                    f"{name} needs finite bounds (low, high), not {bounds!r}. "
                    f"To hold it at one value, use .fix({name}=...)."
                )
        names = [*self.parameters, *self.start, *self.shared, *self.settings, *self.columns]
        for name in names:
            if names.count(name) > 1 or name in TRIAL_NAMES + RESULT_NAMES:
                raise self.error(f"the name {name!r} is already taken. Choose another.")
        for name, setting in self.settings.items():
            if isinstance(setting, str) and setting not in self.parameters:
                raise self.error(f"the setting {name} names {setting!r}, which is no parameter.")
        if self.first_trial not in ("scored", "unscored", "start"):
            raise self.error("`first_trial` must be 'scored', 'unscored' or 'start'.")
        if not all(map(callable, self.rules)):
            raise self.error("each rule must be a function, as in update=my_rule.")
        for name, column in self.columns.items():
            if not isinstance(column, Column):
                raise self.error(f"describe each column, as in columns={{{name!r}: Column()}}.")
            if column != KNOWN_COLUMNS.get(name, column):
                raise self.error(f"{name} needs no declaration. Leave it out of `columns`.")
        if self.unit is not None and not _are_bounds((0, self.unit)):
            raise self.error("`unit` must be a number above 0.")

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        fields = (getattr(self, each.name) for each in dataclasses.fields(self))
        return Model, tuple(dict(x) if isinstance(x, MappingProxyType) else x for x in fields)

    def __repr__(self) -> str:
        bounds = [f"{name}: {low:g} to {high:g}" for name, (low, high) in self.parameters.items()]
        return f"Model({', '.join([repr(self.name), *bounds])})"

    @property
    def starts(self) -> dict[str, float | Rule]:
        """The start value of every state variable."""
        return {**self.start, **self.shared}

    @property
    def rules(self) -> list[Rule]:
        """The functions that choose, learn and start."""
        given = [self.choose, *self.adjust, self.update, self.without_feedback]
        return [rule for rule in given if rule is not None] + [
            *filter(callable, self.starts.values())
        ]

    @functools.cached_property
    def reads(self) -> dict[str, Column]:
        """The columns that the rules read: those declared, and ``forgone`` or ``position``."""
        own = {*self.parameters, *self.starts, *self.settings}
        asked = {name for rule in self.rules for name, must in rule_arguments(rule).items() if must}
        known = {name: column for name, column in KNOWN_COLUMNS.items() if name in asked - own}
        return known | dict(self.columns)

    @functools.cached_property
    def starts_from_reward(self) -> bool:
        """Whether the state starts again at the first feedback."""
        starts = filter(callable, self.starts.values())
        return any("first_reward" in rule_arguments(rule) for rule in starts)

    def replace(self, **changes: Any) -> Model:
        """A copy with some fields changed.

        >>> from freqlearn import get_model
        >>> get_model("delta").replace(name="optimist", start={"value": 1})
        Model('optimist', c: 0 to 5, alpha: 0 to 1)
        """
        return dataclasses.replace(self, **changes)

    def fix(self, **values: float | str) -> Model:
        """A copy in which parameters are held at a number, or tied to another parameter.

        >>> from freqlearn import get_model
        >>> get_model("delta_asymmetric").fix(c=1, alpha_neg="alpha_pos")
        Model('delta_asymmetric', alpha_pos: 0 to 1)
        """
        if unknown := set(values) - set(self.parameters):
            raise self.error(f"it has no parameter {min(unknown)!r}.")
        free = {name: bounds for name, bounds in self.parameters.items() if name not in values}
        settings = {
            name: values.get(setting, setting) if isinstance(setting, str) else setting
            for name, setting in self.settings.items()
        }
        return self.replace(parameters=free, settings=settings | values)

    def with_choice_rule(self, choice_rule: Rule) -> Model:
        """A copy with another function of ``(value, offered, c)`` in place of the softmax.

        A `choose` rule that builds on the softmax takes it as its argument ``choice_rule``.

        >>> from freqlearn import get_model, softmax
        >>> def beta_is_c(value, offered, c):
        ...     return softmax(c * value[offered])
        >>> get_model("delta").with_choice_rule(beta_is_c).choose is beta_is_c
        True
        """
        if "choice_rule" in rule_arguments(self.choose):
            return self.replace(settings={**self.settings, "choice_rule": choice_rule})
        return self.replace(choose=choice_rule)

    def call(self, rule: Rule, known: Mapping[str, Any]) -> Any:
        """Call one of the rules with those of the `known` values and settings that it names."""
        known = dict(known)
        for name, setting in self.settings.items():
            known[name] = known[setting] if isinstance(setting, str) else setting
        arguments = {}
        for name, required in rule_arguments(rule).items():
            key = name if name in known else name.removesuffix("_")
            if key in known:
                arguments[name] = known[key]
            elif required:
                advice = "Check its spelling, or add it to `parameters`, `start` or `columns`."
                if name in self.reads:
                    advice = "A column is known only after feedback, unless it has `before_choice`."
                raise ModelError(
                    f"{getattr(rule, '__name__', 'a rule')} asks for {name!r}, but can only have "
                    f"{', '.join(known)}. " + _ADVICE.get(name, advice)
                )
        return rule(**arguments)

    def probabilities(self, known: Mapping[str, Any]) -> Any:
        """Call `choose`, and then each of `adjust`."""
        probabilities = self.call(self.choose, known)
        for rule in self.adjust:
            probabilities = self.call(rule, {**known, "probabilities": probabilities})
        return probabilities

    def error(self, problem: str) -> ModelError:
        """An error that names the model."""
        return ModelError(f"Model {self.name!r}: {problem}")


@functools.lru_cache(maxsize=256)
def rule_arguments(rule: Rule) -> dict[str, bool]:
    """The names of a rule's arguments, and whether each is required."""
    arguments = inspect.signature(rule, annotation_format=Format.FORWARDREF).parameters
    return {name: each.default is each.empty for name, each in arguments.items()}


def _are_bounds(bounds: Any) -> bool:
    try:
        low, high = bounds
        return bool(-math.inf < low < high < math.inf)
    except TypeError, ValueError:
        return False
