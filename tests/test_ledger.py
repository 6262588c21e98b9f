import json
import math

import nbformat
import pandas as pd
import pytest

from freqlearn import ledger
from freqlearn.ledger import Evidence, Note
from freqlearn.studies import SIMULATED_VARIABLE


def store(folder, name, *outputs):
    """Save ledger outputs in a notebook, as a kernel would."""
    cell = nbformat.v4.new_code_cell()
    for output in outputs:
        data, metadata = output._repr_mimebundle_()
        json.dumps(metadata, allow_nan=False)
        cell.outputs.append(nbformat.v4.new_output("display_data", data, metadata=metadata))
    (folder / name).parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / name)


def result(low, high, false_alarms=0.05):
    return pd.Series(
        {"estimate": (low + high) / 2, "low": low, "high": high, "false_alarms": false_alarms}
    )


def judged(analyses, id="hu2025.weight", expect=">", **options):
    return ledger.robustness(id, analyses, expect=expect, under="a shuffle", **options)


@pytest.mark.parametrize(
    ("id", "value", "expected"),
    [
        ("don2019.ca.mean", 0.4304, "match"),
        ("don2019.ca.mean", 0.4306, "close"),
        ("don2019.ca.mean", 0.44, "differs"),
        ("don2019.ca.mean", math.nan, "differs"),
        ("don2019.ca.vs_ratio.df", 131, "differs"),
        ("don2019.ca.vs_ratio.p", 1e-9, "match"),
        ("don2019.ca.vs_ratio.p", 0.001, "close"),
        ("hu2025.weight_slope.p", 0.047, "close"),
        ("hu2025.weight_slope.p", 0.051, "differs"),
        ("don2019.ca.vs_chance.bf10", 3.1, "close"),
        ("don2019.ca.vs_chance.bf10", 2.9, "differs"),
        ("don2019.compare.delta_vs_decay.bf", 79_001, "match"),
        ("don2019.compare.delta_vs_decay.bf", 77_000, "close"),
        ("don2019.compare.delta_vs_delta_asymmetric.bf", 6049, "match"),
        ("don2019.compare.delta_vs_delta_asymmetric.bf", 6051, "close"),
        ("don2019.compare.decay_vs_decay_uncertainty.dbic", -0.1, "differs"),
        ("don2019.recovery.informed.delta.percent", 86.9, "close"),
        ("don2019.recovery.informed.delta.percent", 0.86, "differs"),
        ("don2019.table3.delta.ca", 0.299, "close"),
        ("don2019.table3.delta.ca", 0.301, "differs"),
        ("hu2025.sample.race.white", 371, "differs"),
    ],
)
def test_verdicts(id, value, expected):
    assert ledger.verdict(id, value) == expected


def test_every_number_matches_itself_and_differs_from_a_distant_value():
    for id, relation in ledger.published()["relation"].items():
        value = ledger.printed(id)
        assert ledger.verdict(id, value * {"<": 0.9, ">": 1.1}.get(relation, 1)) == "match", id
        distant = value / 10 if relation == ">" else 10 * abs(value) + 10
        assert ledger.verdict(id, distant) == "differs", id


def test_monte_carlo_error_widens_close_but_not_match():
    id = "don2019.fig7.delta.actual_c.predicted_c"
    assert [ledger.verdict(id, 800, error) for error in (0, 20, 30)] == ["differs"] * 2 + ["close"]


def test_a_statistic_differs_when_its_p_value_crosses():
    def t_verdict(p):
        output = ledger.compare("hu2025.weight_slope", {"t": -1.95, "p": p})
        return output.record["numbers"][0]["verdict"]

    assert (t_verdict(0.048), t_verdict(0.052)) == ("close", "differs")


def test_a_table_is_named_by_row_and_column():
    table = pd.DataFrame({"BIC": [310.51, 304.75], "alpha": [None, 0.37]}, ["average", "delta"])
    rows = ledger.compare("don2019.table2", table).record["numbers"]
    assert [row["id"][15:] for row in rows] == ["average.bic", "delta.bic", "delta.alpha"]


def test_mistaken_names_are_refused():
    with pytest.raises(KeyError, match=r"Did you mean 'don2019\.ca\.mean'"):
        ledger.compare("don2019.ca", {"maen": 0.4})
    with pytest.raises(KeyError, match="none of these"):
        ledger.compare("don2019.ca", {"mean": 0.4}, notes=[Note("sd", "shown", "Why.")])
    with pytest.raises(KeyError, match="no recomputed"):
        ledger.compare("don2019.ca", {"mean": 0.4}, errors={"sd": 0.1})
    with pytest.raises(ValueError, match="status"):
        Note("*", "guess", "Why.")
    with pytest.raises(KeyError, match="no claim"):
        ledger.claim("don2019.nothing", Evidence("x", 1, 0, 2, ">"))


