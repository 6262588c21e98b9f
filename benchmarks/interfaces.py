"""Time what users call, on small and large inputs.

    python benchmarks/interfaces.py [start] [fit] [cores] [rest] [features] [checks]

Times are wall seconds, so run it on a quiet machine. All data are simulated.
"""

import os
import subprocess
import sys
import tempfile
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", FREQLEARN_PROGRESS="0")

import numba
import numpy as np
import pandas as pd
from jupyter_client.manager import run_kernel

import freqlearn as fl
from freqlearn import stats
from freqlearn.engine.verification import Verifier

SIZES = (1, 500, 5000)
FIRST_FIT = """
import pandas as pd, freqlearn as fl
trials = pd.DataFrame({"participant": 1, "options": "AB", "choice": ["A", "B"], "reward": 1})
fits = fl.fit(trials, "delta")
"""


def pairs(n_trials):
    offers = {"AB": n_trials * 3 // 5, "CD": n_trials * 2 // 5}
    return fl.Task({"A": 0.6, "B": 0.4, "C": 0.8, "D": 0.2}, [fl.Phase("all", offers)])


FOUR_DECKS = fl.Task(
    {"A": 100, "B": -25, "C": 50, "D": 250}, [fl.Phase("all", {"ABCD": 100})], sd=150
)
# With the largest c that leaves choices uncertain at that scale of reward.
DESIGNS = {
    "50 trials, pairs, 0/1": (pairs(50), 1.5),
    "250 trials, pairs, 0/1": (pairs(250), 1.5),
    "2,000 trials, pairs, 0/1": (pairs(2000), 1.5),
    "100 trials, four on offer, hundreds": (FOUR_DECKS, 0.01),
}


def seconds(function, *arguments, repeats=3, **keywords):
    """The best of a few runs, or one run if it is long."""
    times = []
    while len(times) < repeats and sum(times) < 3:
        start = time.perf_counter()
        function(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return min(times)


def cohort(model, design, n):
    task, largest_c = DESIGNS[design]
    learners = fl.sample_parameters(model, n, seed=0)
    return fl.simulate(model, task, learners.assign(c=learners["c"] / 5 * largest_c), seed=0)


def start():
    for name, arguments in {
        "import freqlearn": ["-c", "import freqlearn"],
        "freqlearn --help": ["-m", "freqlearn", "--help"],
    }.items():
        yield {"call": name, "s": seconds(subprocess.check_output, [sys.executable, *arguments])}
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            with run_kernel(env=environment, stderr=subprocess.DEVNULL) as kernel:
                began = time.perf_counter()
                assert kernel.execute_interactive(FIRST_FIT)["content"]["status"] == "ok"
                taken = time.perf_counter() - began
            yield {"call": f"Import and fit in a fresh kernel, {state} cache", "s": taken}


def fit():
    fl.fit(cohort("delta", next(iter(DESIGNS)), 1), "delta")  # compiles the search
    for design in DESIGNS:
        for model in ("delta", "hybrid"):
            row = {"design": design, "model": model}
            for n in SIZES:
                row[f"s for {n}"] = seconds(fl.fit, cohort(model, design, n), model)
            yield row


def cores():
    for model, n in (("delta", 5000), ("hybrid", 500)):
        trials, row = cohort(model, "250 trials, pairs, 0/1", n), {"model": model, "people": n}
        fl.fit(trials[:250], model)
        for threads in (1, 2):
            numba.config.NUMBA_NUM_THREADS = threads
            row[f"s on {threads}"] = seconds(fl.fit, trials, model, repeats=7)
        yield row | {"gain": row["s on 1"] / row["s on 2"]}


def rest():
    design, models = "250 trials, pairs, 0/1", ["delta", "decay"]
    task, learner, rows = DESIGNS[design][0], {"c": 1, "alpha": 0.3}, {}
    for n in SIZES:
        trials = cohort("delta", design, n)
        fits = fl.fit(trials, models)
        trials["better"] = 1 * trials["choice"].isin(["A", "C"])
        trials["block"] = (trials["trial"] - 1) // 50
        blocks = trials.groupby(["participant", "block"], as_index=False)["better"].mean()
        calls = {
            "simulate": (fl.simulate, ["delta", task, learner], {"n": n}),
            "choice_curves": (fl.choice_curves, ["delta", task, learner], {"n": n}),
            "predict": (fl.predict, ["delta", trials, fits], {}),
            "likelihood": (fl.likelihood, ["delta", trials, fits], {}),
            "recover_parameters": (fl.recover_parameters, ["delta", task], {"n": n}),
            "recover_models": (fl.recover_models, [models, task], {"n": n}),
            "compare_models": (fl.compare_models, [fits], {}),
        }
        if n > 1:
            calls["lmer"] = (stats.lmer, ["better ~ block + (1 | participant)", blocks], {})
            calls["glmer"] = (
                stats.glmer,
                ["better ~ block + (1 + block | participant)", trials],
                {},
            )
        for name, (function, arguments, keywords) in calls.items():
            row = rows.setdefault(
                name, {"call": name} | {f"s for {size}": np.nan for size in SIZES}
            )
            row[f"s for {n}"] = seconds(function, *arguments, **keywords)
    return rows.values()


def features():
    """Delta on 250 trials a person, with one thing added at a time."""
    means, offers = DESIGNS["250 trials, pairs, 0/1"][0].means, {"AB": 30, "CD": 20}
    learner = {"c": 1, "alpha": 0.3, "alpha_forgone": 0.1, "side": 0.5}

    def task(sides=None, drift=0, **settings):
        phases = [fl.Phase(f"block {n}", offers, **settings) for n in range(5)]
        return fl.Task(means, phases, sides=sides, drift=drift)

    for name, (model, design) in {
        "Nothing added": ("delta", task()),
        "Forgone outcomes": ("delta_forgone", task(feedback="complete")),
        "Screen positions": ("delta_side", task(sides="shuffled")),
        "Five fresh starts": ("delta", task(restart=True)),
        "Drift": ("delta", task(drift=0.05)),
        "A schedule": ("delta", None),
    }.items():
        row, own = {"feature": name}, {x: learner[x] for x in fl.get_model(model).parameters}
        for n in (1, 5000):
            given = [design, own] if design else [fl.make_schedule(task(), n=n, seed=0), own]
            settings = {"n": n if design else None, "seed": 0}
            trials = fl.simulate(model, *given, **settings)
            row[f"simulate {n}"] = seconds(fl.simulate, model, *given, **settings)
            row[f"fit {n}"] = seconds(fl.fit, trials, model)
            row[f"predict {n}"] = seconds(fl.predict, model, trials, own)
        yield row


def checks():
    """What it costs to hold a model to plain NumPy: once for a new one, and on every trial."""
    for name in ("delta", "hybrid"):
        model, trials = fl.get_model(name), cohort(name, "250 trials, pairs, 0/1", 100)
        fits, one = fl.fit(trials, name), trials[:250]
        unseen = model.replace(
            parameters={**model.parameters, "c": (0, 5 + np.random.default_rng().random())}
        )
        yield {
            "model": name,
            "check": seconds(Verifier, model, 4, [2]),
            "first fit": seconds(fl.fit, one, unseen, repeats=1),
            "plain, 1 person": seconds(fl.predict, name, one, fits, plain=True),
            "plain, 100": seconds(fl.predict, name, trials, fits, plain=True),
        }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, fit, cores, rest, features, checks)}
    for name in sys.argv[1:] or parts:
        print(pd.DataFrame(parts[name]()).round(3).to_string(index=False), end="\n\n", flush=True)
