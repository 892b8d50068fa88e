"""What a column of numbers holds besides them: remarks, flags, and differing currencies."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import DATA
from cellsense.core.sheet import Kind
from cellsense.structure.layout import Layout
from cellsense.values import Values

VALUE, CURRENCY, NOTE = "value", "currency", "note"
_CHINESE = {CURRENCY: "币种", NOTE: "备注"}
_CODE = re.compile(r"(?![<>≤≥~≈])(?!.*[^\W\d]{3}).*\d.*")  # 103A, 14 b or 10-19, but not <5
_SAMPLE = 20


class Column(NamedTuple):
    """One of the columns that a measure gives."""

    holds: str
    cells: Ints
    array: pa.Array

    def name(self, measure: str) -> str:
        """Name a column that stands beside the measure, in the measure's language."""
        is_chinese = re.search("[\u4e00-\u9fff]", measure)
        return f"{measure} {_CHINESE[self.holds] if is_chinese else self.holds}"


def is_unchanged(layout: Layout, records: int) -> bool:
    """Say whether that many records are all the rows of the sheet but its one header."""
    sheet, bounds = layout.sheet, layout.sheet.bounds
    return (
        records == bounds.height - 1
        and layout.range.width >= bounds.width
        and not len(sheet.merges)
        and not layout.totals
        and not (layout.roles[0] == DATA).all()
    )


def typed_columns(values: Values, cells: Ints, *, is_plain: bool) -> list[Column]:
    """Give a measure's values, and beside them what their type cannot hold.

    A plain list gains no column for what is written in its cells: such a column stays text.
    """
    array = values.to_arrow(cells)
    if not len(values.sheet):
        return [Column(VALUE, cells, array)]
    is_other = (
        _strays(values, cells) if pa.types.is_string(array.type) else np.zeros(len(cells), bool)
    )
    if is_other is None or (is_other.any() and (is_plain or _are_codes(values, cells, is_other))):
        return [Column(VALUE, cells, array)]
    is_noted, currencies = is_other | values.is_flagged(cells), values.differing_currencies(cells)
    if is_plain and (is_noted.any() or currencies is not None):
        is_written = (values.sheet.string_ids[cells[cells >= 0]] >= 0).all()
        if is_written or currencies is None:
            return [Column(VALUE, cells, values.to_strings(cells))]
    typed = np.where(is_other, -1, cells) if is_other.any() else cells
    columns = [Column(VALUE, typed, array if typed is cells else values.to_arrow(typed))]
    if currencies is not None:
        columns.append(Column(CURRENCY, typed, currencies))
    if is_noted.any():
        noted = np.where(is_noted, cells, -1)
        columns.append(Column(NOTE, noted, values.to_strings(noted)))
    return columns


def _strays(values: Values, cells: Ints) -> Bools | None:
    """Mark the values of another kind than most are, unless most are text."""
    kinds = np.where(cells >= 0, values.kinds[cells], Kind.MISSING.value)
    counts = np.bincount(kinds, minlength=len(Kind))[: Kind.ERROR]
    kind = counts.argmax()
    if kind == Kind.TEXT or 2 * counts[kind] <= counts.sum():
        return None
    is_other: Bools = (kinds != kind) & (kinds < Kind.ERROR.value)
    return is_other


def _are_codes(values: Values, cells: Ints, is_other: Bools) -> bool:
    """Say whether whole numbers stand among their like, as rooms 101 and 102 do beside 103A."""
    others, numbers = cells[is_other], values.numbers_at(cells)
    numbers = numbers[~np.isnan(numbers)]
    return bool(
        len(numbers)
        and (numbers == np.abs(np.floor(numbers))).all()
        and (values.kinds[others] == Kind.TEXT.value).all()
        and all(map(_CODE.fullmatch, values.labels(others[:_SAMPLE])))
    )
