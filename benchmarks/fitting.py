"""Time `freqlearn.fit` beside its peers on one thread, and check the optima that it finds.

    uv run --group benchmark python benchmarks/fitting.py

Both parts use the real participants and the default search. Times are CPU time after compiling.
"""

import argparse
import os
import time
from pathlib import Path

os.environ.update(NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", FREQLEARN_PROGRESS="0")

import numpy as np
import pandas as pd
from optima import HIT, LONG_SEARCH

import freqlearn as fl
from freqlearn.models import softmax_choice
from freqlearn.studies import don2019, hu2025
from freqlearn.trials import run_columns

MOST_STARTS = 100


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def against_peers(name, n_people):
    """Each peer gets the fewest starts at which it reaches the best known as often as we do."""
    from peers import PEERS, fit_with_scipy

    model = hu2025.MODELS[name].with_choice_rule(softmax_choice)
    trials = hu2025.load_trials().query("condition == 'Baseline'")
    trials = trials[trials["participant"].isin(trials["participant"].unique()[:n_people])]
    runs = [run for _, run in trials.groupby("participant")]
    low, high = np.array(list(model.parameters.values())).T
    starts = np.random.default_rng(0).uniform(low, high, (len(runs), MOST_STARTS, len(low)))
    # Both peers run L-BFGS-B from the same starts, so one pass finds how many they need.
    each = [
        [fit_with_scipy(model, run, [start]) for start in own]
        for run, own in zip(runs, starts, strict=True)
    ]
    so_far = np.minimum.accumulate(each, axis=1)
    ours = fl.fit(trials, model)["nll"].to_numpy()
    best = np.min([so_far[:, -1], ours, fl.fit(trials, model, **LONG_SEARCH)["nll"]], axis=0)
    matches = (so_far.T - best < HIT).mean(axis=1) >= (ours - best < HIT).mean()
    n_starts = matches.argmax() + 1 if matches.any() else MOST_STARTS

    results = {"freqlearn": (ours, np.median([timed(fl.fit, trials, model)[1] for _ in range(7)]))}
    for peer, fit in PEERS.items():
        fit(model, runs[0], starts[0, :2])
        nll, seconds = zip(
            *(
                timed(fit, model, run, own[:n_starts])
                for run, own in zip(runs, starts, strict=True)
            ),
            strict=True,
        )
        results[peer] = (np.array(nll), sum(seconds))
    for route, (nll, seconds) in results.items():
        yield {
            "model": name,
            "route": route,
            "starts": "" if route == "freqlearn" else n_starts,
            "ms a fit": 1000 * seconds / len(runs),
            "reached %": 100 * (nll - best < HIT).mean(),
            "mean excess": (nll - best).mean(),
            "times slower": seconds / results["freqlearn"][1],
        }


def quality(study, models, folder):
    trials = study.load_trials()
    paper = study.__name__.rpartition(".")[2]
    for model in models.values():
        fl.fit(trials[:500], model)
        fits, seconds = timed(fl.fit, trials, model)
        if folder is None:
            best = fl.fit(trials, model, **LONG_SEARCH)
        else:
            best = pd.read_csv(folder / paper / "fits.csv")
            best["participant"] += 100 * best.get("experiment", 0)
        both = fits.merge(best, on=[*run_columns(fits), "model"], suffixes=("", "_best"))
        excess = both["nll"] - both["nll_best"]
        yield {
            "paper": paper,
            "model": model.name,
            "ms a fit": 1000 * seconds / len(fits),
            "reached %": 100 * (excess < HIT).mean(),
            "worst excess": excess.max(),
        }


def show(rows):
    print(pd.DataFrame(rows).round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--people", type=int, default=100, help="for the peers; 0 skips them")
    parser.add_argument(
        "--best-known",
        type=Path,
        help="a folder with don2019/fits.csv and hu2025/fits.csv from an independent search "
        "(default: our own search, eight times as long and from other points)",
    )
    parser.add_argument("--quick", action="store_true", help="only the peers, on 10 people")
    options = parser.parse_args()
    if options.quick:
        show(row for name in ("delta", "hybrid") for row in against_peers(name, 10))
        raise SystemExit
    if options.people:
        show(row for name in ("delta", "hybrid") for row in against_peers(name, options.people))
    show(quality(don2019, don2019.MODELS, options.best_known))
    show(quality(hu2025, hu2025.MODELS | hu2025.HYBRIDS, options.best_known))
