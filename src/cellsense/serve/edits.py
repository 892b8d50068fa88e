"""What each of the page's buttons states about the selected cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from cellsense.core.arrays import Bools
from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER, Role
from cellsense.core.ranges import Range
from cellsense.corrections.overrides import hint_of
from cellsense.corrections.pivots import headers_in, with_kind
from cellsense.errors import CellsenseError
from cellsense.render.view import SheetView
from cellsense.structure.hints import STATEMENTS, Caption, Hint, LabelKind, RunOn
from cellsense.structure.layout import Layout
from cellsense.structure.ranges.stated import rests

_MOST_TOTALS_AT_ONCE = 200

# Gives a table's hint with one more correction, to the part of the table that is selected.
TableEdit = Callable[[Layout, Hint, Range], Hint]


def edited(view: SheetView, hints: Sequence[Hint], action: str, area: Range) -> list[Hint]:
    """Give a sheet's hints after one of the `ACTIONS` on an area."""
    if action in _CAPTIONS:
        return _caption(view, hints, _filled_part(view, area), _CAPTIONS[action])
    if action in ("table", "no_table"):
        return _range(view, hints, area, is_table=action == "table")
    changed = [
        _TABLE_EDITS[action](layout, current_hint(layout, hints), _overlap(area, layout.range))
        for layout in view.layouts
        if layout.range.overlaps(area)
    ]
    if not changed:
        raise CellsenseError(f"{area} is in no table; set the table's range first")
    return with_hints(hints, changed)


def current_hint(layout: Layout, hints: Sequence[Hint]) -> Hint:
    """Give a table's hint, or one that says nothing yet."""
    return hint_of(layout, hints) or Hint(layout.stated_range)


def with_hints(hints: Sequence[Hint], changed: Sequence[Hint]) -> list[Hint]:
    """Put some hints in the place of those with the same ranges."""
    return list({hint.range: hint for hint in (*hints, *changed)}.values())


def _stating(hint: Hint, name: str, *entries: tuple[Range, Any]) -> Hint:
    """Add statements, and drop the earlier ones that they wholly overrule."""
    kept = [
        (area, setting)
        for area, setting in getattr(hint, name)
        if not any(_overlap(area, new) == area for new, _ in entries)
    ]
    statements: dict[str, Any] = {name: (*kept, *entries)}
    return replace(hint, **statements)


def _role(role: Role, layout: Layout, hint: Hint, part: Range) -> Hint:
    if part.height == layout.range.height and role in (Role.ROW_HEADER, Role.DATA):
        # A whole column is meant without its header.
        is_body = ~(layout.roles == COLUMN_HEADER).any(axis=1)
        part = part._replace(top=part.top + int(is_body.argmax()))
    return _stating(hint, "roles", (part, role))


def _total(axis: int, name: str, layout: Layout, hint: Hint, part: Range) -> Hint:
    """Make rows (axis 0) or columns "totals" or "summaries" or, if all are, plain again."""
    table, lines = layout.range, range(part[axis], part[axis + 2])
    if len(lines) > _MOST_TOTALS_AT_ONCE:
        raise CellsenseError(f"{len(lines):,} lines are selected: too many to be totals")
    has_values = np.asarray(layout.is_data.any(1 - axis))
    if not (chosen := [line for line in lines if has_values[line - table[axis]]]):
        raise CellsenseError(f"the selected {('rows', 'columns')[axis]} hold no values")
    own = (t for t in layout.totals if t.axis == axis and t.is_sum == (name == "totals"))
    is_so = not {table[axis] + total.line for total in own}.issuperset(chosen)
    areas = [_line(table, axis, line, line + 1) for line in chosen]
    hint = replace(hint, summaries=tuple(e for e in hint.summaries if e[0] not in areas))
    return _stating(hint, name, *((area, is_so) for area in areas))


def _parents(layout: Layout) -> dict[int, int | None]:
    """Give each row of the body the row that it is under."""
    parents: dict[int, int | None] = {}
    for lines, decisions in layout.decided:
        if not lines.axis:
            rows = (lines.places + layout.range.top).tolist()
            for row, parent in zip(rows, decisions.parents.tolist(), strict=True):
                parents.setdefault(row, None if parent < 0 else rows[parent])
    return parents


