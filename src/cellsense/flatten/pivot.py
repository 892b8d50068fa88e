"""Plans how data columns become records: members go into columns, and measures keep theirs.

This is TabularNet's Figure 1. Which headers are members was decided with the table's structure.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.core.names import unique_names
from cellsense.flatten.naming import joined_name
from cellsense.structure.layout import Layout
from cellsense.structure.relations.decisions import COMPOUND, DIMENSION, MEMBER, UNIT
from cellsense.text.compounds import Split, split_compounds, split_members

_LEAST_DENSITY = 0.3


@dataclass
class Group:
    """The columns that give one record for each row of the table."""

    members: tuple[int, ...]  # its cell in each index set, or -1
    own: dict[str, int] = field(default_factory=dict)  # places among the columns, by measure
    shared: dict[str, int] = field(default_factory=dict)  # those repeated on several groups


@dataclass(frozen=True)
class Pivot:
    """How some data columns become records. A measure's name may be empty."""

    groups: list[Group]
    index_names: list[str]  # by index set; empty where the table gives none
    levels: list[int]  # the header level of each index set
    measures: list[str]  # by column
    units: dict[str, str]
    texts: Mapping[int, str] = field(default_factory=dict)  # the member in a header that says more


def is_placeholder(measure: str) -> bool:
    """Say whether a measure's name only stands for a column that has no header."""
    return measure.startswith("\0")


def unpivoted(layout: Layout, headers: Ints, *, with_units: bool = False) -> Pivot:
    """Make each column a measure of its own. `headers` are cells [columns, levels]."""
    labels = layout.values.label_rows(headers)
    names = [joined_name(path) for path in labels]
    units: dict[str, str] = {}
    if with_units and labels:
        is_unit = (kinds_of(layout, headers) == UNIT).tolist()
        names, units = _measure_names(labels, is_unit, [()] * len(labels))
    names = [name and unique for name, unique in zip(names, unique_names(names), strict=True)]
    own = {name or f"\0{place}": place for place, name in enumerate(names)}
    return Pivot([Group((), own)], [], [], list(own), units)


def kinds_of(layout: Layout, cells: Ints) -> Ints:
    """Give each header's kind of label, and -1 for a blank."""
    return np.where(cells >= 0, layout.label_kinds[layout.slots(cells)], -1)


def pivot(layout: Layout, headers: Ints) -> Pivot:
    """Group the columns by their members. `headers` are cells [columns, levels].

    Where those would make a table of mostly blanks, or leave columns alike, it stays wide.
    """
    kinds = kinds_of(layout, headers)
    if not ((kinds == MEMBER) | (kinds == COMPOUND)).any():
        return unpivoted(layout, headers, with_units=True)
    labels = layout.values.label_rows(headers)
    splits = _splits(labels, kinds)
    is_member = kinds == MEMBER
    for slot in splits:
        is_member[slot] = True
    for level, flags in enumerate(is_member.T):  # one member alone is no dimension
        flags &= (
            len({labels[place][level] for place in indices(flags)}) > 1 or len(layout.blocks) > 1
        )
    levels = indices(is_member.any(0)).tolist()
    # Members that recur with nothing to tell them apart are a list folded into several runs.
    named = {tuple(headers[p].tolist()): tuple(labels[p]) for p in indices(is_member.any(1))}
    if not levels or 2 * len(set(named.values())) <= len(named):
        return unpivoted(layout, headers, with_units=True)
    index_names = _index_names(labels, kinds, is_member, levels)
    members = np.where(is_member, headers, -1)
    _adopt_neighbours(labels, members, levels)
    texts = {int(headers[slot]): split.member for slot, split in splits.items()}
    cells = members[:, levels]
    keys = [
        tuple(map(texts.get, own, names))
        for own, names in zip(cells.tolist(), layout.values.label_rows(cells), strict=True)
    ]
    paths = [[text * (text not in index_names) for text in path] for path in labels]
    for place, level in np.argwhere(is_member).tolist():
        paths[place][level] = splits.get((place, level), Split("", "")).measure
    measures, units = _measure_names(paths, (kinds == UNIT).tolist(), keys)
    groups = _groups(keys, cells.tolist(), measures)
    filled = sum(len(group.own) + len(group.shared) for group in groups)
    if filled < _LEAST_DENSITY * len(groups) * len(set(measures)):
        return unpivoted(layout, headers, with_units=True)
    return Pivot(groups, index_names, levels, measures, units, texts)


