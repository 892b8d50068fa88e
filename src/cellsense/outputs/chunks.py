"""Tables cut into pieces for retrieval, each of which can be read on its own."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import DATA, TableKind
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.errors import CellsenseError
from cellsense.structure.layout import Layout, Paths

MAX_CHARACTERS = 1000
_LEAST_CHARACTERS = 50
_DEFAULT_SHEET_NAME = re.compile(r"(sheet|工作表|feuil|tabelle|hoja)? ?\d?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of a table, or of a sheet's loose text, with the place to cite."""

    text: str
    sheet: str
    range: Range
    title: str | None
    pages: tuple[int, ...] = ()  # in a PDF

    @property
    def metadata(self) -> dict[str, str]:
        """The sheet, range, title and any pages as strings, which every vector store accepts."""
        place = {"sheet": self.sheet, "range": str(self.range), "title": self.title or ""}
        return place | {"pages": ",".join(map(str, self.pages))} if self.pages else place


class _Line(NamedTuple):
    text: str
    area: Range
    heading: str | None = None  # must stand above it; None if it may follow any heading


def chunk_layout(layout: Layout, *, max_characters: int = MAX_CHARACTERS) -> list[Chunk]:
    """Cut a table between its rows. Each chunk repeats the title, the unit and the headers.

    A row too long for any chunk is cut between its cells, and such a cell between its words.
    """
    context = _context(layout.sheet, layout.title, layout.unit)
    shown = _shortened(context, max_characters)
    room = _room(shown, max_characters)
    in_full = (*layout.title_cells, *layout.unit_cells) if shown != context else ()
    above, below = (
        _cell_lines(layout.sheet, cells, map(layout.values.text, cells))
        for cells in (in_full, layout.note_cells)
    )
    lines = chain(above, _Rows(layout).lines(room), below)
    return _pack(lines, shown, room, layout.sheet, layout.title)


def chunk_text(
    sheet: Sheet, cells: Sequence[int], texts: Iterable[str], *, max_characters: int
) -> list[Chunk]:
    """Cut the text that belongs to no table."""
    context = _shortened(_context(sheet), max_characters)
    lines = _cell_lines(sheet, cells, texts)
    return _pack(lines, context, _room(context, max_characters), sheet, None)


def _context(sheet: Sheet, title: str | None = None, unit: str | None = None) -> str:
    telling = not _DEFAULT_SHEET_NAME.fullmatch(sheet.name) and sheet.name not in (title or "")
    return "\n".join(filter(None, (f"Sheet: {sheet.name}" * telling, title, unit)))


def _shortened(text: str, budget: int) -> str:
    """Keep what is repeated in every chunk to a third of the budget, by cutting its middle."""
    half = budget // 6
    return text if len(text) <= 2 * half + 1 else f"{text[:half]}…{text[-half:]}"


def _room(context: str, max_characters: int) -> int:
    if max_characters < _LEAST_CHARACTERS:
        raise CellsenseError(f"a chunk needs at least {_LEAST_CHARACTERS} characters")
    return max_characters - _length(context)


def _length(line: str | None) -> int:
    """Count the characters that a line takes above another."""
    return len(line) + 1 if line else 0


def _folded(text: str) -> str:
    return " ".join(text.split())


def _cell_lines(sheet: Sheet, cells: Sequence[int], texts: Iterable[str]) -> Iterator[_Line]:
    for cell, text in zip(cells, texts, strict=True):
        row, column = int(sheet.rows[cell]), int(sheet.columns[cell])
        yield _Line(_folded(text), Range(row, column, row + 1, column + 1))


def _pack(
    lines: Iterable[_Line], context: str, room: int, sheet: Sheet, title: str | None
) -> list[Chunk]:
    groups: list[tuple[list[str], list[Range]]] = []
    heading, free = None, 0
    for line in chain.from_iterable(_fitted(line, room) for line in lines):
        is_new = line.heading is not None and line.heading != heading
        if _length(line.text) + is_new * _length(line.heading) > free:
            groups.append(([context] if context else [], []))
            heading, free, is_new = None, room + 1, line.heading is not None
        texts, areas = groups[-1]
        if is_new:
            heading = line.heading
            free -= _length(heading)
            texts += [heading] if heading else []
        free -= _length(line.text)
        texts.append(line.text)
        areas.append(line.area)
    pieces = [("\n".join(texts), _around(areas)) for texts, areas in groups]
    return [Chunk(text, sheet.name, area, title, sheet.pages_of(area)) for text, area in pieces]


def _fitted(line: _Line, room: int) -> list[_Line]:
    if _length(line.heading) + len(line.text) <= room:
        return [line] if line.text else []
    heading = line.heading and _shortened(line.heading, 2 * room)
    in_full = textwrap.wrap(line.heading or "", room) if heading != line.heading else []
    parts = textwrap.wrap(line.text, room - _length(heading), break_on_hyphens=False)
    return [_Line(t, line.area) for t in in_full] + [_Line(t, line.area, heading) for t in parts]


def _around(areas: Sequence[Range]) -> Range:
    tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Range(min(tops), min(lefts), max(bottoms), max(rights))