def test_a_long_comparison_keeps_only_its_differences_in_view():
    ids = ledger.published().filter(like="don2019.table3", axis=0).index
    values = {id: ledger.printed(id) for id in ids} | {"don2019.table3.delta.ca": 0.131}
    output = ledger.compare("", values, notes=[Note("*", "unknown", "<b>Why</b>")])
    in_view = output.html.partition("<details>")[0]
    assert in_view.count("<tr>") == 1 and "0.131" in in_view
    assert "<b>Why" not in output.html
    assert len(output.text.splitlines()) == len(ids) + 3


@pytest.mark.parametrize(
    ("expect", "holds"),
    [(">", "100"), ("<", "001"), ("=", "010"), (">=", "110"), ("<=", "011")],
)
def test_evidence_needs_the_direction_and_the_conclusion(expect, holds):
    results = [(2, 1, 3), (1, -1, 3), (-2, -3, -1)]
    assert "".join(str(int(Evidence("x", *r, expect).holds)) for r in results) == holds
    assert not Evidence("x", math.nan, math.nan, math.nan, expect).holds


def test_a_claim_needs_every_test():
    good, weak = Evidence("x", 2, 1, 3, ">"), Evidence("y", 2, 1, 3, ">", p=0.06)
    row = ledger.claim("hu2025.weight", good, weak, from_authors_fits=[good]).record["claims"][0]
    assert (row["verdict"], row["verdict_authors_fits"]) == ("not reproduced", "reproduced")


def test_our_own_test_counts_as_neither(tmp_path):
    good, bad = Evidence("x", 2, 1, 3, ">"), Evidence("y", -2, -3, -1, ">")
    cases = {
        "hu2025.stability": ([Evidence("z", 0, -1, 1, "<")], "ours cannot decide"),
        "don2019.most_people": ([good], "ours agrees"),
        "don2019.prediction_errors": ([bad], "ours disagrees"),
        "don2019.decay_predicts": ([good, bad], "ours partly agrees"),
        "hu2025.switching": ([], "ours cannot decide"),
    }
    outputs = [ledger.claim(id, *tests, note="Why.") for id, (tests, _) in cases.items()]
    store(tmp_path, "a.ipynb", *outputs)
    claims = ledger.collect(tmp_path).claims.loc[list(cases)]
    assert set(claims["verdict"]) == {"no test in the paper"}
    assert claims["our_test"].tolist() == [word for _, word in cases.values()]
    assert "Our test" in outputs[0].text and "paper's test" not in outputs[0].text
    with pytest.raises(ValueError, match="at least one test"):
        ledger.claim("don2019.ca", note="Why.")


CLEAR, UNCLEAR, REVERSED = result(1, 3), result(-1, 3), result(-3, -1)
CRIES_WOLF = result(1, 3, false_alarms=0.65)


@pytest.mark.parametrize(
    ("analyses", "expected"),
    [
        ({"paper": CLEAR, "a: 1": CLEAR}, "holds"),
        ({"paper": CLEAR, "a: 1": UNCLEAR, "a: 2": REVERSED, "b: 1": CLEAR}, "depends on a"),
        ({"paper": CLEAR, "a: 1": REVERSED, "b: 1": result(math.nan, 1)}, "depends on a and b"),
        ({"paper": UNCLEAR, "a: 1": CLEAR}, "unsupported"),
        ({"paper": REVERSED, "a: 1": CLEAR}, "contradicted"),
        ({"paper": CLEAR}, "not tested"),
        ({"paper": CLEAR, "a: 1": CRIES_WOLF}, "not tested"),
        ({"paper": CLEAR, "a: 1": result(1, 3, math.nan)}, "not tested"),
        ({"paper": CRIES_WOLF, "a: 1": UNCLEAR, "b: 1": CLEAR}, "unsupported"),
        ({"paper": CLEAR, "a: 1": result(-1, 3, 0.1), "b: 1": result(-1, 3, 0.11)}, "depends on a"),
        ({"paper": CLEAR, "half: 1": ledger.subsample(UNCLEAR, CLEAR)}, "holds"),
        ({"paper": CLEAR, "half: 1": ledger.subsample(UNCLEAR, result(4, 5))}, "depends on half"),
        ({"paper": CLEAR, "half": ledger.subsample(UNCLEAR, difference=CLEAR)}, "depends on half"),
        ({"paper": CRIES_WOLF, "half: 1": ledger.subsample(CLEAR, CLEAR)}, "not tested"),
    ],
)
def test_the_robustness_rule(analyses, expected):
    assert judged(analyses).verdict == expected

    mirrored = {
        name: pd.Series({**r, "estimate": 5 - r.estimate, "low": 5 - r.high, "high": 5 - r.low})
        for name, r in analyses.items()
    }
    assert judged(mirrored, expect="<", null=5).verdict == expected

    copies = {f"{name}: {n}": r for name, r in list(analyses.items())[1:] for n in range(9)}
    assert judged(analyses | copies).verdict == expected


def test_the_weakest_part_decides():
    assert judged({"p": {"x": CLEAR, "y": UNCLEAR}, "a": {"x": CLEAR}}).verdict == "unsupported"
    analyses = {"p": {"x": CLEAR, "y": CLEAR}, "a": {"x": UNCLEAR}, "b": {"y": UNCLEAR}}
    assert judged(analyses).verdict == "depends on a and b"