def _with_parents(hint: Hint, rows: Sequence[int], wanted: dict[int, int | None]) -> Hint:
    """State the parents `wanted`, by runs of consecutive `rows`."""
    runs = [
        list(run) for parent, run in groupby(rows, lambda row: wanted.get(row, -1)) if parent != -1
    ]
    entries = ((_line(hint.range, 0, run[0], run[-1] + 1), wanted[run[0]]) for run in runs)
    return _stating(hint, "parents", *entries)


def _group(layout: Layout, hint: Hint, part: Range) -> Hint:
    """Have the first row head exactly the others. Groups inside them stay."""
    parents = _parents(layout)
    rows = [row for row in parents if part.top <= row < part.bottom]
    if len(rows) < 2 or not layout.is_regular:
        raise CellsenseError("select a row of the table's body together with the rows under it")
    head, inside = rows[0], set(rows[1:])
    wanted: dict[int, int | None] = {row: head for row in inside if parents[row] not in inside}
    wanted |= {
        row: parents[head]
        for row, parent in parents.items()
        if row > rows[-1] and (parent == head or parent in inside)
    }
    hint = replace(hint, run_ons=tuple(entry for entry in hint.run_ons if entry[0].top != head))
    return _with_parents(hint, list(parents), wanted)


def _ungroup(layout: Layout, hint: Hint, part: Range) -> Hint:
    """Move rows out by one level, each with the rows under it."""
    parents = _parents(layout)
    moving = {r: p for r, p in parents.items() if part.top <= r < part.bottom and p is not None}
    if not moving:
        raise CellsenseError("the selected rows are under no other row")
    wanted = {row: parents[parent] for row, parent in moving.items() if parent not in moving}
    return _with_parents(hint, list(parents), wanted)


def _run_on(way: RunOn, layout: Layout, hint: Hint, part: Range) -> Hint:
    """Join rows to a neighbour or, if all are joined so, part them again."""
    table, found = layout.range, list[RunOn]()
    for lines, decisions in layout.decided:
        chosen = (lines.places >= part.top - table.top) & (lines.places < part.bottom - table.top)
        if not lines.axis:
            found += [list(RunOn)[i] for i in decisions.run_ons[chosen & ~lines.has_values]]
    if not found:
        raise CellsenseError("only a row with a label and no values can continue another")
    area = _line(table, 0, part.top, part.bottom)
    return _stating(hint, "run_ons", (area, RunOn.NONE if set(found) == {way} else way))


def _span(is_spanned: bool, layout: Layout, hint: Hint, part: Range) -> Hint:
    """Have headers cover exactly the blanks selected with them, or have blanks take no header."""
    table = layout.range
    inside = np.s_[
        part.top - table.top : part.bottom - table.top,
        part.left - table.left : part.right - table.left,
    ]
    roles = layout.roles[inside]
    if not (np.isin(roles, (COLUMN_HEADER, ROW_HEADER)) & (layout.grid[inside] < 0)).any() and (
        not is_spanned or not any(_spills(layout, part))
    ):
        raise CellsenseError("select blank header cells" + ", and their header" * is_spanned)
    beyond = [(area, False) for area in _spills(layout, part)] if is_spanned else []
    return _stating(hint, "spans", (part, is_spanned), *beyond)


def _spills(layout: Layout, part: Range) -> Iterator[Range]:
    """Give the blanks outside `part` that a header inside it now covers."""
    table, grid = layout.range, layout.grid
    for cell in layout.sheet.cells_in(part).tolist():
        row, column = layout.slot(cell)
        axis = int(layout.roles[row, column] == COLUMN_HEADER)
        paths = layout.column_paths if axis else layout.row_paths
        line = np.s_[row, :] if axis else np.s_[:, column]
        is_covered = (paths.cells == cell).any(1)[paths.ids[line]] & (grid[line] < 0)
        places = np.flatnonzero(is_covered) + table[axis]
        own = Range(
            row + table.top, column + table.left, row + table.top + 1, column + table.left + 1
        )
        for side in (places[places < part[axis]], places[places >= part[axis + 2]]):
            if len(side):
                yield _line(own, axis, int(side[0]), int(side[-1]) + 1)


