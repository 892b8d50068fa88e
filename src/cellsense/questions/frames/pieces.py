"""Cuts tables into blocks of rows by columns, and sorts those by their headers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.sheet import Kind
from cellsense.structure.layout import Block, Layout
from cellsense.text.headers import folded
from cellsense.text.periods import find_periods

SAMPLE = 30  # rows
_MOST_ADDED, _LEAST_SHARED = 2, 3  # columns, by which sheets of one series may differ


class Piece(NamedTuple):
    """One block of one table. Arrays are [columns, rows], the levels of the row headers first."""

    table: int
    block: Block
    cells: Ints
    headers: Ints  # [columns, levels]
    paths: tuple[tuple[str, ...], ...]

    @property
    def names(self) -> list[str] | None:
        """The columns' headers, folded; None unless each is a plain column with its own."""
        names = [folded(" ".join(filter(None, path))) for path in self.paths]
        stubs = self.block.stubs
        is_plain = min(stubs, default=0) >= 0 and len(set(stubs)) == len(stubs)
        return names if is_plain and all(names) and len(set(names)) == len(names) else None

    def cells_like(self, leader: Piece) -> Ints:
        """Give its cells in the order of another's columns. One that it lacks is blank."""
        own, wanted = self.names, leader.names
        if own is None or wanted is None or own == wanted:
            return self.cells
        places = np.array([own.index(name) if name in own else -1 for name in wanted])
        return np.where(places[:, None] >= 0, self.cells[places], -1)


def stacks_of(layouts: Sequence[Layout]) -> list[list[Piece]]:
    """Group the blocks that have the same headers, in any order and however they are typed."""
    groups: dict[Hashable, list[Piece]] = defaultdict(list)
    for table, layout in enumerate(layouts):
        for block in (half for whole in layout.blocks for half in _halves(layout, whole)):
            if not (len(block.rows) and len(block.columns)):
                continue
            piece = _piece(table, layout, block)
            if names := piece.names:
                groups[frozenset(names)].append(piece)
            elif (is_headed := any(map(any, piece.paths))) or layout.is_regular:
                groups[piece.paths, len(block.stubs), is_headed or table].append(piece)
    plain = sorted((key for key in groups if isinstance(key, frozenset)), key=len)
    for place, narrow in enumerate(plain):
        for wide in plain[place + 1 :]:
            is_near = narrow < wide and _LEAST_SHARED <= len(narrow) >= len(wide) - _MOST_ADDED
            if is_near and _is_series([layouts[p.table] for p in groups[narrow] + groups[wide]]):
                groups[wide] = sorted(groups.pop(narrow) + groups[wide], key=lambda p: p.table)
                break
    return list(groups.values())


def _is_series(layouts: Sequence[Layout]) -> bool:
    """Say whether tables have a sheet each, as months and branches do."""
    sheets = [layout.sheet.name for layout in layouts]
    return len(set(sheets)) == len(sheets) and (len(sheets) > 2 or all(map(find_periods, sheets)))


def second_stub(layout: Layout, block: Block) -> int | None:
    """Find where a second table starts beside the first: texts, then the same header again."""
    if len(block.columns) < 3 or not len(block.rows):
        return None
    paths, sample = layout.column_paths, layout.grid[np.ix_(block.rows[:SAMPLE], block.columns)]
    headers = layout.values.label_rows(paths.cells[paths.ids[block.rows[0], block.columns]])
    kinds = np.where(sample >= 0, layout.values.kinds[sample], Kind.MISSING.value)
    is_text = (kinds == Kind.TEXT.value).sum(0) > (kinds == Kind.NUMBER.value).sum(0)
    for at in range(1, len(headers) - 1):
        if (
            is_text[at]
            and not is_text[at + 1]
            and any(headers[at + 1])
            and headers[at + 1] in headers[:at]
        ):
            return int(block.columns[at])
    return None


def _halves(layout: Layout, block: Block) -> list[Block]:
    if (stub := second_stub(layout, block)) is None:
        return [block]
    is_left = block.columns < stub
    return [
        block._replace(columns=block.columns[is_left]),
        Block(block.rows, block.columns[~is_left], ()),
    ]


def _piece(table: int, layout: Layout, block: Block) -> Piece:
    rows, columns = layout.row_paths, layout.column_paths
    labels = rows.cells[rows.ids[block.rows, block.columns[0]], : len(block.stubs)]
    is_used = np.asarray((labels >= 0).any(0))
    stubs = tuple(stub for stub, used in zip(block.stubs, is_used, strict=False) if used)
    headers = columns.cells[columns.ids[block.rows[0], [*stubs, *block.columns.tolist()]]]
    headers[: len(stubs)][np.array(stubs, int) < 0] = -1
    headers[: len(stubs)][np.isin(headers[: len(stubs)], labels[0])] = -1
    where = np.ix_(block.rows, block.columns)
    body = np.where(layout.is_data[where], layout.grid[where], -1)
    paths = tuple(map(tuple, layout.values.label_rows(headers)))
    cells = np.concatenate([labels.T[is_used], body.T])
    return Piece(table, block._replace(stubs=stubs), cells, headers, paths)
