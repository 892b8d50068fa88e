"""One open file, with the corrections made to it so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, Role
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.corrections import Corrections, hints_for, record
from cellsense.document import Document
from cellsense.errors import CellsenseError
from cellsense.flatten import Flat, Shape, flatten
from cellsense.render.view import SheetView
from cellsense.structure import Hint, StructureModel, analyse
from cellsense.structure.layout import Layout

Setting = TypeVar("Setting", Role, bool)
Hints: TypeAlias = tuple[tuple[Hint, ...], ...]  # by sheet

_MOST_TOTALS_AT_ONCE = 200


class Editor:
    """Applies corrections to a document, and takes them back. A sheet is known by its position."""

    def __init__(self, document: Document, model: StructureModel) -> None:
        self.document = document
        layouts = [table.layout for table in document.tables]
        self.views = [SheetView(sheet, layouts) for sheet in document.sheets]
        self.past: list[Hints] = []
        self.future: list[Hints] = []
        self._model = model
        self._hints: Hints = ((),) * len(self.views)
        self._flat: tuple[Layout, Shape, Flat] | None = None

    def flat(self, layout: Layout, shape: Shape) -> Flat:
        """Flatten a table. The latest result is kept, since scrolling asks for it often."""
        if self._flat is None or self._flat[:2] != (layout, shape):
            self._flat = layout, shape, flatten(layout, shape)
        return self._flat[2]

    def set_role(self, sheet: int, area: Range, role: Role) -> None:
        """Give a role to the selected cells of each table."""
        changed = []
        for layout, hint, part in self._selected(sheet, area):
            if part.height == layout.range.height and role in (Role.ROW_HEADER, Role.DATA):
                # A whole column is meant without its header.
                is_body = ~(layout.roles == COLUMN_HEADER).any(axis=1)
                part = part._replace(top=part.top + int(is_body.argmax()))
            changed.append(replace(hint, roles=(*hint.roles, (part, role))))
        self._put(sheet, changed)

    def toggle_total(self, sheet: int, area: Range, axis: int) -> None:
        """Make the selected rows (axis 0) or columns totals or, if all are, plain again."""
        changed = []
        for layout, hint, part in self._selected(sheet, area):
            table = layout.range
            lines = range(part[axis], part[axis + 2])
            if len(lines) > _MOST_TOTALS_AT_ONCE:
                raise CellsenseError(f"{len(lines):,} lines are selected: too many to be totals")
            totals = {table[axis] + total.line for total in layout.totals if total.axis == axis}
            is_total = not totals.issuperset(lines)
            edges = [("top", "bottom"), ("left", "right")][axis]
            marks = (
                (table._replace(**{edges[0]: line, edges[1]: line + 1}), is_total) for line in lines
            )
            changed.append(replace(hint, totals=tuple((dict(hint.totals) | dict(marks)).items())))
        self._put(sheet, changed)

    def set_range(self, sheet: int, area: Range) -> None:
        """Make one table of the filled part of an area, keeping the corrections inside it."""
        area = _filled_part(self.views[sheet].sheet, area)
        old = [hint for hint in self._hints[sheet] if hint.range.overlaps(area)]
        hint = Hint(
            area,
            roles=_inside(area, [entry for hint in old for entry in hint.roles]),
            totals=_inside(area, [entry for hint in old for entry in hint.totals]),
            column_names={name: new for hint in old for name, new in hint.column_names.items()},
        )
        self._put(sheet, [hint])

    def rename(self, layout: Layout, shape: Shape, old: str, new: str) -> None:
        """Rename a column of a flattened table."""
        new, names = new.strip(), self.flat(layout, shape).table.column_names
        if not new:
            raise CellsenseError("a column needs a name")
        if new.casefold() in (name.casefold() for name in names if name != old):
            raise CellsenseError(f"there is already a column {new!r}")
        original = next((key for key, name in layout.column_names.items() if name == old), old)
        renamings = {**layout.column_names, original: new}
        if new not in flatten(replace(layout, column_names=renamings), shape).table.column_names:
            raise CellsenseError(f"the column {old!r} has a fixed name")
        sheet = self.document.sheets.index(layout.sheet)
        self._put(sheet, [replace(self._hint(sheet, layout), column_names=renamings)])

    def load(self, corrections: Corrections) -> None:
        """Replace all corrections with saved ones."""
        self._commit(tuple(map(tuple, hints_for(corrections, self.document.sheets))))

    def corrections(self) -> Corrections:
        """Give the corrections so far, ready to save."""
        return record(
            (layout, hint)
            for view, hints in zip(self.views, self._hints, strict=True)
            for layout in view.layouts
            for hint in hints
            if hint.range == layout.range
        )

    def undo(self) -> None:
        """Take the latest change back, if there is one."""
        if self.past:
            self.future.append(self._apply(self.past.pop()))

    def redo(self) -> None:
        """Make the change again that was last taken back, if there is one."""
        if self.future:
            self.past.append(self._apply(self.future.pop()))

    def _hint(self, sheet: int, layout: Layout) -> Hint:
        return next((h for h in self._hints[sheet] if h.range == layout.range), Hint(layout.range))

    def _selected(self, sheet: int, area: Range) -> list[tuple[Layout, Hint, Range]]:
        selected = [
            (layout, self._hint(sheet, layout), _overlap(area, layout.range))
            for layout in self.views[sheet].layouts
            if layout.range.overlaps(area)
        ]
        if not selected:
            raise CellsenseError(f"{area} is in no table; set the table's range first")
        return selected

    def _put(self, sheet: int, changed: Sequence[Hint]) -> None:
        kept = [
            h for h in self._hints[sheet] if not any(h.range.overlaps(c.range) for c in changed)
        ]
        self._commit((*self._hints[:sheet], (*kept, *changed), *self._hints[sheet + 1 :]))

    def _commit(self, hints: Hints) -> None:
        self.past.append(self._apply(hints))
        self.future.clear()

    def _apply(self, hints: Hints) -> Hints:
        """Analyse the sheets whose hints differ, and return the former hints."""
        self.views = [
            view if new == old else SheetView(view.sheet, analyse(view.sheet, self._model, new))
            for view, old, new in zip(self.views, self._hints, hints, strict=True)
        ]
        layouts, document = [each for view in self.views for each in view.layouts], self.document
        self.document = Document(document.name, document.workbook, layouts, document.model)
        former, self._hints = self._hints, hints
        return former


def _overlap(first: Range, second: Range) -> Range:
    return Range(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))


def _inside(
    table: Range, entries: Sequence[tuple[Range, Setting]]
) -> tuple[tuple[Range, Setting], ...]:
    return tuple((_overlap(area, table), value) for area, value in entries if area.overlaps(table))


def _filled_part(sheet: Sheet, area: Range) -> Range:
    """Shrink an area to its filled cells, and to the merges that start among them."""
    cells = sheet.cells_in(area)
    if not len(cells):
        raise CellsenseError(f"{area} is empty, so it cannot be a table")
    corners = np.c_[sheet.rows[cells], sheet.columns[cells]]
    start, stop, merges = corners.min(axis=0), corners.max(axis=0) + 1, sheet.merges_in(area)
    ends = merges[((merges[:, :2] >= start) & (merges[:, :2] < stop)).all(axis=1), 2:]
    return Range(*start.tolist(), *np.vstack([stop, ends]).max(axis=0).tolist())
