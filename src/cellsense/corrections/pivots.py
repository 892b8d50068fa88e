"""States which columns to unpivot and which to keep wide, given by header text or by range."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from cellsense.core.arrays import Bools
from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER, Role
from cellsense.core.ranges import Range
from cellsense.corrections.file import CorrectionsError
from cellsense.errors import CellsenseError
from cellsense.flatten import flatten
from cellsense.structure.hints import Hint, LabelKind
from cellsense.structure.layout import Layout
from cellsense.structure.relations.decisions import IGNORED, UNIT

Headers: TypeAlias = str | int | Iterable[str | int]

EVERY = "*"
_LETTERS = re.compile(r"([A-Z]{1,3})(?::([A-Z]{1,3}))?")


def as_list(headers: Headers | bool | None) -> list[str]:
    """Read the argument `unpivot` or `keep_wide`. A year may be given as a number."""
    if headers is None or isinstance(headers, bool):
        return [EVERY] * bool(headers)
    return [str(headers)] if isinstance(headers, str | int) else list(map(str, headers))


def pivot_hints(
    tables: Mapping[Layout, Hint], unpivot: Sequence[str], keep_wide: Sequence[str]
) -> dict[Layout, Hint]:
    """Add the choices to the hints of the tables that they are about, and give those.

    Raises:
        CorrectionsError: A choice is about no table.
    """
    choices = [(text, LabelKind.MEMBER) for text in unpivot]
    choices += [(text, LabelKind.MEASURE) for text in keep_wide]
    changed: dict[Layout, Hint] = {}
    for text, kind in sorted(choices, key=lambda choice: choice[0] != EVERY):
        for layout, chosen in _choose(tables, text):
            hint = with_kind(changed.get(layout, tables[layout]), layout, chosen, kind)
            if text == EVERY and kind == LabelKind.MEASURE:  # nor is it turned upright
                hint = with_kind(hint, layout, layout.roles == ROW_HEADER, LabelKind.MEMBER)
            changed[layout] = hint
    return changed


def check_unpivoted(layouts: Iterable[Layout], unpivot: Sequence[str]) -> None:
    """Refuse to leave wide, in silence, all that was to be unpivoted."""
    for text in unpivot:
        if not any(is_unpivoted(layout, chosen) for layout, chosen in _choose(layouts, text)):
            raise CorrectionsError(
                f"cannot unpivot {text!r}: that takes two or more different headers of one row"
            )


def is_unpivoted(layout: Layout, chosen: Bools) -> bool:
    """Say whether any of some headers is a value of the tidy table."""
    cells = layout.grid[chosen & (layout.grid >= 0)]
    return any(np.isin(cells, column).any() for column in flatten(layout).sources.values())


def with_kind(hint: Hint, layout: Layout, chosen: Bools, kind: LabelKind) -> Hint:
    """State the kind of the headers at some slots."""
    top, left = layout.range[:2]
    labels, roles = list(hint.labels), list(hint.roles)
    if (is_label := chosen & (layout.roles == ROW_HEADER)).any():
        rows, columns = np.nonzero(is_label)
        bounds = rows.min(), columns.min(), rows.max() + 1, columns.max() + 1
        labels.append((Range(*np.add(bounds, (top, left) * 2).tolist()), kind))
    is_header = chosen & (layout.roles == COLUMN_HEADER)
    for row in np.flatnonzero(is_header.any(1)).tolist():
        edges = np.flatnonzero(np.diff(is_header[row], prepend=False, append=False)) + left
        for start, stop in edges.reshape(-1, 2).tolist():
            labels.append((Range(top + row, start, top + row + 1, stop), kind))
    is_stub = (layout.roles == ROW_HEADER).any(0)
    # Columns that were taken for row headers, like a list's first answers, hold values after all.
    if kind == LabelKind.MEMBER and not is_header[:, 0].any():
        body = top + int((layout.roles == ROW_HEADER).any(1).argmax())
        for column in (np.flatnonzero(is_header.any(0) & is_stub) + left).tolist():
            roles.append((Range(body, column, layout.range.bottom, column + 1), Role.DATA))
    return replace(hint, labels=tuple(labels), roles=tuple(roles))


def headers_in(layout: Layout, area: Range) -> Bools:
    """Mark the column headers in an area or, if it holds none, the innermost over it."""
    table, is_header = layout.range, _names_columns(layout)
    rows, columns = np.arange(table.top, table.bottom), np.arange(table.left, table.right)
    is_header &= (columns >= area.left) & (columns < area.right)
    inside: Bools = is_header & ((rows >= area.top) & (rows < area.bottom))[:, None]
    if inside.any() and area.height < table.height:
        return inside
    if not area.overlaps(table):
        return inside
    is_last = is_header & ~np.vstack([is_header[1:], np.zeros_like(is_header[:1])])
    innermost: Bools = is_last & (rows < area.bottom)[:, None]
    return innermost


def over_values(layout: Layout) -> Bools:
    """Mark the headers of all the columns of values."""
    headers: Bools = _names_columns(layout) & ~(layout.roles == ROW_HEADER).any(0)
    return headers


def _names_columns(layout: Layout) -> Bools:
    is_header: Bools = (layout.roles == COLUMN_HEADER) & (layout.grid >= 0)
    return is_header & ~np.isin(layout.label_kinds, (UNIT, IGNORED))


def _choose(layouts: Iterable[Layout], text: str) -> list[tuple[Layout, Bools]]:
    """Find the headers that a text names: by their words first, and then by their addresses."""
    layouts = list(layouts)
    for find in (_by_text, _by_address):
        found = [(layout, find(layout, text)) for layout in layouts]
        if found := [(layout, chosen) for layout, chosen in found if chosen.any() or text == EVERY]:
            return found
    if "," in text:
        return [pair for part in text.split(",") for pair in _choose(layouts, part.strip())]
    raise CorrectionsError(f"no table has a column header {text!r}, nor headers in such a range")


def _by_text(layout: Layout, text: str) -> Bools:
    """Mark the headers with a text or, for "Jan:Jun", those from the one to the other."""
    is_header = (layout.roles == COLUMN_HEADER) & (layout.grid >= 0)
    if text == EVERY:
        return over_values(layout)
    labels = [label.casefold() for label in layout.values.labels(layout.grid[is_header])]

    def reading(words: str) -> Bools:
        found = np.zeros(layout.grid.shape, bool)
        found[is_header] = [label == " ".join(words.casefold().split()) for label in labels]
        return found

    first, colon, last = text.partition(":")
    if reading(text).any() or not colon:
        return reading(text)
    ends = reading(first), reading(last)
    either = ends[0] | ends[1]
    between = (
        np.logical_or.accumulate(either, 1) & np.logical_or.accumulate(either[:, ::-1], 1)[:, ::-1]
    )
    chosen: Bools = (
        between & is_header & ends[0].any(1, keepdims=True) & ends[1].any(1, keepdims=True)
    )
    return chosen


def _by_address(layout: Layout, text: str) -> Bools:
    """Mark the headers in "B3:D3", or the innermost of the columns "B:D"."""
    if letters := _LETTERS.fullmatch(text):
        text = f"{letters[1]}1:{letters[2] or letters[1]}{layout.range.bottom}"
    try:
        return headers_in(layout, Range.parse(text))
    except CellsenseError:
        return np.zeros(layout.grid.shape, bool)
