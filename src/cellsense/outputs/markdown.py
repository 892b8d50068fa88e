"""A whole document as Markdown, each table under one row of full headers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.arrow import is_number
from cellsense.core.ranges import parse_ref
from cellsense.flatten import Flat, flatten
from cellsense.flatten.fields import is_form
from cellsense.flatten.flat import IS_TOTAL
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    from cellsense.document import Document

# An underscore inside a word is not emphasis.
_MARKUP = re.compile(r"[\\|`*~\[<$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_OPENS_A_BLOCK = re.compile(r"^(?:(?=[#>+=-])|\d+(?=[.)](?:\s|$)))")


def escaped(text: str) -> str:
    """Write a text so that it renders as typed, inside a line or a table's cell."""
    return "<br>".join(_MARKUP.sub(r"\\\g<0>", text).splitlines())


def heading(level: int, text: str) -> str:
    """Write a heading that renders as typed. A last ``#``, as in "Order #", would close it."""
    return f"{'#' * level} " + re.sub(r"#(?=\s*$)", r"\\#", escaped(text))


def to_markdown(document: Document) -> str:
    """Give each sheet's tables, captions and loose text in reading order, values as shown."""
    pieces: dict[str, list[tuple[tuple[int, int], str]]] = defaultdict(list)
    for table in document.tables:
        pieces[table.sheet].append((table.range[:2], "\n\n".join(_table(table.layout))))
    for loose in document.loose_text:
        pieces[loose.sheet].append((parse_ref(loose.ref), _paragraph(loose.text)))
    blocks = []
    for sheet in dict.fromkeys(sheet.name for sheet in document.sheets if sheet.name in pieces):
        blocks += [heading(2, sheet), *(text for _, text in sorted(pieces[sheet]))]
    return "\n\n".join(blocks) + "\n" * bool(blocks)


def _paragraph(text: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\g<0>\\", escaped(text.strip()))


def _table(layout: Layout) -> Iterator[str]:
    if layout.title:
        yield heading(3, layout.title)
    if layout.unit:
        yield _paragraph(layout.unit)
    is_keyed = any(is_form(layout, block) for block in layout.blocks)
    flat = flatten(layout, "tidy" if is_keyed else "wide")
    columns = {name: _texts(layout, flat, name) for name in flat.sources}
    # A form's fields stand once, and not on each line of its table.
    fields = [name for name in columns if is_keyed and _is_one_cell(flat.sources[name])]
    if fields:
        yield "\n".join(f"- {_paragraph(name)}: {columns.pop(name)[0]}".strip() for name in fields)
    if columns:
        yield "\n".join(_rows(flat, columns))
    yield from map(_paragraph, _unplaced(layout, flat))
    yield from (_paragraph(layout.values.text(cell)) for cell in layout.note_cells)


def _is_one_cell(cells: Ints) -> bool:
    return len(cells) > 0 and bool((cells == cells[0]).all())


def _texts(layout: Layout, flat: Flat, name: str) -> list[str]:
    cells, places = np.unique(flat.sources[name], return_inverse=True)
    texts = [escaped(text.strip()) for text in layout.values.texts(cells)]
    return [texts[place] for place in places.tolist()]


def _rows(flat: Flat, columns: dict[str, list[str]]) -> Iterator[str]:
    """Write a table whose totals are in bold."""

    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(texts)} |"

    types = (flat.table.field(name).type for name in columns)
    yield line(map(escaped, columns))
    yield line("--:" if is_number(t) else "---" for t in types)
    has_flags = IS_TOTAL in flat.table.column_names and IS_TOTAL not in flat.sources
    flags = flat.table[IS_TOTAL].to_pylist() if has_flags else [False] * flat.table.num_rows
    for is_total, *texts in zip(flags, *columns.values(), strict=True):
        yield line([text and f"**{text}**" for text in texts] if is_total else texts)


def _unplaced(layout: Layout, flat: Flat) -> list[str]:
    """List the table's texts that no name or value has, such as a section with no rows."""
    is_placed = np.zeros(len(layout.sheet) + 1, bool)  # the last entry is for a blank
    is_placed[[*layout.unit_cells, *layout.note_cells]] = True
    for cells in flat.sources.values():
        is_placed[cells] = True
    cells = layout.sheet.cells_in(layout.range)
    cells = cells[~is_placed[cells]]
    names = "\n".join(flat.sources)
    pairs = zip(layout.values.labels(cells), layout.values.texts(cells), strict=True)
    return list(dict.fromkeys(text for label, text in pairs if label.strip(":： ") not in names))
