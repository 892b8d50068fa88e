"""Read the tables of a Word document (ECMA-376, part 1, 17.4)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cellsense.readers import limits
from cellsense.readers.flow import (
    ALIGNMENTS,
    Block,
    Box,
    Grid,
    Look,
    Paragraph,
    workbook_from_blocks,
)
from cellsense.readers.workbooks.package import Package
from cellsense.sheet import Workbook

# Tracked deletions, and the second copy of a drawing that is kept for older programs.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rt"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SWITCHES = {"bold": "b", "italic": "i", "underline": "u", "hidden": "vanish"}
_HEADING = re.compile(r"heading \d|title|caption", re.I)
_NOTE_PARTS = "footnote", "endnote"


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
    return workbook_from_blocks(_Document(styles, notes).blocks(package.tree(main), Look()))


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

    def __init__(self, styles: Element, notes: list[Element]) -> None:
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
        above: dict[int, Box] = {}  # by first column, the boxes that reach the row before
        for row in _find(table, "tr"):
            if _setting(row, "trPr/del") is not None:
                continue
            column = max(_integer(_setting(row, "trPr/gridBefore")), 0)
            limits.COLUMNS.check(column)
            boxes, reaching = [Box() for _ in range(column)], {}
            look = Look(bold=_is_on(_setting(row, "trPr/tblHeader")))
            for cell in _find(row, "tc"):
                box = self._box(cell, look)
                is_empty = not any(text.text for text in cell.iter("t"))
                upper = above.get(column)
                if (
                    is_empty
                    and _continues(cell, "vMerge")
                    and upper
                    and upper.column_span == box.column_span
                ):
                    upper.row_span += 1
                    reaching[column] = upper
                elif is_empty and _continues(cell, "hMerge") and boxes:
                    boxes[-1].column_span += box.column_span
                else:
                    boxes.append(box)
                    reaching[column] = box
                column += box.column_span
            grid.rows.append(boxes)
            above = reaching
        return grid

    def _box(self, cell: Element, look: Look) -> Box:
        fill = _setting(cell, "tcPr/shd", "fill") or ""
        if re.fullmatch(r"[0-9A-Fa-f]{6}", fill) and fill.upper() != "FFFFFF":
            look = look._replace(fill_color=int(fill, 16))
        span = max(_integer(_setting(cell, "tcPr/gridSpan")), 1)
        return Box(self.blocks(cell, look), column_span=span)


def _continues(cell: Element, merge: str) -> bool:
    return _setting(cell, f"tcPr/{merge}") in ("", "continue")
