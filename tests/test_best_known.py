"""Our likelihoods and optima against an independent recomputation on the real trials."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import freqlearn as fl
from freqlearn.paths import PROJECT
from freqlearn.studies import don2019, hu2025
from freqlearn.studies.downloads import DataUnavailableError
from freqlearn.trials import run_columns

BEST_KNOWN = PROJECT.parent / "shared" / "reference"
STUDIES = {
    "don2019": (don2019, don2019.MODELS),
    "hu2025": (hu2025, hu2025.MODELS | hu2025.HYBRIDS),
}
CASES = [(study, name) for study, (_, models) in STUDIES.items() for name in models]
DISCONTINUOUS = {"decay_win", "hybrid", "hybrid_delta_decay_win", "hybrid_delta_pvl_decay_win"}


@cache
def load(study):
    if not BEST_KNOWN.is_dir():
        pytest.skip("the best known fits describe real people, and are not distributed")
    try:
        trials = STUDIES[study][0].load_trials()
    except DataUnavailableError:
        pytest.skip("needs the participants' data")
    best = pd.read_csv(BEST_KNOWN / study / "fits.csv")
    best["participant"] += 100 * best.get("experiment", 0)
    return trials, best


def excess(ours, best, column="nll"):
    keys = [*run_columns(ours), "model"]
    both = ours.merge(best, on=keys, suffixes=("", "_best"), validate="1:1")
    assert len(both) == len(ours) > 100
    return both[column] - both[f"{column}_best"]


@pytest.mark.parametrize(("study", "name"), CASES)
def test_likelihood_at_the_best_known_parameters(study, name):
    trials, best = load(study)
    ours = fl.likelihood(STUDIES[study][1][name], trials, best).assign(model=name)
    np.testing.assert_allclose(excess(ours, best), 0, atol=1e-6)


@pytest.mark.parametrize(("study", "name"), CASES)
def test_the_default_search_reaches_the_best_known_likelihoods(study, name):
    trials, best = load(study)
    fits = fl.fit(trials, STUDIES[study][1][name])
    assert (excess(fits, best) < 0.01).mean() >= (0.95 if name in DISCONTINUOUS else 0.99)
    assert excess(fits, best).max() <= 1
    if study == "hu2025":
        authors = hu2025.load_authors_fits(hybrids=name in hu2025.HYBRIDS)
        assert excess(fits, authors, "bic").groupby(fits["condition"]).mean().max() <= 0.2
