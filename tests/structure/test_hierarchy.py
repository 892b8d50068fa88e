from dataclasses import replace

import pytest
from grids import row_paths, sheet_of, stated

from cellsense.core.sheet import LineFormats
from cellsense.structure import analyse, load_model
from cellsense.table import Table

HEAD = ["Trade", "Starts"]


@pytest.mark.parametrize("lead", ["  ", "\xa0\xa0", "\u3000", "...."])
def test_a_typed_indent_makes_a_child(lead):
    table = stated([HEAD, ["Building", 91], [lead + "Roofing", 17], ["Vehicles", 55]])
    assert row_paths(table) == [("Building",), ("Building", "Roofing"), ("Vehicles",)]


def test_a_section_heads_the_rows_up_to_the_next():
    rows = [HEAD, ["North"], ["Roofing", 17], ["Joinery", 23], ["South"], ["Roofing", 11]]
    paths = row_paths(stated(rows, sections=[2, 5]))
    assert paths == [("North", "Roofing"), ("North", "Joinery"), ("South", "Roofing")]


def test_a_bold_section_is_the_outer_one():
    rows = [HEAD, ["Men"], ["North"], ["Roofing", 17], ["South"], ["Roofing", 11]]
    rows += [["Women"], ["North"], ["Roofing", 5]]
    assert row_paths(stated(rows, sections=[2, 3, 5, 7, 8], bold=[2, 7])) == [
        ("Men", "North", "Roofing"),
        ("Men", "South", "Roofing"),
        ("Women", "North", "Roofing"),
    ]


def test_a_grand_total_leaves_the_last_section():
    rows = [HEAD, ["North"], ["Roofing", 171], ["Joinery", 233], ["South"], ["Roofing", 118]]
    table = stated([*rows, ["Total", 522]], sections=[2, 5])
    assert row_paths(table)[-1] == ("Total",)


def test_a_total_set_in_further_than_its_parts_is_no_child_of_the_last():
    table = stated([HEAD, ["Roofing", 171], ["Joinery", 233], ["    Total trades", 404]])
    assert row_paths(table)[-1] == ("Total trades",)


def test_bold_rows_head_the_plain_ones_only_where_the_table_opens_with_one():
    rows = [HEAD, ["Assets", 50], ["Cash", 20], ["Debts", 35], ["Loans", 12]]
    assert row_paths(stated(rows, bold=[2, 4]))[3] == ("Debts", "Loans")
    assert row_paths(stated(rows, bold=[4]))[3] == ("Loans",)


def test_numbering_gives_levels():
    rows = [
        ["项目", "金额"],
        ["一、收入", 90],
        ["（一）税收", 61],
        ["二、支出", 75],
        ["（一）教育", 18],
    ]
    assert row_paths(stated(rows))[3] == ("二、支出", "（一）教育")


def test_a_group_named_once_holds_for_its_rows_beside_a_serial_number():
    rows = [["No.", "Depot", "Crop", "Sold"], [1, "North", "Figs", 7], [2, None, "Plums", 12]]
    rows += [[3, "South", "Figs", 31], [4, None, "Plums", 5]]
    assert row_paths(stated(rows, header_columns=3))[1] == ("2", "North", "Plums")


def test_grouped_rows_belong_to_the_summary_row_below_them():
    rows = [HEAD, ["Rent", 410], ["Heat", 127], ["Premises", 537], ["Paint", 86], ["Wood", 35]]
    sheet = replace(
        sheet_of([*rows, ["Sets", 121]]), row_lines=LineFormats(outline={1: 1, 2: 1, 4: 1, 5: 1})
    )
    (layout,) = analyse(sheet, load_model())
    assert row_paths(Table(layout, ""))[2:4] == [("Premises",), ("Sets", "Paint")]


def test_a_bold_parent_ends_with_the_indented_rows_that_it_sums():
    rows = [HEAD, ["Building", 404], ["  Roofing", 171], ["  Joinery", 233], ["Vehicles", 55]]
    assert row_paths(stated(rows, bold=[2]))[-1] == ("Vehicles",)


def test_a_group_named_once_carries_down_beside_a_serial_that_passes_over_totals():
    rows = [["No.", "Region", "Trade", "Starts"]]
    rows += [[1, "North", "Roofing", 171], [2, None, "Joinery", 233], [None, None, "Total", 404]]
    rows += [[3, "South", "Roofing", 118], [4, None, "Joinery", 75], [None, None, "Total", 193]]
    assert row_paths(stated(rows, header_columns=3))[1] == ("2", "North", "Joinery")


def test_a_total_that_repeats_a_caption_ends_its_section():
    rows = [["Line", 2024], ["Cash flows from operating activities:"], ["Net income", 410]]
    rows += [["Changes in assets:"], ["Stocks", 127], ["Net cash from operating activities", 537]]
    rows += [["Cash flows from investing activities:"], ["Equipment", -86]]
    assert row_paths(stated(rows, bold=[2, 4, 7]))[-2:] == [
        ("Cash flows from operating activities:", "Net cash from operating activities"),
        ("Cash flows from investing activities:", "Equipment"),
    ]


def test_codes_that_extend_one_another_nest():
    rows = [
        ["Code", "Trade", "Rate"],
        [44, "Vehicles", 3.1],
        [441, "Cars", 2.7],
        [4411, "New", 2.9],
    ]
    rows += [[442, "Boats", 3.4], [45, "Food", 1.2]]
    paths = row_paths(stated(rows, header_columns=2, bold=[2, 6]))
    assert paths[-2:] == [("442", "Vehicles", "Boats"), ("45", "Food")]
