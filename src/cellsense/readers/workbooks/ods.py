"""Reads OpenDocument spreadsheets, packaged (ods) or as one XML file (fods)."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.arrow import string_array, to_numpy
from cellsense.core.sheet import Kind
from cellsense.readers import limits
from cellsense.readers.tabs import Tab
from cellsense.readers.workbooks.book import Book, DefinedName
from cellsense.readers.workbooks.draft import Cells, Draft, Strings, columns_in_rows
from cellsense.readers.workbooks.iso_dates import read_moments
from cellsense.readers.workbooks.ods_styles import OdsStyles
from cellsense.readers.workbooks.package import Package
from cellsense.readers.workbooks.rich import Stroke, joined
from cellsense.readers.workbooks.spans import Spans
from cellsense.readers.workbooks.tags import Elements, Tags, in_blocks, scan
from cellsense.values.marks import Runs

_EMBEDDED = re.compile(rb"<draw:object(?:\s[^<>]*[^/])?>.*?(?:</draw:object>|\Z)", re.DOTALL)
_LINKED_COPY = re.compile(r"'.*'#")  # the name of a cache of another file's sheet
_FORMULA_PART = re.compile(r""""[^"]*"|\[((?:'[^']*'|[^\]'])*+)\]|;|COM\.MICROSOFT\.|LEGACY\.""")
_CORNER = re.compile(r"\$?('(?:[^']|'')*+'|[^.:']*+)\.([$\w]+)")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


class OdsBook(Book):
    """An ods file. All its sheets are one XML part, and are read in one pass."""

    def __init__(self, content: Iterable[bytes], styles: OdsStyles) -> None:
        self.tabs: list[Tab] = []
        self._styles = styles
        self._sheets: list[_SheetReader] = []
        self._names: list[DefinedName] = []
        self._axes = _Axis("row", styles), _Axis("column", styles)
        self._current: _SheetReader | None = None
        for piece in scan(content, "table-row"):
            for root in piece.trees(piece.opening("styles", "automatic-styles")):
                styles.add(root)
            for entry in piece.trees(piece.opening("named-range")):
                address = _reference(entry.get("cell-range-address", ""))
                self._names.append(DefinedName(entry.get("name", ""), address))
            self._read(piece)

    @classmethod
    def packaged(cls, package: Package) -> "OdsBook":
        """Open an ods file."""
        styles = OdsStyles()
        if "styles.xml" in package:
            styles.add(package.tree("styles.xml"))
        return cls(package.blocks("content.xml"), styles)

    @classmethod
    def flat(cls, data: bytes) -> "OdsBook":
        """Open a fods file. Its charts hold tables too, which are no sheets."""
        return cls(in_blocks(_EMBEDDED.sub(b"", data)), OdsStyles())

    def draft(self, tab: int) -> Draft:
        """Give one sheet."""
        return self._sheets[tab].draft

    def defined_names(self) -> Sequence[DefinedName]:
        """List the names that formulas may use, except those that mean two things."""
        counts = Counter(entry.name for entry in self._names)
        return [entry for entry in self._names if counts[entry.name] == 1]

    def _read(self, piece: Tags) -> None:
        tables = piece.opening("table")
        parts = [
            piece.opening("table-column"),
            piece.opening("table-row"),
            piece.opening("table-cell", "covered-table-cell"),
        ]
        names, styles = tables["name"].strings(office_escapes=False), tables["style-name"].raw()
        bounds = [0, *tables.tags.tolist(), len(piece.starts)]
        for index in range(len(tables) + 1):
            if index:
                self._start_sheet(names[index - 1].as_py(), styles[index - 1].as_py())
            if self._current:
                start, stop = bounds[index : index + 2]
                self._current.read(piece, *(part.between(start, stop) for part in parts))
        for axis in self._axes:
            axis.leave(piece)
        limits.CELLS.check(sum(sheet.draft.count for sheet in self._sheets))

    def _start_sheet(self, name: str, style: str) -> None:
        self._current = None
        if name and not _LINKED_COPY.match(name):
            self._current = _SheetReader(self._styles, *self._axes)
            self._sheets.append(self._current)
            hidden = self._styles.properties("table", style).get("display") == "false"
            self.tabs.append(Tab(name, hidden))


