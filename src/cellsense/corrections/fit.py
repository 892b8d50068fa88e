"""Fit corrections to a file, which may be a later edition with other rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from cellsense.core.cells import Role
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import Sheet
from cellsense.corrections.column_band import Strip, header_depth, timeless
from cellsense.corrections.file import (
    Corrections,
    CorrectionsError,
    CorrectionsSource,
    Landmarks,
    TableCorrection,
)
from cellsense.structure.hints import Hint
from cellsense.values import Values

Setting = TypeVar("Setting", Role, bool)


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
    for table in corrections.tables:
        own = [sheet for sheet in sheets if sheet.name == table.sheet]
        others = [sheet for sheet in sheets if sheet.name not in named]
        if not table.landmarks and (partial or len(sheets) > 1):
            others = []
        problem, placed = f"there is no sheet {table.sheet!r}", False
        for sheet in own or others:
            try:
                hints[sheet].append(_fit(table, sheet))
                placed = True
            except CorrectionsError as error:
                problem = f"in sheet {sheet.name!r}, {error}"
        if not placed and (own or not partial):
            raise CorrectionsError(f"the corrections to {table.hint.range} do not fit: {problem}")
    for sheet, fitted in hints.items():
        for first, second in combinations((hint.range for hint in fitted), 2):
            if first.overlaps(second):
                raise CorrectionsError(
                    f"the corrections do not fit: in sheet {sheet.name!r}, "
                    f"the tables {first} and {second} would overlap"
                )
    return list(hints.values())


def _fit(table: TableCorrection, sheet: Sheet) -> Hint:
    hint = table.hint
    if table.landmarks is None:
        if not len(sheet.cells_in(hint.range)):
            raise CorrectionsError("that range is empty")
        return hint
    rows = _Rows(Strip(sheet, Values.guess(sheet), hint.range), table.landmarks)
    return replace(
        hint,
        range=hint.range._replace(top=hint.range.top + rows.shift, bottom=rows.bottom),
        roles=rows.move_all(hint.roles),
        totals=rows.move_all(hint.totals),
    )


class _Rows:
    """Where the rows of a corrected table stand in the file at hand."""

    def __init__(self, strip: Strip, landmarks: Landmarks) -> None:
        self._strip, self._landmarks, self._old = strip, landmarks, strip.table
        depth = header_depth(landmarks.header, self._old)
        self._old_body = self._old.top + depth
        self._old_last = max(landmarks.rows, default=self._old_body - 1)
        self.shift = self._find_header()
        self._body = self._old_body + self.shift
        for (row, column), text in strip.flanks(self._old.top + self.shift, max(depth, 1)).items():
            if (row - self.shift, column) not in landmarks.header:
                raise CorrectionsError(f"{format_ref(row, column)} heads a new column, {text!r}")
        self.bottom = self._find_bottom()

    def _find_header(self) -> int:
        header, nth, of = self._landmarks.header, self._landmarks.nth, self._landmarks.of
        shifts = self._strip.shifts(header)
        if shifts and (nth == 1 or nth <= of == len(shifts)):
            return shifts[nth - 1]
        if shifts:
            raise CorrectionsError(f"{len(shifts)} tables have this header, where {of} had")
        for (row, column), text in header.items():
            (found,) = self._strip.texts(np.array([row]), column)
            if text and timeless(found) != timeless(text):
                holds = f"holds {found!r}" if found else "is blank"
                raise CorrectionsError(
                    f"no rows match the header: {format_ref(row, column)} {holds}, not {text!r}"
                )
        raise CorrectionsError("no rows match the header")

    def _find_bottom(self) -> int:
        """Follow the table down to the row that came after it, or else to a run of blank rows."""
        strip, landmarks = self._strip, self._landmarks
        end = strip.sheet.bounds.bottom
        filled = strip.filled_rows[strip.filled_rows >= self._body]
        after = landmarks.next_row and strip.find(landmarks.next_row, self._body, end)
        if after is not None:
            filled = filled[filled < after]
        last_mark = landmarks.rows.get(self._old_last)
        last = last_mark and strip.find(last_mark, self._body, end if after is None else after)
        is_new = filled > (-1 if last is None else last)
        is_apart = is_new & (np.diff(filled, prepend=self._body - 1) > landmarks.blank_rows + 1)
        filled = filled[~np.logical_or.accumulate(is_apart)]
        while len(filled) and filled[-1] != last and strip.is_note(int(filled[-1])):
            filled = filled[:-1]
        touched = landmarks.gap <= landmarks.blank_rows and landmarks.next_row
        if touched and after is None and filled[-1:].tolist() != [last]:
            raise CorrectionsError(
                f"the table's end is not found: {touched.label!r} used to follow it"
            )
        self._last = int(filled[-1]) if len(filled) else self._body - 1
        # A merged cell can reach below the last filled row.
        area = self._old._replace(top=self._old.top + self.shift, bottom=end + self._old.height)
        merges = strip.sheet.merges_in(area)
        return int(merges[merges[:, 0] <= self._last, 2].max(initial=self._last + 1))

    def move_all(
        self, entries: tuple[tuple[Range, Setting], ...]
    ) -> tuple[tuple[Range, Setting], ...]:
        """Move corrected ranges to their rows' new places."""
        return tuple(
            (area._replace(top=top, bottom=bottom), setting)
            for area, setting in entries
            for top, bottom in self._move(area, setting, entries)
        )

    def _move(
        self, area: Range, setting: Setting, entries: tuple[tuple[Range, Setting], ...]
    ) -> list[tuple[int, int]]:
        if area.bottom <= self._old_body:
            return [(area.top + self.shift, area.bottom + self.shift)]
        marks = self._landmarks.rows
        rows = sorted(row for row in marks if area.top <= row < area.bottom)
        if not rows:
            return []  # blank rows, to which no setting makes a difference
        if area.height == 1:
            # Where every row with a label was corrected alike, so is each new row with it.
            mark = marks[area.top]
            alike = {
                other.top
                for other, same in entries
                if (other.height, other.left, other.right, same) == (1, *area[1::2], setting)
                and other.top in marks
                and marks[other.top].label == mark.label
            }
            found = self._strip.rows_labelled(mark.label, self._body, self.bottom)
            if len(alike) != mark.of or len(found) in (0, mark.of):
                found = [self._row(area.top)]
            return [(row, row + 1) for row in found]
        starts_at_top = area.top <= self._old_body + self._landmarks.blank_rows and not any(
            row < area.top for row in marks
        )
        top = area.top + self.shift if starts_at_top else self._row(rows[0])
        following = [row for row in marks if row >= area.bottom]
        if setting in (Role.COLUMN_HEADER, Role.SECTION):
            bottom = self._row(rows[-1]) + 1
        else:  # a run down a column takes in the rows that were added to it
            bottom = self._row(min(following)) if following else self.bottom
        if bottom <= top:
            raise CorrectionsError(f"the rows of {area} have changed their order")
        return [(top, bottom)]

    def _row(self, old: int) -> int:
        mark, strip = self._landmarks.rows[old], self._strip
        row = strip.find(mark, self._body, self.bottom)
        if row is not None:
            return row
        last_label = strip.labels.get(self._last, "")
        if old == self._old_last and timeless(last_label) == timeless(mark.label):
            return self._last
        count = len(strip.rows_labelled(mark.label, self._body, self.bottom))
        raise CorrectionsError(f"{count} rows are labelled {mark.label!r}, where {mark.of} were")
