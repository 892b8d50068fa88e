"""Analyses a workbook with all that a user has said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet, Workbook
from cellsense.corrections.file import CorrectionsSource
from cellsense.corrections.fit import hints_for
from cellsense.corrections.names import with_known_names
from cellsense.corrections.pivots import Headers, as_list, check_unpivoted, pivot_hints
from cellsense.errors import CellsenseError
from cellsense.structure import Hint, StructureModel, analyse
from cellsense.structure.layout import Layout


def hint_of(layout: Layout, hints: Sequence[Hint]) -> Hint | None:
    """Find the hint that made a table, whose empty last columns may have been left out."""
    return next(
        (hint for hint in hints if hint.is_table and hint.range[:3] == layout.range[:3]), None
    )


@dataclass(frozen=True)
class Overrides:
    """The arguments of `read` that overrule the model."""

    corrections: CorrectionsSource | None = None
    range: str | Range | None = None
    header_rows: int | None = None
    header_columns: int | None = None
    unpivot: Headers | None = None
    keep_wide: Headers | None = None

    def apply(
        self, workbook: Workbook, model: StructureModel, *, partial: bool
    ) -> tuple[Workbook, list[Layout]]:
        """Give the workbook, with any further warnings, and its tables.

        `partial` says that only some of the file's sheets were read.
        """
        hints = self._hints(workbook.sheets, partial)
        tables = {sheet: self._analyse(sheet, model, given) for sheet, given in hints.items()}
        unpivot, keep_wide = as_list(self.unpivot), as_list(self.keep_wide)
        stated = {
            layout: hint_of(layout, hints[sheet])
            or Hint(layout.stated_range, self.header_rows, self.header_columns)
            for sheet, layouts in tables.items()
            for layout in layouts
        }
        changed = pivot_hints(stated, unpivot, keep_wide) if stated else {}
        for sheet in {layout.sheet for layout in changed}:
            own = {hint.range: hint for layout, hint in changed.items() if layout.sheet is sheet}
            given = {hint.range: hint for hint in hints[sheet]} | own
            tables[sheet] = self._analyse(sheet, model, list(given.values()))
        named = [with_known_names(layout) for layouts in tables.values() for layout in layouts]
        layouts = [layout for layout, _ in named]
        if layouts:
            check_unpivoted(layouts, unpivot)
        warnings = (*workbook.warnings, *(warning for _, own in named for warning in own))
        return replace(workbook, warnings=warnings), layouts

    def _hints(self, sheets: Sequence[Sheet], partial: bool) -> dict[Sheet, list[Hint]]:
        sizes = self.header_rows, self.header_columns
        if min(size or 0 for size in sizes) < 0:
            raise CellsenseError("header_rows and header_columns cannot be negative")
        if self.corrections is not None:
            if (self.range, *sizes) != (None, None, None):
                raise CellsenseError(
                    "give either corrections, or a range and header sizes, not both"
                )
            return dict(
                zip(sheets, hints_for(self.corrections, sheets, partial=partial), strict=True)
            )
        if self.range is None:
            return {sheet: [] for sheet in sheets}
        sheets = [sheet for sheet in sheets if len(sheet) and not sheet.is_prose]
        if len(sheets) != 1:
            raise CellsenseError(
                f"a range needs one sheet, and there are {len(sheets)}: name the sheet"
            )
        area = Range.parse(self.range) if isinstance(self.range, str) else self.range
        bounds = sheets[0].bounds
        area = area._replace(
            bottom=min(area.bottom, max(bounds.bottom, area.top + 1)),
            right=min(area.right, max(bounds.right, area.left + 1)),
        )
        return {sheets[0]: [Hint(area, *sizes, confirms_range=True)]}

    def _analyse(self, sheet: Sheet, model: StructureModel, hints: list[Hint]) -> list[Layout]:
        layouts = analyse(
            sheet, model, hints, header_rows=self.header_rows, header_columns=self.header_columns
        )
        return [layout for layout in layouts if self.range is None or hint_of(layout, hints)]
