from datetime import date, timedelta

import numpy as np
import pytest
from grids import column_paths, sheet_of, stated

from cellsense.structure import analyse, load_model

LEAVES = [None, "Men", "Women", "All ages", "Men", "Women", "All ages"]
BODY = ["Oslo", 17, 31, 77, 12, 56, 91]


@pytest.mark.parametrize("shift", [0, 1, 2])
def test_an_unmerged_label_spans_its_group_wherever_it_is_typed(shift):
    top = ["City"] + [None] * 6
    top[1 + shift], top[4 + shift] = 2024, 2025
    paths = column_paths(stated([top, LEAVES, BODY], header_rows=2))
    assert [path[0] for path in paths] == ["2024"] * 3 + ["2025"] * 3


def test_a_last_column_outside_the_groups_joins_none():
    rows = [["City", 2024, None, 2025], [None, "Men", "Women", "Men", "Women", "Area"], BODY[:6]]
    assert column_paths(stated(rows, header_rows=2))[-2:] == [("2025", "Women"), ("Area",)]


def test_column_numbers_are_no_part_of_a_path_but_months_are():
    numbered = [["City", "Men", "Women"], ["(1)", "(2)", "(3)"], BODY[:3]]
    assert column_paths(stated(numbered, header_rows=2)) == [("Men",), ("Women",)]
    months = stated([["City", 2024], [None, 1, 2], BODY[:3]], header_rows=2, merges=["B1:C1"])
    assert column_paths(months) == [("2024", "1"), ("2024", "2")]


def test_a_merged_value_is_a_fact_in_each_row_and_under_each_header():
    rows = [["Town", "Staff", "Guests"], ["Oslo", 95], ["Bergen", 40, 46], ["Bodø", 38]]
    table = stated(rows, merges=["B2:C2", "C3:C4"])
    assert [fact.ref for fact in table.facts()] == ["B2", "B2", "B3", "C3", "B4", "C3"]


def test_a_column_of_dates_is_no_member_beside_columns_of_numbers():
    rows = [["Week", "Week ending", "Hospital", "Care home", "Home", "Total"]]
    for week in range(1, 9):
        counts = [week * 7 + 3, week * 5 + 1, week + 2]
        rows.append([week, date(2020, 3, 1) + timedelta(7 * week), *counts, sum(counts)])
    table = stated(rows, bold=[1]).to_arrow()
    assert table["Week ending"][0].as_py() == date(2020, 3, 8)


def test_a_row_of_zeros_repeats_no_header():
    rows = [[None, "Year 1", *[None] * 8, "Year 2"], ["Month", *range(1, 11)]]
    rows += [["Sales", *range(310, 320)], ["Tax", *[0] * 9, 12], ["Net", *range(210, 220)]]
    (layout,) = analyse(sheet_of(rows, merges=["B1:J1"]), load_model())
    assert layout.is_data[-2, 1:].all()


def test_a_name_with_its_unit_stays_in_the_name_of_the_column():
    rows = [["Details", None, "Values"], ["Year", "Quarter", "Rainfall (mm)"]]
    rows += [[2022 if n == 0 else None, f"Q{n + 1}", 234.4 - 17 * n] for n in range(4)]
    names = stated(rows, header_rows=2, header_columns=2).to_arrow().column_names
    assert "Rainfall" in names[-1]


def test_names_typed_a_word_to_a_row_keep_to_their_columns():
    names = ["Year", "Toll Rate", "Share Price", "Wholesale Coal Price Index", "Boats Licensed"]
    names += ["Long Bond Yield", "Real Toll", "Real Total Wage Bill", "Real Profit"]
    words = [([None] * 4 + name.split())[-4:] for name in names]
    figures = np.random.default_rng(0).uniform(4, 400, (40, 8)).round(2).tolist()
    rows = [*map(list, zip(*words, strict=True)), *([1980 + n, *f] for n, f in enumerate(figures))]
    assert stated(rows, header_rows=4).to_arrow().column_names == names
