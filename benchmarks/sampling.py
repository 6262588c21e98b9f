"""`fit_hierarchical` against NumPyro and Stan, on the hard case, and as people are added.

    uv run --group benchmark python benchmarks/sampling.py [decay] [pvl] [agreement]
        [hybrid] [growth]

Speed is the least effective sample size among the population's means, spreads and correlations,
for each CPU second. Warm-up counts, and compiling does not. Stan runs if CMDSTAN is set. The peers
take about an hour.
"""

import os
import resource
import sys
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", FREQLEARN_PROGRESS="0")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import numpy as np
import pandas as pd
import sampler_peers
from arviz_stats.base import array_stats
from scipy.special import expit, logit

import freqlearn as fl
from freqlearn.studies import don2019, hu2025


def timed(trials, model, seed=1):
    wall, cpu = time.perf_counter(), time.process_time()
    posterior = fl.fit_hierarchical(trials, model, seed=seed)
    return posterior, time.perf_counter() - wall, time.process_time() - cpu


def our_draws(trials, model, seed):
    posterior, _, seconds = timed(trials, model, seed)
    assert posterior.unit == 1, "the peers take rewards as they are"
    draws = posterior.to_arviz()["posterior"]
    highs = [high for _, high in posterior.model.parameters.values()]
    parts = [logit(draws["population"] / highs), draws["spreads"], draws["correlations"]]
    return np.concatenate(parts, axis=2), seconds


def against_peers(trials, model):
    k, peers = len(fl.get_model(model).parameters), {"NumPyro": sampler_peers.numpyro_draws}
    if "CMDSTAN" in os.environ:
        peers["Stan"] = sampler_peers.stan_draws
    timed(trials, model)
    runs = {f"freqlearn, seed {seed}": (our_draws, model, seed) for seed in (1, 2, 3)}
    for name, draw in peers.items():
        runs |= {f"{name}, centred": (draw, k, True), f"{name}, non-centred": (draw, k, False)}
    ours = None
    for name, (draw, *arguments) in runs.items():
        draws, seconds = draw(trials, *arguments)
        by_number = np.moveaxis(draws, -1, 0).astype(float)
        ess, mean, error = (
            array_stats.ess(by_number).min(),
            draws.mean((0, 1)),
            array_stats.mcse(by_number),
        )
        ours = ours or (mean, error)
        apart = abs(mean - ours[0]) / np.hypot(error, ours[1])
        yield {"": name, "CPU s": seconds, "ESS": ess, "ESS a second": ess / seconds} | {
            "most Monte Carlo errors from our first": apart.max()
        }


def decay():
    return against_peers(don2019.load_trials(), "decay")


def pvl():
    trials = hu2025.load_trials().query("condition == 'Frequency'").drop(columns="condition")
    return against_peers(
        trials[trials["participant"].isin(trials["participant"].unique()[:100])], "decay_pvl"
    )


def agreement():
    """Simulated people whose trials determine all four parameters, so that NUTS mixes well too."""
    z = np.random.default_rng(1).normal([-1.5, -1.5, 0, -0.5], [0.5, 0.8, 1, 1], (40, 4))
    learners = pd.DataFrame(expit(z) * [5, 1, 1, 5], columns=["c", "decay", "gamma", "lambda"])
    phase = fl.Phase("training", {"AB": 100, "CD": 100, "AC": 100})
    task = fl.Task({"A": 0.4, "B": 0, "C": 0.5, "D": -0.1}, [phase], sd=1)
    return against_peers(fl.simulate("decay_pvl", task, learners, seed=1), "decay_pvl")


def hybrid():
    timed(don2019.load_trials(), "decay")
    for condition, trials in hu2025.load_trials().groupby("condition"):
        for name, model in {"textbook": "hybrid", "as run": hu2025.MODELS["hybrid"]}.items():
            posterior, wall, _ = timed(trials, model)
            began = time.perf_counter()
            refitted = posterior.evidence["refitted"].sum()
            row = {"condition": condition, "model": name, "s": wall}
            yield row | {"s for the evidence": time.perf_counter() - began, "refitted": refitted}


def growth():
    source, *_ = timed(don2019.load_trials(), "decay")
    for n in (20, 500, 1000, 2500, 5000):
        trials = fl.simulate("decay", don2019.TASKS[1], source.new_people(n, seed=1), seed=1)
        posterior, wall, _ = timed(trials, "decay")
        began = time.perf_counter()
        refitted = posterior.evidence["refitted"].sum()
        yield {"people": n, "s": wall, "s for the evidence": time.perf_counter() - began} | {
            "refitted": refitted,
            "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, hybrid, decay, pvl, agreement)}
    for name in sys.argv[1:] or parts:
        for row in parts[name]():
            print(
                pd.Series(row, name=name).to_frame().T.infer_objects().round(2).to_string(),
                flush=True,
            )
