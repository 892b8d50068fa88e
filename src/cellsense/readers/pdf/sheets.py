"""Write a PDF's tables and text to sheets, with the place of each cell."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.ranges import Range
from cellsense.core.sheet import Alignment, Places, Sheet, Style
from cellsense.readers.builder import SheetBuilder
from cellsense.readers.pdf.continuation import Part
from cellsense.readers.pdf.passages import Passage
from cellsense.readers.pdf.scan import Frame

Line = tuple[Passage, Frame]
_LEAST_INDENT = 0.3  # in ems
_ALIGNMENTS: tuple[Alignment, ...] = ("general", "center", "right")


class _Writer:
    """Fills a sheet from the top."""

    def __init__(self, name: str, width: int) -> None:
        self._builder, self._width = SheetBuilder(name), width
        self._pages: list[int] = []
        self._boxes: list[Floats] = []

    @property
    def row(self) -> int:
        return len(self._pages)

    def add_lines(self, lines: Iterable[Line]) -> None:
        for passage, frame in lines:
            self._add(self.row, 0, passage)
            self._add_rows(frame, np.tile(passage.box, (1, self._width, 1)))

    def skip_row(self) -> None:
        if self._pages:
            self._pages.append(self._pages[-1])
            self._boxes.append(self._boxes[-1][-1:])

    def add_part(self, part: Part, looks: dict[Passage, tuple[int, Alignment]]) -> None:
        table, skipped = part.table, part.repeated_rows
        # A blank cell's box is its slot's. A column that this page lacks has no width.
        xs = table.xs[part.columns.searchsorted(np.arange(self._width + 1))]
        ys = table.ys[skipped:, None]
        boxes = np.stack(np.broadcast_arrays(xs[:-1], ys[:-1], xs[1:], ys[1:]), 2)
        columns = part.columns.tolist()
        for area, passage in table.cells.items():
            if area.top >= skipped:
                top, left = self.row + area.top - skipped, columns[area.left]
                boxes[area.top - skipped, left] = passage.box
                self._add(top, left, passage, *looks.get(passage, ()))
                if area.height > 1 or area.width > 1:
                    self._builder.merge(
                        Range(top, left, top + area.height, columns[area.right - 1] + 1)
                    )
        self._add_rows(part.frame, boxes)

    def build(self) -> Sheet:
        places = Places(np.array(self._pages), np.concatenate(self._boxes).round(1))
        return replace(self._builder.build(), places=places)

    def _add(
        self,
        row: int,
        column: int,
        passage: Passage,
        indent: int = 0,
        alignment: Alignment = "general",
    ) -> None:
        style = _style(passage.bold, passage.italic, indent, alignment)
        self._builder.add(row, column, passage.text, style=style, superscripts=passage.raised)

    def _add_rows(self, frame: Frame, boxes: Floats) -> None:
        self._pages += [frame.number] * len(boxes)
        self._boxes.append(frame.shown(boxes.reshape(-1, 4)).reshape(boxes.shape))


def table_sheet(name: str, parts: Sequence[Part]) -> Sheet:
    """Make a sheet of a table. An empty row sets it apart from its titles, and from its notes."""
    first = parts[0]
    writer, looks = _Writer(name, first.table.shape[1]), _looks(parts)
    writer.add_lines((title, first.frame) for title in first.table.titles)
    writer.skip_row()
    top = writer.row
    for part in parts:
        writer.add_part(part, looks)
    area = Range(top, 0, writer.row, first.table.shape[1])
    writer.skip_row()
    writer.add_lines(once((note, part.frame) for part in parts for note in part.table.notes))
    return replace(writer.build(), defined_tables=(area,))


def text_sheet(lines: Iterable[Line]) -> Sheet:
    """Make the sheet of all that is in no table, a paragraph a row."""
    writer = _Writer("Text", 1)
    writer.add_lines(lines)
    return replace(writer.build(), is_prose=True)


def once(lines: Iterable[Line]) -> list[Line]:
    """Keep the first of the lines that have the same text."""
    firsts: dict[str, Line] = {}
    for line in lines:
        firsts.setdefault(line[0].text, line)
    return list(firsts.values())


@lru_cache(256)
def _style(bold: bool, italic: bool, indent: int, alignment: Alignment) -> Style:
    return Style(bold=bold, italic=italic, indent=indent, alignment=alignment)


def _looks(parts: Sequence[Part]) -> dict[Passage, tuple[int, Alignment]]:
    """Give the indent and alignment of the body's cells, judging each column as a whole."""
    columns = defaultdict(list)
    for part in parts:
        top = part.table.header_rows if part is parts[0] else part.repeated_rows
        for area, passage in part.table.cells.items():
            if area.top >= top and area.width == 1:
                columns[part.columns.item(area.left)].append((passage, part.shift))
    looks: dict[Passage, tuple[int, Alignment]] = {}
    for cells in columns.values():
        passages, shifts = zip(*cells, strict=True)
        starts, rights, sizes = np.array([(p.start, p.box[2], p.size) for p in passages]).T
        # The side on which the cells have the fewest positions is the one that they keep to.
        levels = [
            _levels((side + shifts) / sizes.mean())
            for side in (starts, (starts + rights) / 2, rights)
        ]
        side = int(np.argmin([each.max() + (index > 0) / 2 for index, each in enumerate(levels)]))
        is_text = (
            sum(not p.text[-1].isdigit() or p.text[0].isalpha() for p in passages)
            > len(passages) / 2
        )
        indents = levels[0] * (side == 0 and is_text)
        looks |= {
            p: (indent, _ALIGNMENTS[side])
            for p, indent in zip(passages, indents.tolist(), strict=True)
        }
    return looks


def _levels(positions: Floats) -> Ints:
    """Number the distinct positions from the left."""
    ordered = np.sort(positions)
    starts = [ordered[0]]
    for position in ordered.tolist():
        if position - starts[-1] > _LEAST_INDENT:
            starts.append(position)
    levels: Ints = np.searchsorted(starts, positions, "right") - 1
    return levels
