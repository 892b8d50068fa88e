"""Lay out, flatten, compare: how what cellsense finds differs from what was generated."""

import re
from collections import Counter, defaultdict

import numpy as np

from cellsense.core.cells import TableKind
from cellsense.core.ranges import parse_ref
from cellsense.core.sheet import Kind
from cellsense.flatten import flatten
from cellsense.structure.network.model import HEADS, Scores


class Oracle:
    """A structure model that knows a sheet's labels, so that the decoding alone is on trial."""

    name = "oracle"

    def __init__(self, generated):
        example = generated.example
        kinds = np.zeros((*example.zones.shape, len(TableKind)))
        edges = np.zeros((*example.zones.shape, 4))
        for table in generated.tables:
            top, left, bottom, right = table.range
            kinds[top:bottom, left:right, HEADS["kinds"].index(table.kind or "vertical")] = 1
            box = edges[top:bottom, left:right]
            box[0, :, 0] = box[:, 0, 1] = box[-1, :, 2] = box[:, -1, 3] = 1
        self._heads = [
            np.eye(len(HEADS[task]))[np.maximum(getattr(example, task), 0)]
            for task in ("zones", "header_types", "field_roles")
        ]
        totals = np.dstack([example.total_rows, example.total_columns])
        self._heads += [kinds, edges, np.where(totals < 0, 0.5, totals)]

    def predict(self, values, window):
        shown = np.ix_(window.rows.shown, window.columns.shown)
        return Scores(*((0.002 + 0.98 * head[shown]).astype(np.float32) for head in self._heads))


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
        for name, optional in (("row_path", optional_rows), ("column_path", set())):
            found = [_as_written(layout, cell) for cell in getattr(layout, name + "s").at(*slot)]
            if not _same_headers(found, getattr(fact, name), optional):
                yield name, fact.ref, found, getattr(fact, name)
        value = layout.values.value(layout.grid[slot])
        if layout.is_total[slot] != fact.is_total and example.total_rows[row, column] >= 0:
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
