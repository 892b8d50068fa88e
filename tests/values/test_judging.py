from datetime import date

import pytest
from text_formats import by_column, column

import cellsense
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


@pytest.mark.parametrize("void", ["0000-00-00", "1/0/1900", "00.01.1900", "1900-01-00 00:00:00"])
def test_day_zero_is_a_missing_date(void):
    assert column("2024-05-13", void) == [date(2024, 5, 13), None]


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


def listed(header, *cells, delimiter=","):
    """Read a list with these cells in its last column. Give that column, and the warnings."""
    lines = [f'name{delimiter}"{header}"']
    lines += [f'{name}{delimiter}"{cell}"' for name, cell in zip(NAMES, cells, strict=False)]
    document = cellsense.read("\n".join(lines).encode(), header_rows=1)
    return document.tables[0].to_arrow()[header].to_pylist(), document.warnings


NAMES = "Ada", "Ben", "Cleo", "Dev", "Eli"


@pytest.mark.parametrize(
    ("delimiter", "first", "is_warned"), [(",", 12.345, 0), ("\t", 12.345, 1), (";", 12345, 1)]
)
def test_the_delimiter_settles_a_point_before_three_digits(delimiter, first, is_warned):
    values, warnings = listed("size", "12.345", "250", "9.101", delimiter=delimiter)
    assert values[0] == first
    assert ["decimals or thousands" in warning for warning in warnings] == [True] * is_warned


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("version", ("1.10", "2.20", "3.11")),
        ("icd_code", ("250.10", "401.9", "38")),
        ("python", ("3.8", "3.9", "3.10")),
        ("library", ("1.10", "1.1", "2.4")),
        ("house", ("12", "14 a", "14 b", "15")),
        ("house", ("12", "14 b", "15")),
        ("clause", ("12", "14 (b)", "15")),
        ("price", ("$120.00", "€80.00", "25.00 PLN")),
        ("share", ("18.5%", "4%", "under review")),
        ("tool", ("PHP 7", "PHP 8", "PHP 5")),
        ("sales", ("₹ 500 Cr", "₹ 1,200 Cr", "₹ 80 Cr")),
    ],
)
def test_a_list_keeps_as_written_what_a_number_would_change(header, cells):
    assert listed(header, *cells)[0] == list(cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("2.50", "2.5", "3.99"), [2.5, 2.5, 3.99]),
        (("1.10", "2.20", "3.15"), [1.1, 2.2, 3.15]),
        (("12.50 Cr", "1,200.00 DR", "3 Cr."), [12.5, -1200, 3]),
        (("TRY 1,200.50", "TRY 80", "TRY 5.00"), [1200.5, 80, 5]),
        (("SEK 100", "-20 SEK", "35 SEK"), [100, -20, 35]),
        (("۱۲٫۵", "१२०", "๓๔"), [12.5, 120, 34]),
        (("\u200f-5.00\xa0\u200f₪", "\u202b7\u202c ₪", "₪ 9"), [-5, 7, 9]),
        (("5.6 x 10⁻⁴", "0.5", "2×10³"), [0.00056, 0.5, 2000]),
    ],
)
def test_amounts_are_numbers_however_they_are_written(cells, expected):
    assert listed("price", *cells) == (expected, ())


def test_several_currencies_in_a_column_are_reported():
    [warning] = listed("price", "$120.00", "$5.00", "€80.00")[1]
    assert warning.startswith("Sheet1!B4: '€80.00' is in another currency")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((33, "33g", "40", 52.5), [33, 33, 40, 52.5]),
        ((330, "1.2 kg", 400), [330, "1.2 kg", 400]),
        ((3, 4, 5, 6, "3 kg", "4 lb"), [3, 4, 5, 6, "3 kg", "4 lb"]),
        ((101, 102, 104, "103A", "103g"), [101, 102, 104, "103A", "103g"]),
        (("33g", "40g", 35), ["33g", "40g", 35]),
    ],
)
def test_a_stray_unit_is_passed_over_only_among_plain_numbers_of_its_size(cells, expected):
    assert column(*cells) == expected


def test_a_typed_point_beside_stored_hundreds_is_warned_of():
    rows = [["Service", "Budget"], ["Roads", "1.840"], ["Buses", 960], ["Paths", 210]]
    (warning,) = cellsense.from_grid(rows).warnings
    assert "decimals or thousands" in warning