class _Rows:
    """Writes a table's records as lines. A table whose records are columns is turned upright.

    A record's *key* is the header path that its values share, and a *field* is that of one value.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.turned = layout.kind == TableKind.HORIZONTAL and layout.is_fact.any(0).sum() > 1
        paths = layout.row_paths, layout.column_paths
        keys, fields = reversed(paths) if self.turned else paths
        self.grid, self.key_ids, self.field_ids, roles, is_fact = (
            slots.T if self.turned else slots
            for slots in (layout.grid, keys.ids, fields.ids, layout.roles, layout.is_fact)
        )
        self.keys, self.fields = self._path_texts(keys), self._path_texts(fields)
        has_value = (roles == DATA) & (self.grid >= 0)
        self.is_shown = (roles == DATA) & is_fact.any(0) & has_value.any(1)[:, None]
        # A merged value is shown in each record that it spans, but only once in a record.
        self.is_shown[:, 1:] &= (self.grid[:, 1:] != self.grid[:, :-1]) | (self.grid[:, 1:] < 0)

        described = [path.cells[np.unique(path.ids[layout.is_fact])].ravel() for path in paths]
        written = np.concatenate([[-1], *described, layout.unit_cells])
        self.is_left_over = (roles != DATA) & ~np.isin(self.grid, written)
        corner = slice(is_fact.any(1).argmax()), slice(is_fact.any(0).argmax())
        self.corner_cells = list(dict.fromkeys(self.grid[corner][self.is_left_over[corner]]))
        self.corner = " / ".join(map(layout.values.label, self.corner_cells))
        self.headers: dict[bytes, tuple[list[str], str]] = {}

    def lines(self, room: int) -> list[_Line]:
        """Write every record, and every header that no value stands under, in the table's order."""
        texts = map(_folded, self.layout.values.texts(self.grid[self.is_shown]))
        lines = []
        for row in np.flatnonzero(self.is_shown.any(1)).tolist():
            columns = self.is_shown[row].nonzero()[0]
            lines += self._record(row, columns, list(islice(texts, len(columns))), room)
        has_corner = any(_escaped(self.corner) in (line.heading or "") for line in lines)
        done = set(self.corner_cells if has_corner else ())
        for row, column in np.argwhere(self.is_left_over).tolist():
            if (cell := int(self.grid[row, column])) not in done:
                done.add(cell)
                text = _folded(self.layout.values.text(cell))
                lines.append(_Line(text, self._area(row, column)))
        return sorted(lines, key=lambda line: line.area.left if self.turned else line.area.top)

    def _record(self, row: int, columns: Ints, texts: list[str], room: int) -> list[_Line]:
        """Write a row of a Markdown table where the values share a key, else keys and values."""
        fields, header = self._header(self.field_ids[row, columns])
        keys = [self.keys[key] for key in self.key_ids[row, columns].tolist()]
        key, area = keys[0], self._area(row)
        is_record = keys.count(key) == len(keys) and (bool(header) or len(keys) > 1)
        if is_record:
            has_keys = bool(key or self.corner)
            heading = f"| {_escaped(self.corner)} {header}" if has_keys and header else header
            line = _Line(_markdown_row([key, *texts] if has_keys else texts), area, heading)
            if _length(heading) + len(line.text) <= room:
                return [line]
            shared = ": ".join(filter(None, (self.corner, key)))
            labels = fields
        else:
            shared = ""
            labels = [_joined(pair) for pair in zip(keys, fields, strict=True)]
        pairs = [cell for cell in zip(labels, texts, columns.tolist(), strict=True) if cell[1]]
        whole = "\n".join(f"{label}: {text}" if label else text for label, text, _ in pairs)
        if _length(shared) + len(whole) <= room:
            return [_Line(whole, area, shared)]
        return [
            _pair(shared, label, text, self._area(row, column), room)
            for label, text, column in pairs
        ]

    def _header(self, ids: Ints) -> tuple[list[str], str]:
        if (found := self.headers.get(ids.tobytes())) is None:
            fields = [self.fields[field] for field in ids.tolist()]
            found = self.headers[ids.tobytes()] = fields, _markdown_row(fields) * any(fields)
        return found

    def _path_texts(self, paths: Paths) -> list[str]:
        labels = iter(self.layout.values.labels(paths.cells.ravel()))
        return [_joined(islice(labels, paths.cells.shape[1])) for _ in range(len(paths.cells))]

    def _area(self, row: int, column: int | None = None) -> Range:
        """Place a record, or one cell of it, on the sheet."""
        first, last = (0, self.grid.shape[1]) if column is None else (column, column + 1)
        area = (first, row, last, row + 1) if self.turned else (row, first, row + 1, last)
        top, left = self.layout.range[:2]
        return Range(area[0] + top, area[1] + left, area[2] + top, area[3] + left)


def _pair(heading: str, label: str, text: str, area: Range, room: int) -> _Line:
    """Write one value. If it must be cut, its label joins the heading, to stand above each part."""
    pair = f"{label}: {text}" if label else text
    if _length(heading) + len(pair) <= room:
        return _Line(pair, area, heading)
    return _Line(text, area, _joined((heading, label and f"{label}:")))


def _joined(path: Iterable[str]) -> str:
    return " > ".join(filter(None, path))


def _escaped(text: str) -> str:
    return text.replace("|", r"\|")


def _markdown_row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escaped, texts))} |"
