"""Which model fits a group best: by its mean criterion, by head count, and by Bayesian selection.

References
----------
BIC weights (Wagenmakers & Farrell, 2004) and variational model selection (Stephan et al., 2009)
are as cited in Hu & Worthy. The omnibus risk, the protected exceedance probability and the prior
for families are defined as in ``VBA_groupBMC`` of the VBA toolbox,
https://github.com/MBB-team/VBA-toolbox.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from freqlearn.trials import run_columns

TIE = 1e-6  # scores this close are equal: no search is more precise


class Selection(NamedTuple):
    """The result of `select_models`."""

    dirichlet: np.ndarray  # the posterior's parameter for each model: prior count plus people
    membership: np.ndarray  # for each person and model, the probability that it is theirs
    omnibus_risk: float  # the probability that the frequencies are just the prior's mean


def scores_by_model(fits: pd.DataFrame, criterion: str = "bic") -> pd.DataFrame:
    """One row a run and one column a model, refusing fits that are not comparable.

    Examples
    --------
    >>> fits = pd.DataFrame({"participant": 1, "model": ["delta", "decay"], "bic": [9.0, 7.0]})
    >>> scores_by_model(fits).loc[1].to_dict()
    {'delta': 9.0, 'decay': 7.0}
    """
    runs = run_columns(fits)
    if missing := [name for name in (*runs, "model", criterion) if name not in fits]:
        raise ValueError(
            f"The fits have no column {missing[0]!r}. Pass the table that fit returns."
        )
    if fits.empty:
        raise ValueError("There are no fits to compare.")
    if (repeated := fits.duplicated([*runs, "model"])).any():
        row = fits[repeated].iloc[0]
        raise ValueError(
            f"Participant {row['participant']} has more than one fit of {row['model']!r}. "
            "Give variants of a model different names."
        )
    models = list(fits["model"].unique())
    scores = fits.pivot(index=runs, columns="model", values=criterion)[models].astype(float)
    scores.columns = pd.Index(models, name="model")
    if not np.isfinite(scores.to_numpy()).all():
        run, model = np.argwhere(~np.isfinite(scores.to_numpy()))[0]
        raise ValueError(
            f"{models[model]!r} has no {criterion} for {scores.index.tolist()[run]}. "
            "Models can be compared only on the same runs."
        )
    require_same_trials(fits, runs)
    return scores


def require_same_trials(fits: pd.DataFrame, runs: list[str]) -> None:
    """Refuse fits of one run that scored different trials. Fewer trials always score better."""
    known = [name for name in ("n_trials", "checksum") if name in fits]
    by_run = fits.groupby(runs, observed=True, sort=False)[known]
    if known and (differs := (by_run.transform("max") > fits[known]).any(axis=1)).any():
        row = fits[differs].iloc[0]
        raise ValueError(
            f"For participant {row['participant']}, {row['model']!r} scored other trials than its "
            "rivals, so their scores cannot be compared. Fit all the models to one table, with the "
            "same `first_trial` and `count_unscored`."
        )


def compare_models(fits: pd.DataFrame, criterion: str | None = None) -> pd.DataFrame:
    """Compare models, separately in each condition if there are any.

    Parameters
    ----------
    fits
        What `freqlearn.fit` returns: every model fitted to the same runs. Or the ``evidence`` of
        several hierarchical fits, joined with ``pd.concat``.
    criterion
        A column on the scale of -2 log evidence, such as ``"bic"`` (the default) or ``"aic"``. For
        evidence it is ``deviance``, which is -2 ``log_evidence``.

    Returns
    -------
    DataFrame
        Indexed by (condition and) model, with these columns.

        ========================  ==============================================================
        ``bic``                   The mean of the criterion, under its own name.
        ``difference``            That mean less the lowest.
        ``weight``                exp(-difference / 2), scaled to sum to 1.
        ``bayes_factor``          exp(difference / 2): for the best model over this one, in an
                                  average run.
        ``n_best``                Runs in which the model scores lowest. Models within 1e-6 of
                                  the lowest share that run equally.
        ``dirichlet``             The posterior count, from a prior count of 1 for each model.
        ``frequency``             The expected share of people who follow the model.
        ``exceedance``            The probability that it is the most common model.
        ``protected_exceedance``  The same, allowing that all may be equally common.
        ========================  ==============================================================

    Examples
    --------
    >>> fits = pd.DataFrame({"participant": [1, 1, 2, 2], "model": ["delta", "decay"] * 2})
    >>> table = compare_models(fits.assign(bic=[110, 100, 90, 90]))
    >>> table[["difference", "n_best", "weight"]].round(2).loc["decay"].tolist()
    [0.0, 1.5, 0.92]
    """
    fits, criterion = _with_criterion(fits, criterion)

    def compare(scores: pd.DataFrame) -> pd.DataFrame:
        difference = scores.mean() - scores.mean().min()
        with np.errstate(over="ignore"):
            bayes_factor = np.exp(difference / 2)
        selection = select_models(-scores / 2)
        return pd.DataFrame(
            {
                criterion: scores.mean(),
                "difference": difference,
                "weight": special.softmax(-difference.to_numpy() / 2),
                "bayes_factor": bayes_factor,
                "n_best": best_shares(scores.to_numpy()).sum(axis=0),
                **_selection_columns(selection.dirichlet, selection.omnibus_risk),
            }
        )

    return _by_condition(scores_by_model(fits, criterion), compare)


def compare_families(
    fits: pd.DataFrame, families: Mapping[str, Sequence[str]], criterion: str | None = None
) -> pd.DataFrame:
    """Compare families of models, separately in each condition if there are any.

    Each family has a prior count of 1, shared among its models, so size is no advantage in the
    Bayesian columns. Models in no family are left out.

    Returns
    -------
    DataFrame
        Indexed by (condition and) family, with the last five columns of `compare_models`.
        ``n_best`` counts the runs whose best model is in the family.

    Examples
    --------
    >>> fits = pd.DataFrame({"participant": 1, "model": ["a", "b", "c"], "bic": [10, 50, 90]})
    >>> table = compare_families(fits, {"simple": ["a", "b"], "other": ["c"]})
    >>> table["exceedance"].round(2).tolist()
    [0.75, 0.25]
    """
    scores = scores_by_model(*_with_criterion(fits, criterion))
    if any(isinstance(members, str) or not len(members) for members in families.values()):
        raise ValueError("Each family is a list of model names, as in {'averages': ['delta']}.")
    models = [model for members in families.values() for model in members]
    for model in models:
        if model not in scores or models.count(model) > 1:
            raise ValueError(f"{model!r} must be among the fits, and in one family only.")
    belongs = np.array([[model in members for members in families.values()] for model in models])

    def compare(scores: pd.DataFrame) -> pd.DataFrame:
        selection = select_models(-scores / 2, prior=belongs @ (1 / belongs.sum(axis=0)))
        family_scores = np.where(belongs, scores.to_numpy()[:, :, None], np.inf).min(axis=1)
        return pd.DataFrame(
            {
                "n_best": best_shares(family_scores).sum(axis=0),
                **_selection_columns(selection.dirichlet @ belongs, selection.omnibus_risk),
            },
            index=pd.Index(families, name="family"),
        )

    return _by_condition(scores[models], compare)


def select_models(log_evidence: ArrayLike, prior: ArrayLike = 1.0) -> Selection:
    """Estimate how common each model is, if different people may follow different models.

    Parameters
    ----------
    log_evidence
        One row a person and one column a model. -BIC / 2 is the usual approximation.
    prior
        The Dirichlet prior's count, for all models or for each.

    Examples
    --------
    >>> select_models([[0, -50], [0, -50], [-50, 0]]).dirichlet.round(3).tolist()
    [3.0, 2.0]
    """
    evidence = np.asarray(log_evidence, float)
    if evidence.ndim != 2 or not evidence.size or not np.isfinite(evidence).all():
        raise ValueError("The log evidence must be finite numbers, one row for each person.")
    counts = _positive(np.broadcast_to(prior, evidence.shape[1]))
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    likelihood = np.exp(evidence)

    dirichlet = counts + len(evidence) * counts / counts.sum()
    for _ in range(1_000_000):
        log_frequency = special.digamma(dirichlet) - special.digamma(dirichlet.sum())
        frequency = np.exp(log_frequency)
        fit = likelihood @ frequency
        previous, dirichlet = dirichlet, counts + frequency * ((1 / fit) @ likelihood)
        if np.abs(dirichlet - previous).max() < 1e-13 * dirichlet.sum():
            break
    else:
        raise RuntimeError("Variational model selection did not converge.")

    divergence = _log_beta(counts) - _log_beta(dirichlet) + (dirichlet - counts) @ log_frequency
    free_energy = np.log(fit).sum() - divergence
    null = np.log(likelihood @ counts / counts.sum()).sum()
    membership = likelihood * frequency / fit[:, None]
    return Selection(dirichlet, membership, float(special.expit(null - free_energy)))


def exceedance_probabilities(dirichlet: ArrayLike) -> np.ndarray:
    """The probability that each share of a Dirichlet distribution is the largest.

    The shares are independent gamma variables divided by their sum, so this is a single
    integral, and has no Monte Carlo error.

    Examples
    --------
    >>> exceedance_probabilities([2, 1]).round(6).tolist()
    [0.75, 0.25]
    """
    shape = _positive(dirichlet)[:, None]
    # The grid covers the largest of the variables. On a log scale the integrand is smooth.
    low, high = special.gammaincinv(shape.max(), 1e-15), special.gammainccinv(shape.max(), 1e-15)
    log_x = np.linspace(np.log(max(low, 1e-300)), np.log(high), 4001)
    density = np.exp(shape * log_x - np.exp(log_x) - special.gammaln(shape))
    below = special.gammainc(shape, np.exp(log_x))
    others_below = [np.delete(below, model, axis=0).prod(axis=0) for model in range(len(shape))]
    area = (density * others_below).sum(axis=1)
    return area / area.sum()


def _with_criterion(fits: pd.DataFrame, criterion: str | None) -> tuple[pd.DataFrame, str]:
    """A log evidence is better when higher, so it is never taken as it stands."""
    if criterion == "log_evidence" or (criterion in (None, "deviance") and "log_evidence" in fits):
        return fits.assign(deviance=-2 * fits["log_evidence"]), "deviance"
    return fits, criterion or "bic"


def _by_condition(
    scores: pd.DataFrame, compare: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    if "condition" not in scores.index.names:
        return compare(scores)
    parts = scores.groupby("condition", observed=True)
    return pd.concat({name: compare(part) for name, part in parts}, names=["condition"])


def best_shares(scores: np.ndarray) -> np.ndarray:
    """In each row, 1 for the lowest score, divided equally among ties."""
    best = scores <= np.nanmin(scores, axis=1, keepdims=True) + TIE
    return best / best.sum(axis=1, keepdims=True)


def _selection_columns(dirichlet: np.ndarray, risk: float) -> dict[str, np.ndarray]:
    exceedance = exceedance_probabilities(dirichlet)
    return {
        "dirichlet": dirichlet,
        "frequency": dirichlet / dirichlet.sum(),
        "exceedance": exceedance,
        "protected_exceedance": (1 - risk) * exceedance + risk / len(dirichlet),
    }


def _positive(counts: ArrayLike) -> np.ndarray:
    counts = np.asarray(counts, float)
    if counts.ndim != 1 or not (np.isfinite(counts) & (counts > 0)).all():
        raise ValueError("Dirichlet counts must be positive numbers, one for each model.")
    return counts


def _log_beta(counts: np.ndarray) -> float:
    return special.gammaln(counts).sum() - special.gammaln(counts.sum())
