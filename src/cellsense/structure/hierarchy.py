"""Finds each row's parent, from sections, indentation, outline levels, numbering and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsense.arrays import Bools, Ints
from cellsense.layout import Total
from cellsense.structure.cues import Cue, cues_of, leading_spaces, total_cues, typed_texts
from cellsense.values import Values

_SPACES_AN_INDENT = 2
_MOST_DEPTH = 12
_DOTTED = re.compile(r"\s*(?:[A-Z]{1,3}\.)?\d{1,2}((?:\.\d{1,2})*)\.?\s+\D")
_CHINESE_LEVELS = [
    re.compile(pattern)
    for pattern in (
        r"\s*[一二三四五六七八九十]+、",
        r"\s*[(（][一二三四五六七八九十]+[)）]",
        r"\s*\d+[.、．]\D",
    )
]
_MOST_NUMBERED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Outline:
    """How each labelled row of a table looks, in order."""

    rows: Ints
    labels: Ints  # cells
    is_section: Bools
    indents: Ints
    is_bold: Bools
    cues: Ints


def read_outline(
    values: Values, rows: Ints, labels: Ints, is_section: Bools, offsets: Ints
) -> Outline:
    """Measure the labels of `rows`. `offsets` count the columns that each label is set in by."""
    sheet = values.sheet
    texts, places = typed_texts(values, labels)
    style_ids = sheet.style_ids[labels]
    indents = np.array([style.indent for style in sheet.styles])[style_ids] * _SPACES_AN_INDENT
    indents += np.array(
        [leading_spaces(text) if text[:1] < "0" or text[0] > "z" else 0 for text in texts]
    )[places]
    indents[indents == 1] = 1 if (indents == 1).sum() > 1 else 0  # a lone stray space is a slip
    cues = total_cues(texts)[places]
    is_centred = np.array([style.alignment in ("center", "across") for style in sheet.styles])[
        style_ids
    ]
    if not indents.any() and sheet.row_lines.outline:
        levels = sheet.row_lines.outline
        indents = np.array([levels.get(row, 0) for row in sheet.rows[labels].tolist()])
    if not indents.any() and len(texts) <= _MOST_NUMBERED_ROWS:
        indents = _numbering_levels(texts)[places]
    is_marked = cues & (Cue.BULLET | Cue.OF_WHICH) > 0
    indents = 2 * (indents + 100 * offsets) + (is_marked & ~is_section)
    # A centred section heads a whole panel, whatever the indentation under it.
    indents[is_section & is_centred & ~is_centred[~is_section].all()] = -1
    is_bold = np.array([style.bold for style in sheet.styles])[style_ids]
    return Outline(rows, labels, is_section, indents, is_bold, cues)


def _numbering_levels(texts: Sequence[str]) -> Ints:
    """Read depths off numbering such as 1, 1.1, 1.1.1 or 一、（一）1., if it has several levels."""
    dotted = [match[1].count(".") if (match := _DOTTED.match(text)) else -1 for text in texts]
    chinese = [next((i for i, p in enumerate(_CHINESE_LEVELS) if p.match(t)), -1) for t in texts]
    if chinese.count(0) > 1:
        return np.array(
            [
                len(_CHINESE_LEVELS) * (not cues_of(t) & Cue.TOTAL_WORD) if level < 0 else level
                for level, t in zip(chinese, texts, strict=True)
            ]
        )
    if 0 in dotted and 1 in dotted:
        return np.maximum(dotted, 0)
    return np.zeros(len(texts), int)


def find_parents(outline: Outline, totals: Sequence[Total]) -> Ints:
    """Give the place in the outline of each row's parent, or -1."""
    count = len(outline.rows)
    place_of = np.full(int(outline.rows.max(initial=0)) + 2, -1)
    place_of[outline.rows] = np.arange(count)
    # The places of the first and last row that each total covers, through its subtotals.
    spans: dict[int, tuple[int, int]] = {}
    for total in sorted(totals, key=lambda total: np.ptp(np.r_[total.parts, total.line])):
        parts = place_of[np.minimum(total.parts, len(place_of) - 1)]
        place, parts = int(place_of[min(total.line, len(place_of) - 1)]), parts[parts >= 0]
        if place >= 0 and len(parts) and (total.adds_up or parts[0] < place):
            first, last = int(parts[0]), int(parts[-1])
            spans[place] = (
                min(first, spans.get(first, (first,))[0]),
                max(last, spans.get(last, (0, last))[1]),
            )
    is_flat = not np.ptp(outline.indents) if count else True
    if is_flat and not spans and not outline.is_section.any() and not outline.is_bold[:1].any():
        return np.full(count, -1)
    return np.array(_Walk(outline, spans).parents())


