"""A labelled sheet, in the one form that every source of structure labels is loaded into."""

import zlib
from dataclasses import dataclass

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, HEADER_TYPES, OUTSIDE, ROW_HEADER, TableKind
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.structure.layout import Layout

UNKNOWN = -1
# Some sources only narrow a slot's zone down to a few.
ANY_HEADER, STUB_OR_DATA, STUB_OR_SECTION, NOT_TITLE = range(OUTSIDE + 1, OUTSIDE + 5)
_, COLUMN_ATTRIBUTE, ROW_ATTRIBUTE, COLUMN_INDEX, ROW_INDEX = range(len(HEADER_TYPES))
# The role of each header type: an attribute and an index are both headers.
ROLES_OF_TYPES = (DATA, COLUMN_HEADER, ROW_HEADER, COLUMN_HEADER, ROW_HEADER)
LABELS = ("zones", "header_types", "field_roles", "total_rows", "total_columns")


@dataclass(frozen=True, eq=False)
class Example:
    """A sheet with the labels that its source has.

    Label arrays are int8 [rows, columns] from A1, and all of one shape that covers every cell. A
    merged cell's label fills its slots. None, or UNKNOWN in a slot, is a label that is not known.
    """

    source: str
    name: str
    sheet: Sheet
    ranges: tuple[Range, ...] | None = None  # headers and body, without titles and notes
    zones: Ints | None = None  # a role, TITLE (unit lines too), NOTE or OUTSIDE
    header_types: Ints | None = None
    field_roles: Ints | None = None
    total_rows: Ints | None = None  # 1 on the label and values of a row that sums other rows
    total_columns: Ints | None = None  # 1 on the header and values of a column that sums others
    kind: TableKind | None = None  # where the sheet has one table
    layouts: tuple[Layout, ...] = ()  # where the whole structure is known


def is_held_out(example: Example) -> bool:
    """Keep a quarter of the files of the sources that have no test split out of training."""
    return (
        example.source in ("wtq", "saus", "aggrecol") and not zlib.crc32(example.name.encode()) % 4
    )
