"""The header paths of a form, where each cell looks left and up for its own headers."""

from collections.abc import Iterator

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, SECTION
from cellsense.structure.draft import Draft
from cellsense.structure.layout import Block, Paths
from cellsense.structure.relations.lines import LabelledLines
from cellsense.values import Values

Path = tuple[int, ...]


def form_paths(draft: Draft) -> tuple[Paths, Paths, list[Block]]:
    """Give the row paths, the column paths, and the blocks of rows that share their headers."""
    grid, roles = draft.grid.tolist(), draft.roles.tolist()
    down, roles_down = draft.grid.T.tolist(), draft.roles.T.tolist()
    ids = np.zeros((2, *draft.grid.shape), np.int32)
    known: tuple[dict[Path, int], dict[Path, int]] = {(): 0}, {(): 0}
    blocks: dict[tuple[Path, Path, Path], list[int]] = {}
    section = -1
    for row, cells in enumerate(grid):
        heads = [
            cell
            for cell, role in zip(cells, roles[row], strict=True)
            if role == SECTION and cell >= 0
        ]
        section = heads[0] if heads else section
        records: dict[tuple[Path, bool], list[int]] = {}
        for column, role in enumerate(roles[row]):
            if role not in (DATA, ROW_HEADER):
                continue
            stubs = tuple(_keys(grid, roles[row], row, column)) if role == DATA else ()
            above = _headers(grid, down[column], roles_down[column], row, column)
            paths = (section, *(cells[stub] for stub in stubs)), above
            for axis, path in enumerate(paths):
                ids[axis, row, column] = known[axis].setdefault(path, len(known[axis]))
            is_first = column == 0 or cells[column] != cells[column - 1]
            if role == DATA and (cells[column] >= 0 and is_first):
                records.setdefault((stubs, bool(above)), []).append(column)
        for (stubs, is_headed), columns in records.items():
            headers = tuple(ids[1, row, columns].tolist()) if is_headed else (row,)
            blocks.setdefault((stubs, tuple(columns), headers), []).append(row)
    row_paths, column_paths = (Paths(ids[axis], _matrix(list(known[axis]))) for axis in (0, 1))
    return (
        row_paths,
        column_paths,
        [
            Block(np.array(rows), np.array(columns), (-1, *stubs))
            for (stubs, columns, _), rows in blocks.items()
        ],
    )


def form_lines(
    values: Values, draft: Draft, row_paths: Paths, column_paths: Paths, blocks: list[Block]
) -> Iterator[LabelledLines]:
    """Give the rows of each table inside a form."""
    tables: dict[int, list[Block]] = {}
    for block in blocks:
        if header := column_paths.at(block.rows[0], block.columns[0]):
            tables.setdefault(max(values.sheet.rows[header]), []).append(block)
    for parts in tables.values():
        rows = np.unique(np.concatenate([block.rows for block in parts]))
        columns = np.unique(np.concatenate([block.columns for block in parts]))
        labels = row_paths.cells[row_paths.ids[rows, columns[-1]], 1:].max(1, initial=-1)[:, None]
        body = np.where(draft.roles == DATA, draft.grid, -1)[np.ix_(rows, columns)]
        names = column_paths.cells[column_paths.ids[rows[0], columns]].max(1, initial=-1)
        stubs, corner, is_header = np.zeros(1, int), np.array([-1]), np.zeros(len(rows), bool)
        if len(rows) > 1:
            yield LabelledLines(
                values, draft, 0, rows, stubs, columns, labels, body, corner, names, is_header
            )


def _keys(grid: list[list[int]], roles: list[int], row: int, column: int) -> Iterator[int]:
    """List the columns of the nearest keys to the left, after any merged groups around them."""
    cells, keys, in_run, past_run = grid[row], list[int](), False, False
    for other in range(column - 1, -1, -1):
        cell = cells[other]
        if roles[other] != ROW_HEADER:
            past_run = in_run
        elif cell < 0 or (other and cells[other - 1] == cell):
            continue
        elif not past_run or _is_taller(grid, row, other, keys[-1]):
            keys.append(other)
            in_run = True
    return reversed(keys)


def _is_taller(grid: list[list[int]], row: int, column: int, than: int) -> bool:
    near = (other for other in (row - 1, row + 1) if 0 <= other < len(grid))
    return any(
        grid[other][column] == grid[row][column] and grid[other][than] != grid[row][than]
        for other in near
    )


def _headers(
    grid: list[list[int]], cells: list[int], roles: list[int], row: int, column: int
) -> Path:
    """Give the nearest headers above a slot, unless another part of the form lies between."""
    found: list[int] = []
    for other in range(row - 1, -1, -1):
        cell, role = cells[other], roles[other]
        if role == COLUMN_HEADER:
            if cell >= 0 and cell not in found:
                found.append(cell)
        elif found or (cell >= 0 and role not in (roles[row], SECTION)):
            break
    if found and cells[row] >= 0:
        # A value wider than the header belongs to its key, not to the table above it.
        top = cells.index(found[0])
        reach = [cell for cell, own in zip(grid[top], grid[row], strict=True) if own == cells[row]]
        if len(set(reach)) > 1 and row > top + 1 and roles[row] == DATA:
            return ()
    return tuple(reversed(found))


def _matrix(paths: list[Path]) -> Ints:
    depth = max(map(len, paths))
    return np.array([path + (-1,) * (depth - len(path)) for path in paths], np.int32)