def _pivot(kind: LabelKind, layout: Layout, hint: Hint, part: Range) -> Hint:
    chosen = headers_in(layout, part)
    if not chosen.any():
        raise CellsenseError("select column headers, or the values under them")
    return with_kind(hint, layout, chosen, kind)


def _fields(kind: LabelKind, layout: Layout, hint: Hint) -> Hint:
    """Make the rows measures, which turns the table upright, or members."""
    if not (layout.roles == ROW_HEADER).any():
        raise CellsenseError("this table has no row headers; mark them first")
    hint = with_kind(hint, layout, layout.roles == ROW_HEADER, kind)
    if kind == LabelKind.MEMBER:
        return hint
    columns = headers_in(layout, layout.range) & ~(layout.roles == ROW_HEADER).any(0)
    return with_kind(hint, layout, columns, LabelKind.MEMBER)


def _label(kind: LabelKind, layout: Layout, hint: Hint, part: Range) -> Hint:
    chosen = _slots(layout, part) & (layout.roles == COLUMN_HEADER)
    if not chosen.any():
        raise CellsenseError("select column headers")
    return with_kind(hint, layout, chosen, kind)


def _range(view: SheetView, hints: Sequence[Hint], area: Range, *, is_table: bool) -> list[Hint]:
    """Make one table, or none, of an area. What is left of a table keeps its corrections."""
    area = _filled_part(view, area)
    touched = [layout.stated_range for layout in view.layouts if layout.range.overlaps(area)]
    if not is_table and not touched:
        raise CellsenseError(f"{area} is in no table")
    if not is_table and len(view.sheet.cells_in(area)) == 1:
        area = touched[0]
    cut = [hint for hint in hints if hint.range.overlaps(area)]
    kept = [hint for hint in hints if hint not in cut]
    kept += [_cut_to(rest, [hint]) for hint in cut for rest in rests(view.sheet, hint.range, area)]
    if not is_table:
        return [*kept, Hint(area, is_table=False)]
    return [
        *kept,
        replace(_cut_to(area, [hint for hint in cut if hint.is_table]), confirms_range=True),
    ]


def _cut_to(area: Range, hints: Sequence[Hint]) -> Hint:
    """Keep what some hints say about an area."""
    statements: dict[str, Any] = {
        name: tuple(
            (_overlap(own, area), setting)
            for hint in hints
            for own, setting in getattr(hint, name)
            if own.overlaps(area) and (name != "parents" or setting is None or setting >= area.top)
        )
        for name in STATEMENTS
    }
    first = next((hint for hint in hints if hint.range[:2] == area[:2]), Hint(area))
    return Hint(
        area,
        first.header_rows,
        first.header_columns,
        column_names={old: new for hint in hints for old, new in hint.column_names.items()},
        captions=tuple(
            (own, kind)
            for hint in hints
            for own, kind in hint.captions
            if not own.overlaps(area) and _is_beside(own, hint.range, area)
        ),
        is_table=all(hint.is_table for hint in hints),
        is_complete=first.is_complete,
        **statements,
    )


def _is_beside(caption: Range, table: Range, piece: Range) -> bool:
    """Say whether a piece of a table reaches the end of it that a caption is at."""
    return (
        piece.top <= table.top + 1 if caption.top <= table.top else piece.bottom >= table.bottom - 1
    )


