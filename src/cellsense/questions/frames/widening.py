"""Adds columns to a frame: those of another table through a key, and quantity times price."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.sheet import Kind
from cellsense.questions.frames.frame import COLUMNS, ROWS, Column, Field, Frame, Lines
from cellsense.questions.frames.labels import keys_of
from cellsense.text.concepts import MONEY
from cellsense.text.lexicon import is_han
from cellsense.text.measures import Measure

_JOINS_ABOVE = 0.8  # the share of a column's values that the other table's key must hold
# The concepts of two columns whose product is an amount.
_FACTORS = (
    (("@quantity", "@volume_sold", "@stock"), ("@price", "@unit_cost")),
    (("@hours",), ("@rate",)),
)


def joined(frame: Frame, frames: Sequence[Frame]) -> Frame:
    """Add the columns of each table that has one row for every value of one of this one's."""
    for other in frames:
        if other is not frame and (join := _join(frame, other)):
            frame = _extended(frame, other, *join)
    return frame


def _join(frame: Frame, other: Frame) -> tuple[int, int, Ints] | None:
    """Give the key column of each table, and the other's row for each of this one's, or -1."""
    for key in _keys(other):
        if len(key.labels) < np.count_nonzero(key.codes >= 0) or len(key.labels) < 2:
            continue
        rows = dict(zip(key.labels, np.flatnonzero(key.codes >= 0).tolist(), strict=True))
        for own in _keys(frame):
            if own.labels[0] in rows or own.labels[-1] in rows:
                found = np.array([*(rows.get(label, -1) for label in own.labels), -1])
                is_alike = frame.columns[own.column].kind is Kind.TEXT or own.name == key.name
                if is_alike and (found[:-1] >= 0).mean() >= _JOINS_ABOVE and len(own.labels) > 1:
                    return own.column, key.column, found[own.codes]
    return None


def _keys(frame: Frame) -> Iterator[Field]:
    dated = {column for timeline in frame.timelines for column in timeline.columns}
    for at, column in enumerate(frame.columns):
        is_code = column.kind is Kind.TEXT or column.nature is Measure.TRAIT
        if is_code and at not in dated and not column.is_joined and frame.field_of(at).labels:
            yield frame.field_of(at)


def _extended(frame: Frame, other: Frame, own: int, key: int, rows: Ints) -> Frame:
    names = {column.name for column in frame.columns}
    taken = [at for at, c in enumerate(other.columns) if at != key and c.name not in names]
    if not other.is_list or not taken:
        return frame
    is_found = rows >= 0
    wider = _widened(
        frame,
        [other.columns[at]._replace(is_joined=True) for at in taken],
        np.where(is_found, other.cells[taken][:, rows], -1),
        np.where(is_found, other.numbers[taken][:, rows], np.nan),
    )
    places = {at: place for place, at in enumerate(taken, len(frame.columns))}
    wider.fields += [
        replace(field, codes=np.where(is_found, field.codes[rows], -1), column=places[field.column])
        for field in other.fields
        if field.column in places
    ]
    wider.context += f"\n{other.layouts[0].sheet.name}"
    wider.joined_by |= {own}
    return wider


def with_amount(frame: Frame) -> Frame:
    """Multiply a quantity by a price, in a list whose other numbers state no amount."""
    keys = {at: keys_of(frame.columns[at].name) for at in np.flatnonzero(frame.is_measure).tolist()}
    for counts, prices in _FACTORS if frame.is_list else ():
        seconds = [at for at in keys if not keys[at].isdisjoint(prices)]
        firsts = [at for at in keys if not keys[at].isdisjoint(counts) and at not in seconds]
        others = [keys[at] for at in keys if at not in firsts + seconds]
        has_amount = any(f"@{name}" in own for own in others for name in (*MONEY, "discount"))
        if len(firsts) == len(seconds) == 1 and not has_amount:
            (first,), (second,) = firsts, seconds
            factors = " × ".join(frame.columns[at].name for at in (first, second))
            name = f"{'金额' if any(map(is_han, factors)) else 'Amount'} ({factors})"
            no_cells = (-1,) * len(frame.columns[first].header_cells)
            amount = Column((name,), no_cells, Kind.NUMBER, False, name, Measure.AMOUNT)
            numbers = (frame.numbers[[first]] * frame.numbers[[second]]).round(8)
            wider = _widened(frame, [amount], frame.cells[[first]], numbers)
            wider.factors = {len(frame.columns): second}
            return wider
    return frame


def _widened(frame: Frame, columns: Sequence[Column], cells: Ints, numbers: Floats) -> Frame:
    def padded(array: np.ndarray, blank: int | bool = -1) -> np.ndarray:
        return np.append(array, np.full(len(columns), blank, array.dtype))

    below, repeats = [""] * (len(frame.columns[0].path) - 1), frame.is_repeat
    return Frame(
        frame.source,
        frame.layouts,
        frame.columns + [c._replace(path=(c.name, *below), is_stub=False) for c in columns],
        np.concatenate([frame.cells, cells]),
        np.concatenate([frame.numbers, numbers]),
        None if repeats is None else np.concatenate([repeats, np.zeros(cells.shape, bool)]),
        (frame.lines[ROWS], Lines(*map(padded, frame.lines[COLUMNS], (True, False, 1)))),
        frame.context,
        [f if f.axis == ROWS else replace(f, codes=padded(f.codes)) for f in frame.fields],
        [
            t
            if t.axis == ROWS
            else replace(t, firsts=padded(t.firsts), lasts=padded(t.lasts), cells=padded(t.cells))
            for t in frame.timelines
        ],
        frame.joined_by,
    )
