"""A sheet and its tables, cut into the tiles that every kind of picture is drawn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Ints, indices
from cellsense.core.cells import ROLES, Role
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet, Style
from cellsense.core.widths import text_width
from cellsense.flatten.checks import assess
from cellsense.structure.layout import Layout
from cellsense.values import Values

DOUBTFUL_BELOW = 0.75  # a cell's confidence in its role
LEGEND = {
    "column_header": "column header",
    "row_header": "row header",
    "section": "section",
    "total": "total",
    "title": "title or note",
    "doubtful": "doubtful",
}
_PARTS = [role.value for role in ROLES]
_WORDS = Kind.TEXT.value, Kind.BOOLEAN.value
_CELLS_MEASURED = 2000  # for the widths of columns


@dataclass(slots=True)
class Tile:
    """One cell as it is drawn. Spans count the lines that are shown."""

    area: Range
    text: str = ""
    style: Style = Style()  # noqa: RUF009 (it is frozen)
    is_number: bool = False
    row_span: int = 1
    column_span: int = 1
    part: str = ""  # a role, "title", "note", or nothing for loose text
    is_total: bool = False
    confidence: float = 1.0
    layout: Layout | None = None  # the table that it lies in
    slot: tuple[int, int] = (0, 0)

    @property
    def is_doubtful(self) -> bool:
        """Whether its role deserves a look."""
        return bool(self.text) and self.confidence < DOUBTFUL_BELOW

    @property
    def description(self) -> str:
        """Its part in words, such as "row header, total, confidence 98%"."""
        words = self.part.replace("_", " ") or "in no table"
        if not self.layout:
            return words
        return f"{words}{', total' * self.is_total}, confidence {self.confidence:.0%}"

    @property
    def paths(self) -> tuple[list[int], list[int]]:
        """The cells of its row path and of its column path, if it is data."""
        if not self.layout or self.part != Role.DATA:
            return [], []
        return self.layout.row_paths.at(*self.slot), self.layout.column_paths.at(*self.slot)

    @property
    def alignment(self) -> str:
        """Where the text sits: left, center or right."""
        if self.style.alignment == "general":
            return "right" if self.is_number else "left"
        return "center" if self.style.alignment == "across" else self.style.alignment


def font_pixels(style: Style) -> float:
    """Give the size at which a cell's text is drawn."""
    return min(max(style.font_size + 2, 11), 17)


def summary(layout: Layout) -> tuple[str, tuple[str, ...]]:
    """Describe a table in one line, and give its doubts if it is doubtful."""
    found = assess(layout)
    line = f"{layout.range}: a {layout.kind} table, confidence {found.confidence:.0%}"
    return (f"{line} (doubtful)", found.doubts) if found.is_doubtful else (line, ())