class _Axis:
    """How far the rows, or the columns, of a sheet have been read."""

    def __init__(self, line: str, styles: OdsStyles) -> None:
        self._line, self._family, self._styles = line, f"table-{line}", styles
        self.next = 0
        self._level = 0  # of the groups that are open where the current piece starts

    def leave(self, piece: Tags) -> None:
        """Go on to the next piece."""
        self._level += piece.depths(f"{self._family}-group", np.array([len(piece.starts)]))[0]

    def read(self, piece: Tags, lines: Elements) -> tuple[Ints, Ints, Bools, Ints, Floats]:
        """Give the runs that `lines` stand for, as `LineRuns` takes them."""
        counts = lines[f"number-{self._line}s-repeated"].integers(1).clip(1)
        stops = self.next + np.cumsum(counts)
        self.next = stops[-1]
        levels = self._level + piece.depths(f"{self._family}-group", lines.tags)
        hidden = lines["visibility"].is_set & ~lines["visibility"].equals("visible")
        sizes = lines["style-name"].looked_up(lambda name: self._styles.size(self._family, name))
        return stops - counts, stops, hidden, levels, sizes


class _SheetReader:
    """Fills a draft from the pieces of a table, in order."""

    def __init__(self, styles: OdsStyles, rows: _Axis, columns: _Axis) -> None:
        self._styles, self._rows, self._columns = styles, rows, columns
        rows.next = columns.next = 0
        self.draft = Draft(styles.cell_styles)
        self._column_stops = np.empty(0, np.int64)
        self._column_styles = np.array([styles.cell_style_id("")])  # the last is for the rest
        formulas = self._formulas = Strings()
        self.draft.formula = lambda formula, *_: _formula(formulas[formula])

    def read(self, piece: Tags, columns: Elements, rows: Elements, cells: Elements) -> None:
        if len(columns):
            runs = self._columns.read(piece, columns)
            self.draft.column_runs.add(*runs)
            self._column_stops = np.append(self._column_stops, runs[1])
            defaults = self._style_ids(columns["default-cell-style-name"], self._column_styles[-1])
            self._column_styles = np.insert(self._column_styles, -1, defaults)
        if len(rows):
            runs = self._rows.read(piece, rows)
            self.draft.row_runs.add(*runs)
            if len(cells):
                self._read_cells(piece, cells, rows, runs[0], runs[1] - runs[0])

    def _style_ids(self, names: Spans, otherwise: Ints) -> Ints:
        return np.where(names.is_set, names.looked_up(self._styles.cell_style_id), otherwise)

    def _read_cells(
        self, piece: Tags, elements: Elements, rows: Elements, tops: Ints, heights: Ints
    ) -> None:
        owners = rows.owners(elements)
        widths = elements["number-columns-repeated"].integers(1).clip(1)
        lefts = columns_in_rows(np.full(len(owners), -1), owners, widths)
        inherited = self._style_ids(rows["default-cell-style-name"], np.array(-1))[owners]
        cells = Cells.blank(tops[owners], lefts, self._style_ids(elements["style-name"], inherited))
        self._read_values(piece, elements, cells)
        spans = [elements[f"number-{axis}-spanned"].integers(1) for axis in ("rows", "columns")]
        merged = np.flatnonzero((spans[0] > 1) | (spans[1] > 1))
        is_filled = cells.is_filled
        # A run of blank rows that each hold a merge can reach the sheet's end: it is taken once.
        repeats = np.where(is_filled, heights[owners], 1), np.where(is_filled, widths, 1)
        chosen, down, right = _repeated(merged, *repeats)
        corners = np.column_stack((cells.rows[chosen] + down, lefts[chosen] + right))
        self.draft.merges.append(np.hstack((corners, corners + np.column_stack(spans)[chosen])))
        chosen, down, right = _repeated(np.flatnonzero(is_filled), *repeats)
        cells = cells.only(chosen)
        cells.rows[:] += down
        cells.columns[:] += right
        plain = np.flatnonzero(cells.style_ids < 0)
        runs = np.searchsorted(self._column_stops, cells.columns[plain], side="right")
        cells.style_ids[plain] = self._column_styles[runs]
        self.draft.add(cells)

    def _read_values(self, piece: Tags, elements: Elements, cells: Cells) -> None:
        types = elements["value-type"]
        is_error = types.equals("error")  # as Calc's own attribute, which comes later, has it
        is_stored = ~types.equals("string") & ~is_error
        cells.numbers[is_stored] = elements["value"].only(is_stored).numbers()
        for moments in (elements["date-value"], elements["time-value"]):
            if (chosen := moments.is_set & is_stored).any():
                cells.kinds[chosen], cells.numbers[chosen] = read_moments(moments.only(chosen))
        flags = elements["boolean-value"]
        cells.kinds[flags.is_set] = Kind.BOOLEAN
        cells.numbers[flags.is_set] = flags.only(flags.is_set).is_true
        texts = np.flatnonzero(np.isnan(cells.numbers) & ~elements.is_empty)
        cells.string_ids[texts] = self._read_texts(piece, elements.only(texts))
        stated = elements["string-value"]
        if (chosen := stated.is_set & (cells.string_ids < 0) & np.isnan(cells.numbers)).any():
            strings = stated.only(chosen).strings(office_escapes=False)
            cells.string_ids[chosen] = self.draft.strings.add(strings)
        cells.kinds[cells.string_ids >= 0] = Kind.TEXT
        cells.kinds[is_error] = Kind.ERROR
        formulas = elements["formula"]
        if (chosen := formulas.is_set).any():
            strings = formulas.only(chosen).strings(office_escapes=False)
            cells.formula_ids[chosen] = self._formulas.extend(strings, {})
            cells.is_pending[:] = chosen & ~cells.is_filled & is_stored

    def _read_texts(self, piece: Tags, elements: Elements) -> Ints:
        """Give the string of each cell, or -1. Most hold one paragraph with no markup in it."""
        ids = np.full(len(elements), -1)
        if not len(elements):
            return ids
        after = np.minimum(elements.tags[:, None] + (1, 2, 3), len(piece.starts) - 1)
        closes = piece.is_closing[after]
        paragraphs = piece.opening("p")
        is_plain = np.isin(after[:, 0], paragraphs.tags) & closes[:, 1] & closes[:, 2]
        texts = paragraphs.only(np.searchsorted(paragraphs.tags, after[is_plain, 0])).text
        strings = texts.strings(office_escapes=False)
        is_set = to_numpy(pc.binary_length(pc.utf8_trim_whitespace(strings)), np.int32) > 0
        ids[is_plain] = np.where(is_set, self.draft.strings.add(strings), -1)
        rich = np.flatnonzero(~is_plain & ~closes[:, 0])
        read = [_rich_text(cell, self._styles) for cell in piece.trees(elements.only(rich))]
        is_set = np.array([bool(text.strip()) for text, _ in read], bool)
        read = [pair for pair in read if pair[0].strip()]
        superscripts = {index: runs for index, (_, runs) in enumerate(read) if runs}
        ids[rich[is_set]] = self.draft.strings.add(string_array(t for t, _ in read), superscripts)
        return ids


