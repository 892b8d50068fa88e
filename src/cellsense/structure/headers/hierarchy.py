"""Finds each row's parent, from sections, indentation, emphasis and totals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.structure.headers.outline import Outline
from cellsense.structure.layout import Total
from cellsense.text.cues import Cue

_MOST_DEPTH = 12
Spans = dict[int, tuple[int, int]]


def find_parents(outline: Outline, totals: Sequence[Total]) -> Ints:
    """Give the place in the outline of each row's parent, or -1."""
    count = len(outline.rows)
    if not count:
        return outline.rows
    if outline.is_upward:
        turned = replace(
            outline,
            indents=outline.indents[::-1],
            cues=outline.cues[::-1],
            is_bold=np.zeros(count, bool),
        )
        parents = np.array(_Walk(turned, {}).parents()[::-1])
        return np.where(parents >= 0, count - 1 - parents, -1)
    spans = _spans(outline, totals)
    has_heads = any(first > place for place, (first, _) in spans.items())
    if (
        has_heads
        or (outline.indents != outline.indents[0]).any()
        or outline.is_section.any()
        or outline.is_bold[0]
    ):
        return np.array(_Walk(outline, spans).parents())
    return np.full(count, -1)


def _spans(outline: Outline, totals: Sequence[Total]) -> Spans:
    """Give the places of the first and last row that each total covers, through its subtotals."""
    found = []
    for total in totals:
        if len(total.parts) and (total.adds_up or total.parts[0] < total.line):
            lines = total.line, total.parts[0], total.parts[-1]
            place, first, last = np.minimum(
                outline.rows.searchsorted(lines), len(outline.rows) - 1
            ).tolist()
            is_run = abs(place - first) <= abs(last - first) + 3
            if outline.rows[place] == total.line and is_run and first != place:
                found.append((max(place, last) - min(place, first), place, first, last))
    spans: Spans = {}
    for _, place, first, last in sorted(found):
        first, last = min((first, *spans.get(first, ()))), max((last, *spans.get(last, ())))
        spans[place] = first, last
    return spans


class _Walk:
    """Goes down the rows with a stack of those that may still gain children."""

    def __init__(self, outline: Outline, spans: Spans) -> None:
        self.indents: list[int] = outline.indents.tolist()
        self.is_section: list[bool] = outline.is_section.tolist()
        self.is_bold: list[bool] = outline.is_bold.tolist()
        self.cues: list[int] = outline.cues.tolist()
        self.spans = spans
        self.closers = {place for place, (first, _) in spans.items() if first < place}
        # In a table that does not open with a bold row, bold rows are results and not headings.
        self.bold_heads = bool(outline.is_bold[~outline.is_section][:1].any())
        # Sums alone make a hierarchy only where nothing else shows one.
        self.sums_head = not np.ptp(outline.indents) and len(spans) - len(self.closers) > 1
        self.stack: list[int] = []
        self.found: list[int] = []

    def parents(self) -> list[int]:
        """Place every row."""
        stack = self.stack
        for row in range(len(self.indents)):
            if row in self.closers:
                self._close(row)
                continue
            while stack and not self._is_under(row, stack[-1]):
                stack.pop()
            self.found.append(stack[-1] if stack else -1)
            is_bare_total = self.cues[row] & Cue.TOTAL_ALONE and not self.is_section[row]
            if len(stack) < _MOST_DEPTH and not is_bare_total:
                stack.append(row)
        return self.found

    def _close(self, row: int) -> None:
        """Place a total that follows its parts: beside them, however it is indented."""
        stack, first = self.stack, self.spans[row][0]
        while stack and not self._holds(stack[-1], first):
            stack.pop()
        self.found.append(stack[-1] if stack else -1)
        # The total of a whole section ends it.
        is_whole = stack[-1:] == [first - 1] and self.is_section[first - 1]
        if (
            is_whole
            and self.cues[row] & Cue.TOTAL_WORD
            and self.indents[first] == self.indents[first - 1]
        ):
            stack.pop()

    def _holds(self, head: int, row: int) -> bool:
        row = self.found[row]
        while row > head:
            row = self.found[row]
        return row == head

    def _is_under(self, row: int, head: int) -> bool:
        indents, is_section, is_bold = self.indents, self.is_section, self.is_bold
        if indents[row] != indents[head]:
            return indents[row] > indents[head]
        if is_section[head] and is_section[row]:
            return self._is_subsection(row, head)
        if is_section[head]:
            # A section whose rows are indented ends where the indentation does.
            return head + 1 == row or indents[head + 1] <= indents[head]
        if head in self.spans and row > self.spans[head][1] and indents[head + 1] > indents[head]:
            return False  # past the indented rows that it sums
        if is_bold[head] != is_bold[row]:
            return is_bold[head] and (self.bold_heads or head in self.spans)
        return self.sums_head and head in self.spans and row <= self.spans[head][1]

    def _is_subsection(self, row: int, head: int) -> bool:
        """Of two sections in a row the first is the outer, until another such pair comes."""
        if self.is_bold[head] != self.is_bold[row]:
            return self.is_bold[head]
        return head + 1 == row or (self._starts_pair(head) and not self._starts_pair(row))

    def _starts_pair(self, row: int) -> bool:
        after = row + 1
        is_section = after < len(self.indents) and self.is_section[after]
        return is_section and self.indents[after] == self.indents[row]
