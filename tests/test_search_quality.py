"""The default search on a simulated cohort, against SciPy's. It needs no data."""

import numpy as np
import pytest
from scipy.optimize import differential_evolution

import freqlearn as fl
from freqlearn.engine.objective import Objective
from freqlearn.engine.runs import Runs
from freqlearn.studies import counting, don2019, hu2025
from freqlearn.trials import code_trials

N = 12


@pytest.fixture(scope="module")
def cohorts():
    """Committed learners, whom none of the fitted models describes, as none describes people."""
    population = counting.stored_population("average + sum", "Hu & Worthy")
    learners = population.new_people(N, seed=1)
    return {
        study: fl.simulate(population.model, task, learners, seed=1)
        for study, task in {don2019: don2019.TASKS[1], hu2025: hu2025.TASKS["Frequency"]}.items()
    }


@pytest.mark.parametrize(
    ("study", "name"),
    [(study, name) for study in (don2019, hu2025) for name in study.MODELS],
    ids=lambda each: getattr(each, "__name__", each).rpartition(".")[2],
)
def test_differential_evolution_seldom_finds_a_better_fit(cohorts, study, name):
    model, trials = study.MODELS[name], cohorts[study]
    objective = Objective(model, Runs.of(code_trials(trials)))

    def best(run):
        def nll(points):
            return objective.scores(np.full(points.shape[1], run), points.T.copy()).nll

        options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-5}
        bounds = list(model.parameters.values())
        return differential_evolution(nll, bounds, popsize=30, maxiter=60, rng=run, **options).fun

    excess = fl.fit(trials, model)["nll"] - [best(run) for run in range(N)]
    assert (excess > 0.01).sum() <= 1
    assert excess.max() < 1
