"""Spot checks of the default tidy tables: what any right flattening of a sheet must hold."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import product
from typing import Any, NamedTuple

from cellsense.core.cells import Role
from cellsense.core.ranges import parse_ref
from cellsense.evaluation.matching import is_number, mentions
from cellsense.evaluation.results import Item, Result
from cellsense.table import Table

_LINK = "_ref"  # ends the name of a column of addresses


class _Place(NamedTuple):
    """Where a cell of the sheet went."""

    table: Table
    column: str
    value: object
    beside: list[object]  # its column's name and unit, and its record's other values
    key_names: list[str]


def score_probes(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Count a sheet as right if no probe and no pair finds a fault."""
    probes = {probe["ref"]: probe for probe in item["probes"]}
    pairs = [(kind, *pair) for kind in ("together", "apart") for pair in item.get(kind, ())]
    refs = {*probes, *(ref for _, *pair in pairs for ref in pair)}
    places: dict[str, _Place] = {}
    for table in tables:
        places |= _places(table, refs - places.keys())
    totals = {fact.ref for table in tables for fact in table.facts() if fact.is_total}
    faults = [
        f"{ref} {fault}"
        for ref, probe in probes.items()
        if (fault := _probe_fault(probe, places.get(ref), ref in totals))
    ]
    result.add("probes_right", len(probes) - len(faults), len(probes))
    faults += _pair_faults(pairs, places)
    is_confident = bool(places) and not any(place.table.is_doubtful for place in places.values())
    result.add("sheets_right", not faults, group=item.get("group"))
    result.add("confident_share", is_confident)
    if is_confident:
        result.add("right_when_confident", not faults)
    if faults:
        result.note(is_confident=is_confident, faults=faults)


def _places(table: Table, refs: Set[str]) -> dict[str, _Place]:
    """Find those of `refs` that are in one table."""
    tidy = table.to_arrow(sources=True)
    names = tidy.column_names
    links = [name for name in names if name.endswith(_LINK) and name.removesuffix(_LINK) in names]
    shown = [name for name in names if name not in (*links, "is_total")]
    keys = [name for name in shown if name + _LINK not in links]
    addresses = {link: tidy[link].to_pylist() for link in links}

    def place(column: str, row: int) -> _Place:
        (record,) = tidy.slice(row, 1).to_pylist()
        unit = (tidy.schema.field(column).metadata or {}).get(b"unit", b"").decode()
        others = [record[name] for name in shown if name != column and record[name] is not None]
        return _Place(table, column, record[column], [column, unit, *others], keys)

    found = {}
    for link in links:
        for row, ref in enumerate(addresses[link]):
            if ref in refs and ref not in found:
                found[ref] = place(link.removesuffix(_LINK), row)
    # A number that serves as a key has no address of its own: find it beside a value of its line.
    missing = refs - found.keys()
    for cell in table.cells if missing else ():
        if cell.ref in missing and cell.role == Role.ROW_HEADER:
            line = parse_ref(cell.ref)[0]
            hits = (
                (key, row)
                for key, link in product(keys, links)
                for row, value in enumerate(tidy[key].to_pylist())
                if value == cell.value and (ref := addresses[link][row])
                if parse_ref(ref)[0] == line
            )
            if hit := next(hits, None):
                found[cell.ref] = place(*hit)
    return found


def _probe_fault(probe: Mapping[str, Any], place: _Place | None, is_total: bool) -> str | None:
    if place is None:
        return "is not among the tidy values"
    value, gold = place.value, probe["value"]
    if is_number(gold) and not (
        is_number(value) and math.isclose(value, gold, rel_tol=1e-6, abs_tol=1e-9)
    ):
        return f"is {value!r}, not {gold!r}"
    around = [*place.beside, *place.key_names, place.table.title or "", place.table.unit or ""]
    if lacking := [label for label in probe["labels"] if not _is_among(label, around)]:
        return f"lacks {lacking} in {place.beside}"
    if stray := [label for label in probe.get("not", ()) if _is_among(label, place.beside)]:
        return f"wrongly has {stray} in {place.beside}"
    if probe.get("total", is_total) != is_total:
        return "is flagged as a total" if is_total else "is not flagged as a total"
    return None


def _pair_faults(pairs: Sequence[Sequence[str]], places: Mapping[str, _Place]) -> Iterator[str]:
    for kind, first, second in pairs:
        one, other = places.get(first), places.get(second)
        if one is None or other is None:
            yield f"{first} or {second} is not among the tidy values"
        elif one.table is other.table and (one.column == other.column) != (kind == "together"):
            yield f"{first} and {second} belong {kind}, not in {one.column!r} and {other.column!r}"


def _is_among(label: str, values: Sequence[object]) -> bool:
    return any(mentions(value, label) for value in values)
