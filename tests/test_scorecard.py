"""The ledger as the book's stored notebooks hold it."""

import pandas as pd
import pytest

from freqlearn import ledger
from freqlearn.ledger.rules import verdicts
from freqlearn.paths import PROJECT

BOOK = PROJECT / "book"
VERDICTS = ["match", "close", "differs"]
each_paper = pytest.mark.parametrize("paper", ledger.PAPERS)


@pytest.fixture(scope="module")
def scorecard():
    return ledger.collect(BOOK)


@pytest.fixture
def numbers(scorecard, paper):
    return scorecard.numbers.query("paper == @paper")


@pytest.fixture
def independent(paper):
    path = PROJECT.parent / "shared" / "reference" / paper / "reference.csv"
    if not path.exists():
        pytest.skip("the independent recomputation is not beside this checkout")
    return pd.read_csv(path, index_col="id")["recomputed"]


@each_paper
def test_every_number_has_a_value_and_a_verdict(numbers):
    judged = numbers["verdict"].isin(VERDICTS) & numbers["recomputed"].notna()
    assert numbers.index[~judged].tolist() == []


@each_paper
def test_every_difference_has_a_note(numbers):
    differs = numbers[["verdict", "verdict_authors_fits"]].eq("differs").any(axis=1)
    assert numbers.index[differs & numbers["note"].isna()].tolist() == []


@each_paper
def test_stored_verdicts_follow_the_present_rules(numbers):
    found = verdicts(numbers["recomputed"].dropna().to_dict(), numbers["error"].dropna().to_dict())
    assert found == numbers.dropna(subset="recomputed")["verdict"].to_dict()


@each_paper
def test_every_claim_has_its_verdicts(scorecard, paper):
    claims = scorecard.claims.query("paper == @paper")
    assert claims["headline"].iloc[0]
    by_test = claims.groupby("test")["verdict"].agg(set)
    assert by_test["paper"] <= {"reproduced", "not reproduced"}
    assert by_test["ours"] == {"no test in the paper"}
    assert claims["robustness"].eq("").equals(~claims["effect"])
    assert set(claims.query("robustness == 'not tested'").index) <= {"hu2025.switching"}


def test_the_papers_test_is_where_robustness_starts(scorecard):
    """The replication and the robustness chapters compute these apart."""
    same = ["don2019.ca", "don2019.cb", "don2019.learning", "don2019.decay_fits"]
    same += ["don2019.extensions", "don2019.family", "don2019.uncertainty_weight"]
    same += [id for id in scorecard.robustness_rows if id.startswith("hu2025")]
    for id in set(same) - {"hu2025.best_models", "hu2025.decay_fit", "hu2025.baseline_learners"}:
        analyses = scorecard.robustness_rows[id]["analyses"]
        tested = [test["estimate"] for test in scorecard.claim_rows[id]["evidence"]]
        for first in (a for a in analyses if a["name"] == analyses[0]["name"]):
            assert min(abs(first["estimate"] - value) for value in tested) < 1e-3, (id, first)


def test_most_wrong_rows_fail_every_tolerance(scorecard):
    assert scorecard.wrong_rows()["passed"].max() < 0.25


def test_a_summary_of_unexplained_numbers_has_no_cause_shown(scorecard):
    notes = scorecard.numbers["note"].filter(regex=r"table5\.\w+_data\.").dropna()
    assert len(notes) and not notes.str.startswith("Cause shown").any()


@pytest.mark.parametrize("paper", ["don2019"])
def test_every_simulated_number_has_its_monte_carlo_error(numbers):
    assert numbers.query("kind == 'stochastic' and error.isna()").index.tolist() == []


@each_paper
def test_values_from_the_data_alone_agree_with_an_independent_recomputation(numbers, independent):
    ours = numbers.query("kind == 'exact'")["recomputed"]
    # Logistic mixed models and sampled Bayes factors vary a little between programs.
    loose = ours.index.str.contains(r"^hu2025\.(?:training|decomposition|consistency)|pair\.bf10")
    assert ours[~loose].to_dict() == pytest.approx(
        independent[ours.index[~loose]].to_dict(), rel=1e-3, abs=1e-6
    )
    assert ours[loose].to_dict() == pytest.approx(
        independent[ours.index[loose]].to_dict(), rel=0.025, abs=0.005
    )


@pytest.mark.parametrize("paper", ["hu2025"])
def test_values_from_the_authors_fits_agree_with_it(numbers, independent):
    ours = numbers.query("kind == 'fit'")["from_authors_fits"]
    assert ours.to_dict() == pytest.approx(independent[ours.index].to_dict(), rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("paper", ["don2019"])
def test_mean_fits_agree_with_the_best_known(numbers, independent):
    ours = numbers["recomputed"].filter(regex=r"\.d?(bic|aicc)$")
    assert ours.to_dict() == pytest.approx(independent[ours.index].to_dict(), abs=0.1)


def test_the_conventions_page_shows_the_rules_in_force():
    page = (BOOK / "reference" / "conventions.md").read_text(encoding="utf-8")
    for row in ledger.rules().itertuples():
        assert f"| {' | '.join(row)} |" in page
