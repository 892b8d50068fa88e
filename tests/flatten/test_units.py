import io

import openpyxl
import pytest

import cellsense

ROWS = [["Oslo", 14_866_478, 0.25], ["Bodø", 2_310_250, 0.5], ["Molde", 907_000, 0.125]]


def ports(header, above=(), formats=()):
    book = openpyxl.Workbook()
    for row in (*([line] for line in above), [], header, *ROWS):
        book.active.append(row)
    top = len(above) + 2
    for column, code in enumerate(formats, 2):
        for row in range(top + 1, top + 4):
            book.active.cell(row, column).number_format = code
    book.save(file := io.BytesIO())
    area = f"A{top}:C{top + 3}"
    return cellsense.read(file.getvalue(), range=area, header_rows=1, header_columns=1).tables[0]


def units(table):
    return table.to_pandas().attrs["units"]


@pytest.mark.parametrize(
    ("corner", "above"),
    [
        ("Port", ["Table 1. Cargo by port, 2024 (tonnes)"]),
        ("Port", ["Table 1. Cargo by port", "Unit: tonnes"]),
        ("Port (tonnes)", []),
    ],
)
def test_the_unit_of_a_table_goes_to_its_amounts_and_not_to_its_shares(corner, above):
    table = ports([corner, "Cargo", "Abroad"], above, ["#,##0", "0%"])
    assert table.unit.endswith("tonnes")
    assert units(table) == {"Cargo": "tonnes"}


def test_headers_and_formats_give_units():
    assert units(ports(["Port", "Cargo (kg)", "Fee"], formats=["0", '"€"0.00'])) == {
        "Cargo (kg)": "kg",
        "Fee": "€",
    }


def test_a_scale_in_the_title_joins_a_currency_in_the_format():
    table = ports(["Port", "Fees", "Rank"], ["Table 1. Port fees (in thousands)"], ["$#,##0"])
    assert table.to_arrow().field("Fees").metadata == {b"unit": b"$ thousands", b"scale": b"1000"}
    assert "Rank" not in units(table)


def test_a_value_agrees_with_its_unit_under_a_scaling_format():
    table = ports(["Port", "Cargo (thousand tonnes)", "Abroad (%)"], formats=["#,##0,", "0%"])
    assert table.to_arrow()[1][0].as_py() == table.facts()[0].value == 14_866.478
    assert list(units(table).values()) == ["thousand tonnes", "fraction"]


def test_a_format_that_names_its_own_scale_leaves_the_value():
    table = ports(["Port", "Fees", "Abroad"], formats=['$0.0,,"M"'])
    assert table.to_arrow()["Fees"][0].as_py() == 14_866_478
    assert units(table) == {"Fees": "$"}


def test_units_reach_parquet_xlsx_and_chunks(tmp_path):
    import pandas as pd

    table = ports(["Port (tonnes)", "Cargo", "Abroad"], formats=["0", "0%"])
    for name in "out.parquet", "out.xlsx":
        cellsense.export(table, tmp_path / name)
    assert pd.read_parquet(tmp_path / "out.parquet").attrs["units"] == {"Cargo": "tonnes"}
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B1"].comment.text == "Unit: tonnes"
    assert all("tonnes" in chunk.text for chunk in table.chunks(max_characters=100))
