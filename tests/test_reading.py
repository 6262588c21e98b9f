"""Files as people save them give the clean file's table, or a message that says what to mend."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from freqlearn.reading import ReadingNote, read_trials, sheets
from freqlearn.trials import TrialError

pytestmark = pytest.mark.filterwarnings("error::freqlearn.reading.ReadingNote")

CLEAN = """participant,trial,options,choice,reward
007,1,AB,A,0.5
007,2,CD,D,-1.25
007,3,AB,,
007,10,CA,C,
Zoë,1,AB,B,1250
Zoë,2,CD,C,0
"""
EXPECTED = pd.DataFrame(
    {
        "participant": ["007"] * 4 + ["Zoë"] * 2,
        "trial": [1, 2, 3, 10, 1, 2],
        "options": ["AB", "CD", "AB", "CA", "AB", "CD"],
        "choice": ["A", "D", None, "C", "B", "C"],
        "reward": [0.5, -1.25, np.nan, np.nan, 1250, 0],
    }
)
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*rows):
    return "\n".join(rows)


def with_offers(write):
    text = CLEAN
    for first, second in ["AB", "CD", "CA"]:
        text = text.replace(first + second, write.format(first, second))
    return text


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        path = tmp_path / "data.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_trials(path, **settings)

    return read


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "European thousands": EUROPEAN.replace("1250", "1.250"),
    "thousands and a typeset minus": CLEAN.replace("1250", '"1,250"').replace("-", "−"),
    "accounting format": CLEAN.replace("-1.25", "($1.25)"),
    "title and empty rows": lines("Pilot; choice, May", "", HEADER, ",,,,", *ROWS, "", " "),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "letter case": lines(HEADER.upper(), ROWS[0].replace(",A,", ",a,"), ROWS[1].lower(), *ROWS[2:]),
    "interleaved and out of order": lines(HEADER, *[ROWS[i] for i in (3, 5, 0, 2, 4, 1)]),
    "NA from R": CLEAN.replace(",,\n", ",NA,NA\n"),
    "repeated header": lines(HEADER, *ROWS[:4], HEADER, *ROWS[4:]),
    "trailing commas": lines(HEADER, *[row + ",," for row in ROWS]),
    "left and right": with_offers("{},{}").replace("options", "Left,Right"),
    "sides as choices": with_offers("{},{}")
    .replace("options", "left,right")
    .replace("D,D", "D,Right"),
    **{form: with_offers(form) for form in ["{}-{}", "{} vs {}", "{}/{}", "\"['{}', '{}']\""]},
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table(read, form):
    pd.testing.assert_frame_equal(read(SAME[form]), EXPECTED)


REFUSED = {
    r'no column .reward.*.points.*columns=."reward": "points".': CLEAN.replace("reward", "points"),
    r"row 3: the choice 'B' was not among the options 'CD'": CLEAN.replace("D,D", "D,B"),
    r"row 5: the reward 'win' is not a number": "Title\n\n" + CLEAN.replace("-1.25", "win"),
    r"row 8: trial 2 of participant '007' is also in .*row 3": CLEAN + ROWS[1],
    r"row 2: it has 6 cells": CLEAN.replace("0.5", "0,5"),
    r"row 2: the reward '1,250' may be a decimal or thousands": lines(HEADER, '1,1,AB,A,"1,250"'),
    r"row 3: the reward '-1.25' has another decimal mark": EUROPEAN.replace("-1,25", "-1.25"),
    r"row 6: the participant is empty": CLEAN.replace("Zoë", ""),
    r"row 5: the trial is empty": CLEAN.replace(",10,", ",,"),
    r"two columns called 'choice'": CLEAN.replace("trial", "Choice"),
    r'is not utf-8 text.*encoding="cp1252"': CLEAN.encode("cp1252"),
    r"row 8: the last row has too few cells": CLEAN + "Zoë,3,AB",
    r'columns=."choice": "NAME", "reward": "outcome".': CLEAN.replace("choice,reward", "k,outcome"),
    r"a header and no trials": HEADER,
    r"is empty": "",
    r"row 3: a quotation mark is left open": CLEAN.replace("-1.25", '"-1.25').replace(
        "1250", '12"'
    ),
    r"row 2: the reward '- ' may be an accountant's 0": lines(
        HEADER, "1,1,AB,A,- ", "1,2,AB,A,(1)"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_the_message_has_the_file_the_row_and_the_fix(read, message):
    with pytest.raises(TrialError, match=f"data.csv.*{message}"):
        read(REFUSED[message])


def test_settings_settle_what_a_file_leaves_open(read):
    text = CLEAN.replace("participant", "Subject ID").replace(",,\n", ",timeout,\n")
    settings = {"columns": {"participant": "subject id"}, "no_answer": ["timeout"]}
    pd.testing.assert_frame_equal(
        read(text.encode("utf-16"), encoding="utf-16", **settings), EXPECTED
    )
    doubtful = lines(HEADER, '1,1,AB,A,"1,250"', "1,2,AB,B,0")
    assert [read(doubtful, decimal=mark)["reward"][0] for mark in ".,"] == [1250, 1.25]


@pytest.mark.parametrize(
    ("row", "note"),
    [("007,3,AB", "too few cells.*row 4"), ("007,3,AB,,5", "reward without a choice.*row 4")],
)
def test_a_doubtful_unanswered_trial_is_noted(read, row, note):
    with pytest.warns(ReadingNote, match=note):
        assert read(CLEAN.replace("007,3,AB,,", row))["choice"].isna().sum() == 1


def test_options_may_be_words_or_numbers(read):
    words = read(lines(HEADER, "1,1,dark red|blue,Dark Red,1", "1,2,blue,blue,0"))
    assert list(words["options"]) == ["dark red|blue", "blue|"]
    assert list(words["choice"]) == ["dark red", "blue"]
    numbers = read(
        lines("participant,left,right,choice,reward", "1,1,10,10.0,1", "1,2,1,2,0", "1,1,2,1,0")
    )
    assert list(numbers["options"]) == ["1|10", "21", "12"]
    assert list(numbers["choice"]) == ["10", "2", "1"]


IOWA = lines("participant,choice,reward", *[f"1,{deck},100" for deck in "DCBA" * 40])


def test_without_an_options_column_the_user_says_what_was_on_offer(read):
    with pytest.raises(TrialError, match=r"""(?s)'D' \(40\).*options=\["A", "B", "C", "D"\]"""):
        read(IOWA)
    assert set(read(IOWA, options=list("ABCD"))["options"]) == {"ABCD"}
    with pytest.warns(ReadingNote, match="never chosen: 'E'"):
        assert set(read(IOWA, options=list("ABCDE"))["options"]) == {"ABCDE"}


def test_trials_may_be_counted_within_blocks(read):
    text = lines("block," + HEADER, "10,1,1,AB,A,3", "2,1,2,AB,B,2", "2,1,1,AB,A,1")
    trials = read(text, columns={"trial": ["block", "trial"]})
    assert list(trials["reward"]) == list(trials["trial"]) == [1, 2, 3]


def test_alternating_conditions_are_noted_and_can_be_switched_off(read):
    text = lines("condition," + HEADER, "x,1,1,AB,A,1", "y,1,2,AB,B,1", "x,1,3,AB,A,1")
    with pytest.warns(ReadingNote, match="Conditions alternate"):
        assert list(read(text)["trial"]) == [1, 3, 2]
    assert list(read(text, columns={"condition": []})["trial"]) == [1, 2, 3]


def test_a_folder_of_text_and_excel_files(tmp_path):
    (tmp_path / "a.tsv").write_text(lines(HEADER, *ROWS[:4]).replace(",", "\t"))
    book = openpyxl.Workbook()
    book.active.append(["Run on Monday"])
    page = book.create_sheet("trials")
    for row in [
        ["Title"],
        [],
        HEADER.split(","),
        ["Zoë", 1, "AB", "B", 1250.0],
        ["Zoë", 2, "CD", "C", 0],
    ]:
        page.append(row)
    book.save(tmp_path / "b.xlsx")
    (tmp_path / "consent.pdf").touch()
    (tmp_path / "~$b.xlsx").touch()
    with pytest.warns(ReadingNote) as notes:
        pd.testing.assert_frame_equal(read_trials(tmp_path), EXPECTED)
    assert ["consent.pdf" in str(note.message) for note in notes] == [True, False]
    assert "sheet 'Sheet'" in str(notes[1].message)


def test_two_files_with_the_same_id_are_not_one_person(tmp_path):
    for name in ["ann", "bo"]:
        (tmp_path / f"{name}.csv").write_text(
            "participant,options,choice,reward\n1,AB,A,1\n1,AB,B,1"
        )
    with pytest.raises(TrialError, match=r"(?s)bo.csv, row 2: .* also in .*ann.csv, row 2.*@file"):
        read_trials(tmp_path)
    trials = read_trials(tmp_path, columns={"participant": "@file"})
    assert list(trials["participant"]) == ["ann", "ann", "bo", "bo"]


@pytest.mark.parametrize("limit", ["MAX_TRIALS", "MAX_BYTES"])
def test_input_past_the_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 5)
    with pytest.raises(TrialError, match="The limit is"):
        read(CLEAN)


def test_an_uncalculated_formula_is_not_taken_for_no_feedback(tmp_path):
    table = pd.DataFrame(
        {"participant": 1, "options": "AB", "choice": list("ABA"), "reward": [1, None, "=2-1"]}
    )
    table.to_excel(tmp_path / "study.xlsx", index=False)
    with pytest.raises(TrialError, match=r"row 4.*=2-1"):
        read_trials(tmp_path / "study.xlsx")


@pytest.mark.parametrize("damage", ["cut", "scrambled", "text", "directory"])
def test_a_damaged_workbook_gets_a_sentence(tmp_path, damage):
    file = tmp_path / "study.xlsx"
    pd.concat([EXPECTED] * 200).to_excel(file, index=False)
    whole = file.read_bytes()
    at = whole.index(b"sheet1.xml") + 200
    file.write_bytes(
        {
            "cut": whole[:at],
            "scrambled": whole[:at] + bytes(range(200)) + whole[at + 200 :],
            "text": CLEAN.encode(),
            "directory": whole.replace(b"PK\x01\x02", b"PK\x01\x03"),
        }[damage]
    )
    with pytest.raises(TrialError, match="not a readable workbook"):
        read_trials(file)


def test_rows_above_the_header_are_not_lost_silently(read):
    with pytest.warns(ReadingNote, match="above the header are not read, from row 1"):
        read(lines(*ROWS[4:], HEADER, *ROWS))


def test_a_comment_may_have_line_breaks(read):
    text = lines(HEADER + ",comment", '1,1,AB,A,1,"tired,\nbut fine"', "1,2,AB,B,0,")
    assert read(text)["comment"][0] == "tired,\nbut fine"


def test_a_dataframe_is_read_as_its_file_is(read):
    pd.testing.assert_frame_equal(read_trials(EXPECTED.iloc[[3, 0, 5, 2, 1, 4], ::-1]), EXPECTED)
    table = EXPECTED.assign(rt=0.25, choice=EXPECTED["choice"].astype("category")).set_index(
        "participant"
    )
    pd.testing.assert_frame_equal(read_trials(table), EXPECTED.assign(rt=0.25))
    with pytest.raises(TrialError, match="The table, row 11: the reward 'x'"):
        read_trials(EXPECTED.assign(reward=[1, "x", 1, 1, 1, 1]).set_axis(range(10, 16)))


def test_a_workbook_past_the_limit_is_told_that_its_unzipped_size_counts(tmp_path, monkeypatch):
    file = tmp_path / "trials.xlsx"
    pd.DataFrame({"participant": [1], "options": "AB", "choice": "A", "reward": 1}).to_excel(file)
    monkeypatch.setattr(sheets, "MAX_BYTES", file.stat().st_size + 1)
    with pytest.raises(TrialError, match="MB unzipped"):
        read_trials(file)
