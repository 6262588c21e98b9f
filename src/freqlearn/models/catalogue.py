"""The textbook models, by name.

Values start at 0, every answered trial is scored, the softmax is exact, and nothing changes on a
trial without feedback.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from freqlearn.models import decay, delta, hybrid, uncertainty
from freqlearn.models.additions import ADDITIONS
from freqlearn.models.declaration import Model, ModelError, Rule
from freqlearn.models.utility import outcome_of

Bounds = dict[str, tuple[float, float]]
Models = str | Model | Iterable[str | Model] | Mapping[str, str | Model]

_C: Bounds = {"c": (0, 5)}
_RATE = (0, 1)
_PVL: Bounds = {"gamma": (0, 1), "lambda": (0, 5)}


def _with_uncertainty(name: str, rate: str, update: Rule) -> Model:
    return Model(
        name,
        _C | {rate: _RATE, "w": (-5, 5)},
        update,
        start={"value": 0, "wins": 0, "losses": 0, "uncertainty": uncertainty.beta_sd(1, 1)},
        choose=uncertainty.uncertainty_choice,
        binary_rewards=True,
    )


def _hybrid(name: str, extra: Bounds, update: Rule) -> Model:
    return Model(
        name,
        _C | {"alpha": _RATE} | extra | {"w": (0, 1)},
        update,
        start={"value": 0, "tally": 0},
        shared={"average": 0} if update is hybrid.delta_and_win_rule else {},
        choose=hybrid.mixture_choice,
        outcome=outcome_of if "gamma" in extra else None,
    )


_MODELS = [
    Model("average", _C, delta.average_rule, start={"value": 0, "total": 0, "count": 0}),
    Model("cumulative", _C, decay.cumulative_rule),
    Model("delta", _C | {"alpha": _RATE}, delta.delta_rule),
    Model("decay", _C | {"decay": _RATE}, decay.decay_rule),
    Model(
        "delta_decay_rate", _C | {"alpha": _RATE, "retention": _RATE}, delta.forgetful_delta_rule
    ),
    Model(
        "delta_asymmetric",
        _C | {"alpha_pos": _RATE, "alpha_neg": _RATE},
        delta.asymmetric_delta_rule,
    ),
    _with_uncertainty("delta_uncertainty", "alpha", uncertainty.delta_uncertainty_rule),
    _with_uncertainty("decay_uncertainty", "decay", uncertainty.decay_uncertainty_rule),
    Model("delta_pvl", _C | {"alpha": _RATE} | _PVL, delta.delta_pvl_rule, outcome=outcome_of),
    Model("decay_pvl", _C | {"decay": _RATE} | _PVL, decay.decay_pvl_rule, outcome=outcome_of),
    Model(
        "decay_win",
        _C | {"alpha": _RATE},
        decay.decay_win_rule,
        shared={"average": 0},
        outcome=decay.win,
    ),
    _hybrid("hybrid", {"alpha_neg": _RATE}, hybrid.delta_and_win_rule),
    _hybrid("hybrid_delta_decay", {}, hybrid.delta_and_decay_rule),
    _hybrid("hybrid_delta_pvl_decay_pvl", _PVL, hybrid.delta_and_decay_rule),
    _hybrid("hybrid_delta_decay_win", {}, hybrid.delta_and_win_rule),
    _hybrid("hybrid_delta_pvl_decay_win", _PVL, hybrid.delta_and_win_rule),
]
TEXTBOOK = MappingProxyType({model.name: model for model in _MODELS})
_NEED_FORGONE = [
    Model("delta_forgone", _C | {"alpha": _RATE, "alpha_forgone": _RATE}, delta.delta_forgone_rule),
    Model("decay_forgone", _C | {"decay": _RATE, "w": (0, 1)}, decay.decay_forgone_rule),
]
_NAMED = TEXTBOOK | {model.name: model for model in _NEED_FORGONE}


def get_model(model: str | Model) -> Model:
    """The textbook model of that name. A model is returned as it is.

    The endings ``_lapse``, ``_trace`` and ``_side`` add a lapse, a choice trace and a side bias.

    Examples
    --------
    >>> get_model("decay")
    Model('decay', c: 0 to 5, decay: 0 to 1)
    >>> get_model("decay_lapse")
    Model('decay_lapse', c: 0 to 5, decay: 0 to 1, lapse: 0 to 1)
    """
    if isinstance(model, Model):
        return model
    if callable(model):
        raise ModelError(
            "A rule is not yet a model. Wrap it: Model(name, parameters, update=rule)."
        )
    return model_named(str(model), _NAMED)


def model_named(name: str, models: Mapping[str, Model]) -> Model:
    """One of these models, with the additions that the endings of `name` ask for."""
    if name in models:
        return models[name]
    stem, _, ending = name.rpartition("_")
    if ending in ADDITIONS:
        return ADDITIONS[ending](model_named(stem, models))
    raise ModelError(
        f"There is no model {name!r}. There are: {', '.join(models)}. "
        f"A name may also end in _{', _'.join(ADDITIONS)}."
    )


def get_models(models: Models) -> list[Model]:
    """One model, several, or a dict whose keys name them, as a list with distinct names.

    >>> [model.name for model in get_models({"first": "delta", "second": "delta"})]
    ['first', 'second']
    """
    if isinstance(models, Mapping):
        found = [get_model(model).replace(name=name) for name, model in models.items()]
    elif isinstance(models, str) or not isinstance(models, Iterable):
        found = [get_model(models)]
    else:
        found = [get_model(model) for model in models]
    names = [model.name for model in found]
    if not names:
        raise ModelError("Name at least one model.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ModelError(
            f"Two models are called {repeated[0]!r}. Rename one with .replace(name=...)."
        )
    return found
