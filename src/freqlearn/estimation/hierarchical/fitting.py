"""`fit_hierarchical`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import logit

from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.engine.sample.chain import Target
from freqlearn.engine.sample.cohort import Likelihoods
from freqlearn.estimation.fitting import fit
from freqlearn.estimation.hierarchical.posterior import Posterior
from freqlearn.estimation.hierarchical.predictors import Formula, Predictors
from freqlearn.estimation.hierarchical.priors import Priors
from freqlearn.estimation.hierarchical.sampling import ConvergenceError, sample
from freqlearn.estimation.hierarchical.structure import Assumptions, Structure
from freqlearn.models import Model, get_model
from freqlearn.trials import TrialError, code_trials

START_EFFORT = 0.1  # of the search that gives each person a start
START_WITHIN = (0.001, 0.97)  # of a parameter's range, since a bound has infinite log odds
LEAST_DRAWS = 10


def fit_hierarchical(
    trials: pd.DataFrame,
    model: str | Model,
    *,
    formula: Formula = None,
    participants: pd.DataFrame | None = None,
    priors: Priors | None = None,
    correlated: bool = True,
    independent: Sequence[str] = (),
    fixed_means: Mapping[str, float] | None = None,
    shared_spread: Sequence[str] = (),
    unit: float | None = None,
    max_draws: int = 5000,
    seed: int | None = None,
) -> Posterior:
    """Estimate everyone's parameters at once, with the population that they come from.

    People's parameters, as log odds within their bounds, are taken to be normally distributed. Each
    condition has its own means and spreads, and a person's conditions are correlated. Four chains
    run until every number of the population has an R-hat of at most 1.01 and an effective sample
    size of at least 400.

    Parameters
    ----------
    trials
        A trial table, of two or more participants.
    model
        A name or a `Model`.
    formula
        What the means depend on, as in ``"~ group + age"``, or a dict of formulas by parameter.
        Never compute a predictor from the trials that are being fitted.
    participants
        A table of predictors with one row a ``participant``, if they are not columns of the trials.
    priors
        By default ``Priors()``.
    correlated
        Whether different parameters may be correlated.
    independent
        Parameters that are correlated with nothing, and so are drawn afresh in each condition.
    fixed_means
        Parameters whose typical value is known, on their own scale.
    shared_spread
        Parameters that have one spread between them.
    unit
        The unit of reward, as in `fit`.
    max_draws
        The limit for each chain.
    seed
        The same seed gives the same draws, on any number of threads.

    Raises
    ------
    ConvergenceError
        At the limit. It names the number that has not converged, and carries the draws.

    Examples
    --------
    >>> from freqlearn import Phase, Task, simulate
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 200})])
    >>> trials = simulate("cumulative", task, {"c": [0.02, 0.04, 0.08] * 10}, seed=1)
    >>> posterior = fit_hierarchical(trials, "cumulative", seed=1)
    >>> posterior.population[["parameter", "estimate"]].round(2)
      parameter  estimate
    0         c      0.04
    """
    model, coded = get_model(model), code_trials(trials)
    if not isinstance(max_draws, int) or max_draws < LEAST_DRAWS:
        raise ValueError(f"`max_draws` must be a whole number of {LEAST_DRAWS} or more.")
    if coded.runs["participant"].nunique() < 2:
        raise TrialError("A population needs two or more participants. For one, use fit.")
    assumptions = Assumptions(
        priors or Priors(), correlated, independent, fixed_means or {}, shared_spread
    )
    predictors = Predictors.of(formula, list(model.parameters), trials, participants)
    structure = Structure(model, coded.runs, predictors, assumptions)

    alone = fit(trials, model, unit=unit, effort=START_EFFORT)
    low, high = np.transpose(list(model.parameters.values()))
    shares = (alone[list(model.parameters)].to_numpy() - low) / (high - low)
    # Rounding hides the last bits of the logarithm, which differ between computers.
    start = logit(shares.clip(*START_WITHIN)).round(3)[structure.cohort.run]
    unit = float(alone["unit"].iloc[0])
    likelihoods = Likelihoods.of(Objective(model, Runs.of(coded)), unit)
    target, rng = (
        Target(likelihoods, structure.cohort, structure.layout),
        np.random.default_rng(seed),
    )
    drawn = sample(structure, target, start.reshape(len(start), -1), rng, max_draws)

    # A copy, so that the evidence is of these trials even if the caller's table is changed later.
    posterior = Posterior(
        structure, code_trials(trials.copy()), unit, drawn, int(rng.integers(2**63)), max_draws
    )
    if drawn.problem:
        raise ConvergenceError(
            f"Model {model.name!r}: {drawn.problem} Raise `max_draws`, or ask less of the data: "
            "fix a parameter, narrow its priors, or set correlated=False. "
            "The draws are in this error's .draws.",
            posterior.to_arviz(),
            drawn.diagnostics,
        )
    return posterior