def _caption(view: SheetView, hints: Sequence[Hint], area: Range, kind: Caption) -> list[Hint]:
    """Give cells to the nearest table, after taking their rows off the table that held them."""
    tables = {layout: current_hint(layout, hints) for layout in view.layouts}
    for layout, hint in tables.items():
        if hint.range.overlaps(area):
            slots = _slots(layout, _overlap(area, layout.range)) & (layout.grid >= 0)
            is_header = (layout.roles[slots] == COLUMN_HEADER).all()
            beside = layout.grid[slots.any(1)]
            is_alone = np.isin(beside[beside >= 0], layout.grid[slots]).all()
            if kind == Caption.UNIT and is_header and not (is_alone and slots[0].any()):
                return with_hints(hints, [_label(LabelKind.UNIT, layout, hint, area)])
            trimmed = _cut_to(_without_rows(view, hint.range, area), [hint])
            tables[layout] = replace(trimmed, captions=hint.captions)
            hints = [*(other for other in hints if other != hint), tables[layout]]
    if not tables:
        raise CellsenseError("this sheet has no table; set a table's range first")

    def distance(hint: Hint) -> tuple[bool, int]:
        table = hint.range
        is_wrong_side = table.top > area.top if kind == Caption.NOTE else table.bottom <= area.top
        down = max(table.top - area.top, area.top - table.bottom, 0)
        return is_wrong_side, down + 3 * max(table.left - area.left, area.left + 1 - table.right, 0)

    owner = _stating(min(tables.values(), key=distance), "captions", (area, kind))
    others = [
        replace(hint, captions=tuple(e for e in hint.captions if _overlap(e[0], area) != e[0]))
        for hint in hints
    ]
    return with_hints(others, [owner])


def _without_rows(view: SheetView, table: Range, area: Range) -> Range:
    is_first, is_last = area.top <= table.top, area.bottom >= table.bottom
    if is_first == is_last:
        raise CellsenseError(
            "only a table's first or last rows can be taken out of it; set its range first"
        )
    rest = table._replace(top=area.bottom) if is_first else table._replace(bottom=area.top)
    return _filled_part(view, rest)


def _filled_part(view: SheetView, area: Range) -> Range:
    """Shrink an area to its filled cells, and to the merges that start among them."""
    sheet = view.sheet
    cells = sheet.cells_in(area)
    if not len(cells):
        raise CellsenseError(f"{area} is empty")
    corners = np.c_[sheet.rows[cells], sheet.columns[cells]]
    start, stop, merges = corners.min(axis=0), corners.max(axis=0) + 1, sheet.merges_in(area)
    ends = merges[((merges[:, :2] >= start) & (merges[:, :2] < stop)).all(axis=1), 2:]
    return Range(*start.tolist(), *np.vstack([stop, ends]).max(axis=0).tolist())


def _slots(layout: Layout, area: Range) -> Bools:
    table = layout.range
    rows, columns = np.arange(table.top, table.bottom), np.arange(table.left, table.right)
    inside: Bools = (columns >= area.left) & (columns < area.right)
    return inside & ((rows >= area.top) & (rows < area.bottom))[:, None]


def _line(area: Range, axis: int, start: int, stop: int) -> Range:
    return area._replace(left=start, right=stop) if axis else area._replace(top=start, bottom=stop)


def _overlap(first: Range, second: Range) -> Range:
    return Range(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))


_TABLE_EDITS: dict[str, TableEdit] = {
    **{role.value: partial(_role, role) for role in Role},
    "total_row": partial(_total, 0, "totals"),
    "total_column": partial(_total, 1, "totals"),
    "summary_row": partial(_total, 0, "summaries"),
    "summary_column": partial(_total, 1, "summaries"),
    "group": _group,
    "ungroup": _ungroup,
    "joins_above": partial(_run_on, RunOn.ABOVE),
    "joins_below": partial(_run_on, RunOn.BELOW),
    "span": partial(_span, True),
    "no_span": partial(_span, False),
    "unpivot": partial(_pivot, LabelKind.MEMBER),
    "keep_wide": partial(_pivot, LabelKind.MEASURE),
    "fields": lambda layout, hint, _: _fields(LabelKind.MEASURE, layout, hint),
    "records": lambda layout, hint, _: _fields(LabelKind.MEMBER, layout, hint),
    "dimension": partial(_label, LabelKind.DIMENSION),
    "compound": partial(_label, LabelKind.COMPOUND),
    "ignored": partial(_label, LabelKind.IGNORED),
}
_CAPTIONS = {
    "title": Caption.TITLE,
    "unit": Caption.UNIT,
    "note": Caption.NOTE,
    "loose": Caption.NONE,
}
ACTIONS = (*_TABLE_EDITS, *_CAPTIONS, "table", "no_table")
