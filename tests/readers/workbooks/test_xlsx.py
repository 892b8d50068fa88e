import datetime as dt
import io
import pickle

import openpyxl
import pytest
from workbook_files import (
    MAIN,
    formulas_of,
    only_sheet,
    raised_texts,
    styles_of,
    texts_of,
    values_of,
    written,
    xlsx_of_parts,
    xlsx_of_rows,
)

from benchmarks.shapes import long
from benchmarks.writers import WRITERS
from cellsense.core.sheet import Kind, Style
from cellsense.errors import ReadError
from cellsense.readers import read_workbook

ROWS = (
    '<row r="2"><c r="B2" t="inlineStr"><is><t>a &amp; b</t></is></c><c r="C2"><v>1.5</v></c></row>'
    '<row r="3"><c r="A3" s="0"/><c r="B3" t="b"><v>1</v></c></row>'
)
SHEET = f'<worksheet xmlns="{MAIN}"><sheetData>{ROWS}</sheetData></worksheet>'
SPELLINGS = {
    "plain": SHEET,
    "prefixed": SHEET.replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns", "xmlns:x"),
    "apostrophes": SHEET.replace('"', "'"),
    "spaced": SHEET.replace('="', ' = "').replace('">', '" >').replace("><", ">\n  <"),
    "line breaks in tags": SHEET.replace("<c ", "<c\r\n\t"),
    "reordered": SHEET.replace('r="B3" t="b"', 't="b" note="r=&quot;Z9&quot; > /" r="B3"'),
    "comments": SHEET.replace("<row", '<!-- <row r="9"><c r="A9"><v>9</v></c></row> --><row'),
    "CDATA": SHEET.replace("a &amp; b", "<![CDATA[a & b]]>"),
    "character references": SHEET.replace("a &amp; b", "&#97; &#x26; _x0062_"),
    "addresses left out": SHEET.replace(' r="C2"', "").replace(' r="3"', "").replace(' r="B3"', ""),
    "padded numbers": SHEET.replace("1.5", " 15E-1 "),
    "UTF-16": ('<?xml version="1.0" encoding="UTF-16"?>' + SHEET).encode("utf-16"),
    "byte-order mark": SHEET.encode("utf-8-sig"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_the_xml_gives_the_same_cells(spelling):
    sheet = only_sheet(xlsx_of_parts(SPELLINGS[spelling]))
    assert values_of(sheet) == {"B2": "a & b", "C2": 1.5, "B3": True}


def test_a_sheet_of_many_pieces_agrees_with_openpyxl():
    data = WRITERS["xlsx"](long(40_000))
    expected = {
        cell.coordinate: cell.value.date() if cell.is_date else cell.value
        for row in openpyxl.load_workbook(io.BytesIO(data), read_only=True).active.iter_rows()
        for cell in row
    }
    assert values_of(only_sheet(data)) == expected


def test_rows_without_numbers_are_counted_across_pieces_and_long_comments():
    rows = "<row><c><v>1</v></c><c><v>2</v></c></row>" * 20_000
    sheet = only_sheet(xlsx_of_rows(f"{rows}<!--{rows}-->{rows}"))
    assert (len(sheet), str(sheet.bounds)) == (80_000, "A1:B40000")


def test_text_that_looks_like_markup_stays_text():
    text = """x > 1 r="Z9" t = 's' row> _x005F_x0041_"""
    sheet = only_sheet(xlsx_of_rows(f'<row><c t="str"><v>{text}</v></c></row>'))
    assert values_of(sheet) == {"A1": text.replace("_x005F", "")}


def test_rich_text_is_joined_without_its_furigana_and_keeps_its_superscripts():
    raised = '<r><rPr><vertAlign val="superscript"/></rPr><t>{}</t></r>'
    strings = (
        f"<si/><si><r><t>面积 &lt;</t></r>{raised.format('1')}{raised.format(')')}</si>"
        '<si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si>'
    )
    cells = "".join(f'<c t="s"><v>{index}</v></c>' for index in range(3))
    sheet = only_sheet(xlsx_of_rows(f"<row>{cells}</row>", strings=strings))
    assert sheet.strings.to_pylist() == ["面积 <1)", "東京"]
    assert raised_texts(sheet) == ["1)"]


def test_a_shared_formula_is_moved_to_each_cell_that_uses_it():
    rows = (
        '<row><c><f t="shared" si="0" ref="A1:B2">SUM(A3:A$9)</f><v>1</v></c>'
        '<c><f t="shared" si="0"/><v>2</v></c></row>'
        '<row><c><v>5</v></c><c><f t="shared" si="0"/><v>3</v></c></row>'
    )
    rule = "<extLst><ext><xm:f>Lists!A1</xm:f></ext></extLst>"
    sheet = only_sheet(xlsx_of_rows(rows, rule))
    expected = {"A1": "SUM(A3:A$9)", "B1": "SUM(B3:B$9)", "B2": "SUM(B4:B$9)"}
    assert formulas_of(sheet) == formulas_of(pickle.loads(pickle.dumps(sheet))) == expected


def test_errors_are_cells_and_an_empty_result_is_blank():
    rows = '<row><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c t="str"><f>FOO()</f><v></v></c></row>'
    sheet = only_sheet(xlsx_of_rows(rows))
    assert (sheet.kinds.tolist(), texts_of(sheet)) == ([Kind.ERROR], {"A1": "#DIV/0!"})


def test_a_number_that_is_none_is_kept_as_text():
    sheet = only_sheet(xlsx_of_rows("<row><c><v>n/a</v></c><c><v>INF</v></c><c><v>2</v></c></row>"))
    assert texts_of(sheet) == {"A1": "n/a", "B1": "INF", "C1": "2"}


def test_formatting_is_reported():
    def fill(book, sheet):
        font = {"bold": 1, "italic": 1, "underline": 1, "font_size": 14, "font_color": "#112233"}
        box = {"bg_color": "#DDEEFF", "top": 1, "bottom": 2, "bottom_color": "#FF0000"}
        look = book.add_format(font | box | {"indent": 2, "align": "left", "num_format": "0.0%"})
        sheet.write("A1", 0.185, look)
        sheet.write("A2", "plain")

    style = Style(
        "0.0%", True, True, True, 14, 0x112233, 0xDDEEFF, 0, 0xFF0000, None, None, 2, "left"
    )
    assert styles_of(only_sheet(written(fill))) == {"A1": style, "A2": Style()}


def test_hidden_and_grouped_lines_are_kept_and_marked():
    def fill(book, sheet):
        sheet.write_column("A1", [1, 2, 3])
        sheet.write("C1", 4)
        sheet.set_row(1, 30, None, {"hidden": True, "level": 2})
        sheet.set_column("C:C", 20, None, {"hidden": True, "level": 1})

    sheet = only_sheet(written(fill))
    assert len(sheet) == 4
    assert (sheet.row_lines.hidden, sheet.row_lines.outline) == ({1}, {1: 2})
    assert (sheet.column_lines.hidden, sheet.column_lines.outline) == ({2}, {2: 1})
    assert sheet.row_lines.sizes == {1: 30}
    assert sheet.column_lines.sizes[2] == pytest.approx(109, abs=1)


@pytest.mark.parametrize("from_1904", [False, True])
def test_both_date_systems_give_the_same_dates_and_times(from_1904):
    moments = {
        "yyyy-mm-dd": dt.date(2024, 2, 29),
        "d mmm yy h:mm": dt.datetime(1999, 12, 31, 18, 30),
        "h:mm": dt.time(6, 15),
        "hh:mm": dt.datetime(2024, 5, 1, 6, 15),
        "[h]:mm": dt.timedelta(hours=30),
    }

    def fill(book, sheet):
        for row, (code, moment) in enumerate(moments.items()):
            sheet.write_datetime(row, 0, moment, book.add_format({"num_format": code}))

    sheet = only_sheet(written(fill, date_1904=from_1904))
    assert list(values_of(sheet).values()) == list(moments.values())


def test_serials_around_the_leap_day_of_1900_and_outside_the_calendar():
    def fill(book, sheet):
        sheet.write_row("A1", [1, 59, 61, -5, 1e9], book.add_format({"num_format": "yyyy-mm-dd"}))

    dates = [dt.date(1900, 1, 1), dt.date(1900, 2, 28), dt.date(1900, 3, 1)]
    assert list(values_of(only_sheet(written(fill))).values()) == [*dates, -5, 1e9]


def test_far_cells_and_vast_merges_cost_nothing():
    rows = '<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    merges = '<mergeCells><mergeCell ref="A1:XFD1"/><mergeCell ref="5:6"/></mergeCells>'
    sheet = only_sheet(xlsx_of_rows(rows, merges))
    assert values_of(sheet) == {"A1": 1, "XFD1048576": 2}
    assert sheet.merges.tolist() == [[0, 0, 1, 16384], [4, 0, 6, 16384]]


def test_faulty_styles_do_not_lose_the_values():
    styles = '<fonts><font><sz val="big"/></font></fonts><cellXfs><xf fontId="7"/><xf/></cellXfs>'
    data = xlsx_of_rows('<row><c s="1"><v>1</v></c><c s="99"><v>2</v></c></row>', styles=styles)
    assert values_of(only_sheet(data)) == {"A1": 1, "B1": 2}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xlsx_of_parts(SHEET[:150]), "truncated"),
        (xlsx_of_parts(SHEET.partition('<row r="3"')[0]), "truncated"),
        (xlsx_of_parts(SHEET.replace('"B2"', "B2").replace('"inlineStr"', "x")), "damaged"),
        (xlsx_of_parts(None), "missing"),
        (xlsx_of_rows('<row><c t="s"><v>3</v></c></row>'), "text that is missing"),
        (xlsx_of_parts(f'<!DOCTYPE w [<!ENTITY a "b">]>{SHEET}'), "entities"),
    ],
    ids=["cut in a tag", "cut after a row", "unquoted", "no part", "no strings", "entity"],
)
def test_a_damaged_sheet_is_refused_with_its_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        read_workbook(data)


