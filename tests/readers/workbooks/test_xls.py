import datetime as dt
import io
import struct

import pytest
import xlwt
from workbook_files import formulas_of, only_sheet, raised_texts, styles_of, values_of

from cellsense.core.sheet import Style
from cellsense.errors import ReadError
from cellsense.readers import read_workbook


def saved(fill):
    book, file = xlwt.Workbook(), io.BytesIO()
    fill(book, book.add_sheet("Data"))
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("from_1904", [False, True])
def test_values_of_every_kind_are_read(from_1904):
    def fill(book, sheet):
        book.dates_1904 = from_1904
        for column, value in enumerate(["名称", 1.5, True, ""]):
            sheet.write(0, column, value)
        sheet.write(65535, 255, dt.date(2024, 2, 29), xlwt.easyxf(num_format_str="M/D/YY"))

    expected = {"A1": "名称", "B1": 1.5, "C1": True, "IV65536": dt.date(2024, 2, 29)}
    assert values_of(only_sheet(saved(fill))) == expected


def test_formatting_merges_and_lines_are_reported():
    def fill(book, sheet):
        look = "font: bold on, colour red; pattern: pattern solid, fore_colour yellow;"
        look += "borders: top thin; align: horz right, indent 3"
        sheet.write_merge(0, 0, 0, 1, "Title", xlwt.easyxf(look))
        sheet.write_rich_text(1, 0, ["Area", ("1", xlwt.easyfont("escapement superscript"))])
        sheet.row(1).hidden, sheet.row(1).level, sheet.col(1).hidden = True, 2, True

    sheet = only_sheet(saved(fill))
    colors = {"font_color": 0xFF0000, "fill_color": 0xFFFF00, "top_border": 0}
    style = Style(bold=True, font_size=10, indent=3, alignment="right", **colors)
    assert styles_of(sheet)["A1"] == style
    assert (sheet.merges.tolist(), raised_texts(sheet)) == ([[0, 0, 1, 2]], ["1"])
    assert (sheet.row_lines.hidden, sheet.row_lines.outline) == ({1}, {1: 2})
    assert sheet.column_lines.hidden == {1}


def test_formulas_are_spelled_and_computed_when_no_result_is_stored():
    formulas = ["SUM(A1:$B$1)", "-(A1+2.5)*B1", 'IF(A1>=2,"a""b",ROUND(B1,0))', "'Other one'!A1"]

    def fill(book, sheet):
        other = book.add_sheet("Other one")
        other.write(0, 0, 7)
        other.visibility = 1
        for column, value in enumerate([2, 3, *map(xlwt.Formula, formulas)]):
            sheet.write(0, column, value)

    workbook = read_workbook(saved(fill))
    assert list(formulas_of(workbook.sheets[0]).values()) == formulas
    assert list(values_of(workbook.sheets[0]).values()) == [2, 3, 5, -13.5, 'a"b', 7]
    assert workbook.hidden_sheets == ("Other one",)


@pytest.mark.parametrize(("stored", "expected"), [(0, 6), (7, 7)])
def test_a_stored_result_is_trusted_unless_every_result_is_zero(stored, expected):
    def fill(book, sheet):
        sheet.write(0, 0, xlwt.Formula("2*3"))

    data = saved(fill).replace(b"\x03\0\0\0\0\0\xff\xff", struct.pack("<d", stored))
    assert values_of(only_sheet(data)) == {"A1": expected}


def test_a_file_of_excel_2_is_read():
    label = struct.pack("<HH3xB", 0, 0, 4) + b"Rice"
    records = [(0x09, b"\x02\0\x10\0"), (0x04, label), (0x03, struct.pack("<HH3xd", 0, 1, 1.5))]
    data = b"".join(struct.pack("<HH", code, len(body)) + body for code, body in records)
    assert values_of(only_sheet(data + b"\x0a\0\0\0")) == {"A1": "Rice", "B1": 1.5}


def test_a_cell_whose_shared_text_is_missing_is_damage():
    data = saved(lambda _, sheet: sheet.write(0, 0, "Rice"))
    at = data.index(b"\xfd\0\x0a\0") + 10
    with pytest.raises(ReadError, match="text that is missing"):
        read_workbook(data[:at] + struct.pack("<i", -1) + data[at + 4 :])


def test_texts_may_run_on_into_further_records():
    texts = ["a" * 9000, "名" * 5000 + "😀", *(f"é{number}" * 40 for number in range(200))]

    def fill(_, sheet):
        for row, text in enumerate(texts):
            sheet.write(row, 0, text)
        sheet.write_rich_text(0, 1, [("12", xlwt.easyfont("struck_out on")), "9"])

    values = values_of(only_sheet(saved(fill)))
    assert values.pop("B1") == 9
    assert list(values.values()) == texts


def test_the_opening_of_a_text_is_struck_out_by_the_font_of_its_cell():
    def fill(book, sheet):
        texts = book._Workbook__sst  # xlwt itself gives every piece a font
        sheet.write_rich_text(0, 0, ["12", ("9", xlwt.Font())], xlwt.easyxf("font: struck_out on"))
        [(key, index)] = texts._rt_indexes.items()
        texts._rt_indexes = {(("12", None), key[1]): index}

    assert values_of(only_sheet(saved(fill))) == {"A1": 9}


def test_a_run_of_numbers_in_one_record_is_read():
    numbers = [1, -2, 0.25, 1234.56, 1 / 3]

    def fill(_, sheet):
        for column, number in enumerate(numbers):
            sheet.write(0, column, number)

    assert list(values_of(only_sheet(saved(fill))).values()) == numbers
