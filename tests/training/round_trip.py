"""Lay out, flatten, compare: how what cellsense finds differs from what was generated."""

import re
from collections import Counter, defaultdict

import numpy as np

from cellsense.core.ranges import parse_ref
from cellsense.core.sheet import Kind
from cellsense.flatten import flatten
from cellsense.structure.hints import LabelKind


def _letters(text):
    return re.sub(r"[\W_]", "", text) or text.strip()


def _as_written(layout, cell):
    sheet = layout.sheet
    if sheet.kinds[cell] == Kind.TEXT:
        return sheet.strings[sheet.string_ids[cell]].as_py()
    return str(layout.values.value(cell))


def _same_headers(found, wanted, optional):
    found, wanted = ({_letters(text) for text in path} - optional for path in (found, wanted))
    return found == wanted


def fact_faults(layout, truth, example):
    """Yield (what is wrong, address, found, wanted) for the facts of one table."""
    origin = np.array(layout.range[:2])
    # Whether a grand total heads the rows below it is a matter of taste.
    first = truth.facts[0]
    roots = set(map(_letters, first.row_path)) if first.is_total else set()
    # Units, and rows that only describe a series, may or may not be in a column's path.
    aside = {
        _letters(_as_written(layout, cell))
        for area, kind in truth.hint.labels
        if kind in (LabelKind.UNIT, LabelKind.IGNORED)
        for cell in layout.sheet.cells_in(area)
    }
    averages = {area.top for area, _ in truth.hint.summaries if area.height == 1}
    seen = Counter()
    for fact in truth.facts:
        row, column = parse_ref(fact.ref)
        slot = tuple(np.array([row + seen[fact.ref], column]) - origin)
        seen[fact.ref] += 1
        if not layout.is_fact[slot]:
            yield "lost", fact.ref, None, fact.value
            continue
        # A unit, a line number or a translation may be taken for a header or for a value.
        beside = fact.row_path[-1:] if "column beside the labels" in truth.traits else ()
        optional_rows = roots | set(map(_letters, beside))
        for name, optional in (("row_path", optional_rows), ("column_path", aside)):
            found = [_as_written(layout, cell) for cell in getattr(layout, name + "s").at(*slot)]
            if not _same_headers(found, getattr(fact, name), optional):
                yield name, fact.ref, found, getattr(fact, name)
        value = layout.values.value(layout.grid[slot])
        is_total = fact.is_total or row in averages
        if layout.is_total[slot] != is_total and example.total_rows[row, column] >= 0:
            yield (
                "missed total" if fact.is_total else "false total",
                fact.ref,
                fact.row_path,
                fact.column_path,
            )
        if isinstance(fact.value, int | float) and value != fact.value:
            yield "value", fact.ref, value, (fact.value, fact.text)


def tidy_faults(layout, truth):
    """Yield what is wrong with the tidy shape, in which each record is one row of its own."""
    flat = flatten(layout)
    rows = defaultdict(set)
    for cells in flat.sources.values():
        for row, cell in enumerate(cells.tolist()):
            if cell >= 0:
                rows[layout.sheet.ref(cell)].add(row)
    for fact in truth.facts:
        if fact.ref not in rows and fact.value is not None:
            yield "not in tidy", fact.ref, flat.table.column_names, fact.column_path
            return
    if "merged values" in truth.traits:
        return
    owners = {}
    for record in truth.records:
        facts = [fact for fact in record if fact.value is not None and not fact.is_total]
        shared = set.intersection(*(rows[fact.ref] for fact in facts)) if facts else {None}
        paths = [fact.column_path for fact in facts]
        if not shared:
            yield "record split", facts[0].ref, flat.table.column_names, paths
        elif facts and len(shared) == 1 and owners.setdefault(min(shared), record) is not record:
            yield "records joined", facts[0].ref, flat.table.column_names, paths
