"""Fit models to the start of each run, and score their predictions of the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from freqlearn.engine.compile.elementary import EXACT
from freqlearn.estimation.fitting import fit
from freqlearn.estimation.prediction import predict
from freqlearn.estimation.splits import check_test
from freqlearn.models import Models, get_models
from freqlearn.trials import code_trials


def held_out(
    trials: pd.DataFrame,
    models: Models,
    test: pd.Series,
    *,
    lapse: float | Sequence[float] = 0.1,
    unit: float | None = None,
    effort: float = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Fit each run without its `test` trials, then predict those trials one at a time.

    The parameters never see a test choice. The model's values do go on changing with any feedback
    at test, as the participant's would. To stop that, empty those rewards first.

    Parameters
    ----------
    trials
        A trial table.
    models
        Names or `Model` objects.
    test
        True for each trial to hold out, as in ``trials["phase"] == "test"``. In each run these
        must come last.
    lapse
        The share of choices taken to be random: a probability p among k options is scored as
        (1 - lapse) p + lapse / k. At 0, a few confident misses can outweigh all other trials.
        Give several rates to score the same fits with each.
    unit, effort, seed
        As in `fit`.

    Returns
    -------
    pandas.DataFrame
        For each ``lapse``, run and ``model``: the number of answered test trials ``n_trials``,
        their negative log likelihood ``nll``, the ``gain`` in log likelihood over guessing
        (above 0 is better), and the model's parameters and ``unit``.

    Examples
    --------
    A model that has learned to be sure of A gives it 0.95 after lapses, against a guess's 0.5.

    >>> trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": ["A"] * 9, "reward": 1})
    >>> scores = held_out(trials, "delta", pd.Series(trials.index == 8))
    >>> np.exp(scores["gain"]).round(2).tolist()
    [1.9]
    """
    rates = np.atleast_1d(np.asarray(lapse, float))
    if rates.ndim != 1 or not rates.size or not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError("`lapse` must be a share from 0 to 1, or a list of them.")
    chosen, coded = get_models(models), code_trials(trials)
    hidden, answered = check_test(coded, test), coded.choice >= 0

    fits = fit(trials[~hidden], chosen, unit=unit, effort=effort, seed=seed)
    scored = hidden & answered
    run, chance = coded.run[scored], 1 / coded.n_offered[scored]
    guessing = np.bincount(run, -np.log(chance))
    tables = []
    for model in chosen:
        own = coded.runs.merge(fits[fits["model"] == model.name])
        p = predict(model, trials, own)["p_choice"].to_numpy()[scored]
        for rate in rates:
            lapsing = np.maximum((1 - rate) * p + rate * chance, EXACT.smallest_probability)
            nll = np.bincount(run, -np.log(lapsing))
            scores = coded.runs.assign(
                model=model.name,
                lapse=rate,
                n_trials=np.bincount(run),
                nll=nll,
                gain=guessing - nll,
            )
            tables.append(scores.join(own[[*model.parameters, "unit"]]))
    return pd.concat(tables, ignore_index=True)
