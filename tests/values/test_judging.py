from datetime import date

import pytest
from text_formats import by_column, column

from cellsense.readers.grid import sheet_from_grid


def table(rows, header_rows=0):
    sheet = sheet_from_grid(rows)
    values = by_column(sheet, header_rows)
    return {sheet.ref(cell): values.value(cell) for cell in range(len(sheet))}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1,234", "5,678"), [1234, 5678]),
        (("1.234", "5.678"), [1.234, 5.678]),
        (("1,234", "12,5"), [1.234, 12.5]),
        (("1.234", "12,5"), [1234, 12.5]),
        (("1.234", "2.345.678"), [1234, 2345678]),
        (("1.234", "987"), [1234, 987]),
        (("1.234", "987", "0.5"), [1.234, 987, 0.5]),
        (("1.125", "2"), [1.125, 2]),
        (("1,250%", "0,5%"), [0.0125, 0.005]),
    ],
)
def test_the_column_decides_the_decimal_separator(cells, expected):
    assert column(*cells) == expected


def test_a_column_without_evidence_follows_its_sheet():
    assert table([["1.234", "12,5"]])["A1"] == 1234


def test_columns_may_differ_in_convention():
    values = table([["1,234", "1,234"], ["12,5", "12.5"]])
    assert (values["A1"], values["B1"]) == (1.234, 1234)


@pytest.mark.parametrize(
    "cells",
    [
        ("02134", "10001", "75001"),
        ("340123450000078233", "7"),
        ("Alien", "1917", "Up"),
        ("EU", "NA", "APAC"),
        ("NA", "NA"),
        ("x", "x"),
        ("F", "M", "F"),
        ("late", "-", "paid"),
        ("1", "1.1", "1.10", "1.10.2"),
        ("192.168.100.200", "10.0.0.1"),
        ("12 s", "45 s"),
    ],
)
def test_a_column_that_does_not_agree_stays_text(cells):
    assert column(*cells) == list(cells)


def test_marks_and_flags_among_numbers_leave_the_numbers():
    assert column(3, "..", "x", "NA", "4.5 p", "#REF!") == [3, None, None, None, 4.5, None]


def test_a_word_among_numbers_is_kept():
    assert column("3", "see note", "4") == [3, "see note", 4]


def test_a_column_of_marks_is_missing_if_the_same_mark_stands_among_numbers():
    values = table([[1, "x", "NA", ".."], ["x", "x", "NA", ".."]])
    assert (values["B1"], values["C1"], values["D1"]) == (None, "NA", None)


def test_a_header_is_never_missing():
    assert table([["x", "2024"], [1, 2]], header_rows=1) == {
        "A1": "x",
        "B1": 2024,
        "A2": 1,
        "B2": 2,
    }


def test_one_telling_date_settles_its_column_and_its_sheet():
    assert column("01/02/2024", "13/02/2024")[0] == date(2024, 2, 1)
    assert column("01/02/2024", "02/13/2024")[0] == date(2024, 1, 2)
    assert table([["01/02/2024", "13/02/2024"]])["A1"] == date(2024, 2, 1)


@pytest.mark.parametrize(
    "cells",
    [
        ("01/02/2024", "03/03/2024"),
        ("01/02/2024", "13/02/2024", "02/13/2024"),
        ("01/02/2024", "13 May 2024"),
    ],
)
def test_ambiguous_dates_stay_text_and_say_why(cells):
    values = by_column(sheet_from_grid([[cell] for cell in cells]))
    assert values.to_arrow(range(len(cells))).to_pylist() == list(cells)
    (warning,) = values.warnings
    assert "A1" in warning
    assert "day and month are ambiguous" in warning
