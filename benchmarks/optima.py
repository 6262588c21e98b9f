"""How often the default search finds the best optimum, on trials that it was not tuned to.

    python benchmarks/optima.py

The best known is the better of that search and one eight times as long, from other points.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", FREQLEARN_PROGRESS="0")

import pandas as pd

import freqlearn as fl
from freqlearn.studies import new

HIT = 0.01  # a fit this close to the best known negative log likelihood has reached it
LONG_SEARCH = {"effort": 8, "seed": 1}
N_SIMULATED = 200
MODELS = {
    "smooth": ["delta", "decay", "delta_asymmetric", "delta_pvl", "decay_pvl"],
    "with jumps": ["decay_win", "hybrid"],
}
RARE_LOSSES = {"A": {100: 0.9, -1150: 0.1}, "B": {50: 0.5, 0: 0.5}, "C": {50: 0.9, -200: 0.1}}
TASKS = {
    "Reversal, 0/1": fl.Task(
        {"A": 0.75, "B": 0.25},
        [fl.Phase("first", {"AB": 60}), fl.Phase("then", {"AB": 60}, means={"A": 0.25, "B": 0.75})],
    ),
    "Drift, four on offer": fl.Task(
        {"A": 0.2, "B": 0.4, "C": 0.6, "D": 0.8},
        [fl.Phase("all", {"ABCD": 150})],
        sd=0.1,
        drift=0.05,
    ),
    "Rare losses": fl.Task(RARE_LOSSES, [fl.Phase("all", {"ABC": 100})]),
    "Long, six options": fl.Task(
        {"A": 7, "B": 5, "C": 3, "D": 2, "E": 0, "F": -2},
        [fl.Phase("all", {"AB": 200, "CD": 120, "EF": 80})],
        sd=3,
    ),
    "Three pairs, 0/1": fl.Task(
        {"A": 0.8, "B": 0.2, "C": 0.7, "D": 0.3, "E": 0.6, "F": 0.4},
        [fl.Phase("all", {"AB": 60, "CD": 60, "EF": 60})],
    ),
    "Small wins and losses": fl.Task(
        {"A": {2: 0.5, -1: 0.5}, "B": {1: 0.8, -3: 0.2}, "C": {5: 0.2, 0: 0.8}},
        [fl.Phase("all", {"AB": 40, "BC": 40, "AC": 40})],
    ),
    "Short": fl.Task({"A": 55, "B": 45}, [fl.Phase("all", {"AB": 40})], sd=15),
}


def simulated(model, task):
    """Learners with any parameters, but a c that leaves their choices uncertain."""
    learners = fl.sample_parameters(model, N_SIMULATED, seed=0)
    unit = fl.fit(fl.simulate("delta", task, {"c": 0, "alpha": 0}, n=20, seed=0), "delta")["unit"]
    return fl.simulate(model, task, learners.assign(c=learners["c"] / 2, unit=unit[0]), seed=0)


def excesses():
    for name in [*new.STUDIES, *TASKS]:
        real = None if name in TASKS else new.load_trials(name)
        for kind, models in MODELS.items():
            for model in models:
                trials = simulated(model, TASKS[name]) if real is None else real
                excess = fl.fit(trials, model)["nll"] - fl.fit(trials, model, **LONG_SEARCH)["nll"]
                yield name, kind, model, 100 * (excess < HIT).mean(), max(excess.max(), 0)


if __name__ == "__main__":
    table = pd.DataFrame(excesses(), columns=["trials", "kind", "model", "reached %", "worst"])
    for column in ("reached %", "worst"):
        wide = table.pivot_table(column, "trials", ["kind", "model"], sort=False)
        print(column, wide.round(2).to_string(), sep="\n", end="\n\n")
