"""Simulation-based calibration of `fit_hierarchical`.

    python benchmarks/calibration.py [EXPERIMENTS] [MODEL ...]

Each experiment draws a population from the priors, people from it, and trials from them. If the
sampler is right, each true value's rank among its posterior draws is uniform over experiments.
The draws from the priors are made here with SciPy, apart from the library's own.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import freqlearn as fl

N_PEOPLE = 30
TASK = fl.Task(
    {"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25},
    [fl.Phase("training", {"AB": 50, "CD": 30}), fl.Phase("test", {"CA": 20}, feedback=False)],
    sd=0.43,
)


def experiment(name, seed, priors=None, n_people=N_PEOPLE, **settings):
    """The share of draws below each true value, and whether the chains converged."""
    model, rng, priors = fl.get_model(name), np.random.default_rng(seed), priors or fl.Priors()
    names, k = list(model.parameters), len(model.parameters)
    low, high = np.transpose(list(model.parameters.values()))
    mean, spread = rng.normal(0, priors.mean_sd, k), abs(rng.normal(0, priors.spread_scale, k))
    # A Wishart matrix with these degrees of freedom has LKJ correlations.
    matrix = stats.wishart(2 * priors.correlation + k - 1, np.eye(k)).rvs(random_state=rng)
    correlation = matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    root = spread[:, None] * np.linalg.cholesky(correlation)
    people = low + (high - low) * expit(mean + rng.standard_normal((n_people, k)) @ root.T)
    trials = fl.simulate(model, TASK, pd.DataFrame(people, columns=names), seed=seed)
    try:
        posterior = fl.fit_hierarchical(trials, model, priors=priors, seed=seed, **settings)
        draws, converged = posterior.to_arviz(), True
    except fl.ConvergenceError as error:  # leaving these out could hide a bias
        draws, converged = error.draws, False

    truth = {
        "population": low + (high - low) * expit(mean),
        "spreads": spread,
        "correlations": correlation[np.triu_indices(k, 1)],
    }
    ranks = {}
    for kind, values in truth.items():
        shares = (draws["posterior"][kind] < values).mean(["chain", "draw"]).to_series()
        ranks |= {f"{kind}: {label}": share for label, share in shares.items()}
    for parameter, value in zip(names, people[0], strict=True):
        ranks[f"one person: {parameter}"] = float(
            (draws["participants"][parameter][..., 0] < value).mean()
        )
    return ranks | {"converged": converged}


def summary(ranks):
    """For each quantity: the coverage of 50% and 95% intervals, and the p of uniform ranks."""
    away = (ranks - 0.5).abs()
    p = ranks.apply(lambda shares: stats.kstest(shares, "uniform").pvalue)
    return pd.DataFrame({"50%": (away < 0.25).mean(), "95%": (away < 0.475).mean(), "p": p})


if __name__ == "__main__":
    os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", FREQLEARN_PROGRESS="0")
    n, *models = sys.argv[1:] or ["200"]
    with ProcessPoolExecutor() as pool:
        for name in models or ["delta", "decay", "hybrid"]:
            ranks = pd.DataFrame(pool.map(partial(experiment, name), range(int(n))))
            print(f"{name}: {ranks.pop('converged').sum()} of {n} converged")
            table = summary(ranks)
            print(table.round(3).to_string())
            adjusted = min(1, table["p"].min() * len(table))
            print(
                f"Mean coverage {table['50%'].mean():.3f} and {table['95%'].mean():.3f}.", end=" "
            )
            print(f"Least p, Bonferroni-adjusted: {adjusted:.3f}\n", flush=True)
