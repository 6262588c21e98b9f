"""How `freqlearn fit` grows with a study: time and peak memory, from a file to the report.

    python benchmarks/own_data.py [PARTICIPANTS ...]

Each size runs in a new process, after one run that fills the compile cache. Unix only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A child's peak memory starts from its parent's, so the data are made in a process of their own.
SIMULATE = """
import sys
import freqlearn as fl
phases = [fl.Phase("training", {"AB": 100, "CD": 50}),
          fl.Phase("test", dict.fromkeys(["CA", "CB", "AD", "BD"], 25), feedback=False)]
task = fl.Task({"A": 0.65, "B": 0.35, "C": 0.75, "D": 0.25}, phases, sd=0.4)
learners = fl.sample_parameters("decay", int(sys.argv[1]), seed=0)
learners["c"] /= 3
trials = fl.simulate("decay", task, learners, seed=0).round(3)
(trials.to_csv if sys.argv[2].endswith(".csv") else trials.to_excel)(sys.argv[2], index=False)
"""
MOST_IN_A_SHEET, MOST_TO_POOL = 3000, 500  # people; an unzipped workbook soon passes the limit
READ = "import sys, freqlearn; freqlearn.read_trials(sys.argv[1])"


def measure(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main(sizes):
    print("250 trials a participant; Delta and Decay, from three start values")
    print(f"{'participants':>12} {'step':>20} {'wall s':>8} {'CPU s':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        file, workbook = Path(folder, "trials.csv"), Path(folder, "trials.xlsx")
        fit = ["-m", "freqlearn", "fit", file, "--out", Path(folder, "results"), "--overwrite"]
        measure("-c", SIMULATE, 20, file)
        measure(*fit, "--hierarchical")
        for size in sizes:
            measure("-c", SIMULATE, size, file)
            steps = {"read_trials": ["-c", READ, file], "fit": fit}
            if size <= MOST_IN_A_SHEET:
                measure("-c", SIMULATE, size, workbook)
                steps["read a workbook"] = ["-c", READ, workbook]
            if 1 < size <= MOST_TO_POOL:
                steps["fit --hierarchical"] = [*fit, "--hierarchical"]
            for step, arguments in steps.items():
                wall, cpu, peak = measure(*arguments)
                print(f"{size:>12,} {step:>20} {wall:>8.1f} {cpu:>8.1f} {peak:>8.0f}", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20, 500, 4000])