class SheetView:
    """One sheet with the tables found in it."""

    def __init__(self, sheet: Sheet, layouts: Iterable[Layout]) -> None:
        self.sheet = sheet
        self.layouts = [layout for layout in layouts if layout.sheet is sheet]
        self.values = self.layouts[0].values if self.layouts else Values.guess(sheet)
        self._captions = {
            cell: part
            for layout in self.layouts
            for part, cells in (
                ("title", layout.title_cells + layout.unit_cells),
                ("note", layout.note_cells),
            )
            for cell in cells
        }

    @cached_property
    def bounds(self) -> Range:
        """The area from A1 that holds every cell and every table."""
        areas = [self.sheet.bounds, *(layout.range for layout in self.layouts)]
        return Range(0, 0, max(area.bottom for area in areas), max(area.right for area in areas))

    @cached_property
    def widths(self) -> dict[int, int]:
        """The characters that each column needs, leaving out text that can spill or spread."""
        sheet, widths = self.sheet, dict[int, int]()
        spread = {(top, left) for top, left, _, right in sheet.merges.tolist() if right - left > 1}
        scales = [
            (1.12 if style.bold else 1) * font_pixels(style) / font_pixels(Style())
            for style in sheet.styles
        ]
        for area in [layout.range for layout in self.layouts] or [self.bounds]:
            cells = sheet.cells_in(area)
            if len(cells) > 2 * _CELLS_MEASURED:
                cells = np.r_[cells[:_CELLS_MEASURED], cells[-_CELLS_MEASURED:]]
            places = (each[cells].tolist() for each in (sheet.rows, sheet.columns, sheet.style_ids))
            for text, row, column, style in zip(self.values.texts(cells), *places, strict=True):
                if (row, column) not in spread:
                    width = round(text_width(text[:200]) * scales[style])
                    width += 2 * sheet.styles[style].indent
                    widths[column] = max(widths.get(column, 0), width)
        return widths

    def excerpt(self, area: Range, axis: int, limit: int, focus: Sequence[int] = ()) -> list[int]:
        """Choose at most `limit` rows (axis 0) or columns (axis 1) of an area to show.

        A run of blank lines shrinks to its first. Past the limit, the lines kept are those nearest
        to `focus` and to the edges of the area and its tables.
        """
        start, stop = area[axis], area[axis + 2]
        positions = (self.sheet.rows, self.sheet.columns)[axis][self.sheet.cells_in(area)]
        tables = [layout.range for layout in self.layouts if layout.range.overlaps(area)]
        edges = [edge for table in (area, *tables) for edge in (table[axis], table[axis + 2] - 1)]
        filled = np.unique(positions)
        lines = np.unique(np.r_[filled, filled + 1, edges])
        lines = lines[(lines >= start) & (lines < stop)]
        anchors = np.unique(np.searchsorted(lines, [*edges, *focus]))
        order = np.arange(len(lines))
        after = np.searchsorted(anchors, order).clip(max=len(anchors) - 1)
        distance = np.minimum(abs(anchors[after] - order), abs(anchors[after - 1] - order))
        return sorted(lines[np.argsort(distance, kind="stable")[:limit]].tolist())

    def tiles(self, rows: Sequence[int], columns: Sequence[int]) -> list[list[Tile]]:
        """Cut the crossing of some rows and columns, both ascending, into a row of tiles each."""
        if not rows or not columns:
            return [[] for _ in rows]
        box = Range(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)
        layouts = [layout for layout in self.layouts if layout.range.overlaps(box)]
        covered = np.zeros((len(rows), len(columns)), bool)
        merged: dict[tuple[int, int], Tile] = {}
        for area, (top, bottom), (left, right) in self._merges(rows, columns):
            covered[top:bottom, left:right] = True
            merged[top, left] = Tile(area, row_span=bottom - top, column_span=right - left)
        cells = self._cells(rows, columns)
        for (y, x), tile in merged.items():
            cells[y, x], covered[y, x] = self.cell_at(*tile.area[:2]), False
        texts = iter(self.values.texts(cells[~covered]))
        tiles: list[list[Tile]] = []
        for y, row in enumerate(rows):
            tiles.append([])
            here = [layout for layout in layouts if layout.range.top <= row < layout.range.bottom]
            for x in indices(~covered[y]).tolist():
                tile = merged.get((y, x)) or Tile(Range(row, columns[x], row + 1, columns[x] + 1))
                self._describe(tile, cells.item(y, x), next(texts), here)
                tiles[-1].append(tile)
        return tiles

    def cell_at(self, row: int, column: int) -> int:
        """Give the cell whose top left is at a position, or -1."""
        return int(self.sheet.cells_in(Range(row, column, row + 1, column + 1)).max(initial=-1))

    def _merges(
        self, rows: Sequence[int], columns: Sequence[int]
    ) -> Iterable[tuple[Range, list[int], list[int]]]:
        """List the merges that are shown, each with the shown rows and columns that it spans."""
        merges = self.sheet.merges
        down = np.searchsorted(rows, merges[:, 0::2])
        across = np.searchsorted(columns, merges[:, 1::2])
        shown = (down[:, 0] < down[:, 1]) & (across[:, 0] < across[:, 1])
        areas = map(Range._make, merges[shown].tolist())
        return zip(areas, down[shown].tolist(), across[shown].tolist(), strict=True)

    def _cells(self, rows: Sequence[int], columns: Sequence[int]) -> Ints:
        sheet = self.sheet
        cells = sheet.cells_in(Range(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1))
        cells = cells[np.isin(sheet.rows[cells], rows) & np.isin(sheet.columns[cells], columns)]
        grid = np.full((len(rows), len(columns)), -1, np.int32)
        down = np.searchsorted(rows, sheet.rows[cells])
        grid[down, np.searchsorted(columns, sheet.columns[cells])] = cells
        return grid

    def _describe(self, tile: Tile, cell: int, text: str, layouts: Sequence[Layout]) -> None:
        if cell >= 0:
            tile.text = " ".join(text.splitlines())
            tile.style = self.sheet.styles[self.sheet.style_ids.item(cell)]
            tile.is_number = self.values.kinds.item(cell) not in _WORDS
        for layout in layouts:
            table = layout.range
            if table.overlaps(tile.area):
                slot = max(tile.area.top - table.top, 0), max(tile.area.left - table.left, 0)
                tile.layout, tile.part = layout, _PARTS[layout.roles.item(slot)]
                tile.is_total = layout.is_total.item(slot)
                tile.slot, tile.confidence = slot, layout.cell_confidence.item(slot)
        tile.part = self._captions.get(cell, tile.part)
