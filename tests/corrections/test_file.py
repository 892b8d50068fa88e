"""The text of a corrections file."""

import json

import pytest

from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections, CorrectionsError
from cellsense.corrections.file import Landmarks, Mark, TableCorrection
from cellsense.structure import Hint

TABLE, ROW, COLUMN = map(Range.parse, ("A1:C9", "A2:C2", "A2:A9"))


def text_with(**entries):
    table = {"sheet": "Sales", "range": "A1:C9", **entries}
    return json.dumps({"format": "cellsense-corrections", "version": 1, "tables": [table]})


def test_everything_survives_saving_and_chinese_stays_readable():
    hint = Hint(TABLE, 0, 1, ((ROW, Role.SECTION),), ((ROW, False),), {"Value": "金额"})
    marks = Landmarks({(0, 0): "地区", (0, 3): None}, {1: Mark("小计", 2, 3)}, Mark(""), 3, 1, 2, 2)
    corrections = Corrections((TableCorrection("表1", hint, marks),))
    assert Corrections.from_json(corrections.to_json()) == corrections
    assert '"A1": "地区"' in corrections.to_json()


def test_a_range_corrected_twice_keeps_the_last_word():
    roles = ((ROW, Role.DATA), (COLUMN, Role.ROW_HEADER), (ROW, Role.SECTION))
    text = Corrections((TableCorrection("Sales", Hint(TABLE, roles=roles)),)).to_json()
    assert Corrections.from_json(text).tables[0].hint.roles == roles[1:]


def test_a_file_saved_with_a_byte_order_mark_loads(tmp_path):
    (path := tmp_path / "fix.json").write_text(text_with(header_rows=2), "utf-8-sig")
    assert Corrections.load(path).tables[0].hint == Hint(TABLE, header_rows=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "no corrections file"),
        (text_with().replace('"version": 1', '"version": 3'), "format version 3"),
        (text_with().replace('"range": "A1:C9"', '"roles": {}'), "lacks the entry 'range'"),
        (text_with(header_row=2), "'header_row' is none of"),
        (text_with(header_rows="2"), "found '2' where"),
        (text_with(header_rows=-1), "at least 0"),
        (text_with(roles={"A2": "heading"}), "'heading' is not a valid Role"),
        (text_with(roles={"2A": "data"}), "not a cell address"),
        (text_with(totals={"A20:C20": True}), "outside its table"),
        (text_with(parents={"A2:A3": "A5"}), "row 5, is no table row above it"),
        (text_with(landmarks={"rows": {"3": 7}}), "found 7 where"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(text, cause):
    with pytest.raises(CorrectionsError, match=cause):
        Corrections.from_json(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CorrectionsError, match=r"cannot read .*gone\.json"):
        Corrections.load(tmp_path / "gone.json")
