"""Write small documents for the tests, and read sheets back as plain lists."""

import numpy as np

from benchmarks.writers import relationships, zipped
from cellsense.core.ranges import Range
from cellsense.readers.grid import sheet_from_grid
from cellsense.values import Values

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def texts(sheet):
    """Give the text of each cell, by address."""
    cells = range(len(sheet))
    return dict(zip(map(sheet.ref, cells), Values.guess(sheet).texts(cells), strict=True))


def merges(sheet):
    return sorted(str(Range(*area)) for area in sheet.merges.tolist())


def styles(sheet):
    return {sheet.ref(cell): sheet.styles[style] for cell, style in enumerate(sheet.style_ids)}


def by_column(sheet, header_rows=0):
    """Judge a sheet whose data run down its columns."""
    return Values.guess(sheet).judged(np.where(sheet.rows >= header_rows, sheet.columns, -1))


def column(*cells):
    """Give the values of one column of data."""
    values = by_column(sheet_from_grid([[cell] for cell in cells]))
    return [values.value(cell) for cell in range(len(cells))]


def docx(body, **parts):
    """Package a body, with parts such as `styles` and `footnotes`."""
    contents = {"document": f"<w:body>{body}</w:body>", **parts}
    return zipped(
        {
            "_rels/.rels": relationships([("officeDocument", "word/document.xml")]),
            "word/_rels/document.xml.rels": relationships((name, f"{name}.xml") for name in parts),
            **{
                f"word/{name}.xml": f'<w:{name} xmlns:w="{WORD}">{content}</w:{name}>'
                for name, content in contents.items()
            },
        }
    )


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    runs = content if content.startswith("<") else run(content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def word_cell(content, properties=""):
    blocks = content if content.startswith(("<w:p>", "<w:tbl>")) else paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{blocks}</w:tc>"


def word_table(*rows):
    def element(cell):
        return cell if cell.startswith(("<w:tc>", "<w:trPr>", "<w:sdt>")) else word_cell(cell)

    lines = (f"<w:tr>{''.join(map(element, row))}</w:tr>" for row in rows)
    return f"<w:tbl>{''.join(lines)}</w:tbl>"
