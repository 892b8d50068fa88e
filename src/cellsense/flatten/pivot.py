"""Decides which column headers are members of an index set, and which name a measure.

This is TabularNet's Figure 1. The network gives each header cell a role; the cells of one level
then vote, since an index set is never one cell alone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cellsense.core.arrays import Ints, indices
from cellsense.core.cells import AGGREGATION, INDEX, INDEX_NAME
from cellsense.core.names import unique_names
from cellsense.core.sheet import Kind
from cellsense.flatten.naming import MOST_NAME_LEVELS, joined_name, time_name
from cellsense.structure.layout import Layout
from cellsense.text.cues import Cue, cues_of

_LEAST_DENSITY = 0.6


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


def is_placeholder(measure: str) -> bool:
    """Say whether a measure's name only stands for a column that has no header."""
    return measure.startswith("\0")


def unpivoted(layout: Layout, headers: Ints, *, with_units: bool = False) -> Pivot:
    """Make each column a measure of its own. `headers` are cells [columns, levels]."""
    labels = layout.values.label_rows(headers)
    names = [joined_name(path) for path in labels]
    units: dict[str, str] = {}
    if with_units and labels:
        names, units = _measure_names(labels, [()] * len(labels))
    names = [name and unique for name, unique in zip(names, unique_names(names), strict=True)]
    own = {name or f"\0{place}": place for place, name in enumerate(names)}
    return Pivot([Group((), own)], [], [], list(own), units)


def pivot(layout: Layout, headers: Ints, body: Ints, is_sum: Sequence[bool]) -> Pivot:
    """Find the index sets among `headers`. `body` has some cells of each column."""
    labels = layout.values.label_rows(headers)
    roles = _field_roles(layout, headers)
    kinds = layout.values.kinds[body]
    is_numeric = ((kinds == Kind.TEXT.value) & (body >= 0)).sum(0) <= 0.5 * (body >= 0).sum(0)
    is_member = np.array(
        [
            _members(layout, headers, labels, roles[:, level], level, is_numeric, is_sum)
            for level in range(headers.shape[1])
        ]
    ).T.reshape(headers.shape)
    levels = indices(is_member.any(0)).tolist()
    # Members that recur with nothing to tell them apart are a list folded into several runs.
    named = [tuple(path) for path, flags in zip(labels, is_member, strict=True) if flags.any()]
    if not levels or 2 * len(set(named)) <= len(named):
        return unpivoted(layout, headers, with_units=True)
    index_names = [_index_name(labels, roles, is_member, level) for level in levels]
    members = np.where(is_member, headers, -1)
    _adopt_neighbours(labels, members, levels)
    keys = [tuple(key) for key in layout.values.label_rows(members[:, levels])]
    paths = [
        [
            text
            for text, member in zip(path, flags, strict=True)
            if not member and text not in index_names
        ]
        for path, flags in zip(labels, is_member, strict=True)
    ]
    measures, units = _measure_names(paths, keys)
    groups = _groups(keys, members[:, levels].tolist(), measures)
    filled = sum(len(group.own) + len(group.shared) for group in groups)
    if filled < _LEAST_DENSITY * len(groups) * len(set(measures)):
        return unpivoted(layout, headers, with_units=True)
    return Pivot(groups, index_names, levels, measures, units)


def _field_roles(layout: Layout, cells: Ints) -> Ints:
    rows, columns = layout.slots(cells)
    return np.where(cells >= 0, layout.field_roles[rows, columns], -1)


def _members(
    layout: Layout,
    headers: Ints,
    labels: list[list[str]],
    roles: Ints,
    level: int,
    is_numeric: Sequence[bool],
    is_sum: Sequence[bool],
) -> list[bool]:
    """Say which columns have a member of an index set at one level."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, path in enumerate(labels):
        if path[level] and (roles[place] == INDEX or not cues_of(path[level]) & Cue.UNIT):
            places[path[level]].append(place)
    members = {t for t, at in places.items() if time_name(layout.values, headers[at[0], level])}
    has_inner = any(any(path[level + 1 :]) for path in labels)
    if len(members) < 2 and not (members and has_inner and len(places) == 1):
        numeric = {t: at for t, at in places.items() if any(is_numeric[place] for place in at)}
        votes = {t: Counter(roles[at].tolist()).most_common(1)[0][0] for t, at in numeric.items()}
        members = {text for text, role in votes.items() if role == INDEX}
        # A share or a change beside the members, or a label after each, is no vote against them.
        recurs = max(map(len, map(places.__getitem__, members)), default=0)
        rivals = [
            text
            for text, role in votes.items()
            if role not in (INDEX, AGGREGATION)
            and len(places[text]) <= recurs
            and not (cues_of(text) & (Cue.SUMMARY | Cue.UNIT) or "%" in text)
        ]
        if len(members) < max(2, 3 * len(rivals)):
            return [False] * len(labels)
        span = [place for text in members for place in places[text]]
        # Between members stand more of them, even over a column of nothing but marks.
        between = [text for text in places if text in rivals or text not in numeric]
        members |= {text for text in between if min(span) < places[text][0] < max(span)}
    inner = {text: [labels[place][level + 1 :] for place in at] for text, at in places.items()}
    like_members = [inner[text] for text in members if any(map(any, inner[text]))][:8]
    for text, at in places.items():
        is_total = cues_of(text) & Cue.TOTAL_ALONE or all(is_sum[place] for place in at)
        if is_total or (inner[text] in like_members and not cues_of(text) & Cue.SUMMARY):
            members.add(text)
    return [path[level] in members for path in labels]


def _index_name(labels: list[list[str]], roles: Ints, is_member: Ints, level: int) -> str:
    """Find the one label right above an index set that the network takes for its name."""
    places = indices(is_member[:, level])
    if not level or is_member[places, level - 1].any():
        return ""
    names = {labels[place][level - 1] for place in places} - {""}
    is_name = (roles[places, level - 1] == INDEX_NAME).mean() > 0.4
    return names.pop() if len(names) == 1 and is_name else ""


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


def _is_unit(text: str) -> bool:
    return bool(cues_of(text) & Cue.UNIT) or (text[0] in "(（[" and text[-1] in ")）]")


def _measure_names(
    paths: list[list[str]], keys: Sequence[tuple[str, ...]]
) -> tuple[list[str], dict[str, str]]:
    """Name each column's measure, distinctly within its group, and set its unit apart."""
    paths = [[text for text in path if text.strip("-–—")] for path in paths]
    if len(paths[0]) > MOST_NAME_LEVELS and len({tuple(path[:1]) for path in paths}) == len(paths):
        paths = [path[:1] for path in paths]  # the rest describe a series: unit, frequency, code
    common = min(paths, key=len)
    if any(map(any, keys)) and all(path[: len(common)] == common for path in paths):
        paths = [path[len(common) :] or common for path in paths]
    units = [path[-1] if len(path) > 1 and _is_unit(path[-1]) else "" for path in paths]
    names = [
        joined_name(path[:-1] if unit else path) for path, unit in zip(paths, units, strict=True)
    ]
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