def test_the_range_holds_only_admitted_estimates_on_one_scale():
    analyses = {"p": CLEAR, "a": result(2, 6), "b": result(8, 9, 0.5), "c": result(20, 30)}
    text = judged(analyses, digits=1, other_units=["c"]).text
    assert "2.0 [1.0, 3.0]; range 2.0 to 4.0." in text


def test_robustness_refuses_what_it_cannot_judge():
    with pytest.raises(ValueError, match="lacks false_alarms"):
        judged({"p": CLEAR.drop("false_alarms")})
    with pytest.raises(ValueError, match="no effect"):
        judged({"p": CLEAR}, "don2019.matching")


def test_wrong_rows_are_counted_by_kind(tmp_path):
    # The printed BICs are 310.51 and 304.75, and a BIC is close within 1.
    values = {"average.bic": 310.5, "delta.bic": 310.0}
    store(tmp_path, "a.ipynb", ledger.compare("don2019.table2", values))
    assert ledger.collect(tmp_path).wrong_rows().to_dict("index") == {
        "BIC, AICc and their differences": {"tried": 2, "passed": 0.5}
    }


def test_a_note_stops_a_chapter_that_no_longer_bears_it_out():
    note = Note("*", "conjectured", "It comes near print.")
    note.confirm(True)
    with pytest.raises(ValueError, match="It comes near print"):
        note.confirm(False)


def test_outside_a_book_the_ledger_is_the_librarys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ledger.collect().numbers["recomputed"].notna().all()
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/a")
    for name in ("a", "a-Copy1"):
        store(tmp_path, f"book/{name}.ipynb", ledger.compare("don2019.ca", {"mean": 0.43}))
    monkeypatch.chdir(tmp_path / "book")
    assert ledger.collect().numbers["recomputed"].count() == 1


def test_the_scorecard_is_collected_from_notebooks(tmp_path):
    numbers = ledger.compare(
        "hu2025.weight_slope",
        {"beta": -0.14, "se": 0.052, "t": math.nan},
        from_authors_fits={"beta": -0.103},
        notes=[Note("*", "shown", "A better optimum.")],
    )
    store(tmp_path, "a.ipynb", numbers, judged({"paper": CLEAR, "start: 0": UNCLEAR}))
    store(tmp_path, "part/b.ipynb", ledger.claim("hu2025.weight", Evidence("x", 2, 1, 3, ">")))
    store(tmp_path, ".ipynb_checkpoints/a.ipynb", numbers)

    claims = ledger.collect(tmp_path).claims
    assert claims.loc["hu2025.weight", ["verdict", "robustness"]].tolist() == [
        "reproduced",
        "depends",
    ]
    assert claims.loc["don2019.ca", "verdict"] == "not yet recomputed"

    differences = ledger.collect(tmp_path).show_differences("hu2025").text.splitlines()
    assert differences[1:] == ["Results: Parameter analysis  2  Cause shown: A better optimum."]

    ledger.write_csv(tmp_path, tmp_path / "ledger.csv")
    lines = (tmp_path / "ledger.csv").read_text(encoding="utf-8").splitlines()
    first = "id,printed,recomputed,verdict,note,from_authors_fits,verdict_authors_fits"
    assert lines[0] == f"{first},label,section,relation"
    written = pd.read_csv(tmp_path / "ledger.csv", index_col="id", dtype=str)
    assert written.loc["don2019.ca.vs_ratio.p", "relation"] == "<"
    lines = written.iloc[:, :6].to_csv().splitlines()
    assert {
        "hu2025.weight_slope.beta,-0.103,-0.14,differs,Cause shown: A better optimum.,-0.103,match",
        "hu2025.weight_slope.se,0.052,0.052,match,,,",
        "hu2025.weight_slope.p,.049,,not yet recomputed,,,",
    } <= set(lines)

    store(tmp_path, "copy.ipynb", numbers)
    with pytest.raises(ValueError, match=r"twice: in a\.ipynb and in copy\.ipynb"):
        ledger.collect(tmp_path)


def test_the_simulated_cohort_gets_no_verdicts(tmp_path, monkeypatch):
    monkeypatch.setenv(SIMULATED_VARIABLE, "1")
    outputs = [
        ledger.compare("don2019.ca", {"mean": 0.43, "sd": 9}, notes=[Note("*", "shown", "Why.")]),
        ledger.claim("don2019.ca", Evidence("x", 2, 1, 3, ">")),
        judged({"paper": CLEAR, "a: 1": CLEAR}, "don2019.ca"),
    ]
    store(tmp_path, "a.ipynb", *outputs)
    monkeypatch.setenv(SIMULATED_VARIABLE, "0")
    for output in [*outputs, ledger.collect(tmp_path).show_claims("don2019")]:
        assert "no verdict (simulated)" in output.text
        for word in ("match", "differs", "reproduced", "holds", "Why."):
            assert word not in output.text
    ledger.write_csv(tmp_path, tmp_path / "ledger.csv")
    assert pd.read_csv(tmp_path / "ledger.csv")["recomputed"].isna().all()
