import datetime as dt

import pytest
from grids import stated

import cellsense

CARS = [
    ["Make", 2025, None, 2024, None],
    [None, "Units", "Share %", "Units", "Share %"],
    ["Arden", 4821, 60.3, 4512, 57.1],
    ["Brio", 2174, 27.2, 2290, 29.0],
    ["Corvid", 1005, 12.5, 1098, 13.9],
    ["Total", 8000, 100, 7900, 100],
]


def table_of(rows, merges=()):
    return cellsense.from_grid(rows, merges).tables[0]


@pytest.mark.parametrize("merges", [(), ("A1:A2", "B1:C1", "D1:E1")])
def test_years_go_to_a_column_and_measures_stay(merges):
    rows = table_of(CARS, merges).to_arrow().to_pylist()
    assert len(rows) == 8
    assert rows[1] == {
        "Make": "Arden",
        "Year": 2024,
        "Units": 4512,
        "Share %": 57.1,
        "is_total": False,
    }
    assert [row["Make"] for row in rows if row["is_total"]] == ["Total", "Total"]


def test_a_share_beside_each_year_is_its_own_and_a_change_is_repeated():
    rows = [["Make", 2025, "Share %", 2024, "Share %", "% Change"]]
    rows += [[*row, change] for row, change in zip(CARS[2:5], (6.8, -5.1, -8.5), strict=True)]
    second = table_of(rows).to_arrow().to_pylist()[1]
    assert second == {
        "Make": "Arden",
        "Year": 2024,
        "Value": 4512,
        "Share %": 57.1,
        "% Change": 6.8,
    }


def test_long_has_a_row_a_fact_with_its_address():
    long = table_of(CARS).to_arrow("long")
    assert long.num_rows == 16
    assert long.to_pylist()[3] == {
        "row_1": "Arden",
        "column_1": "2024",
        "column_2": "Share %",
        "value": 57.1,
        "is_total": False,
        "ref": "E3",
    }


def test_long_keeps_numbers_typed_beside_marks():
    long = stated([["Crop", "Sold"], ["Figs", 7], ["Plums", ".."], ["Pears", 3]]).to_arrow("long")
    assert (long["value"].to_pylist(), long["text"].to_pylist()) == (
        [7, None, 3],
        [None, "..", None],
    )


def test_wide_keeps_the_layout_under_joined_headers():
    wide = table_of(CARS).to_arrow("wide")
    assert wide.column_names[:3] == ["Make", "2025 Units", "2025 Share %"]
    assert wide.num_rows == 4


def test_a_flat_list_comes_back_as_it_is():
    rows = [["Name", "Joined", "City", "Hours"], ["Ada Lind", dt.date(2021, 3, 1), "Oslo", 38]]
    rows += [["Bo Chen", dt.date(2019, 7, 9), "Bergen", 20], ["Cy Ross", None, "Oslo", 31]]
    assert table_of(rows).to_arrow().to_pylist() == [
        dict(zip(rows[0], r, strict=True)) for r in rows[1:]
    ]


def test_a_form_is_one_record():
    rows = [
        ["Order number:", "PO-17", "Date:", "2025-03-11"],
        ["Supplier:", "Fell Ltd", "Amount:", "$5,813"],
    ]
    assert table_of(rows).to_arrow().to_pylist() == [
        {
            "Order number": "PO-17",
            "Date": dt.date(2025, 3, 11),
            "Supplier": "Fell Ltd",
            "Amount": 5813,
        }
    ]


def test_a_horizontal_table_is_turned_upright():
    rows = [
        ["型号", "K100", "K200", "K300"],
        ["颜色", "白色", "黑色", "银色"],
        ["重量", 1.2, 1.5, 2.1],
    ]
    rows.append(["产地", "苏州", "深圳", "成都"])
    assert table_of(rows).to_arrow().to_pylist()[1] == {
        "型号": "K200",
        "颜色": "黑色",
        "重量": 1.5,
        "产地": "深圳",
    }


def test_each_level_of_a_hierarchy_has_a_column():
    rows = [
        ["Trade", "Starts"],
        ["Building", 40],
        ["  Roofing", 17],
        ["  Joinery", 23],
        ["Vehicles", 9],
    ]
    tidy = stated(rows).to_arrow().to_pydict()
    assert tidy["Trade"] == ["Building", "Building", "Building", "Vehicles"]
    assert tidy["Trade level 2"] == [None, "Roofing", "Joinery", None]
    assert tidy["is_total"] == [True, False, False, False]


def test_a_unit_row_becomes_the_unit_of_its_measure():
    rows = [
        ["Port", "Cargo", "Fees"],
        [None, "(tonnes)", "(€)"],
        ["Oslo", 71, 930],
        ["Bodø", 12, 45],
    ]
    schema = stated(rows, header_rows=2).to_arrow().schema
    assert schema.field("Cargo").metadata == {b"unit": b"tonnes"}


def test_a_total_under_dates_leaves_them_dates():
    rows = [["Day", "Sold"], [dt.date(2025, 1, 2), 17], [dt.date(2025, 1, 3), 25], ["Total", 42]]
    assert stated(rows).to_arrow()["Day"].to_pylist() == [rows[1][0], rows[2][0], None]


def test_names_are_unique_whatever_their_case():
    rows = [["id", "ID", "is_total"], ["a", 171, "x"], ["b", 233, "y"], ["Total", 404]]
    assert stated(rows).to_arrow().column_names == ["id", "ID 2", "is_total 2", "is_total"]


def test_sources_give_each_value_its_address():
    assert table_of(CARS).to_arrow(sources=True)["Units_ref"].to_pylist()[:2] == ["B3", "D3"]


def test_an_unknown_shape_is_refused():
    with pytest.raises(ValueError, match="tidy, long, wide"):
        table_of(CARS).to_arrow("tall")


def test_a_repeated_header_gives_no_record_and_its_corner_may_name_a_section():
    rows = [["Men", 2023, 2024], ["Young", 412, 388], ["Old", 95, 130]]
    rows += [["Women", 2023, 2024], ["Young", 377, 381], ["Old", 130, 204]]
    tidy = table_of(rows).to_arrow().to_pylist()
    assert len(tidy) == 8
    assert tidy[4] == {"Section": "Women", "Item": "Young", "Year": 2023, "Value": 377}
