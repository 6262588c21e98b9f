"""What people chose, and what models predicted on the same trials. No payoff is assumed."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pandas as pd

from freqlearn.stats import share_interval
from freqlearn.trials import CodedTrials, code_trials, join_options

BLOCKS = 8
MAX_SHOWN = 6  # options of one offer
LEARNING, TEST = "learning", "test"


def describe(trials: pd.DataFrame, by_name: bool = False) -> pd.DataFrame:
    """The answered trials of one condition, with the columns that the figures need.

    ``better`` says whether the participant chose the ``option`` on offer that paid them most on
    average. A trial is left out if that is a tie, or they tried only one. With `by_name`, the
    option is the first that ``options`` names, and a larger offer has a row for each.

    ``phase`` is ``test`` without feedback or where the table says so, and ``block`` is the block's
    last trial.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": [*"ABB"]})
    >>> describe(trials.assign(reward=[0, 1, None]))[["options", "option", "better", "phase"]]
      options option  better     phase
    0      AB      B     0.0  learning
    1      AB      B     1.0  learning
    2      AB      B     1.0      test
    """
    coded = code_trials(trials)
    is_test = np.isnan(coded.reward)
    if "phase" in trials:
        names = [name for name in trials["phase"].unique() if str(name).casefold() == TEST]
        is_test |= trials["phase"].isin(names).to_numpy()
    stretch = _stretches(coded)
    position = pd.Series(stretch).groupby(stretch).cumcount().to_numpy()
    length = position[~is_test].max(initial=0) + 1
    size = math.ceil(length / BLOCKS)
    common = {
        "row": np.arange(len(trials)),
        "participant": coded.runs["participant"].astype("category").array.take(coded.run),
        "phase": pd.Categorical.from_codes(is_test.astype(np.int8), [LEARNING, TEST]),
        "block": np.minimum((position // size + 1) * size, length),
    }

    offers = _in_one_order(coded)
    if by_name:
        shown = [_shown_options(offer, coded.options) for offer in offers]
        ranks = [
            zip(*rank, strict=True) for rank in itertools.zip_longest(*shown, fillvalue=(None, -1))
        ]
        targets = [(labels, np.array(codes)[coded.offer]) for labels, codes in ranks]
    else:
        labels = tuple(join_options(coded.options[code] for code in offer) for offer in offers)
        targets = [(labels, _best_paying(coded, stretch))]
    names = sorted({label for labels, _ in targets for label in labels} - {None})
    parts = []
    for labels, option in targets:
        part = common | {
            "options": pd.Categorical(labels, names).take(coded.offer),
            "option": pd.Categorical.from_codes(option, coded.options),
            "better": (coded.choice == option).astype(float),
        }
        parts.append(pd.DataFrame(part, copy=False)[(option >= 0) & (coded.choice >= 0)])
    return pd.concat(parts, ignore_index=True)


def as_predicted(described: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """`described`, with a model's probability of each ``option`` in place of the choice made.

    `predicted` is what `freqlearn.predict` returns for the trials that were described.

    Examples
    --------
    >>> from freqlearn import predict
    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": [*"AB"]})
    >>> trials["reward"] = [1, 0]
    >>> predicted = predict("delta", trials, {"c": 1, "alpha": 0.5})
    >>> as_predicted(describe(trials), predicted)["better"].round(2).tolist()
    [0.5, 0.73]
    """
    option = described["option"].cat
    p = predicted[[f"p_{name}" for name in option.categories]].to_numpy()
    return described.assign(better=p[described["row"], option.codes])


def preferences(described: pd.DataFrame) -> pd.DataFrame:
    """The mean of ``better`` for each phase and offer, with a 95% interval over participants."""
    keys = ["phase", "options"]
    people = described.groupby([*keys, "participant"], observed=True)["better"].mean()
    table = people.groupby(keys, observed=True).agg(n="count", estimate="mean", se="sem")
    se = table.pop("se")
    return table.assign(**share_interval(table["estimate"], se, table["n"] - 1))


def _stretches(coded: CodedTrials) -> np.ndarray:
    """A number for each run, or for each of its learning blocks."""
    if coded.learning_block is None:
        return coded.run
    blocks = pd.Series(coded.learning_block).groupby(coded.run)
    count = blocks.diff().ne(0).groupby(coded.run).cumsum().to_numpy()
    return pd.factorize(coded.run * (count.max() + 1) + count)[0]


def _best_paying(coded: CodedTrials, stretch: np.ndarray) -> np.ndarray:
    """For each trial, the option on offer that paid most in its stretch, or -1."""
    shape, paid = (
        (stretch.max() + 1, len(coded.options)),
        ~np.isnan(coded.reward) & (coded.choice >= 0),
    )
    cell, size = (stretch * shape[1] + coded.choice)[paid], shape[0] * shape[1]
    with np.errstate(invalid="ignore"):
        means = np.bincount(cell, coded.reward[paid], size) / np.bincount(cell, minlength=size)
    means = np.column_stack([means.reshape(shape), np.full(shape[0], np.nan)])  # for the padding
    kind, kinds = pd.factorize(stretch * len(coded.offers) + coded.offer)
    offered = coded.offers[kinds % len(coded.offers)]
    own = means[kinds[:, None] // len(coded.offers), offered]
    is_best = own == np.fmax.reduce(own, axis=1, keepdims=True)
    known = (is_best.sum(axis=1) == 1) & (np.isfinite(own).sum(axis=1) > 1)
    return np.where(known, offered[np.arange(len(kinds)), is_best.argmax(axis=1)], -1)[kind]


def _in_one_order(coded: CodedTrials) -> list[tuple[int, ...]]:
    """Each offer as the table writes it, or sorted if the table writes it in several orders."""
    offers = [tuple(code for code in row if code >= 0) for row in coded.offers.tolist()]
    orders = defaultdict(set)
    for offer in offers:
        orders[frozenset(offer)].add(offer)
    return [offer if len(orders[frozenset(offer)]) == 1 else (*sorted(offer),) for offer in offers]


def _shown_options(offer: tuple[int, ...], options: list[str]) -> list[tuple[str, int]]:
    """A label and an option for each share worth showing. Of a pair, one share says it all."""
    names = [options[code] for code in offer]
    if len(offer) <= 2:
        return [(join_options(names), offer[0])]
    return [
        (f"{options[code]} among {', '.join(sorted(names))}", code) for code in offer[:MAX_SHOWN]
    ]
