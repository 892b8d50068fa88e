"""Fit corrections to a file, which may be a later edition with other rows and periods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, groupby, product
from typing import Any

import numpy as np

from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet
from cellsense.corrections.columns import Columns, Header
from cellsense.corrections.file import (
    Corrections,
    CorrectionsError,
    CorrectionsSource,
    Landmarks,
    TableCorrection,
)
from cellsense.corrections.names import moved_names
from cellsense.corrections.rows import Rows
from cellsense.corrections.strip import Strip, timeless
from cellsense.structure.hints import STATEMENTS, Caption, Hint
from cellsense.values import Values

Entries = Sequence[tuple[Range, Any]]

_NEAR = 8  # the cells around a caption's former place among which it is looked for


def hints_for(
    corrections: CorrectionsSource, sheets: Sequence[Sheet], *, partial: bool = False
) -> list[list[Hint]]:
    """Give each sheet's hints, moved to where its tables and rows now stand.

    Corrections go to the sheet of their name or, if there is none, to the other sheets that they
    fit. `partial` says that `sheets` are only some of the workbook's, so others may be missed.

    Raises:
        CorrectionsError: The corrections do not fit; the message says what differs.
    """
    if not isinstance(corrections, Corrections):
        corrections = Corrections.load(corrections)
    named = {table.sheet for table in corrections.tables}
    hints: dict[Sheet, list[Hint]] = {sheet: [] for sheet in sheets}
    guess = cache(Values.guess)
    for table in corrections.tables:
        own = [sheet for sheet in sheets if sheet.name == table.sheet]
        others = [sheet for sheet in sheets if sheet.name not in named]
        if not table.landmarks and (partial or len(sheets) > 1):
            others = []
        problem, placed = f"there is no sheet {table.sheet!r}", False
        for sheet in own or others:
            try:
                hints[sheet].append(_fit(table, guess(sheet)))
                placed = True
            except CorrectionsError as error:
                problem = f"in sheet {sheet.name!r}, {error}"
        # What was no table may well be gone.
        if not placed and table.hint.is_table and (own or not partial):
            raise CorrectionsError(f"the corrections to {table.hint.range} do not fit: {problem}")
    for sheet, fitted in hints.items():
        for first, second in combinations((hint.range for hint in fitted), 2):
            if first.overlaps(second):
                raise CorrectionsError(
                    f"the corrections do not fit: in sheet {sheet.name!r}, "
                    f"the tables {first} and {second} would overlap"
                )
    return list(hints.values())


def _fit(table: TableCorrection, values: Values) -> Hint:
    hint, landmarks = table.hint, table.landmarks
    if landmarks is None:
        if not len(values.sheet.cells_in(hint.range)):
            raise CorrectionsError("that range is empty")
        return hint
    header = Header(landmarks.header, hint.range)
    columns = _find_header(header, landmarks, values, hint.range)
    across = hint.range._replace(right=hint.range.left + len(columns.now))
    rows = Rows(Strip(values, across), landmarks, header.depth, columns.shift)
    if not (header.has_words or rows.has_known_row or values.sheet.name == table.sheet):
        raise CorrectionsError("the header has no words to know it by, and no row's label is there")
    bottom = hint.range.bottom + rows.shift if rows.is_unchanged else rows.bottom
    area = across._replace(top=across.top + rows.shift, bottom=bottom)
    mover = _Mover(hint, rows, columns)
    statements: dict[str, Any] = {name: tuple(mover.moved(name)) for name in STATEMENTS}
    return replace(
        hint,
        range=area,
        captions=tuple(_moved_captions(hint, landmarks, values, area)),
        column_names=moved_names(hint.column_names, columns),
        **statements,
    )


def _find_header(header: Header, landmarks: Landmarks, values: Values, table: Range) -> Columns:
    places = header.places(values)
    if landmarks.nth == 1:
        return next(places)
    found = list(places)
    if landmarks.nth <= landmarks.of == len(found):
        return found[landmarks.nth - 1]
    # Others like it have come or gone, but it stands where it stood.
    labels = Strip(values, table).labels
    if landmarks.rows and all(labels.get(r) == mark.label for r, mark in landmarks.rows.items()):
        for columns in found:
            if not columns.shift:
                return columns
    raise CorrectionsError(f"{len(found)} tables have this header, where {landmarks.of} had")


class _Mover:
    """Moves a hint's statements to where their rows and columns now stand."""

    def __init__(self, hint: Hint, rows: Rows, columns: Columns) -> None:
        self._hint, self._rows, self._columns = hint, rows, columns

    def moved(self, name: str) -> Iterator[tuple[Range, Any]]:
        """Give the entries of one of the hint's `STATEMENTS`."""
        entries: Entries = getattr(self._hint, name)
        for area, setting in entries:
            if self._rows.is_blank(area):
                continue
            alike = [other for other, same in entries if same == setting]
            if name == "parents" and setting is not None:
                downs, setting = [self._rows.section(area, setting)], self._rows.row(setting)
            else:
                downs = self._down(area, alike, grows=_grows(name, area, setting))
            for (top, bottom), (left, right) in product(downs, self._across(area, alike)):
                yield Range(top, left, bottom, right), setting

    def _down(self, area: Range, alike: list[Range], *, grows: bool) -> list[tuple[int, int]]:
        if area.height > 1:
            return [self._rows.run(area, grows=grows)]
        stated = {other.top for other in alike if (other.height, other[1::2]) == (1, area[1::2])}
        return [(row, row + 1) for row in self._rows.each(area.top, stated)]

    def _across(self, area: Range, alike: list[Range]) -> list[tuple[int, int]]:
        columns = self._columns
        if not columns.is_resized:
            return [(area.left, area.right)]
        if area.width > 1:
            found = enumerate(columns.covering(area.left, area.right))
            runs = ([c for _, c in run] for _, run in groupby(found, lambda p: p[1] - p[0]))
            return [(run[0], run[-1] + 1) for run in runs]
        # Where every period's column was corrected alike, so is that of a new period.
        stated = {c for other in alike if other[::2] == area[::2] for c in range(*other[1::2])}
        is_general = columns.alike(area.left) <= stated
        moved = columns.covering(area.left, area.right) if is_general else columns.same(area.left)
        return [(column, column + 1) for column in moved]


