"""One open file, with the corrections made to it so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.corrections import Corrections, hints_for, record
from cellsense.corrections.file import TableCorrection
from cellsense.corrections.names import with_known_names
from cellsense.corrections.overrides import hint_of
from cellsense.document import Document
from cellsense.errors import CellsenseError
from cellsense.flatten import Flat, Shape, flatten
from cellsense.render.view import SheetView
from cellsense.serve.edits import current_hint, edited, with_hints
from cellsense.structure import Hint, StructureModel, analyse
from cellsense.structure.layout import Layout

Hints: TypeAlias = tuple[tuple[Hint, ...], ...]  # by sheet


class Editor:
    """Applies corrections to a document, and takes them back. A sheet is known by its position."""

    def __init__(self, document: Document, model: StructureModel, digest: str) -> None:
        self.document = document
        self.digest = digest  # of the file's content
        layouts = [table.layout for table in document.tables]
        self.views = [SheetView(sheet, layouts) for sheet in document.sheets]
        self.past: list[Hints] = []
        self.future: list[Hints] = []
        self._model = model
        self._hints: Hints = ((),) * len(self.views)
        self._saved: Hints = self._hints
        self._flat: tuple[Layout, Shape, Flat] | None = None

    def flat(self, layout: Layout, shape: Shape) -> Flat:
        """Flatten a table. The latest result is kept, since scrolling asks for it often."""
        if self._flat is None or self._flat[:2] != (layout, shape):
            self._flat = layout, shape, flatten(layout, shape)
        return self._flat[2]

    def edit(self, sheet: int, action: str, area: Range) -> None:
        """Correct the selected cells."""
        self._put(sheet, edited(self.views[sheet], self._hints[sheet], action, area))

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
        hint = replace(current_hint(layout, self._hints[sheet]), column_names=renamings)
        self._put(sheet, with_hints(self._hints[sheet], [hint]))

    def load(self, corrections: Corrections, *, is_saved: bool) -> None:
        """Replace all corrections with those of a file, or of a `draft`."""
        sheets = self.document.sheets
        fitted = zip(sheets, hints_for(corrections, sheets), strict=True)
        self._commit(tuple(self._named(*pair) if is_saved else tuple(pair[1]) for pair in fitted))
        if is_saved:
            self.mark_saved()

    def _named(self, sheet: Sheet, hints: Sequence[Hint]) -> tuple[Hint, ...]:
        """Point the renamings of a corrections file at their columns, as `read` does."""
        if not any(hint.column_names for hint in hints):
            return tuple(hints)
        named = [
            replace(hint, column_names=with_known_names(layout)[0].column_names)
            for layout in analyse(sheet, self._model, hints)
            if (hint := hint_of(layout, hints))
        ]
        return tuple(with_hints(hints, named))

    def corrections(self) -> Corrections:
        """Give the corrections so far, ready to save."""
        return record(
            (next((one for one in view.layouts if hint_of(one, [hint])), view.sheet), hint)
            for view, hints in zip(self.views, self._hints, strict=True)
            for hint in hints
        )

    def draft(self) -> Corrections | None:
        """Give the corrections, for this very file only, unless they are saved."""
        if self._hints in (self._saved, ((),) * len(self.views)):
            return None
        by_sheet = zip(self.document.sheets, self._hints, strict=True)
        return Corrections(
            tuple(TableCorrection(sheet.name, hint) for sheet, hints in by_sheet for hint in hints)
        )

    def mark_saved(self) -> None:
        """Note that the user has the corrections as they now stand."""
        self._saved = self._hints

    def undo(self) -> None:
        """Take the latest change back, if there is one."""
        if self.past:
            self.future.append(self._apply(self.past.pop()))

    def redo(self) -> None:
        """Make the change again that was last taken back, if there is one."""
        if self.future:
            self.past.append(self._apply(self.future.pop()))

    def _put(self, sheet: int, hints: Sequence[Hint]) -> None:
        self._commit((*self._hints[:sheet], tuple(hints), *self._hints[sheet + 1 :]))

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
