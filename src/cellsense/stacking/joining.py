"""Joins the records of a stack's members under one schema."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from cellsense.core.arrow import from_numpy, is_number, string_array, take, to_numpy
from cellsense.core.names import unique_names
from cellsense.flatten.naming import Namer
from cellsense.flatten.periods import beside_labels, record_dates
from cellsense.stacking.members import NAMED, TOTAL_KEY, Key, Member
from cellsense.stacking.origins import differences
from cellsense.text.headers import folded
from cellsense.text.periods import find_periods
from cellsense.text.units import as_unit

_MOST_NAMED = 3


@dataclass
class _Column:
    """One column of the stack, and the columns of members that fill it."""

    name: str
    parts: dict[int, str] = field(default_factory=dict)  # by the member's place


class Schema:
    """The columns of a stack, matched across its members."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self._origins = differences(members)
        self._columns = self._matched()

    def join(
        self, *, sources: bool = False, periods: bool = False, fiscal_start: int | None = None
    ) -> pa.Table:
        """Stack the records. The keywords are those of `Table.to_arrow`."""
        members = self._members
        heights = [member.flat.table.num_rows for member in members]
        owners = np.arange(len(members)).repeat(heights)
        fields, arrays, measures = [], [], []
        for key, column in self._columns.items():
            own = [(members[place].flat, name) for place, name in column.parts.items()]
            array = _concatenated(self._pieces(key, column))
            labelled = (flat.table.field(name).metadata for flat, name in own)
            metadata = next(filter(None, labelled), None)
            fields.append(pa.field(column.name, array.type, metadata=metadata))
            arrays.append(array)
            if any(name in flat.measures for flat, name in own):
                measures.append(column.name)
                if sources and Key(NAMED, "ref") not in self._columns:
                    fields.append(pa.field(f"{column.name}_ref", pa.string()))
                    arrays.append(self._refs(column))
        # The table's own columns keep their names.
        names = unique_names([*(field.name for field in fields), *self._origins])
        fields = [field.with_name(name) for field, name in zip(fields, names, strict=False)]
        table = pa.Table.from_arrays(arrays, schema=pa.schema(fields))
        origins = zip(names[len(fields) :], self._origins.values(), strict=True)
        for place, (name, texts) in enumerate(origins):
            is_known = np.array([text is not None for text in texts])
            strings = string_array(text or "" for text in texts)
            table = table.add_column(
                place, name, take(strings, np.where(is_known[owners], owners, -1))
            )
        if periods or fiscal_start is not None:
            dates = [
                record_dates(m.layout, m.flat, fiscal_start=fiscal_start, file=m.file)
                for m in members
            ]
            table = beside_labels(table, measures, *map(pa.concat_arrays, zip(*dates, strict=True)))
        return table

    def warnings(self) -> list[str]:
        """Say which columns some tables lack, and which hold values of several types."""
        found, everyone = [], range(len(self._members))
        for key, column in self._columns.items():
            if key == TOTAL_KEY:
                continue
            if lacking := [place for place in everyone if place not in column.parts]:
                few = len(column.parts) < len(lacking)
                where = self._listed(list(column.parts) if few else lacking)
                found.append(
                    f"the column {column.name!r} is only in {where}, and is null for the rest"
                    if few
                    else f"the column {column.name!r} is missing from {where}, and is null there"
                )
            types = {p: self._members[p].flat.table[name] for p, name in column.parts.items()}
            texts = [p for p, a in types.items() if a.type == pa.string() and a.null_count < len(a)]
            is_measure = any(n in self._members[p].flat.measures for p, n in column.parts.items())
            if (
                texts
                and is_measure
                and any(is_number(a.type) and a.null_count < len(a) for a in types.values())
            ):
                found.append(
                    f"the column {column.name!r} is text, since it is in {self._listed(texts)}"
                )
        return found

    def _matched(self) -> dict[Key, _Column]:
        order: list[Key] = []
        parts: dict[Key, dict[int, str]] = {}
        titles: dict[Key, Counter[str]] = {}
        for place, keys in enumerate(self._keys()):
            position = 0
            for key, (name, title) in keys.items():
                if key not in parts:
                    while position < len(order) and order[position] not in keys:
                        position += 1
                    order.insert(position, key)  # before the next column that it shares
                    position += 1
                else:
                    position = max(position, order.index(key) + 1)
                parts.setdefault(key, {})[place] = name
                titles.setdefault(key, Counter())[title] += 1
        columns: dict[Key, _Column] = {}
        for key in sorted(order, key=TOTAL_KEY.__eq__):
            columns |= self._by_unit(key, _Column(titles[key].most_common(1)[0][0], parts[key]))
        return columns

    def _keys(self) -> list[dict[Key, tuple[str, str]]]:
        """Give each member's columns, with the names that they would have in the stack.

        Where each table names its own period in its headers, "Sales 2023" is "Sales 2024".
        """
        stated = [_period_in_names(member) for member in self._members]
        keys = [{key: (name, name) for key, name in m.keys.items()} for m in self._members]
        if not all(stated) or len(set(stated)) == 1:
            return keys
        if stated not in self._origins.values():
            self._origins["period"] = stated
        for place, (member, period) in enumerate(zip(self._members, stated, strict=True)):
            titles = {name: _without(name, period or "", member) for name in member.keys.values()}
            if len(set(map(folded, titles.values()))) == len(titles):
                keys[place] = {
                    key if titles[name] == name else Key(NAMED, folded(titles[name])): (
                        name,
                        titles[name],
                    )
                    for key, name in member.keys.items()
                }
        return keys

    def _by_unit(self, key: Key, column: _Column) -> dict[Key, _Column]:
        """Give each unit a column of its own, so that thousands are never added to millions."""
        stated = {p: self._members[p].flat.units.get(name) for p, name in column.parts.items()}
        units = {
            p: unit.key if text and (unit := as_unit(text)) else None for p, text in stated.items()
        }
        if len(set(units.values()) - {None}) < 2:
            return {key: column}
        split: dict[Key, _Column] = {}
        for place, which in units.items():
            name = f"{column.name} ({stated[place]})" if which else column.name
            own = key._replace(name=f"{key.name}\0{list(units.values()).index(which)}")
            split.setdefault(own, _Column(name)).parts[place] = column.parts[place]
        return split

    def _pieces(self, key: Key, column: _Column) -> list[pa.Array]:
        pieces = []
        for place, member in enumerate(self._members):
            table = member.flat.table
            if place in column.parts:
                pieces.append(table[column.parts[place]].combine_chunks())
            else:
                none = np.zeros(table.num_rows, bool)
                pieces.append(from_numpy(none) if key == TOTAL_KEY else pa.nulls(len(none)))
        return pieces

    def _refs(self, column: _Column) -> pa.Array:
        return pa.concat_arrays(
            [
                member.flat.sheet.refs(member.flat.sources[column.parts[place]])
                if place in column.parts
                else pa.nulls(member.flat.table.num_rows, pa.string())
                for place, member in enumerate(self._members)
            ]
        )

    def _listed(self, places: Sequence[int]) -> str:
        members = [self._members[place] for place in places[:_MOST_NAMED]]
        by_file = "file" in self._origins
        by_name = not by_file or len({member.table.name for member in self._members}) > 1
        names = [(f"{m.file} " * by_file + repr(m.table.name) * by_name).strip() for m in members]
        more = len(places) - len(names)
        return ", ".join(names) + f" and {more:,} more" * bool(more)


