"""The texts that stand for a table's rows and columns before RCI's classifiers (section 4.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, takewhile
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.papers.samples import COLUMNS, ROWS
from cellsense.training.example import COLUMN_ATTRIBUTE, COLUMN_INDEX, ROW_ATTRIBUTE, ROW_INDEX

_VALUE_LENGTH = 200
_ATTRIBUTES = {COLUMN_ATTRIBUTE, ROW_ATTRIBUTE}
_INDEXES = {COLUMN_INDEX, ROW_INDEX}
# By axis: the index and the attribute that head a line's cells from outside the line.
_CROSSING = {ROWS: (COLUMN_INDEX, COLUMN_ATTRIBUTE), COLUMNS: (ROW_INDEX, ROW_ATTRIBUTE)}


class Marks(NamedTuple):
    """The delimiters of a line's text."""

    between_headers: str
    before_value: str
    between_cells: str
    # By axis, what opens a line of attributes alone: all of the crossing kind, or mixed.
    prefixes: tuple[tuple[str, str], ...] = (("", ""), ("", ""))


# The authors' code and their paper use different marks.
CODE_MARKS = Marks(
    " ", "：", "*", (("列属性：", "混合属性构成的行："), ("行属性：", "混合属性构成的列："))
)
PAPER_MARKS = Marks(" - ", " : ", " | ")


@dataclass(frozen=True, eq=False)
class TypedTable:
    """A table whose cells have header types, predicted or true."""

    cell_ids: Ints  # [rows, columns]
    texts: Sequence[str]  # by cell
    types: Ints  # by cell: positions in HEADER_TYPES

    def lines(self, axis: int) -> list[list[int]]:
        """Give the cells of each row or column, a merged cell in each of its slots."""
        lines: list[list[int]] = (self.cell_ids.T if axis == COLUMNS else self.cell_ids).tolist()
        return lines

    def text(self, cell: int) -> str:
        """Give a cell's text, trimmed and cut short."""
        return self.texts[cell].strip()[:_VALUE_LENGTH]


def original_texts(table: TypedTable, axis: int, marks: Marks = CODE_MARKS) -> list[str]:
    """Write lines as Glass et al. do, taking the first row for the only header."""
    return _vertical_texts(
        [list(map(table.text, row)) for row in table.lines(ROWS)], 1, axis, marks
    )


def ait_texts(table: TypedTable, axis: int, marks: Marks = CODE_MARKS) -> list[str]:
    """Write lines as Katsis et al. do: stacked column headers are flattened into one.

    Row headers stay as cells of their rows. Neither paper says how the header rows are found in
    IM-TQA; here they are the rows that the top left cell spans.
    """
    depth = int(np.sum(table.cell_ids[:, 0] == table.cell_ids[0, 0]))
    rows = [list(map(table.text, row)) for row in table.lines(ROWS)]
    return _vertical_texts(rows, depth, axis, marks)


def header_texts(
    table: TypedTable, axis: int, marks: Marks = CODE_MARKS, *, without: Sequence[int] = ()
) -> list[str]:
    """Write each cell of a line after its nearest index and attribute, less the types `without`."""
    attribute = _CROSSING[axis][1]
    kinds = [kind for kind in _CROSSING[axis] if kind not in without]
    crossing_lines, written = table.lines(1 - axis), []
    for position, line in enumerate(table.lines(axis)):
        filled = [(cell, i) for i, cell in enumerate(line) if table.text(cell)]
        present = {table.types[cell] for cell, _ in filled}
        if present and present <= _ATTRIBUTES:
            prefix = marks.prefixes[axis][present != {attribute}]
            written.append(prefix + _join(marks.between_cells, [table.text(c) for c, _ in filled]))
            continue
        parts = []
        for cell, i in filled:
            if table.types[cell] not in _ATTRIBUTES:
                before = [other for other in crossing_lines[i][:position] if other != cell]
                headers = [text for kind in kinds for text in _nearest(table, before, kind)]
                header = _join(marks.between_headers, headers)
                parts.append((header and header + marks.before_value) + table.text(cell))
            elif table.types[cell] != attribute:
                parts.append(table.text(cell))
        written.append(_join(marks.between_cells, parts))
    return written


class Form(NamedTuple):
    """A way to write lines, and the cell types that it reads: "predicted", "oracle" or None."""

    write: Callable[[TypedTable, int], list[str]]
    types: str | None = None


def _without(*kinds: int) -> Form:
    return Form(partial(header_texts, without=kinds), "oracle")


FORMS = {
    "original": Form(original_texts),
    "ait": Form(ait_texts),
    "predicted": Form(header_texts, "predicted"),
    "oracle": Form(header_texts, "oracle"),
    "no-column-attribute": _without(COLUMN_ATTRIBUTE),
    "no-row-attribute": _without(ROW_ATTRIBUTE),
    "no-column-index": _without(COLUMN_INDEX),
    "no-row-index": _without(ROW_INDEX),
    "no-attributes": _without(*_ATTRIBUTES),
    "no-indexes": _without(*_INDEXES),
    "no-headers": _without(*_ATTRIBUTES, *_INDEXES),
}


def _vertical_texts(rows: list[list[str]], depth: int, axis: int, marks: Marks) -> list[str]:
    columns = list(zip(*rows, strict=True))
    headers = [_join(marks.between_headers, column[:depth]) for column in columns]
    if axis == COLUMNS:
        pairs = zip(headers, columns, strict=True)
        return [marks.between_cells.join([header, *column[depth:]]) for header, column in pairs]
    return [marks.between_cells.join(row) for row in rows[:depth]] + [
        marks.between_cells.join(map(marks.before_value.join, zip(headers, row, strict=True)))
        for row in rows[depth:]
    ]


def _nearest(table: TypedTable, before: list[int], kind: int) -> list[str]:
    """Go back to the nearest header of a kind, and give its unbroken run in reading order."""
    found = dropwhile(lambda cell: table.types[cell] != kind, reversed(before))
    return [table.text(c) for c in takewhile(lambda cell: table.types[cell] == kind, found)][::-1]


def _join(mark: str, texts: Sequence[str]) -> str:
    return mark.join(filter(None, dict.fromkeys(texts)))
