"""How a model is declared, the rules that models share, and the textbook models."""

from freqlearn.models.accounts import account
from freqlearn.models.additions import trace_rule, with_choice_trace, with_lapse, with_side_bias
from freqlearn.models.catalogue import TEXTBOOK, Models, get_model, get_models
from freqlearn.models.choice import inverse_temperature, reweigh, softmax, softmax_choice
from freqlearn.models.combination import in_turn, renamed, softmax_of_sum
from freqlearn.models.decay import (
    cumulative_rule,
    decay_forgone_rule,
    decay_pvl_rule,
    decay_rule,
    decay_win_rule,
)
from freqlearn.models.declaration import Column, Model, ModelError
from freqlearn.models.delta import (
    asymmetric_delta_rule,
    average_rule,
    delta_forgone_rule,
    delta_pvl_rule,
    delta_rule,
    forgetful_delta_rule,
)
from freqlearn.models.hybrid import delta_and_decay_rule, delta_and_win_rule, mixture_choice
from freqlearn.models.uncertainty import uncertainty_choice
from freqlearn.models.utility import prospect_utility

__all__ = [
    "TEXTBOOK",
    "Column",
    "Model",
    "ModelError",
    "Models",
    "account",
    "asymmetric_delta_rule",
    "average_rule",
    "cumulative_rule",
    "decay_forgone_rule",
    "decay_pvl_rule",
    "decay_rule",
    "decay_win_rule",
    "delta_and_decay_rule",
    "delta_and_win_rule",
    "delta_forgone_rule",
    "delta_pvl_rule",
    "delta_rule",
    "forgetful_delta_rule",
    "get_model",
    "get_models",
    "in_turn",
    "inverse_temperature",
    "mixture_choice",
    "prospect_utility",
    "renamed",
    "reweigh",
    "softmax",
    "softmax_choice",
    "softmax_of_sum",
    "trace_rule",
    "uncertainty_choice",
    "with_choice_trace",
    "with_lapse",
    "with_side_bias",
]
