"""Makes the members of a stack agree on how their common layout is read.

Each table was read on its own, so one may have kept a column of January that the rest turned into
rows. The reading of most is given to the others.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import from_numpy, is_number, to_numpy
from cellsense.core.names import unique_names
from cellsense.flatten import Flat, flatten
from cellsense.flatten.flat import IS_TOTAL, label_array
from cellsense.flatten.units import with_units
from cellsense.stacking.members import Key, Member
from cellsense.text.headers import folded

_MOST_ROWS = 5000  # longer tables are lists, with no hierarchy to agree on


def read_alike(members: Sequence[Member]) -> list[Member]:
    """Give each member the pivot that most have, and the row hierarchy of most with its rows."""
    pivots = Counter(map(_pivot, members))
    if len(pivots) > 1:
        # Only a reading by rows can be given to another. Periods never name a stack's columns.
        model = max(
            members,
            key=lambda m: (not m.is_turned, m.has_periods, pivots[_pivot(m)], len(m.dimensions)),
        )
        members = [
            member
            if _pivot(member) == _pivot(model) or model.is_turned or not member.layout.is_regular
            else replace(member, flat=_pivoted_like(model, member))
            for member in members
        ]
    return _with_common_hierarchies(members) if len(members) > 1 else list(members)


def _pivot(member: Member) -> tuple[bool, int]:
    return member.is_turned, len(member.dimensions)


def _labels(member: Member, cells: Sequence[int]) -> tuple[str, ...]:
    return tuple(map(folded, member.layout.values.labels(cells)))


def _measures_of(model: Member) -> tuple[dict[tuple[str, ...], str], dict[tuple[str, ...], str]]:
    """Give the model's measures by their headers: those under its dimensions, and the rest."""
    members = {cell for n in model.dimensions for cell in np.unique(model.flat.sources[n]).tolist()}
    pivoted: dict[tuple[str, ...], str] = {}
    plain: dict[tuple[str, ...], str] = {}
    for name in model.flat.measures:
        if name in model.first_cells:
            path = model.path(model.first_cells[name])
            own = [cell for cell in path if cell not in members]
            (pivoted if len(own) < len(path) else plain).setdefault(_labels(model, own), name)
    return pivoted, plain


def _pivoted_like(model: Member, member: Member) -> Flat:
    """Pivot a table's own columns as the model's are."""
    wide = replace(member, flat=flatten(member.layout, "wide"))
    pivoted, plain = _measures_of(model)
    groups: dict[tuple[str, ...], tuple[list[int], dict[str, str]]] = {}
    kept: dict[str, str] = {}
    for name in wide.flat.sources:
        path = wide.path(wide.first_cells[name]) if name in wide.first_cells else []
        labels = _labels(wide, path)
        is_measure = name in wide.flat.measures
        fitting = [own for own in pivoted if is_measure and set(own) < set(labels)]
        own = max(fitting, key=len, default=None)
        is_like = own is not None and _holds_numbers(wide, name) == _holds_numbers(
            model, pivoted[own]
        )
        if own is not None and is_like and labels not in plain:
            cells = [cell for cell, label in zip(path, labels, strict=True) if label not in own]
            measures = groups.setdefault(_labels(wide, cells), (cells, {}))[1]
            if len(cells) <= len(model.dimensions) and pivoted[own] not in measures:
                measures[pivoted[own]] = name
                continue
        kept[name] = plain.get(labels, name) if is_measure else name
    return _unpivoted(wide, kept, model.dimensions, [g for g in groups.values() if g[1]])


def _holds_numbers(member: Member, name: str) -> bool:
    return is_number(member.flat.table.field(name).type)