class _Walk:
    """Goes down the rows with a stack of those that may still gain children."""

    def __init__(self, outline: Outline, spans: dict[int, tuple[int, int]]) -> None:
        self.indents: list[int] = outline.indents.tolist()
        self.is_section: list[bool] = outline.is_section.tolist()
        self.is_bold: list[bool] = outline.is_bold.tolist()
        self.cues: list[int] = outline.cues.tolist()
        self.spans = spans
        self.closers = {place for place, (first, _) in spans.items() if first < place}
        body = outline.is_bold[~outline.is_section]
        # Bold rows that end a table, and do not start it, are results and not headings.
        self.bold_heads = len(body) > 0 and bool(body[0])
        self.sums_head = len(spans) - len(self.closers) > 1

    def parents(self) -> list[int]:
        parents: list[int] = []
        stack: list[int] = []
        for row in range(len(self.indents)):
            if row in self.closers:
                self._close(row, stack, parents)
                continue
            while stack and not self._is_under(row, stack[-1], stack):
                stack.pop()
            parents.append(stack[-1] if stack else -1)
            if len(stack) < _MOST_DEPTH and (
                self.is_section[row] or not self.cues[row] & Cue.TOTAL_ALONE
            ):
                stack.append(row)
        return parents

    def _close(self, row: int, stack: list[int], parents: list[int]) -> None:
        """Place a total that follows its parts: beside them, and at the end of their section."""
        first = self.spans[row][0]
        while stack and (stack[-1] >= first or self._ends_before(stack[-1], row, parents, first)):
            stack.pop()
        parents.append(stack[-1] if stack else -1)
        follows = row + 1 < len(self.indents) and self.indents[row + 1] > self.indents[row]
        if stack and self.is_section[stack[-1]] and stack[-1] == first - 1 and not follows:
            if self.cues[row] & Cue.TOTAL_WORD and self.indents[row] <= self.indents[stack[-1]]:
                stack.pop()

    def _ends_before(self, head: int, row: int, parents: list[int], first: int) -> bool:
        """Say whether a total also sums rows that are not under `head`."""
        ancestor = first
        while ancestor > head:
            ancestor = parents[ancestor]
        return ancestor != head or (
            head == first - 1
            and any(self.is_section[first:row])
            and not self.is_section[first]
            and self.indents[head] >= min(self.indents[first:row])
        )

    def _is_under(self, row: int, head: int, stack: list[int]) -> bool:
        indents, is_section = self.indents, self.is_section
        if indents[row] != indents[head]:
            return indents[row] > indents[head] and not self._is_set_in_total(head)
        if is_section[head]:
            if is_section[row]:
                return self._is_subsection(row, head)
            # A section whose rows are indented ends where the indentation does.
            return head + 1 == row or indents[head + 1] <= indents[head]
        if head in self.spans and not is_section[row] and self.is_bold[head] == self.is_bold[row]:
            first, last = self.spans[head]
            return (
                row <= last
                and (self.sums_head or last - first > 1)
                and not self.cues[head] & Cue.ALL
            )
        is_heading = self.bold_heads or head in self.spans
        return is_heading and self.is_bold[head] and not self.is_bold[row]

    def _is_set_in_total(self, head: int) -> bool:
        return False

    def _is_subsection(self, row: int, head: int) -> bool:
        if self.is_bold[head] != self.is_bold[row]:
            return self.is_bold[head]
        if head + 1 == row:
            return True
        starts_pair = (
            row + 1 < len(self.indents)
            and self.is_section[row + 1]
            and self.indents[row + 1] == self.indents[row]
        )
        return (
            self.is_section[head + 1]
            and self.indents[head + 1] == self.indents[head]
            and not starts_pair
        )