def _repeated(cells: Ints, heights: Ints, widths: Ints) -> tuple[Ints, Ints, Ints]:
    """List every copy of some cells: which it is, and how far down and to the right it lies."""
    counts = heights[cells] * widths[cells]
    limits.CELLS.check(counts.sum(dtype=float))
    cells = np.repeat(cells, counts)
    copies = np.arange(len(cells)) - np.repeat(np.cumsum(counts) - counts, counts)
    return cells, *np.divmod(copies, widths[cells])


def _rich_text(cell: Element, styles: OdsStyles) -> tuple[str, Runs]:
    def pieces(element: Element, stroke: Stroke) -> Iterator[tuple[str, Stroke]]:
        yield element.text or "", stroke
        for child in element:
            if child.tag in _SPACES:
                count = child.get("c", "1")
                yield _SPACES[child.tag] * (int(count[:3]) if count.isdecimal() else 1), stroke
            elif child.tag not in ("annotation", "ruby-text", "frame"):
                own = styles.stroke(child.get("style-name", ""))
                yield from pieces(child, Stroke(*map(max, stroke, own)))
            yield child.tail or "", stroke

    lines = (child for child in cell if child.tag in ("p", "h"))
    return joined(
        [piece for line in lines for piece in (("\n", Stroke()), *pieces(line, Stroke()))][1:]
    )


def _formula(text: str) -> str:
    """Spell ``of:=SUM([.B2:.B5];1)`` as Excel does: ``SUM(B2:B5,1)``."""

    def spelled(part: re.Match[str]) -> str:
        if part[1] is not None:
            return _reference(part[1])
        return part[0] if part[0].startswith('"') else "," * (part[0] == ";")

    return _FORMULA_PART.sub(spelled, re.sub(r"^(\w+:)?=", "", text))


def _reference(text: str) -> str:
    corners = _CORNER.findall(text)
    if not corners or "#" in text:  # deleted, or in another file
        return f"[{text}]"
    sheets = ":".join(dict.fromkeys(sheet for sheet, _ in corners if sheet))
    return f"{sheets}!" * bool(sheets) + ":".join(address for _, address in corners)