def _grows(name: str, area: Range, setting: object) -> bool:
    """Say whether a statement is about a run down a column, which takes in the rows added to it."""
    if name in ("totals", "summaries"):
        return area.height > area.width
    return name != "run_ons" and setting not in (Role.COLUMN_HEADER, Role.SECTION)


def _moved_captions(
    hint: Hint, landmarks: Landmarks, values: Values, table: Range
) -> Iterator[tuple[Range, Caption]]:
    """Find each caption by its words, or else as far from the table as it was."""
    sheet, old = values.sheet, hint.range
    for area, kind in hint.captions:
        is_above = area.top < old.bottom
        down = table.top - old.top if is_above else table.bottom - old.bottom
        for (row, column), text in landmarks.captions.items():
            if not area.holds(row, column):
                continue
            # One at the table's right edge moves with that edge.
            across = {column, column + (table.right - old.right) * (column >= old.right - 1)}
            is_beside = sheet.rows < table.bottom if is_above else sheet.rows >= table.bottom
            is_outside = (sheet.rows < table.top) | (sheet.rows >= table.bottom)
            is_outside |= (sheet.columns < table.left) | (sheet.columns >= table.right)
            cells = np.flatnonzero(is_beside & is_outside & np.isin(sheet.columns, list(across)))
            cells = cells[np.argsort(abs(sheet.rows[cells] - row - down), kind="stable")][:_NEAR]
            near: list[int] = cells.tolist()
            found = [c for c in near if timeless(values.label(c)) == timeless(text)] or [
                c for c in near if sheet.rows[c] == row + down and values.kinds[c] == Kind.TEXT
            ]
            for top, left in ((int(sheet.rows[c]), int(sheet.columns[c])) for c in found[:1]):
                yield Range(top, left, top + 1, left + 1), kind
