"""Small tables whose headers are stated, for tests of what comes after the structure model."""

from cellsense.core.sheet import Workbook
from cellsense.document import Document
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure import Hint, analyse, load_model


def stated_layout(rows, merges=(), *, header_rows=1, header_columns=1, name="Sheet1", **hints):
    sheet = sheet_from_grid(rows, merges, name=name)
    hint = Hint(hints.pop("range", sheet.bounds), header_rows, header_columns, **hints)
    return analyse(sheet, load_model(), [hint])[0]


def document_of(*layouts):
    return Document("test", Workbook(tuple(layout.sheet for layout in layouts)), layouts)
