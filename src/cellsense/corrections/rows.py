"""Finds a corrected table's rows in another file, which may have more or fewer."""

from functools import cached_property

import numpy as np

from cellsense.core.ranges import Range
from cellsense.corrections.file import CorrectionsError, Landmarks
from cellsense.corrections.strip import Strip, timeless


class Rows:
    """Where a table's rows stand, once its header of `depth` rows has moved down by `shift`."""

    def __init__(self, strip: Strip, landmarks: Landmarks, depth: int, shift: int) -> None:
        self._strip, self._landmarks, self._old = strip, landmarks, strip.table
        self._marks = landmarks.rows
        self.shift = shift
        self.old_body = self._old.top + depth
        self._old_last = max(self._marks, default=self.old_body - 1)
        self._body = self.old_body + shift
        self._last = self._find_last()
        self.bottom = self._find_bottom()

    def _find_last(self) -> int:
        """Follow the table down to the row that came after it, or else to a run of blank rows."""
        strip, landmarks = self._strip, self._landmarks
        end = strip.sheet.bounds.bottom
        filled = strip.filled_rows[strip.filled_rows >= self._body]
        after = landmarks.next_row and strip.find(landmarks.next_row, self._body, end)
        if after is not None:
            filled = filled[filled < after]
        last_mark = self._marks.get(self._old_last)
        last = last_mark and strip.find(last_mark, self._body, end if after is None else after)
        is_new = filled > (-1 if last is None else last)
        is_apart = is_new & (np.diff(filled, prepend=self._body - 1) > landmarks.blank_rows + 1)
        filled = filled[~np.logical_or.accumulate(is_apart)]
        while len(filled) and filled[-1] != last and strip.is_caption(int(filled[-1])):
            filled = filled[:-1]
        touched = landmarks.gap <= landmarks.blank_rows and landmarks.next_row
        if touched and after is None and filled[-1:].tolist() != [last]:
            raise CorrectionsError(
                f"the table's end is not found: {touched.label!r} used to follow it"
            )
        return int(filled[-1]) if len(filled) else self._body - 1

    def _find_bottom(self) -> int:
        """Take in a merged cell that reaches below the last filled row."""
        end = self._strip.sheet.bounds.bottom + self._old.height
        merges = self._strip.sheet.merges_in(self._old._replace(top=self._last, bottom=end))
        return int(merges[merges[:, 0] <= self._last, 2].max(initial=self._last + 1))

    @cached_property
    def _found(self) -> dict[int, int]:
        """The rows with a mark that are still there, by their former places."""
        strip = self._strip
        found = {old: strip.find(m, self._body, self.bottom) for old, m in self._marks.items()}
        last = self._marks.get(self._old_last)
        if last and found[self._old_last] is None:
            is_same = timeless(strip.labels.get(self._last, "")) == timeless(last.label)
            found[self._old_last] = self._last if is_same else None
        return {old: row for old, row in found.items() if row is not None}

    @property
    def has_known_row(self) -> bool:
        """Whether any of the rows with a mark is there."""
        return bool(self._found)

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether all the rows with a mark have moved as the header has."""
        expected = {old: old + self.shift for old in self._marks}
        return self._last == self._old_last + self.shift and self._found == expected

    def row(self, old: int) -> int:
        """Give one row's place."""
        if old < self.old_body or self.is_unchanged:
            return old + self.shift
        if old in self._found:
            return self._found[old]
        if old not in self._marks:
            raise CorrectionsError(f"the rows have changed, and row {old + 1} has no landmark")
        mark = self._marks[old]
        count = len(self._strip.rows_labelled(mark.label, self._body, self.bottom))
        raise CorrectionsError(f"{count} rows are labelled {mark.label!r}, where {mark.of} were")

    def each(self, old: int, alike: set[int]) -> list[int]:
        """Give a row's place or, if all with its label are among `alike`, each with the label."""
        if mark := self._marks.get(old):
            stated = sum(self._marks[row].label == mark.label for row in alike & {*self._marks})
            found = self._strip.rows_labelled(mark.label, self._body, self.bottom)
            if stated == mark.of and len(found) not in (0, mark.of):
                return found
        return [self.row(old)]

    def run(self, area: Range, *, grows: bool) -> tuple[int, int]:
        """Give the bounds of some rows. A run that `grows` takes in those added at its ends."""
        return _ordered(area, self._start(area, grows), self._stop(area, grows))

    def section(self, area: Range, head: int) -> tuple[int, int]:
        """Give the bounds of the rows under `head`, with those added up to the next caption."""
        parent, stop = self.row(head), self._stop(area, True)
        top = parent + 1 if area.top == head + 1 else self._start(area, True)
        if not self.is_unchanged:
            known = (row for old, row in self._found.items() if area.top <= old < area.bottom)
            last = max((row for row in known if row < stop), default=top)
            stop = next((r for r in range(last + 1, stop) if self._strip.is_caption(r)), stop)
        _ordered(area, parent + 1, stop)
        return _ordered(area, top, stop)

    def _inside(self, area: Range) -> list[int]:
        inside = [row for row in sorted(self._marks) if area.top <= row < area.bottom]
        return inside or [area.top, area.bottom - 1]

    def _start(self, area: Range, grows: bool) -> int:
        above = max((row for row in self._marks if row < area.top), default=None)
        is_first = above is None and area.top <= self.old_body + self._landmarks.blank_rows * grows
        if is_first or area.top < self.old_body or self.is_unchanged:
            return area.top + self.shift
        first = self._inside(area)[0]
        if grows and first not in self._found and above == area.top - 1:
            return self.row(area.top - 1) + 1
        return self.row(first)

    def _stop(self, area: Range, grows: bool) -> int:
        if area.bottom <= self.old_body or self.is_unchanged:
            return area.bottom + self.shift
        below = min((row for row in self._marks if row >= area.bottom), default=None)
        if grows and below is None:
            return self.bottom
        if grows and below in self._found:
            return self._found[below]
        return self.row(self._inside(area)[-1]) + 1

    def is_blank(self, area: Range) -> bool:
        """Say whether some rows of the body held nothing, so that no statement matters."""
        is_marked = any(area.top <= row < area.bottom for row in self._marks)
        return area.top >= self.old_body and not is_marked and not self.is_unchanged


def _ordered(area: Range, top: int, bottom: int) -> tuple[int, int]:
    if bottom <= top:
        raise CorrectionsError(f"the rows of {area} have changed their order")
    return top, bottom
