"""Read IM-TQA's JSON, in which a table is a matrix of cell ids and a list of their texts."""

import json
import re
from collections.abc import Sequence
from typing import Any

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet, Workbook
from cellsense.errors import ReadError
from cellsense.readers.builder import SheetBuilder
from cellsense.readers.decoding import decode

_MATRIX = "cell_ID_matrix"
_TEXTS = "chinese_cell_value_list", "english_cell_value_list", "cell_value_list"


def is_imtqa(text: str) -> bool:
    """Say whether the start of a text is JSON with a matrix of cell ids."""
    return bool(re.match(r"\s*(?:(?:```|//).*\s*)?[\[{]", text)) and f'"{_MATRIX}"' in text


def read_imtqa(data: bytes, *, encoding: str | None = None) -> Workbook:
    """Read one table, or a list of them, in Chinese where both languages are given."""
    try:
        parsed = json.loads(decode(data, encoding))
    except (ValueError, RecursionError) as error:
        raise ReadError(f"the file is not valid JSON: {error}") from error
    records = parsed if isinstance(parsed, list) else [parsed]
    return Workbook(tuple(_read_table(record, number) for number, record in enumerate(records, 1)))


def _read_table(record: Any, number: int) -> Sheet:
    fields = record if isinstance(record, dict) else {}
    matrix, texts = (
        fields.get(_MATRIX),
        next((fields[key] for key in _TEXTS if key in fields), None),
    )
    if not isinstance(matrix, list) or not isinstance(texts, list):
        raise ReadError(f"table {number} lacks the list {_MATRIX!r}, or the list {_TEXTS[0]!r}")
    for row in matrix:
        if not isinstance(row, list) or not all(
            type(i) is int and 0 <= i < len(texts) for i in row
        ):
            raise ReadError(f"table {number} has a row {row!r:.40} that is not ids of its texts")
    return sheet_from_matrix(matrix, texts, str(fields.get("table_id", f"Table {number}")))


def sheet_from_matrix(matrix: Sequence[Sequence[int]], texts: Sequence[object], name: str) -> Sheet:
    """Merge the positions of each id. An id that is no rectangle is cut into several."""
    builder = SheetBuilder(name)
    free: list[list[int | None]] = [list(row) for row in matrix]
    for top, row in enumerate(free):
        for left, cell in enumerate(row):
            if cell is None:
                continue
            right, bottom = left + 1, top
            while right < len(row) and row[right] == cell:
                right += 1
            while bottom < len(free) and free[bottom][left:right] == [cell] * (right - left):
                free[bottom][left:right] = [None] * (right - left)
                bottom += 1
            builder.add(top, left, texts[cell])
            builder.merge(Range(top, left, bottom, right))
    return builder.build()
