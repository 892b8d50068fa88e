from datetime import date

import pytest
from stated_tables import document_of, stated_layout
from workbook_files import written

import cellsense
from cellsense.core.ranges import Range

NAMES = "Ashby", "Brill", "Colne", "Deal"


def report(*cells, source="Source: the harbour masters"):
    rows = [["Harbour", "Fee"], *zip(NAMES, cells, strict=True), [], [source]]
    return document_of(stated_layout(rows, range=Range.parse("A1:B5"))).tables[0]


def beside_names(table):
    return table.to_arrow().drop_columns("Harbour").to_pydict()


@pytest.mark.parametrize("remark", ["Series discontinued", "<5"])
def test_a_remark_goes_beside_the_numbers(remark):
    assert beside_names(report(12, 7, remark, "..")) == {
        "Fee": [12, 7, None, None],
        "Fee note": [None, None, remark, None],
    }


def test_a_remark_goes_beside_dates_too():
    days = [date(2024, 5, day) for day in (1, 2, 3)]
    assert beside_names(report(*days, "to be agreed"))["Fee"] == [*days, None]


def test_a_flagged_number_stands_in_both_columns():
    assert beside_names(report(12.5, 7, "8.5 p", 3)) == {
        "Fee": [12.5, 7, 8.5, 3],
        "Fee note": [None, None, "8.5 p", None],
    }


def test_a_remark_keeps_its_address():
    table = report(12, 7, "closed", 3).to_arrow(sources=True)
    assert table["Fee note_ref"].to_pylist() == [None, None, "B4", None]


def test_codes_among_whole_numbers_are_no_remarks():
    assert beside_names(report(101, 102, "103A", 104)) == {"Fee": ["101", "102", "103A", "104"]}


def test_a_plain_list_keeps_its_columns():
    assert beside_names(report(12, 7, "closed", 3, source="")) == {
        "Fee": ["12", "7", "closed", "3"]
    }


def test_amounts_in_several_currencies_keep_them():
    assert beside_names(report("$12.00", "€7.50", "9 EUR", "3")) == {
        "Fee": [12, 7.5, 9, 3],
        "Fee currency": ["$", "€", "€", None],
    }


def test_currencies_that_only_a_format_shows_are_kept_too():
    def fill(book, sheet):
        sheet.write_column(0, 0, ["Harbour", *NAMES])
        sheet.write(0, 1, "Fee")
        for row, code in enumerate(['"$"0.00', "0.00 [$€-407]", "[$CHF] 0", "\\£0"], 1):
            sheet.write(row, 1, 10.5 * row, book.add_format({"num_format": code}))

    columns = beside_names(cellsense.read(written(fill)).tables[0])
    assert columns == {"Fee": [10.5, 21, 31.5, 42], "Fee currency": ["$", "€", "CHF", "£"]}