def _unpivoted(
    wide: Member,
    kept: dict[str, str],
    dimensions: Sequence[str],
    groups: Sequence[tuple[list[int], dict[str, str]]],
) -> Flat:
    """Make a record of each row and group. A group has its header cells, and its measures."""
    layout, flat, height = wide.layout, wide.flat, wide.flat.table.num_rows
    rows = np.arange(height).repeat(max(len(groups), 1))
    columns = [
        (new, flat.table[old].take(from_numpy(rows)), flat.sources[old][rows], old)
        for old, new in kept.items()
    ]
    aside = {old: flat.set_aside[old][rows] for old in kept if old in flat.measures}
    is_total = np.zeros(len(rows), bool)
    if IS_TOTAL in flat.table.column_names and IS_TOTAL not in flat.sources:
        is_total = to_numpy(flat.table[IS_TOTAL].combine_chunks(), bool)[rows]
    for level, name in enumerate(dimensions if groups else ()):
        cells = np.tile([[*path, *[-1] * len(dimensions)][level] for path, _ in groups], height)
        columns.append((name, label_array(layout.values, cells), cells, ""))
    for name in dict.fromkeys(name for _, measures in groups for name in measures):
        blank = np.full(height, -1)
        cells = np.stack(
            [flat.sources.get(own.get(name, ""), blank) for _, own in groups], 1
        ).ravel()
        slots, is_filled = layout.slots(cells), cells >= 0
        aside[f"\0{name}"] = (layout.set_aside[0][slots] | layout.set_aside[1][slots]) & is_filled
        is_total |= layout.is_total[slots] & is_filled
        columns.append((name, layout.values.to_arrow(cells), cells, f"\0{name}"))
    names = unique_names(column[0] for column in columns)
    named = dict(zip(names, columns, strict=True))
    arrays = {name: column[1] for name, column in named.items()}
    arrays |= {IS_TOTAL: from_numpy(is_total)} if is_total.any() else {}
    set_aside = {name: aside[column[3]] for name, column in named.items() if column[3] in aside}
    sources = {name: column[2] for name, column in named.items()}
    table = pa.Table.from_arrays(list(arrays.values()), list(arrays))
    return with_units(layout, Flat(table, layout.sheet, sources, tuple(set_aside), set_aside))


def _with_common_hierarchies(members: Sequence[Member]) -> list[Member]:
    """Among tables whose row labels are the same word for word, nest them as most do."""
    same_rows: dict[tuple[str, ...], list[Member]] = defaultdict(list)
    for member in members:
        if stub := _stub(member):
            same_rows[stub].append(member)
    changed = {}
    for group in (group for group in same_rows.values() if len(group) > 1):
        nestings = {member: _nesting(member) for member in group}
        marks = {m: tuple((k, a.tobytes()) for k, a in n.items()) for m, n in nestings.items()}
        votes = Counter(marks.values())
        model = max(group, key=lambda member: votes[marks[member]])
        for member in group:
            if marks[member] != marks[model] and set(_rows(member)) <= set(_rows(model)):
                changed[member] = _nested_like(model, nestings[model], member)
    return [changed.get(member, member) for member in members]


def _label_columns(member: Member) -> dict[Key, str]:
    flat, others = member.flat, {*member.flat.measures, *member.dimensions}
    return {k: name for k, name in member.keys.items() if name in flat.sources.keys() - others}


def _stub(member: Member) -> tuple[str, ...]:
    """List the texts of the columns that label rows."""
    layout = member.layout
    if member.is_turned or not layout.is_regular or len(layout.grid) > _MOST_ROWS:
        return ()
    body = layout.grid[:, : int(layout.is_data.any(0).argmax())]
    return (str(body.shape[1]), *layout.values.labels(body.ravel())) if body.size else ()


def _rows(member: Member) -> Ints:
    """Give the row of the table that each record comes from."""
    own = [cells for name, cells in member.flat.sources.items() if name not in member.dimensions]
    return member.layout.slots(np.max(own, 0))[0]


def _nesting(member: Member) -> dict[Key, Ints]:
    """Give, for each column of labels, the slot that each row of the table takes its label from."""
    layout, rows, nesting = member.layout, _rows(member), {}
    for key, name in _label_columns(member).items():
        cells = member.flat.sources[name]
        nesting[key] = np.full((len(layout.grid), 2), -1)
        nesting[key][rows[cells >= 0]] = np.stack(layout.slots(cells[cells >= 0]), 1)
    return nesting


def _nested_like(model: Member, nesting: dict[Key, Ints], member: Member) -> Member:
    layout, flat, rows = member.layout, member.flat, _rows(member)
    if any(slots[:, 1].max() >= layout.grid.shape[1] for slots in nesting.values()):
        return member
    old = list(_label_columns(member).values())
    table = flat.table.drop_columns(old)
    sources = {}
    for place, (key, slots) in enumerate(nesting.items()):
        name = unique_names([*table.column_names, model.keys[key]])[-1]
        sources[name] = np.where(slots[rows, 0] >= 0, layout.grid[tuple(slots[rows].T)], -1)
        table = table.add_column(place, name, label_array(layout.values, sources[name]))
    sources |= {name: cells for name, cells in flat.sources.items() if name not in old}
    nested = replace(member, flat=replace(flat, table=table, sources=sources))
    return replace(nested, given_keys=dict(zip(sources, nesting, strict=False)))
