"""The cell features of TabularNet's Table 4."""

import math
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.sheet import Kind, LineFormats, Style
from cellsense.papers.samples import TableTensors
from cellsense.values import Values

_ROW_HEIGHT, _COLUMN_WIDTH = 15.0, 48.0  # in points, where a file sets none


def tabularnet_sample(
    values: Values, grid: Ints, rows: Ints, columns: Ints, labels: Mapping[str, Ints] | None = None
) -> TableTensors:
    """Describe the table whose cells are `grid`, on those `rows` and `columns` of the sheet.

    A merged cell is split into one node a slot, all with its content and format (section 3.1.1).
    """
    sheet = values.sheet
    cells, places = np.unique(grid.ravel(), return_inverse=True)
    shown = values.texts(cells)
    described = [_cell_features(values, *pair) for pair in zip(cells.tolist(), shown, strict=True)]
    row, column = np.indices(grid.shape).reshape(2, -1)
    features = np.column_stack(
        [
            np.array(described)[places],
            _sizes(sheet.row_lines, rows, _ROW_HEIGHT)[row],
            _sizes(sheet.column_lines, columns, _COLUMN_WIDTH)[column],
            # Departure: counts enter as logarithms, since other inputs all lie near 1.
            *np.log1p([row, column, row.max() - row, column.max() - column]),
            *np.exp([-row, -column]),
        ]
    )
    # A number is no text: section 3.1.2 finds text in only 6.5% of data cells.
    texts = [
        text.strip() if cell >= 0 and values.kinds[cell] == Kind.TEXT else ""
        for cell, text in zip(cells, shown, strict=True)
    ]
    nodes = np.arange(grid.size).reshape(grid.shape)
    return TableTensors(
        nodes, [texts[i] for i in places], features.astype(np.float32), labels or {}
    )


def _cell_features(values: Values, cell: int, text: str) -> list[float]:
    sheet, is_filled = values.sheet, cell >= 0
    kind = int(values.kinds[cell]) if is_filled else None
    is_number = kind == Kind.NUMBER
    is_percentage = is_number and "%" in text
    is_currency = is_number and any(unicodedata.category(mark) == "Sc" for mark in text)
    formats = [
        is_number and not is_percentage and not is_currency,
        kind in (Kind.DATE, Kind.TIME),
        is_percentage,
        is_currency,
        kind == Kind.TEXT,
    ]
    return [
        math.log1p(len(text)),
        not text,
        sum(map(str.isdigit, text)) / max(len(text), 1),
        "%" in text,
        "." in text,
        *formats,
        not any(formats),
        # Departure: a sheet keeps no formatting for its blank cells.
        *_style_features(sheet.styles[sheet.style_ids[cell]] if is_filled else Style()),
        cell in sheet.formulas,
    ]


@lru_cache(maxsize=1024)
def _style_features(style: Style) -> tuple[float, ...]:
    borders = style.top_border, style.bottom_border, style.left_border, style.right_border
    return (
        *_rgba(style.fill_color),
        *(border is not None for border in borders),
        *(channel for border in borders for channel in _rgba(border)),
        *_rgba(style.font_color or 0),
        style.bold,
        style.font_size / Style().font_size,
        style.underline,
        style.indent,
    )


def _rgba(color: int | None) -> list[float]:
    return [0.0] * 4 if color is None else [channel / 255 for channel in (*color.to_bytes(3), 255)]


def _sizes(lines: LineFormats, positions: Ints, usual: float) -> Floats:
    return np.log1p([lines.sizes.get(position, usual) / usual for position in positions.tolist()])
