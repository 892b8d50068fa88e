import datetime as dt
import io
import zipfile

import pytest
from workbook_files import formulas_of, only_sheet, raised_texts, styles_of, texts_of, values_of

from benchmarks.writers import ods_package
from cellsense.core.sheet import Style
from cellsense.errors import LimitError
from cellsense.readers import read_workbook


def cell(attributes="", content=""):
    return f"<table:table-cell {attributes}>{content}</table:table-cell>"


def number(value, attributes=""):
    return cell(f'office:value-type="float" office:value="{value}" {attributes}')


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def table(*rows, attributes='table:name="Data"'):
    return f"<table:table {attributes}>{''.join(rows)}</table:table>"


def sheet_of(*rows, styles=""):
    return only_sheet(ods_package(table(*rows), styles))


def test_values_of_every_kind_are_read():
    sheet = sheet_of(
        row(
            cell('office:value-type="currency" office:value="9.5"', "<text:p>9,50 €</text:p>"),
            cell('office:value-type="date" office:date-value="2024-02-29T18:30:00"'),
            cell('office:value-type="time" office:time-value="PT30H15M00S"'),
            cell('office:value-type="boolean" office:boolean-value="false"'),
            cell("", "<text:p>a &amp; b</text:p>"),
        )
    )
    moments = [dt.datetime(2024, 2, 29, 18, 30), dt.timedelta(hours=30, minutes=15)]
    assert list(values_of(sheet).values()) == [9.5, *moments, False, "a & b"]


def test_marked_up_text_is_read_without_its_comment():
    raised = '<style:style style:name="T" style:family="text"><style:text-properties '
    raised += 'style:text-position="super 58%"/></style:style>'
    comment = "<office:annotation><text:p>Check</text:p></office:annotation>"
    text = '<text:p><text:s text:c="2"/>Area<text:span text:style-name="T">1</text:span></text:p>'
    cells = cell("", f"{comment}{text}<text:p>km</text:p>"), cell("", comment)
    sheet = sheet_of(row(*cells), styles=raised)
    assert (sheet.strings.to_pylist(), raised_texts(sheet)) == (["  Area1\nkm"], ["1"])


def test_repeated_values_are_copied_and_repeated_blanks_are_not():
    blanks = cell('table:number-columns-repeated="16000"', "<text:p> </text:p>")
    twice = number(7, 'table:number-columns-repeated="2"')
    sheet = sheet_of(
        row(cell(), twice, attributes='table:number-rows-repeated="2"'),
        row(blanks, attributes='table:number-rows-repeated="1000000"'),
        row(number(1)),
    )
    assert values_of(sheet) == {"B1": 7, "C1": 7, "B2": 7, "C2": 7, "A1000003": 1}


def test_a_value_repeated_past_the_limit_is_refused():
    cells = number(1, 'table:number-columns-repeated="16000"')
    with pytest.raises(LimitError, match="filled cells"):
        sheet_of(row(cells, attributes='table:number-rows-repeated="1000000"'))


def test_a_cell_takes_its_columns_style_and_the_styles_parent():
    styles = (
        '<style:style style:name="A" style:family="table-cell"><style:text-properties '
        'fo:font-weight="bold"/><style:table-cell-properties fo:background-color="#ddeeff" '
        'fo:border-top="1pt solid #ff0000"/></style:style>'
        '<style:style style:name="B" style:family="table-cell" style:parent-style-name="A">'
        '<style:paragraph-properties fo:margin-left="0.706cm" fo:text-align="end"/></style:style>'
    )
    columns = '<table:table-column/><table:table-column table:default-cell-style-name="B"/>'
    sheet = sheet_of(columns, row(number(1), number(2)), styles=styles)
    style = Style(bold=True, fill_color=0xDDEEFF, top_border=0xFF0000, indent=2, alignment="right")
    assert styles_of(sheet) == {"A1": Style(), "B1": style}


@pytest.mark.parametrize(
    ("kind", "parts", "value", "text"),
    [
        ("percentage", '<n:number n:decimal-places="1"/><n:text> %</n:text>', 0.185, "18.5 %"),
        ("number", '<n:number n:min-integer-digits="5"/>', 417, "00417"),
        (
            "currency",
            '<n:currency-symbol>€</n:currency-symbol><n:number n:grouping="true"/>',
            1234,
            "€1,234",
        ),
        ("date", '<n:month n:textual="true"/><n:text> </n:text><n:year/>', 45351, "Feb 24"),
    ],
)
def test_number_formats_decide_the_text(kind, parts, value, text):
    styles = f'<n:{kind}-style style:name="N">{parts}</n:{kind}-style>'
    styles += '<style:style style:name="A" style:family="table-cell" style:data-style-name="N"/>'
    sheet = sheet_of(row(number(value, 'table:style-name="A"')), styles=styles)
    assert texts_of(sheet) == {"A1": text}


def test_groups_and_hidden_rows_are_marked():
    group = "<table:table-row-group>{}</table:table-row-group>".format
    hidden = row(number(3), attributes='table:visibility="collapse"')
    lines = sheet_of(
        row(number(1)), group(row(number(2)) + group(hidden)), row(number(4))
    ).row_lines
    assert (lines.outline, lines.hidden) == ({1: 1, 2: 2}, {2})


def test_a_formula_is_spelled_as_in_excel_and_computed_from_a_hidden_sheet():
    styles = '<style:style style:name="H" style:family="table">'
    styles += '<style:table-properties table:display="false"/></style:style>'
    formula = cell("""table:formula="of:=SUM([.A1:.B1];[$'My rates'.$A$1])" """)
    hidden = table(row(number(10)), attributes='table:name="My rates" table:style-name="H"')
    workbook = read_workbook(
        ods_package(table(row(number(1), number(2), formula)) + hidden, styles)
    )
    assert formulas_of(workbook.sheets[0]) == {"C1": "SUM(A1:B1,'My rates'!$A$1)"}
    assert (values_of(workbook.sheets[0])["C1"], workbook.hidden_sheets) == (13, ("My rates",))


def test_a_flat_file_is_read_without_the_tables_of_its_charts():
    chart = cell("", f"<draw:frame><draw:object>{table(row(number(9)))}</draw:object></draw:frame>")
    content = zipfile.ZipFile(io.BytesIO(ods_package(table(row(number(1), chart)))))
    flat = content.read("content.xml").replace(b"document-content", b"document")
    flat = flat.replace(
        b" ", b' office:mimetype="application/vnd.oasis.opendocument.spreadsheet" ', 1
    )
    assert values_of(only_sheet(flat)) == {"A1": 1}
