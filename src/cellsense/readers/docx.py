"""Read the tables of a Word document (ECMA-376, part 1, 17.4)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from xml.etree.ElementTree import Element

from cellsense.readers import limits
from cellsense.readers.blocks import (
    ALIGNMENTS,
    Block,
    Box,
    Grid,
    Look,
    Paragraph,
    Run,
    paragraphs,
)
from cellsense.readers.flow import workbook_from_blocks
from cellsense.readers.workbooks.package import Package, parse_xml
from cellsense.sheet import Workbook

# Tracked deletions, and the second copy of a drawing that is kept for older programs.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rt"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SWITCHES = {"bold": "b", "italic": "i", "underline": "u", "hidden": "vanish"}
_HEADING = re.compile(r"heading \d|title|caption", re.I)
_NOTE_PARTS = "footnote", "endnote"
_REVISION_ID = re.compile(rb' w\w*:(?:rsid\w*|paraId|textId)="\w*"')
_TEXT = re.compile(rb'<w:t(?: xml:space="preserve")?>([^<]*)</w:t>')


def read_docx(data: bytes) -> Workbook:
    """Read each table as a sheet, as it stands with tracked changes accepted."""
    package = Package(data)
    roots = (link.part for link in package.links().values() if link.kind == "officeDocument")
    main = next(roots, "word/document.xml")
    parts = {link.kind: link.part for link in package.links(main).values() if link.part in package}
    styles, *notes = (
        package.tree(parts[kind]) if kind in parts else Element(kind)
        for kind in ("styles", "footnotes", "endnotes")
    )
    outline, cut_rows = _cut_cells(package.read(main))
    document = _Document(styles, notes, cut_rows)
    return workbook_from_blocks(document.blocks(parse_xml(outline), Look()))


def _cut_cells(xml: bytes) -> tuple[bytes, dict[str | None, bytes]]:
    """Put ``<cells id="7"/>`` in place of the cells of each row that holds nothing else.

    Parsing is slow, and the cells of a big table are mostly the same XML around another text.
    """
    pieces, rows = xml.split(b"</w:tr>"), dict[str | None, bytes]()
    for index, piece in enumerate(pieces[:-1]):
        row = max(piece.rfind(b"<w:tr>"), piece.rfind(b"<w:tr "))
        cells = piece[piece.find(b"<w:tc>", row) :]
        are_adjacent = cells.count(b"<w:tc>") == cells.count(b"</w:tc><w:tc>") + 1
        if row >= 0 and are_adjacent and cells.endswith(b"</w:tc>"):
            rows[str(index)] = cells
            pieces[index] = b'%b<cells id="%d"/>' % (piece.removesuffix(cells), index)
    return b"</w:tr>".join(pieces), rows


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """Find the outermost elements with these tags, through wrappers such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _find(child, *tags)


def _setting(parent: Element, path: str, attribute: str = "val") -> str | None:
    """Give a property's value: None if it is absent, empty if it is present with no value."""
    element = parent
    for tag in path.split("/"):  # ElementTree finds one tag much faster than a path
        if (child := element.find(tag)) is None:
            return None
        element = child
    return element.get(attribute, "")


def _integer(setting: str | None) -> int:
    return int(setting) if setting and re.fullmatch(r"-?[0-9]{1,9}", setting) else 0


def _is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off", "none")


def _apply(element: Element, look: Look) -> Look:
    """Apply the properties of a style, a paragraph or a run."""
    if (font := element.find("rPr")) is not None:
        for name, tag in _SWITCHES.items():
            if (setting := _setting(font, tag)) is not None:
                look = look._replace(**{name: _is_on(setting)})  # type: ignore[arg-type]
        if position := _setting(font, "vertAlign"):
            look = look._replace(raised=position == "superscript")
    if alignment := _setting(element, "pPr/jc"):
        look = look._replace(alignment=ALIGNMENTS.get(alignment, "general"))
    if (indents := element.find("pPr")) is not None and indents.find("ind") is not None:
        left, start, first, hanging = (
            _integer(_setting(indents, "ind", name))
            for name in ("left", "start", "firstLine", "hanging")
        )
        look = look._replace(indent=((left or start) + first - hanging) / 20)
    return look


