"""A plain list comes back with the same names, rows and values."""

import tracemalloc

import pytest

import cellsense
from cellsense.errors import LimitError


def tidy(text):
    (table,) = cellsense.read(text.encode()).tables
    return table.to_arrow()


@pytest.mark.parametrize(
    "text",
    [
        "state,Murder,Assault,Rape\nOhio,7.3,120,21.4\nUtah,3.2,120,22.9\nIowa,2.2,56,11.3",
        "x1,x2,y1,y2\n10,10,8.04,9.14\n8,8,6.95,8.14\n13,13,7.58,8.74",
        "id,Q1,Q2,Q3,Q4,Q5\n1,4,5,3,2,1\n2,2,3,3,5,4\n3,5,1,2,4,4",
        "time,value\n1945,\n1946,87\n1947,82\n1948,75",
        "Name,Age",
        "score\n17\n21\n38\n12",
    ],
)
def test_names_and_rows_stay(text):
    names, *rows = text.splitlines()
    table = tidy(text)
    assert (table.column_names, table.num_rows) == (names.split(","), len(rows))


def test_periods_for_headers_are_unpivoted_and_a_blank_keeps_its_record():
    table = tidy("shop,2023,2024,2025\nNorth,41,,47\nSouth,12,15,19")
    assert table.column_names == ["shop", "Year", "Value"]
    assert table["Value"].to_pylist() == [41, None, 47, 12, 15, 19]


def test_numbered_groups_of_fields_are_stacked():
    names = "Desk,Order 1 Quantity,Order 1 Price,Order 2 Quantity,Order 2 Price"
    table = tidy(f"{names}\nSales,4,2.5,7,3.5\nStores,9,1.5,3,4.5")
    assert table["Quantity"].to_pylist() == [4, 7, 9, 3]


def test_columns_that_hold_only_a_name_cost_nothing():
    names = [f"c{number}" for number in range(2000)]
    text = "\n".join([",".join(names), *(f"r{row},{row % 7},{row % 5}" for row in range(4000))])
    tracemalloc.start()
    document = cellsense.read(text.encode())
    table = document.tables[0].to_arrow()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (table.column_names, table.num_rows, document.loose_text) == (names, 4000, ())
    assert str(document.tables[0].range) == "A1:BXX4001"
    assert peak < 4 * 2000 * 4000


def test_a_huge_table_that_is_nearly_all_blank_is_refused():
    rows = [f"r{row},{row % 7}" for row in range(11_000)]
    text = "\n".join([",".join(f"c{n}" for n in range(2000)), *rows, "last" + "," * 1999 + "1"])
    with pytest.raises(LimitError, match="under 1 in 100 is filled"):
        cellsense.read(text.encode())


def test_the_first_of_a_run_of_years_is_no_key():
    stars = ["Ann Reed", "Bo Lund", "Cy Marsh", "Di Okoye", "Ed Vance"]
    rows = [f"{n + 1},{stars[n]},{stars[n - 1]},{stars[n - 2]},{stars[n - 3]}" for n in range(5)]
    table = tidy("\n".join(["Place,1949,1950,1951,1952", *rows]))
    assert ("1949" in table.column_names) == ("1950" in table.column_names)


def test_a_list_whose_rows_differ_in_kind_is_turned_upright():
    table = tidy(
        "key,a1,a2,a3,a4\nkind,clay,sand,loam,clay\nx,12,30,18,25\ny,5.1,7.4,6.6,4.9\nz,3,9,4,7"
    )
    assert table.column_names == ["key", "kind", "x", "y", "z"]