def _splits(labels: list[list[str]], kinds: Ints) -> dict[tuple[int, int], Split]:
    """Split the headers that hold a measure besides a member, by column and level."""
    found: dict[tuple[int, int], Split] = {}
    for level, own in enumerate(kinds.T):
        is_compound = (own == COMPOUND).any()
        places = indices((own == COMPOUND) | (own == MEMBER)).tolist()
        split = split_compounds if is_compound else split_members
        splits = split([labels[place][level] for place in places])
        found |= {
            (p, level): splits[labels[p][level]] for p in places if labels[p][level] in splits
        }
    return found


def _index_names(
    labels: list[list[str]], kinds: Ints, is_member: Bools, levels: list[int]
) -> list[str]:
    """Name each index set by the one dimension's name that stands over it, if there is one."""
    names = []
    for start, level in zip([0, *levels], levels, strict=False):
        is_name = (kinds[:, start:level] == DIMENSION) & is_member[:, level, None]
        found = {labels[place][start + above] for place, above in np.argwhere(is_name).tolist()}
        names.append(found.pop() if len(found) == 1 else "")
    return names


def _adopt_neighbours(labels: list[list[str]], members: Ints, levels: list[int]) -> None:
    """Give a label that recurs beside each member, like "Share %" beside years, to that member."""
    for level in levels:
        owners: dict[tuple[str, ...], dict[int, int]] = defaultdict(dict)
        owner = -1
        for place, path in enumerate(labels):
            if members[place, level] >= 0:
                owner = place
            elif owner >= 0 and path[:level] == labels[owner][:level]:
                owners[tuple(path)][place] = owner
        for owned in owners.values():
            if len(set(owned.values())) > 1:
                members[list(owned), level] = members[list(owned.values()), level]


def _measure_names(
    paths: list[list[str]], is_unit: list[list[bool]], keys: Sequence[tuple[str, ...]]
) -> tuple[list[str], dict[str, str]]:
    """Name each column's measure, distinctly within its group, and set its unit apart."""
    paths = [[text * bool(text.strip("-–—")) for text in path] for path in paths]
    names, units = [], []
    for path, flags, key in zip(paths, is_unit, keys, strict=True):
        name = joined_name(text for text, flag in zip(path, flags, strict=True) if not flag)
        unit = joined_name(text for text, flag in zip(path, flags, strict=True) if flag)
        names.append(name if name or any(key) else unit)
        units.append(unit if name or any(key) else "")
    clashes = Counter(name for name, _ in set(zip(names, units, strict=True)))
    for place, path in enumerate(paths):
        if clashes[names[place]] > 1:
            names[place], units[place] = joined_name(path), ""
    by_key = defaultdict(list)
    for place, key in enumerate(keys):
        by_key[key].append(place)
    for key, places in by_key.items():
        for place, name in zip(places, unique_names(names[place] for place in places), strict=True):
            names[place] = name if names[place] or any(key) else ""
    return names, {name: unit for name, unit in zip(names, units, strict=False) if unit}


def _groups(
    keys: list[tuple[str, ...]], members: list[list[int]], measures: list[str]
) -> list[Group]:
    """Group columns by their members. One with too few, like "% Change", joins all that fit."""
    groups: dict[tuple[str, ...], Group] = {}
    for place, key in enumerate(keys):
        measures[place] = measures[place] or ("" if any(key) else f"\0{place}")
        groups.setdefault(key, Group(tuple(members[place]))).own[measures[place]] = place
    for key in sorted((key for key in groups if not all(key)), key=lambda key: -key.count("")):
        group = groups[key]
        fitting = [
            other
            for other_key, other in groups.items()
            if other is not group and all(a in ("", b) for a, b in zip(key, other_key, strict=True))
        ]
        if fitting and not any(
            group.own.keys() & (o.own.keys() | o.shared.keys()) for o in fitting
        ):
            for other in fitting:
                other.shared |= group.own | group.shared
            del groups[key]
    return list(groups.values())
