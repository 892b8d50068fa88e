"""Read the tables of a Word document (ECMA-376, part 1, 17.4)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import dropwhile, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from cellsense.core.sheet import Workbook
from cellsense.readers import limits
from cellsense.readers.blocks import (
    ALIGNMENTS,
    Block,
    Box,
    Grid,
    Look,
    Merge,
    Paragraph,
    paragraphs,
)
from cellsense.readers.equations import equation_texts
from cellsense.readers.flow import workbook_from_blocks
from cellsense.readers.symbols import in_unicode, symbol_font
from cellsense.readers.workbooks.package import Package, parse_xml
from cellsense.readers.workbooks.spans import unescaped

# Tracked deletions, and the second copy of a drawing that is kept for older programs.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rt"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SWITCHES = {"b": "bold", "i": "italic", "u": "underline", "vanish": "hidden"}
_SWITCHES |= {"strike": "yields", "dstrike": "yields"}
_HEADING = re.compile(r"heading \d|title|caption", re.I)
_RAISED_BY = 4  # half-points; LibreOffice saves some superscripts as text that is moved up
_NOTE_PARTS = "footnote", "endnote"
_MERGES = {None: Merge.NONE, "": Merge.LATER, "continue": Merge.LATER}
_REVISION_ID = re.compile(r' w\w*:(?:rsid\w*|paraId|textId)="\w*"')
_TEXT = re.compile(r'<w:t(?: xml:space="preserve")?>([^<]*+)</w:t>')
_INTRUDER = re.compile(rb"</w:tc>(?!\s*+(?:<w:tc[ >]|\Z))")  # such as a content control
_SLOT = "\ufdd0"  # stands for a text that was taken out; Unicode keeps it for a program's own use


def read_docx(data: bytes) -> Workbook:
    """Read each table as a sheet, as it stands with tracked changes accepted."""
    package = Package(data)
    main = package.main_part() or "word/document.xml"
    parts = {link.kind: link.part for link in package.links(main).values() if link.part in package}
    styles, *notes = (
        package.tree(parts[kind]) if kind in parts else Element(kind)
        for kind in ("styles", "footnotes", "endnotes")
    )
    outline, cut_rows = _cut_rows(package.read(main))
    document = _Document(styles, notes, cut_rows)
    return workbook_from_blocks(document.blocks(parse_xml(outline), Look()))


def _cut_rows(xml: bytes) -> tuple[bytes, dict[str | None, list[bytes]]]:
    """Put ``<rows id="7"/>`` in place of each run of rows that hold nothing but cells.

    Parsing is slow, and the cells of a big table are mostly the same XML around other texts.
    """
    *pieces, end = xml.split(b"</w:tr>")
    outline, runs, run = [], dict[str | None, list[bytes]](), list[bytes]()
    for piece in pieces:
        stop = piece.rfind(b"<w:tr") + len(b"<w:tr>")  # the row's tag, or that of a property of it
        start = max(piece.rfind(b"<w:tr>", 0, stop), piece.rfind(b"<w:tr ", 0, stop))
        if start < 0 or not piece.rstrip().endswith(b"</w:tc>") or _INTRUDER.search(piece, start):
            outline += [piece, b"</w:tr>"]
            run = []
        elif run and not piece[:start].strip():
            run.append(piece)
        else:
            outline += [piece[:start], b'<rows id="%d"/>' % len(runs)]
            run = runs[str(len(runs))] = [piece[start:]]
    return b"".join([*outline, end]), runs


class _Row(NamedTuple):
    """What a row's properties say."""

    is_deleted: bool
    is_header: bool
    skipped: int  # columns before its first cell

    @classmethod
    def of(cls, row: Element) -> _Row:
        skipped = max(_integer(_setting(row, "trPr/gridBefore")), 0)
        limits.COLUMNS.check(skipped)
        is_header = _is_on(_setting(row, "trPr/tblHeader"))
        return cls(_setting(row, "trPr/del") is not None, is_header, skipped)

    def add(self, grid: Grid, boxes: list[Box], texts: list[str]) -> None:
        if self.skipped:
            boxes, texts = [Box()] * self.skipped + boxes, [""] * self.skipped + texts
        grid.add_row(boxes, texts)


class _Frame(NamedTuple):
    """A cell whose texts were taken out. Its runs are `_SLOT` and a number in their place."""

    box: Box
    slots: int

    def filled(self, texts: list[str]) -> Box:
        """Give the cell's box. One that has no blocks is shared, and takes no texts."""
        if not self.box.blocks:
            return self.box
        by_slot = {f"{_SLOT}{slot}": text for slot, text in enumerate(texts)}
        lines: list[Block] = [
            Paragraph([(text, look) for key, look in line.runs if (text := by_slot.get(key, key))])
            for line in paragraphs(self.box.blocks)
        ]
        return replace(self.box, blocks=lines or [Paragraph()])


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


