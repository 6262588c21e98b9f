"""An estimate says when it means nothing."""

import numpy as np
import pandas as pd

import freqlearn as fl

TASK = fl.Task({"A": 0.7, "B": 0.3, "C": 0.8, "D": 0.2}, [fl.Phase("all", {"AB": 80, "CD": 40})])


def test_loss_aversion_without_a_loss():
    trials = fl.simulate("delta", TASK, {"c": 1.5, "alpha": 0.3}, n=10, seed=1)
    for names in fl.fit(trials, "delta_pvl")["undetermined"].str.split(", "):
        assert {"gamma", "lambda"} <= set(names)


def test_a_ridge_that_runs_to_a_bound():
    """A tally is a Delta rule whose rate goes to 0 as its beta grows."""
    trials = fl.simulate("cumulative", TASK, {"c": 0.1}, n=20, seed=1)
    on_ridge = fl.fit(trials, "delta").query("c > 4.999 and 0 < alpha < 0.002")
    assert len(on_ridge) > 3
    assert set(on_ridge["undetermined"]) == {"c, alpha"}


def test_long_runs_determine_everything():
    task = fl.Task(TASK.means, [fl.Phase("all", {"AB": 3000})], sd=1)
    trials = fl.simulate(
        "delta_pvl", task, {"c": 1.2, "alpha": 0.4, "gamma": 0.6, "lambda": 1.5}, n=3, seed=1
    )
    assert set(fl.fit(trials, ["delta", "delta_pvl"])["undetermined"]) == {""}


def test_the_flags_agree_with_a_grid():
    learners = fl.sample_parameters("decay", 40, seed=1).eval("c = c / 10")
    trials = fl.simulate("decay", TASK, learners, seed=1)
    fits = fl.fit(trials, "decay")
    far = fits.assign(decay=(fits["decay"] + 0.5) % 1)[["participant", "decay"]]
    grid = far.merge(pd.DataFrame({"c": np.append(0, np.geomspace(1e-3, 5, 400))}), how="cross")
    profile = fl.likelihood("decay", trials, grid).groupby("participant")["nll"].min()
    loss = profile.to_numpy() - fits["nll"]
    flagged = fits["undetermined"].str.contains("decay")
    assert 5 < flagged.sum() < 35
    assert (flagged == (loss < 1.92))[abs(loss - 1.92) > 0.05].all()
