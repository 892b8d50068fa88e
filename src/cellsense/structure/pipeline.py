"""From a sheet to the layouts of its tables: every stage, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, TableKind
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.structure.assembly import assemble
from cellsense.structure.doubts import Odds, Topic
from cellsense.structure.draft import Draft
from cellsense.structure.headers.roles import decide_roles
from cellsense.structure.hints import Hint
from cellsense.structure.layout import MOST_FIELDS, Layout
from cellsense.structure.network.model import Scores, StructureModel
from cellsense.structure.network.window import Window, open_window
from cellsense.structure.overrides import with_stated_roles
from cellsense.structure.ranges.bounds import without_empty_columns
from cellsense.structure.ranges.captions import Captions, attach_captions
from cellsense.structure.ranges.continuations import continued
from cellsense.structure.ranges.lists import is_bare_list
from cellsense.structure.ranges.regions import find_tables
from cellsense.structure.ranges.stated import check_hints, with_stated_ranges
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
    check_hints(sheet, hints)
    values = Values.guess(sheet)
    window = open_window(values, None)
    scores = model.predict(values, window)
    drafts = _drafts(values, model, window, scores, hints)
    stated = {hint.range: hint for hint in hints}
    tables = [stated.get(area) or Hint(area, header_rows, header_columns) for area in drafts]
    roles = list(map(with_stated_roles, drafts.values(), tables))
    captions = attach_captions(values, window, scores, tables)
    values = judged(values, roles)
    return [
        assemble(values, draft, hint, around, model.relations)
        for draft, hint, around in zip(roles, tables, captions, strict=True)
    ]


def analyse_table(sheet: Sheet, area: Range, model: StructureModel) -> Layout:
    """Work out the one table that fills `area`, which is not empty."""
    values = Values.guess(sheet)
    draft = _alone(values, model, area)
    return assemble(judged(values, [draft]), draft, Hint(area), Captions(), model.relations)


def stated_layouts(sheet: Sheet, hints: Sequence[Hint]) -> list[Layout]:
    """Lay out tables from complete hints alone, with no model."""
    drafts = [with_stated_roles(Draft.blank(sheet, hint.range), hint) for hint in hints]
    values = judged(Values.guess(sheet), drafts)
    return [
        assemble(values, draft, hint, Captions().with_stated(sheet, hint), None)
        for draft, hint in zip(drafts, hints, strict=True)
    ]


def _drafts(
    values: Values, model: StructureModel, window: Window, scores: Scores, hints: Sequence[Hint]
) -> dict[Range, Draft]:
    """Settle the ranges of a sheet's tables, and give their slots roles."""
    sheet, is_list = values.sheet, is_bare_list(values)
    found = {sheet.bounds: 1.0} if is_list else dict(find_tables(sheet, window, scores))
    if sheet.places:  # a PDF's reader has delimited its tables
        found = dict.fromkeys(sheet.defined_tables, 1.0)
    areas = dict(with_stated_ranges(sheet, found, hints))
    free = found.keys() - {hint.range for hint in hints} - set(sheet.defined_tables)
    drafts: dict[Range, Draft] = {}
    for area, chance in areas.items():
        used = without_empty_columns(sheet, area)
        if used in found:
            draft = decide_roles(values, window, scores, used, is_list=is_list)
        else:
            draft = _alone(values, model, used, is_list=is_list and area in found)
        draft = replace(draft, odds=(Odds(Topic.BOUNDS, chance), *draft.odds))
        last = next(reversed(drafts), None)
        whole = continued(values, drafts[last], draft) if last in free and area in free else None
        if (
            last
            and whole
            and all(whole.range.encloses(a) for a in areas if a.overlaps(whole.range))
        ):
            del drafts[last]
            area, draft = whole.range, whole
            free.add(area)
        drafts[area] = draft
    return drafts


def _alone(values: Values, model: StructureModel, area: Range, *, is_list: bool = False) -> Draft:
    window = open_window(values, area)
    return decide_roles(values, window, model.predict(values, window), area, is_list=is_list)


def judged(values: Values, drafts: Sequence[Draft]) -> Values:
    """Type each value with its column; with its row where rows are fields; alone in a form."""
    groups, count = np.full(len(values.sheet) + 1, -1, np.int32), 0
    for draft in drafts:
        (height, width), is_value = draft.grid.shape, draft.roles == DATA
        is_headed = (draft.row_roles == COLUMN_HEADER).any()
        is_pairs = not is_headed and draft.is_stub.any() and draft.kind != TableKind.VERTICAL
        lies_across = is_pairs or draft.kind == TableKind.HORIZONTAL
        if height <= MOST_FIELDS and lies_across and not _is_typed_by_column(values, draft):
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


def _is_typed_by_column(values: Values, draft: Draft) -> bool:
    """Say whether kinds of value differ along the rows far more often than down the columns."""
    kinds = np.where((draft.roles == DATA) & (draft.grid >= 0), values.kinds[draft.grid], -1)
    changes, pairs = [], []
    for lines in kinds, kinds.T:
        is_pair = (lines[:, 1:] >= 0) & (lines[:, :-1] >= 0)
        changes.append(((lines[:, 1:] != lines[:, :-1]) & is_pair).sum())
        pairs.append(is_pair.sum())
    return bool(changes[0] * pairs[1] > 4 * changes[1] * pairs[0])
