"""Files of format 1, saved by the page of release 0.1.0, on their own and on other files."""

import json
from pathlib import Path

import pytest

import cellsense
from cellsense.corrections import Corrections, CorrectionsError

FILES = Path(__file__).parent / "files"
CAR_SALES = Path(__file__).parents[2] / "examples" / "car-sales.xlsx"


def table_of(file, corrections, **options):
    path = FILES / f"{corrections}.corrections.json"
    (table,) = cellsense.read(FILES / f"{file}.xlsx", corrections=path, **options).tables
    return table


def renamed(text, names, **entries):
    last = f"{'ABCDEF'[text.partition(chr(10))[0].count(',')]}{text.count(chr(10))}"
    table = {"sheet": "Sheet1", "range": f"A1:{last}", "header_rows": 1, "header_columns": 1}
    table |= {"column_names": names, **entries}
    content = {"format": "cellsense-corrections", "version": 1, "tables": [table]}
    return cellsense.read(text.encode(), corrections=Corrections.from_json(json.dumps(content)))


def test_a_new_months_column_is_taken_in():
    table = table_of("orders-april", "orders-march", unpivot="Jan 2025:Apr 2025")
    assert str(table.range) == "A3:F12"
    rows = table.to_arrow().to_pylist()
    april = [row for row in rows if row["Month"] == "Apr 2025"]
    assert [(row["Area"], row["Orders"]) for row in april if row["is_total"]] == [("Company", 612)]
    assert len(april) == 9


def test_a_label_that_may_be_a_missing_value_mark_is_found():
    assert table_of("by-sex", "by-sex").to_arrow("wide")["is_total"].to_pylist()[-3:] == [0, 1, 1]


def test_a_header_of_years_alone_fits_no_other_table():
    with pytest.raises(CorrectionsError, match="do not fit"):
        cellsense.read(CAR_SALES, corrections=FILES / "years-only.corrections.json")


def test_a_renaming_stays_with_its_place_when_the_months_move_on():
    first = table_of("stock-april", "stock-march").to_arrow("wide").to_pylist()[0]
    assert (first["This month"], first["Last month"]) == (110, 101)


def test_a_misspelt_column_is_an_error():
    with pytest.raises(CorrectionsError, match="no column 'Slaes'; did you mean 'Sales'"):
        renamed("Shop,Sales\nNorth,5\nSouth,7\n", {"Slaes": "Takings"})


@pytest.mark.parametrize(
    ("members", "name"), [("Men,Women", "Category"), ("Week 1,Week 2", "Category")]
)
def test_a_made_up_name_stands_for_the_one_that_took_its_place(members, name):
    text = f"Shop,{members}\nNorth,5,6\nSouth,7,8\n"
    document = renamed(text, {name: "Group"}, labels={"B1:C1": "member", "A2:A3": "member"})
    assert document.tables[0].to_arrow().column_names == ["Shop", "Group", "Value"]


def test_a_made_up_column_that_is_gone_gets_a_warning():
    text = "Shop,Men,Women\nNorth,5,6\nSouth,7,8\n"
    document = renamed(text, {"Value": "Staff"}, labels={"B1:C1": "measure"})
    assert document.warnings == (
        "Sheet1!A1:C3: there is no column 'Value' any more to rename to 'Staff'",
    )
