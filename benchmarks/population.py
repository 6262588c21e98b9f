"""Time `fit_population` on simulated learners with 14 parameters, and see how its seed matters.

python benchmarks/population.py
"""

import time

import numpy as np
import pandas as pd

import freqlearn as fl
from freqlearn.studies import counting, hu2025

truth = counting.stored_population("average + sum", "Hu & Worthy")
rows = []
for n in (20, 200, 1000, 5000):
    trials = fl.simulate(
        truth.model, hu2025.TASKS["Frequency"], truth.new_people(n, seed=1), seed=1
    )
    counting.fit_account(trials[trials["participant"] <= 5], truth.model)  # which compiles it
    runs = []
    for seed in range(3 if n <= 1000 else 1):
        start = time.perf_counter()
        fitted = counting.fit_account(trials, truth.model, seed=seed)
        middle = time.perf_counter()
        evidence = fitted.evidence()["log_evidence"].mean()
        runs.append((middle - start, time.perf_counter() - middle, evidence))
    fitting, scoring, evidence = np.transpose(runs)
    spread = np.ptp(evidence) if len(runs) > 1 else np.nan
    rows.append((n, np.median(fitting), np.median(scoring), spread))
columns = ["people", "fit (s)", "evidence (s)", "range of the mean evidence over seeds"]
print(pd.DataFrame(rows, columns=columns).round(2).to_string(index=False))
