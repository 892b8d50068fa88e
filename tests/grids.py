"""Small sheets with their structure stated, so that the decoder is tested apart from the model."""

from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.core.sheet import Style
from cellsense.readers.builder import SheetBuilder
from cellsense.structure import Hint, analyse, load_model
from cellsense.table import Table


def sheet_of(rows, *, merges=(), bold=(), formulas=None):
    """Build a sheet. `bold` lists rows from 1, and `formulas` go by address."""
    builder = SheetBuilder("Sheet")
    formulas = {Range.parse(ref)[:2]: text for ref, text in (formulas or {}).items()}
    for row, cells in enumerate(rows):
        for column, value in enumerate(cells):
            style = Style(bold=row + 1 in bold)
            builder.add(row, column, value, style=style, formula=formulas.get((row, column)))
    for merge in merges:
        builder.merge(Range.parse(merge))
    return builder.build()


def stated(rows, *, header_rows=1, header_columns=1, sections=(), totals=(), **looks):
    """Read rows as one table whose headers, and section rows from 1, are given."""
    width = max(map(len, rows))
    roles = tuple((Range(row - 1, 0, row, width), Role.SECTION) for row in sections)
    marks = tuple((Range.parse(area), is_total) for area, is_total in totals)
    hint = Hint(Range(0, 0, len(rows), width), header_rows, header_columns, roles, marks)
    return Table(analyse(sheet_of(rows, **looks), load_model(), [hint])[0], "t")


def row_paths(table):
    return list(dict.fromkeys(fact.row_path for fact in table.facts()))


def column_paths(table):
    return list(dict.fromkeys(fact.column_path for fact in table.facts()))


def total_refs(table):
    return [fact.ref for fact in table.facts() if fact.is_total]
