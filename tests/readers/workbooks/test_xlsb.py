import datetime as dt
from struct import pack

import pytest
from workbook_files import formulas_of, only_sheet, raised_texts, styles_of, texts_of, values_of

from benchmarks.writers import WRITERS, Page, record, wide, xlsb_package
from cellsense.errors import ReadError


def row(number, flags=0):
    return record(0, pack("<IIHH5x", number, 0, 600, flags))


def cell(code, column, value, style=0):
    return record(code, pack("<II", column, style) + value)


def sheet_of(*records, strings=()):
    return only_sheet(xlsb_package({"Data": b"".join(records)}, strings))


def test_every_kind_of_cell_record_is_read():
    sheet = sheet_of(
        row(1),
        cell(2, 0, pack("<i", -7 << 2 | 2)),
        cell(2, 1, pack("<i", 1234 << 2 | 3)),
        cell(2, 2, pack("<d", 0.5)[4:]),
        cell(1, 3, b""),
        record(18, pack("<II", 0, 0)),
        cell(6, 5, wide("é" * 100)),
        cell(4, 6, b"\1"),
        cell(3, 7, b"\x07"),
        strings=["共享"],
    )
    texts = ["-7", "12.34", "0.5", "共享", "é" * 100, "TRUE", "#DIV/0!"]
    assert texts_of(sheet) == dict(zip([f"{c}2" for c in "ABCEFGH"], texts, strict=True))


def test_rich_text_keeps_its_superscripts():
    sheet = sheet_of(row(0), cell(62, 0, b"\1" + wide("Area1 km") + pack("<I4H", 2, 4, 2, 5, 0)))
    assert (sheet.strings.to_pylist(), raised_texts(sheet)) == (["Area1 km"], ["1"])


def test_styles_and_lines_are_reported():
    sheet = sheet_of(
        record(60, pack("<4IH", 1, 1, 2560, 0, 0x0101)),
        row(0, flags=0x3200),
        cell(5, 0, pack("<d", 45351), style=3),
        cell(6, 1, wide("Head"), style=1),
    )
    assert values_of(sheet)["A1"] == dt.date(2024, 2, 29)
    assert styles_of(sheet)["B1"].bold
    rows, columns = sheet.row_lines, sheet.column_lines
    assert (rows.hidden, rows.outline, rows.sizes) == ({0}, {0: 2}, {0: 30})
    assert (columns.hidden, columns.outline) == ({1}, {1: 1})


def test_a_shared_formula_is_spelled_for_each_cell():
    above = pack("<BiiHH", 0x2D, -2, -1, 0xC000, 0xC000) + pack("<BBH", 0x19, 0x10, 0)
    pointer = pack("<dHIBI", 9, 0, 5, 1, 2)
    shared = record(427, pack("<5I", 2, 2, 0, 1, len(above)) + above)
    sheet = sheet_of(row(2), cell(9, 0, pointer), shared, cell(9, 1, pointer))
    assert formulas_of(sheet) == {"A3": "SUM(A1:A2)", "B3": "SUM(B1:B2)"}


def test_rows_run_on_across_blocks():
    rows = [list(range(start, start + 101)) for start in range(700)]
    sheet = only_sheet(WRITERS["xlsb"]([Page("Data", rows)]))
    assert len(sheet) == 70_700
    assert (sheet.numbers == sheet.rows + sheet.columns).all()


def test_a_record_cut_short_is_refused():
    with pytest.raises(ReadError, match="truncated"):
        sheet_of(row(0), cell(5, 0, pack("<d", 1))[:-3])