def _period_in_names(member: Member) -> str | None:
    names = member.flat.measures
    periods = {name[start:end] for name in names for start, end, _ in find_periods(name)}
    return periods.pop() if len(periods) == 1 else None


def _without(name: str, period: str, member: Member) -> str:
    if period not in name or name not in member.flat.measures:
        return name
    words = " ".join(name.replace(f"({period})", " ").replace(period, " ").split())
    return words.strip(" ,-_") or Namer(member.layout).word("Value")


def _concatenated(pieces: Sequence[pa.Array]) -> pa.Array:
    """Join arrays in the one type that holds all their values, which is text at the last."""
    types = {piece.type for piece in pieces if piece.null_count < len(piece)}
    if len(types) < 2:
        common = types.pop() if types else next(p.type for p in pieces if p.type != pa.null())
    elif all(map(is_number, types)):
        common = pa.float64()
    elif types == {pa.date32(), pa.timestamp("us")}:
        common = pa.timestamp("us")
    elif types == {pa.time64("us"), pa.duration("us")}:  # hours worked, in some tables over 24
        common = pa.duration("us")
    else:
        common = pa.string()
    return pa.concat_arrays([_converted(piece, common) for piece in pieces])


def _converted(piece: pa.Array, kind: pa.DataType) -> pa.Array:
    if piece.null_count == len(piece):
        return pa.nulls(len(piece), kind)
    if piece.type == kind:
        return piece
    if kind == pa.string():  # Arrow would write a duration in microseconds, and 2e+10
        texts = string_array(str(value).removesuffix(".0") for value in piece.to_pylist())
        return take(texts, np.where(to_numpy(piece.is_valid(), bool), np.arange(len(piece)), -1))
    return piece.view(kind) if pa.types.is_duration(kind) else piece.cast(kind)
