"""Read the tables of an HTML page or fragment. Nothing that it links to is fetched or run."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from html import unescape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cellsense.core.sheet import Workbook
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.blocks import ALIGNMENTS, Block, Box, Grid, Look, Paragraph, folded
from cellsense.readers.decoding import decode
from cellsense.readers.flow import workbook_from_blocks
from cellsense.readers.lengths import points
from cellsense.readers.symbols import symbol_font

_UNSEEN = {"script", "style", "template", "svg", "iframe", "rt", "rp", "datalist", "-comment"}
_BLOCKS = {
    *("p", "div", "br", "hr", "li", "ul", "ol", "dl", "dt", "dd", "pre", "blockquote", "center"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "aside", "header", "footer", "nav"),
    *("main", "figure", "figcaption", "form", "fieldset", "legend", "address", "summary"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "caption", "figcaption"}
_TAG_STYLES = {
    **dict.fromkeys(("b", "strong", "th", "thead", *_HEADINGS), "font-weight:bold"),
    **dict.fromkeys(("i", "em"), "font-style:italic"),
    "u": "text-decoration:underline",
    **dict.fromkeys(("s", "del", "strike"), "text-decoration:line-through"),
    "sup": "vertical-align:super",
}
_TAG_END = r"(?=[ >])[^>]*+> ?+"  # a serialised attribute holds no bare ">"
# A cell in serialised HTML. If it has only one text: the tags before that, and the text.
_CELL = re.compile(
    rf" ?(<t[dh]{_TAG_END}(?:<(?:[abipu]|div|em|font|span|strong){_TAG_END})*+)"
    r"([^<]*+)(?:</t[dh]>|(?:<(?:/(?!t[dh]>)\w+|br|/?o:p)> ?)++</t[dh]>)|.+?(?:</t[dh]>|$)"
)
# Attributes that have no bearing on a box, and often differ from cell to cell.
_IDLE = re.compile(
    r' (?!(?:align|bgcolor|class|colspan|face|hidden|rowspan|style)=)[\w:-]++="[^"<]*+"'
)
_BLOCK_DISPLAYS = {"block", "flex", "stack", "grid", "list-item", "table", "table-row"}
_ICON_NAMES = "alt", "aria-label", "title"
_NAMED_ICON = re.compile(r"<(?!t[dh])[^>]* (?:aria-label|title)=")
_STATED_NUMBERS = "x:num", "sdval"  # by Excel and by LibreOffice
# XHTML may close any element in its opening tag, where HTML's parser sees only an opening.
_SELF_CLOSED = r"<({})(\s[^<>]*+)?(?:(?<=/)|/)>"
_RAW_TEXT, _NOT_VOID = "title|script|style|textarea|iframe", r"(?!br\b)\w+"
_MAX_COLUMN_SPAN, _MAX_ROW_SPAN = 1000, 65534  # HTML's own


def read_html(data: bytes, *, encoding: str | None = None) -> Workbook:
    """Read each table as a sheet."""
    markup = decode(data, encoding)
    warnings = _check_end(markup)
    if "/>" in markup:
        tags = _NOT_VOID if "www.w3.org/1999/xhtml" in markup[:2000] else _RAW_TEXT
        markup = re.sub(_SELF_CLOSED.format(tags), r"<\1\2></\1>", markup)
    return replace(parse_html(markup), warnings=warnings)


def _check_end(markup: str) -> tuple[str, ...]:
    """Refuse a page that closes its cells, yet stops inside one. Warn if it stops between them."""
    last = max(markup.rfind(tag) for tag in ("</td>", "</TD>", "</th>", "</TH>"))
    rest = markup[last:].lower()
    if last < 0 or re.search(r"</(?:table|body|html)", rest):
        return ()
    if re.search(r"<t[dh]\b", rest) and not rest.rstrip().endswith("</tr>"):
        raise ReadError("the file is truncated: it ends in the middle of a table's cell")
    return ("the file may be truncated: its last table is never closed",)


def parse_html(markup: str, more_rows: Mapping[str, Sequence[str]] | None = None) -> Workbook:
    """Read each table of decoded HTML as a sheet.

    A row ``<tr data-more=KEY>`` is followed by rows like it, whose texts are ``more_rows[KEY]``.
    """
    page = LexborHTMLParser(markup)
    blocks = _Page(page, more_rows or {}).blocks(page.body, Look(), 0) if page.body else []
    return workbook_from_blocks(blocks)


class _Page:
    """Walks a page, knowing the rules of its style sheets that select one class."""

    def __init__(self, page: LexborHTMLParser, more_rows: Mapping[str, Sequence[str]]) -> None:
        self._more_rows = more_rows
        # By the look of a row, and the tags that open a cell.
        self._boxes: dict[Look, dict[str, Box]] = defaultdict(dict)
        self._looks: dict[tuple[object, ...], Look] = {}
        self._classes: dict[str, str] = defaultdict(str)
        css = re.sub(
            r"/\*.*?(?:\*/|$)|<!--|-->",
            "",
            "".join(s.text() for s in page.css("style")),
            flags=re.S,
        )
        depth = 0
        for rule in css.split("}"):
            selectors, _, declarations = rule.partition("{")
            depth = max(depth + rule.count("{") - 1, 0)
            for selector in selectors.split(",") if not depth else ():  # not those under @media
                if match := re.fullmatch(r"\s*\w*\.([\w-]+)\s*", selector):
                    self._classes[match[1]] += ";" + declarations

    def blocks(self, parent: LexborNode, look: Look, depth: int) -> list[Block]:
        """List the paragraphs and tables inside an element."""
        line = Paragraph()
        blocks: list[Block] = [line]
        # Unclosed tags nest deeper than Python recurses. None ends a paragraph.
        stack: list[tuple[LexborNode | None, Look]] = [(parent.first_child, look)]
        while stack:
            node, look = stack.pop()
            tag = node.tag if node else "p"
            if line.runs and (tag in _BLOCKS or tag == "table"):
                blocks.append(line := Paragraph())
            if not node:
                continue
            if sibling := node.next:
                stack.append((sibling, look))
            if tag == "-text":
                _append(line, node.text_content or "", look)
            elif tag == "table":
                blocks += [self._grid(node, look, depth + 1), line := Paragraph()]
            elif tag in ("input", "select"):
                _append(line, _entered(node), self._look(node, look))
            elif tag not in _UNSEEN and (child := node.first_child):
                inner = self._look(node, look)
                is_block = inner.display in _BLOCK_DISPLAYS or look.display == "stack"
                if is_block and line.runs:
                    blocks.append(line := Paragraph())
                stack += [(None, look)] * (is_block or tag in _BLOCKS) + [(child, inner)]
            elif depth and tag != "-comment":
                name = next(filter(None, map(node.attributes.get, _ICON_NAMES)), "")
                _append(line, name and f"{name} ", self._look(node, look)._replace(yields=True))
        return blocks

    def _look(self, node: LexborNode, outer: Look) -> Look:
        tag, attributes = node.tag or "", node.attributes
        key = (tag, outer, *attributes.items())
        if (look := self._looks.get(key)) is None:
            look = _apply(self._declarations(tag, attributes), outer)
            look = self._looks[key] = look._replace(heading=True) if tag in _HEADINGS else look
        return look

    def _declarations(self, tag: str, attributes: dict[str, str | None]) -> str:
        """Spell all that formats an element as CSS, the weakest first."""
        declarations = [_TAG_STYLES.get(tag, ""), "display:none" * ("hidden" in attributes)]
        if tag != "table" and "align" in attributes:
            declarations.append(f"text-align:{attributes['align']}")
        if "bgcolor" in attributes:
            declarations.append(f"background:{attributes['bgcolor']}")
        if "face" in attributes:
            declarations.append(f"font-family:{attributes['face']}")
        declarations += (self._classes[name] for name in (attributes.get("class") or "").split())
        return ";".join([*declarations, attributes.get("style") or ""])

    def _grid(self, table: LexborNode, outer: Look, depth: int) -> Grid:
        limits.NESTING.check(depth)
        look = self._look(table, outer)
        grid = Grid(hidden=look.hidden)
        look = look._replace(indent=0.0, alignment="general", raised=False, hidden=False)
        for caption in _children(table, "caption"):
            grid.caption += self.blocks(caption, self._look(caption, look), depth)
        groups = list(_children(table, "thead", "tbody", "tfoot"))
        head = next((group for group in groups if group.tag == "thead"), None)
        for group in sorted(groups, key=lambda group: (group is not head, group.tag == "tfoot")):
            group_look = self._look(group, look)
            for row in _children(group, "tr"):
                row_look = self._look(row, group_look)
                if row_look.hidden:
                    grid.hidden_rows.add(len(grid.row_lengths))
                grid.add_row(*self._row(row, row_look, depth))
                if self._more_rows and (
                    more := self._more_rows.get(row.attributes.get("data-more") or "")
                ):
                    grid.add_like_last(more)
            grid.group_ends.append(len(grid.row_lengths))
        grid.drop_undrawn()
        return grid

    def _row(self, row: LexborNode, look: Look, depth: int) -> tuple[list[Box], Iterable[str]]:
        # A Python call for each node is slow. Most cells are one text inside the same few tags,
        # which are walked once for all the cells that share them.
        markup = folded(row.inner_html or "").strip(" ")
        if not (found := _CELL.findall(markup)):
            return [], ()
        starts, texts = zip(*found, strict=True)
        if "=" in markup:
            if not all(texts):
                starts = tuple(
                    "" if not text and _NAMED_ICON.search(tags) else tags for tags, text in found
                )
            starts = tuple(_IDLE.sub("", "\n".join(starts)).split("\n"))
        known = self._boxes[look]
        try:
            boxes = list(map(known.__getitem__, starts))
        except KeyError:
            cells = list(_children(row, "td", "th"))
            if len(cells) != len(starts):  # one holds a table, or a comment that looks like a cell
                starts = texts = ("",) * len(cells)
            boxes = [
                known.get(tags) or self._box(cell, tags, look, depth)
                for tags, cell in zip(starts, cells, strict=True)
            ]
        if any(f'{name}="' in markup for name in _STATED_NUMBERS):
            boxes = list(map(_with_number, boxes, _children(row, "td", "th")))
        return boxes, map(unescape, texts) if "&" in markup else texts

    def _box(self, cell: LexborNode, tags: str, row_look: Look, depth: int) -> Box:
        """Read a cell. Given the tags before its only text, keep its box for others like it."""
        attributes, inner = cell.attributes, row_look
        box = Box(
            row_span=_span(attributes.get("rowspan"), _MAX_ROW_SPAN) or limits.ROWS.most,
            column_span=_span(attributes.get("colspan"), _MAX_COLUMN_SPAN) or 1,
            is_drawn=self._look(cell, row_look).display != "none",
        )
        for element in cell.traverse() if tags else ():
            inner = self._look(element, inner)
        if tags and not (inner.hidden or inner.raised or inner.symbol_font):
            box.look, self._boxes[row_look][tags] = inner, box
        else:
            look = self._look(cell, row_look)
            box.blocks = self.blocks(
                cell, look._replace(hidden=False) if look.hidden else look, depth
            )
        return box


def _with_number(box: Box, cell: LexborNode) -> Box:
    try:
        number = float(next(filter(None, map(cell.attributes.get, _STATED_NUMBERS)), ""))
    except ValueError:
        return box
    return replace(box, number=number) if math.isfinite(number) else box


def _children(parent: LexborNode, *tags: str) -> Iterator[LexborNode]:
    return (child for child in parent.iter() if child.tag in tags)


def _span(attribute: str | None, most: int) -> int:
    match = attribute and re.match(r"\s*\+?([0-9]{1,9})", attribute)
    return min(int(match[1]), most) if match else 1


def _entered(control: LexborNode) -> str:
    """Give what a form control shows."""
    if control.tag == "select":
        option = control.css_first("option[selected]") or control.css_first("option")
        return option.text() if option else ""
    attributes = control.attributes
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☑" if "checked" in attributes else ""
    return "" if kind in ("hidden", "password") else attributes.get("value") or ""


def _append(line: Paragraph, text: str, look: Look) -> None:
    """Add text to a paragraph, with its white space folded."""
    text = folded(text)
    if not line.runs or line.runs[-1][0].endswith(" "):
        text = text.lstrip(" ")
    if text and not look.hidden:
        line.runs.append((text, look))


@lru_cache(maxsize=1024)
def _apply(css: str, outer: Look) -> Look:
    """Give the look of an element with these declarations, inside one that looks like `outer`."""
    rules = {}
    for declaration in css.lower().replace("!important", "").split(";"):
        name, _, value = declaration.partition(":")
        rules[name.strip()] = value.strip()
    weight, alignment = rules.get("font-weight"), rules.get("text-align")
    color = re.match(
        r"#([0-9a-f]{6})", rules.get("background-color") or rules.get("background", "")
    )
    lengths = _left(rules, "padding"), _left(rules, "margin"), rules.get("text-indent", "")
    display, font = rules.get("display", ""), rules.get("font-family")
    decoration = rules.get("text-decoration", "") + rules.get("text-decoration-line", "")
    return outer._replace(
        display="stack"
        if "flex" in display and "column" in rules.get("flex-direction", "")
        else display,
        yields=outer.yields or "line-through" in decoration,
        symbol_font=outer.symbol_font if font is None else symbol_font(font),
        bold=weight.startswith(("bold", "6", "7", "8", "9")) if weight else outer.bold,
        italic=rules["font-style"] != "normal" if "font-style" in rules else outer.italic,
        underline=outer.underline or "underline" in decoration,
        raised=outer.raised or rules.get("vertical-align") == "super",
        indent=outer.indent + sum(map(points, lengths)),
        alignment=ALIGNMENTS.get(alignment or "", outer.alignment),
        fill_color=int(color[1], 16) if color else outer.fill_color,
        hidden=outer.hidden or display == "none" or rules.get("visibility") == "hidden",
    )


def _left(rules: dict[str, str], name: str) -> str:
    """Give the left padding or margin, unless one length is set for both sides."""
    sides = rules.get(name, "").split()
    return rules.get(f"{name}-left") or (sides[3] if len(sides) == 4 else "")
