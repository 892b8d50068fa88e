"""Keys and values, which make one record."""

from collections import Counter
from collections.abc import Sequence

from cellsense.core.cells import SECTION
from cellsense.core.names import unique_names
from cellsense.flatten.blocks import block_paths, names_values
from cellsense.flatten.naming import Namer, as_name
from cellsense.structure.layout import MOST_FIELDS, Block, Layout


def is_form(layout: Layout, block: Block) -> bool:
    """Say whether a block is keys and values, and not records."""
    if not len(block.rows) or not len(block.columns) or len(block.rows) > MOST_FIELDS:
        return False
    paths, row = layout.column_paths, block.rows[0]
    header = paths.at(row, block.columns[0])
    if not layout.is_regular:
        # A banner over keys and values alike is their heading, not the name of a column.
        return not header or (block.stubs[-1] >= 0 and paths.at(row, block.stubs[-1]) == header)
    if header or not block.stubs or block.stubs[-1] < 0:
        return False
    cells = layout.grid[block.rows][:, block.columns]
    is_single = ((cells < 0) | (cells == cells.max(1, keepdims=True))).all()
    return bool(is_single) and names_values(layout, block_paths(layout, block)[0])


def form_fields(layout: Layout, blocks: Sequence[Block], namer: Namer) -> dict[str, int]:
    """Name each value by its keys, and by its section too where keys recur."""
    slots = []
    for block in blocks:
        for row in block.rows.tolist():
            filled = [column for column in block.columns.tolist() if layout.is_fact[row, column]]
            slots += [(row, column) for column in filled or block.columns[:1].tolist()]
    slots.sort()

    def name(slot: tuple[int, int], *, in_full: bool) -> str:
        cells = layout.row_paths.at(*slot)
        keys = [cell for cell in cells if in_full or layout.roles[layout.slot(cell)] != SECTION]
        return " ".join(as_name(layout.values.label(cell)) for cell in keys)

    short = [name(slot, in_full=False) for slot in slots]
    counts = Counter(short)
    names = [
        own
        if own and counts[own] == 1
        else name(slot, in_full=True) or _heading(layout, slot, namer)
        for own, slot in zip(short, slots, strict=True)
    ]
    cells = [int(layout.grid[slot]) if layout.is_data[slot] else -1 for slot in slots]
    return dict(zip(unique_names(names), cells, strict=True))


def _heading(layout: Layout, slot: tuple[int, int], namer: Namer) -> str:
    return " ".join(layout.labels(layout.column_paths, *slot)) or namer.word("Value")