class _Document:
    """Walks a document, knowing its styles and its footnotes."""

    def __init__(
        self, styles: Element, notes: list[Element], cut_rows: dict[str | None, bytes]
    ) -> None:
        self._cut_rows = cut_rows
        self._frames: dict[tuple[object, ...], Look] = {}
        self._styles = {style.get("styleId"): style for style in styles.iter("style")}
        self._notes = {(note.tag, note.get("id")): note for part in notes for note in part}
        self._numbers: dict[tuple[str, str | None], int] = {}
        self._cited: list[tuple[int, Element]] = []

    def blocks(self, parent: Element, look: Look) -> list[Block]:
        """List the paragraphs and tables inside an element. A footnote follows what cites it."""
        blocks: list[Block] = []
        for element in _find(parent, "p", "tbl"):
            blocks += (
                self._paragraph(element, look) if element.tag == "p" else [self._grid(element)]
            )
            while parent.tag == "document" and self._cited:
                number, note = self._cited.pop(0)
                lines = [line for line in self.blocks(note, look) if isinstance(line, Paragraph)]
                runs = [run for line in lines for run in (*line.runs, (" ", look))]
                blocks.append(Paragraph([(str(number), look._replace(raised=True)), *runs]))
        return blocks

    def _styled(self, element: Element, path: str, look: Look) -> Look:
        """Apply the named style of an element, with those that it is based on, then its own."""
        chain, name = [element], _setting(element, path)
        while name and name in self._styles and self._styles[name] not in chain:
            chain.append(self._styles[name])
            name = _setting(chain[-1], "basedOn")
        for link in reversed(chain):
            look = _apply(link, look)
            if _HEADING.fullmatch(_setting(link, "name") or ""):
                look = look._replace(heading=True)
        return look

    def _paragraph(self, element: Element, outer: Look) -> list[Block]:
        line, boxed = Paragraph(), []
        line_look = self._styled(element, "pPr/pStyle", outer)
        for run in _find(element, "r"):
            look = self._styled(run, "rPr/rStyle", line_look)
            for part in run if not look.hidden else ():
                if text := part.text if part.tag == "t" else _CHARACTERS.get(part.tag):
                    line.runs.append((text, look))
                elif part.tag.removesuffix("Reference") in _NOTE_PARTS:
                    line.runs.append((self._cite(part), look._replace(raised=True)))
                for text_box in _find(part, "txbxContent"):
                    boxed += self.blocks(text_box, outer)
        return [line, *boxed]

    def _cite(self, reference: Element) -> str:
        key = reference.tag.removesuffix("Reference"), reference.get("id")
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            if key in self._notes:
                self._cited.append((self._numbers[key], self._notes[key]))
        return str(self._numbers[key])

    def _grid(self, table: Element) -> Grid:
        grid = Grid()
        above: dict[int, Box] = {}  # by first column, the boxes that a merge may go on from
        for row in _find(table, "tr"):
            if _setting(row, "trPr/del") is not None:
                continue
            column = max(_integer(_setting(row, "trPr/gridBefore")), 0)
            limits.COLUMNS.check(column)
            cells: list[Box | Run] = [("", Look())] * column
            reaching = {}
            for content, continues in self._cells(row):
                if not isinstance(content, Box):
                    cells.append(content)
                    column += 1
                    continue
                upper, span = above.get(column), content.column_span
                if continues == "vMerge" and upper and upper.column_span == span:
                    upper.row_span += 1
                    reaching[column] = upper
                elif continues == "hMerge" and cells and isinstance(cells[-1], Box):
                    cells[-1].column_span += span
                else:
                    cells.append(content)
                    reaching[column] = content
                column += span
            grid.rows.append(cells)
            above = reaching
        return grid

    def _cells(self, row: Element) -> Iterator[tuple[Box | Run, str]]:
        """Give each cell, and the merge that it is a later part of, if any."""
        is_header = _is_on(_setting(row, "trPr/tblHeader"))
        for element in _find(row, "tc", "cells"):
            if element.tag == "tc":
                yield self._cell(element, is_header)
                continue
            cut = _REVISION_ID.sub(b"", self._cut_rows.pop(element.get("id"), b""))
            for xml in cut.split(b"</w:tc>")[:-1]:
                pieces = _TEXT.split(xml)
                text = pieces.pop(1).decode(errors="replace") if len(pieces) == 3 else ""
                frame = (is_header, *pieces)
                if look := self._frames.get(frame):
                    yield (unescape(text), look), ""
                    continue
                content, continues = self._cell(parse_xml(xml + b"</w:tc>"), is_header)
                is_telling = len(pieces) == 1 or text  # an empty text shows nothing of its look
                if is_telling and isinstance(content, tuple) and content[0] == unescape(text):
                    self._frames[frame] = content[1]
                yield content, continues

    def _cell(self, cell: Element, is_header: bool) -> tuple[Box | Run, str]:
        fill = _setting(cell, "tcPr/shd", "fill") or ""
        is_filled = re.fullmatch(r"[0-9A-Fa-f]{6}", fill) and fill.upper() != "FFFFFF"
        look = Look(bold=is_header, fill_color=int(fill, 16) if is_filled else None)
        blocks, span = self.blocks(cell, look), max(_integer(_setting(cell, "tcPr/gridSpan")), 1)
        merges = {name: _setting(cell, f"tcPr/{name}") for name in ("vMerge", "hMerge")}
        if span == 1 and set(merges.values()) == {None}:
            match blocks:
                case [Paragraph(runs=[])]:
                    return ("", look), ""
                case [Paragraph(runs=[run])] if not run[1].raised:
                    return run, ""
        continued = (name for name, setting in merges.items() if setting in ("", "continue"))
        return Box(blocks, column_span=span), "" if paragraphs(blocks) else next(continued, "")