def test_the_tables_that_a_sheet_defines_are_reported():
    def fill(_, sheet):
        sheet.add_table("D1:E4")
        sheet.add_table("A1:C5", {"total_row": True})

    assert list(map(str, only_sheet(written(fill)).defined_tables)) == ["A1:C5", "D1:E4"]


def test_struck_out_text_goes_where_other_text_stays():
    def fill(book, sheet):
        struck, raised = map(book.add_format, ({"font_strikeout": 1}, {"font_script": 1}))
        sheet.write_rich_string("A1", struck, "12", "9", raised, "a")
        sheet.write_rich_string("B1", struck, "gone", struck, " too")
        for ref, cell_font in ("C1", struck), ("D1", book.add_format({"bold": 1})):
            sheet.write_rich_string(
                ref, "12", book.add_format({"italic": 1}), "9", raised, "a", cell_font
            )

    expected = {"A1": "9ᵃ", "B1": "gone too", "C1": "9ᵃ", "D1": "129ᵃ"}
    assert texts_of(only_sheet(written(fill))) == expected


def test_a_currency_sign_in_its_own_column_joins_the_format_of_a_stored_number():
    sheet = only_sheet(written(lambda _, sheet: sheet.write_row("A1", ["Fees", "$", 2105.5])))
    assert (texts_of(sheet), values_of(sheet)["C1"]) == ({"A1": "Fees", "C1": "$2105.5"}, 2105.5)


def test_a_value_that_a_merge_hides_is_left_out_and_reported():
    merge = '<mergeCells><mergeCell ref="A1:B1"/></mergeCells>'
    workbook = read_workbook(xlsx_of_rows("<row><c><v>1</v></c><c><v>2</v></c></row>", merge))
    assert values_of(workbook.sheets[0]) == {"A1": 1}
    assert "hide other values in B1" in workbook.warnings[0]


@pytest.mark.parametrize("address", ["1", "R1C1", "A0"])
def test_an_invalid_address_is_refused(address):
    with pytest.raises(ReadError, match="address"):
        read_workbook(xlsx_of_rows(f'<row><c r="{address}"><v>1</v></c></row>'))
