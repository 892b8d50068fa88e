"""From a sheet to the layouts of its tables."""

from collections.abc import Sequence

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, TableKind
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.errors import CellsenseError
from cellsense.structure.assembly import assemble
from cellsense.structure.draft import Draft
from cellsense.structure.headers.roles import decide_roles
from cellsense.structure.hints import Hint
from cellsense.structure.layout import MOST_FIELDS, Layout
from cellsense.structure.network.model import StructureModel
from cellsense.structure.network.window import open_window
from cellsense.structure.ranges.captions import Captions, attach_captions
from cellsense.structure.ranges.regions import find_tables
from cellsense.values import Values


def analyse(
    sheet: Sheet,
    model: StructureModel,
    hints: Sequence[Hint] = (),
    *,
    header_rows: int | None = None,
    header_columns: int | None = None,
) -> list[Layout]:
    """Find the tables of a sheet, in reading order.

    Each hint makes a table of its range. The sizes of the headers hold for the other tables.
    """
    if not len(sheet) or sheet.is_prose:
        return []
    for index, hint in enumerate(hints):
        if not len(sheet.cells_in(hint.range)):
            raise CellsenseError(f"the range {hint.range} of sheet {sheet.name!r} is empty")
        if clash := next((h for h in hints[:index] if h.range.overlaps(hint.range)), None):
            raise CellsenseError(f"the ranges {clash.range} and {hint.range} overlap")
    values = Values.guess(sheet)
    window = open_window(values, None)
    scores = model.predict(values, window)
    found = dict(find_tables(sheet, window, scores))
    if sheet.places:  # a PDF's reader has delimited its tables
        found = dict.fromkeys(sheet.defined_tables, 1.0)
    tables = {
        area: Hint(area, header_rows, header_columns)
        for area in found
        if not any(hint.range.overlaps(area) for hint in hints)
    }
    tables = dict(sorted((tables | {hint.range: hint for hint in hints}).items()))
    drafts = [
        decide_roles(values, window, scores, hint) if area in found else _draft(values, model, hint)
        for area, hint in tables.items()
    ]
    values = _judged(values, drafts)
    captions = attach_captions(values, window, scores, list(tables))
    found |= {hint.range: 1.0 for hint in hints}
    return [
        assemble(values, draft, hint, around, found[hint.range])
        for draft, hint, around in zip(drafts, tables.values(), captions, strict=True)
    ]


def analyse_table(sheet: Sheet, area: Range, model: StructureModel) -> Layout:
    """Work out the one table that fills `area`, which is not empty."""
    values, hint = Values.guess(sheet), Hint(area)
    draft = _draft(values, model, hint)
    return assemble(_judged(values, [draft]), draft, hint, Captions(), 1.0)


def _draft(values: Values, model: StructureModel, hint: Hint) -> Draft:
    window = open_window(values, hint.range)
    return decide_roles(values, window, model.predict(values, window), hint)


def _judged(values: Values, drafts: Sequence[Draft]) -> Values:
    """Type each value with its column; with its row where rows are fields; alone in a form."""
    groups, count = np.full(len(values.sheet) + 1, -1, np.int32), 0
    for draft in drafts:
        (height, width), is_value = draft.grid.shape, draft.roles == DATA
        is_headed = (draft.row_roles == COLUMN_HEADER).any()
        is_pairs = not is_headed and draft.is_stub.any() and draft.kind != TableKind.VERTICAL
        if height <= MOST_FIELDS and (is_pairs or draft.kind == TableKind.HORIZONTAL):
            ids = np.arange(height)[:, None] * width + draft.is_stub.cumsum()
        else:
            ids = np.arange(width)[None]
            is_value |= (draft.roles == ROW_HEADER) & draft.is_regular
        if not draft.is_regular:
            has_header = np.logical_or.accumulate(draft.roles == COLUMN_HEADER)
            ids = np.where(
                has_header, ids, np.arange(height * width).reshape(height, width) + ids.max() + 1
            )
        groups[np.where(is_value, draft.grid, -1)] = ids + count
        count += int(ids.max()) + 1
    return values.judged(groups[:-1])
