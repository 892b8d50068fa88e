"""From a sheet to the layouts of its tables."""

from collections.abc import Sequence

import numpy as np

from cellsense.cells import DATA, ROW_HEADER, TableKind
from cellsense.errors import CellsenseError
from cellsense.layout import Layout
from cellsense.ranges import Range
from cellsense.sheet import Sheet
from cellsense.structure.assembly import assemble
from cellsense.structure.captions import Captions, attach_captions
from cellsense.structure.draft import Draft
from cellsense.structure.hints import Hint
from cellsense.structure.model import StructureModel
from cellsense.structure.regions import find_tables
from cellsense.structure.roles import decide_roles
from cellsense.structure.window import open_window
from cellsense.values import Values


def analyse(sheet: Sheet, model: StructureModel, hints: Sequence[Hint] = ()) -> list[Layout]:
    """Find the tables of a sheet, in reading order. Each hint makes a table of its range."""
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
    tables = {
        area: Hint(area) for area in found if not any(hint.range.overlaps(area) for hint in hints)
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
    """Type each value with its column, or with its row where the rows are the fields."""
    groups, count = np.full(len(values.sheet) + 1, -1, np.int32), 0
    for draft in drafts:
        height, width = draft.grid.shape
        by_row = (
            draft.kind == TableKind.HORIZONTAL and height < 200 and draft.is_stub.sum() < width - 1
        )
        lines = np.arange(count, count + (height if by_row else width), dtype=np.int32)
        is_value = draft.roles == DATA
        if not by_row:
            is_value |= draft.roles == ROW_HEADER
        groups[np.where(is_value, draft.grid, -1)] = lines[:, None] if by_row else lines
        count += len(lines)
    return values.judged(groups[:-1])
