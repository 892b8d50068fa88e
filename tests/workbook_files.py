"""Builds small workbooks from their raw parts, and lists what was read from them."""

import io

import xlsxwriter

from benchmarks.writers import relationships, zipped
from cellsense.readers import read_workbook
from cellsense.values import Values

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def xlsx_of_parts(sheet, *, strings=None, styles=None):
    parts = {
        "_rels/.rels": relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": '<workbook><sheets><sheet name="Data" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationships(
            [("worksheet", "/xl/a.xml"), ("sharedStrings", "text.xml"), ("styles", "look.xml")]
        ),
        "xl/a.xml": sheet,
        "xl/text.xml": strings and f"<sst>{strings}</sst>",
        "xl/look.xml": styles and f"<styleSheet>{styles}</styleSheet>",
    }
    return zipped({name: content for name, content in parts.items() if content})


def xlsx_of_rows(rows, after="", **parts):
    sheet = f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{after}</worksheet>'
    return xlsx_of_parts(sheet, **parts)


def written(fill, **options):
    """Give the xlsx file that `fill(book, sheet)` writes with XlsxWriter."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        fill(book, book.add_worksheet("Data"))
    return file.getvalue()


def only_sheet(data):
    [sheet] = read_workbook(data).sheets
    return sheet


def values_of(sheet):
    values = Values.guess(sheet)
    return {sheet.ref(cell): values.value(cell) for cell in range(len(sheet))}


def texts_of(sheet):
    values = Values.guess(sheet)
    return {sheet.ref(cell): values.text(cell) for cell in range(len(sheet))}


def formulas_of(sheet):
    return {sheet.ref(cell): formula for cell, formula in sheet.formulas.items()}


def styles_of(sheet):
    return {sheet.ref(cell): sheet.styles[index] for cell, index in enumerate(sheet.style_ids)}


def raised_texts(sheet):
    return [
        sheet.strings[index].as_py()[start:stop]
        for index, runs in sheet.superscripts.items()
        for start, stop in runs
    ]
