"""What the lines above a table say of it: "Period: December 2024", "Branch: Leeds"."""

from __future__ import annotations

import re
from itertools import groupby

from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.structure.layout import Layout
from cellsense.text.periods import parse_period
from cellsense.values import Values

PERIOD_KEY = re.compile(
    r"(?:(?:report(?:ing)?|accounting|pay|reference|fiscal|financial) )?"
    r"(?:period|month|quarter|year|week(?: ending)?|date|as (?:at|of))"
    r"|(?:报告|报表|统计|会计|所属)?(?:期间?|时间|时期|日期|年份|年度|月份|季度)",
    re.IGNORECASE,
)
_KEYED = re.compile(r"([^\W\d][^:：]{0,29}?) ?(?::(?![/\d])|(?<!\d):(?=\d)|：) ?(.*)", re.DOTALL)
_MOST_ROWS, _MOST_CELLS, _LONGEST_KEY = 30, 300, 30


def stated_fields(layout: Layout) -> dict[str, str]:
    """Give each key above a table its value, from the same cell or the next.

    Where a key recurs, as it does over each table of a sheet, the nearest counts.
    """
    sheet, values, top = layout.sheet, layout.values, layout.range.top
    above = Range(max(top - _MOST_ROWS, 0), 0, top, layout.range.right)
    captions = {*layout.title_cells, *layout.note_cells}
    fields: dict[str, str] = {}
    for _, row in groupby(sheet.cells_in(above)[-_MOST_CELLS:].tolist(), sheet.rows.item):
        cells = list(row)
        labels = [_spelled(values, cell) for cell in cells]
        for place, (cell, label) in enumerate(zip(cells, labels, strict=True)):
            if values.kinds.item(cell) != Kind.TEXT:
                continue
            keyed = _KEYED.fullmatch(label)
            has_next = place + 1 < len(cells) and not labels[place + 1].endswith((":", "："))
            is_pair = len(cells) == 2 and (cell in captions or PERIOD_KEY.fullmatch(label))
            if keyed and keyed[2]:
                fields[keyed[1]] = keyed[2]
            elif has_next and (keyed or (is_pair and len(label) <= _LONGEST_KEY)):
                fields[keyed[1] if keyed else label] = labels[place + 1]
    return fields


def _spelled(values: Values, cell: int) -> str:
    """Give a cell's label; or a date in full, if its format leaves day and month in doubt."""
    label = values.label(cell)
    if values.kinds.item(cell) != Kind.DATE or ((period := parse_period(label)) and period.start):
        return label
    return str(values.value(cell))
