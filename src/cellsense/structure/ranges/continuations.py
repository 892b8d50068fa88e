"""Joins the tables that only go on after a gap or a page break."""

from dataclasses import replace

import numpy as np

from cellsense.core.arrays import indices
from cellsense.core.cells import COLUMN_HEADER, DATA
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.structure.doubts import Odds, Topic
from cellsense.structure.draft import Draft, merged_alike, roles_by_lines
from cellsense.text.periods import parse_period
from cellsense.values import Values

_WIDEST_GAP = 8  # rows
_LEAST_COLUMNS = 3  # of numbers, for a block with no header to be known by them
_CHANCE = 0.8


def continued(values: Values, upper: Draft, lower: Draft) -> Draft | None:
    """Join two tables if the lower has the upper's columns, and its header and title or neither."""
    gap = Range(upper.range.bottom, upper.range.left, lower.range.top, upper.range.right)
    is_within = upper.range.left <= lower.range.left and lower.range.right <= upper.range.right
    if not (upper.is_regular and lower.is_regular and is_within and 0 <= gap.height <= _WIDEST_GAP):
        return None
    header, own = _header(values, upper), _header(values, lower)
    if not header:
        return None
    if own:
        above = gap._replace(top=max(upper.range.top - _WIDEST_GAP, 0), bottom=upper.range.top)
        between = _wording(values, gap)
        if own != header or not between or not between <= _wording(values, above) | {"page"}:
            return None
    else:
        numbers = _number_columns(values, lower)
        is_alike = len(numbers) >= _LEAST_COLUMNS and numbers <= _number_columns(values, upper)
        if not is_alike or _number_columns(values, Draft.blank(values.sheet, gap)):
            return None
    return _joined(upper, lower, COLUMN_HEADER if own else DATA)


def _header(values: Values, draft: Draft) -> list[str]:
    """Give the texts of the header at a table's top."""
    rows = np.logical_and.accumulate(draft.row_roles == COLUMN_HEADER)
    return list(filter(None, values.labels(draft.grid[rows].ravel())))


def _wording(values: Values, area: Range) -> set[str]:
    """Give the texts in an area, with page numbers made alike."""
    texts = values.labels(values.sheet.cells_in(area))
    words = ["".join(filter(str.isalpha, text.lower())) for text in texts]
    return {
        "page" if word in ("page", "pageof", "continued", "第页", "续表") else text
        for text, word in zip(texts, words, strict=True)
        if word or parse_period(text)
    }


def _number_columns(values: Values, draft: Draft) -> set[int]:
    body = draft.grid[draft.row_roles == DATA][:50]
    is_number = (values.kinds[body] == Kind.NUMBER.value) & (body >= 0)
    return set((indices(is_number.any(0) & ~draft.is_stub) + draft.range.left).tolist())


def _joined(upper: Draft, lower: Draft, role_between: int) -> Draft:
    sheet, area = upper.sheet, upper.range._replace(bottom=lower.range.bottom)
    whole = Draft.blank(sheet, area)
    top, left = lower.range.top - area.top, lower.range.left - area.left
    for name in ("header_types", "field_roles", "cell_confidence"):
        array = getattr(whole, name)
        array[: upper.range.height] = getattr(upper, name)
        array[top:, left : left + lower.range.width] = getattr(lower, name)
    is_filled = (whole.grid[upper.range.height : top] >= 0).any(1)
    between = np.where(is_filled, role_between, DATA).astype(np.int8)
    row_roles = np.concatenate([upper.row_roles, between, lower.row_roles])
    return replace(
        whole,
        kind=upper.kind,
        roles=merged_alike(sheet, area, roles_by_lines(row_roles, upper.is_stub)),
        row_roles=row_roles,
        is_stub=upper.is_stub,
        odds=(Odds(Topic.BOUNDS, _CHANCE), *upper.odds),
    )