def _shown(part: Element) -> str | None:
    """Give what a run shows for a special character, a symbol, or a form's tick box or list."""
    if part.tag == "sym" and re.fullmatch(r"[0-9A-Fa-f]{2,4}", code := part.get("char", "")):
        return in_unicode(chr(int(code, 16)), symbol_font(part.get("font", "")))
    if part.tag == "fldChar" and (box := part.find("ffData/checkBox")) is not None:
        state = _setting(box, "checked")
        return "☑" if _is_on(_setting(box, "default") if state is None else state) else "☐"
    if part.tag == "fldChar" and (choices := part.find("ffData/ddList")) is not None:
        entries = dict(enumerate(entry.get("val") for entry in choices.iterfind("listEntry")))
        return entries.get(_integer(_setting(choices, "result") or _setting(choices, "default")))
    return _CHARACTERS.get(part.tag)


def _apply(element: Element, look: Look) -> Look:
    """Apply the properties of a style, a paragraph or a run."""
    if (font := element.find("rPr")) is not None:
        switches: dict[str, Any] = {}
        for tag, name in _SWITCHES.items():
            if (setting := _setting(font, tag)) is not None:
                switches[name] = switches.get(name) or _is_on(setting)
        look = look._replace(**switches)
        if family := _setting(font, "rFonts", "ascii"):
            look = look._replace(symbol_font=symbol_font(family))
        if position := _setting(font, "vertAlign"):
            look = look._replace(raised=position == "superscript")
        if _integer(_setting(font, "position")) >= _RAISED_BY:
            look = look._replace(raised=True)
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
        self, styles: Element, notes: list[Element], cut_rows: dict[str | None, list[bytes]]
    ) -> None:
        self._cut_rows = cut_rows
        self._frames_of, self._frame_of = lru_cache(1024)(self._frames), cache(self._frame)
        self._row_of = cache(lambda start: _Row.of(parse_xml(f"{start}</w:tr>".encode())))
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
        for run in _find(element, "r", "oMath"):
            if run.tag == "oMath":
                pieces = equation_texts(run)
                pieces = pieces if line.runs else dropwhile(str.isspace, pieces)
                line.runs += [(text, line_look) for text in pieces]
                continue
            look = self._styled(run, "rPr/rStyle", line_look)
            for part in run if not look.hidden else ():
                if part.tag == "t":
                    line.runs += [(part.text, look)] if part.text else []
                elif text := _shown(part):
                    line.runs.append((text, look._replace(symbol_font="")))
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
        for element in _find(table, "tr", "rows"):
            if element.tag == "rows":
                for xml in self._cut_rows.pop(element.get("id"), ()):
                    self._add_cut_row(grid, xml.decode(errors="replace"))
            elif not (row := _Row.of(element)).is_deleted:
                boxes = [self._box(cell, row.is_header) for cell in _find(element, "tc")]
                row.add(grid, boxes, [""] * len(boxes))
        return grid

    def _add_cut_row(self, grid: Grid, xml: str) -> None:
        parts = _TEXT.split(xml)
        texts = list(map(unescaped, parts[1::2])) if "&" in xml or "\r" in xml else parts[1::2]
        row, frames, boxes = self._frames_of(_REVISION_ID.sub("", _SLOT.join(parts[::2])))
        if row.is_deleted:
            return
        if len(boxes) < len(frames):
            rest = iter(texts)
            groups = [list(islice(rest, frame.slots)) for frame in frames]
            boxes, texts = list(map(_Frame.filled, frames, groups)), list(map("".join, groups))
        row.add(grid, boxes, texts)

    def _frames(self, xml: str) -> tuple[_Row, list[_Frame], list[Box]]:
        """Read a row with `_SLOT` for each text. Also give the boxes that take just one text."""
        first = xml.find("<w:tc")
        row = self._row_of(xml[:first])
        cells = [] if row.is_deleted else xml[first:].split("</w:tc>")[:-1]
        frames = [self._frame_of(cell, row.is_header) for cell in cells]
        return row, frames, [box for box, slots in frames if slots == 1 and not box.blocks]

    def _frame(self, xml: str, is_header: bool) -> _Frame:
        first, *others = xml.split(_SLOT)
        keys = [f"{_SLOT}{slot}" for slot in range(len(others))]
        numbered = (f"<w:t>{key}</w:t>{after}" for key, after in zip(keys, others, strict=True))
        box = self._box(parse_xml("".join([first, *numbered, "</w:tc>"]).encode()), is_header)
        match box.blocks:
            case [Paragraph(runs=runs)] if [text for text, _ in runs] == keys:
                looks = {look for _, look in runs} or {Look()}
                if len(looks) == 1 and not ((look := looks.pop()).raised or look.symbol_font):
                    box.blocks, box.look = [], look
        return _Frame(box, len(keys))

    def _box(self, cell: Element, is_header: bool) -> Box:
        fill = _setting(cell, "tcPr/shd", "fill") or ""
        is_filled = re.fullmatch(r"[0-9A-Fa-f]{6}", fill) and fill.upper() != "FFFFFF"
        look = Look(bold=is_header, fill_color=int(fill, 16) if is_filled else None)
        down, across = (
            _MERGES.get(_setting(cell, f"tcPr/{way}Merge"), Merge.FIRST) for way in "vh"
        )
        return Box(
            self.blocks(cell, look) or [Paragraph()],
            column_span=max(_integer(_setting(cell, "tcPr/gridSpan")), 1),
            merges=(down, across),
        )
