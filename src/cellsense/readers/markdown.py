"""Read Markdown's pipe tables, and the HTML tables that it may hold."""

from __future__ import annotations

import html
import re
from itertools import chain, repeat, takewhile
from typing import TYPE_CHECKING

from cellsense.core.sheet import Workbook
from cellsense.readers.blocks import folded
from cellsense.readers.decoding import decode

if TYPE_CHECKING:
    from markdown_it.rules_block import StateBlock

_RULE = re.compile(r"(?=.*\|)[> \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*")
_PIPE = re.compile(r"(?<!\\)\|")
_MARKUP = frozenset("*_`~[<&\\")
_FOOTNOTE = re.compile(r"\[\^(\w{1,20})\]:?")
_FORMATTING = re.compile(
    r"<!--|</?(?:a|abbr|b|br|center|code|del|div|em|font|i|img|ins|kbd|li|mark|ol|p|s|small|span"
    r"|strong|sub|sup|table|tbody|td|th|thead|tr|u|ul)[\s/>]",
    re.I,
)
_ALIGNMENTS = {
    (True, False): " align=left",
    (True, True): " align=center",
    (False, True): " align=right",
}


def has_table(text: str) -> bool:
    """Say whether a run of lines with pipes has a rule as its second line."""
    # Not `splitlines`: the text may be bytes taken as Latin-1, and it would cut at each 0x85.
    lines = ["", *re.split(r"\r\n?|\n", text)] if "|" in text else []
    return any(
        "|" not in before and "|" in header and _RULE.fullmatch(rule)
        for before, header, rule in zip(lines, lines[1:], lines[2:], strict=False)
    )


def read_markdown(data: bytes, *, encoding: str | None = None) -> Workbook:
    """Read each table as a sheet."""
    # Imported here, as every text file is put to `has_table`.
    from markdown_it import MarkdownIt

    from cellsense.readers.html import parse_html

    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.block.ruler.before("code", "pipes", _pipe_table, {"alt": ["paragraph", "reference"]})
    parser.add_render_rule(
        "html_inline", lambda _, tokens, at, *__: _inline_html(tokens[at].content)
    )
    more_rows: dict[str, list[str]] = {}
    text = _FOOTNOTE.sub(r"<sup>\1</sup>", decode(data, encoding))
    return parse_html(parser.render(text, {"more_rows": more_rows}), more_rows)


def _inline_html(tag: str) -> str:
    """Keep ``<NA>`` and ``List<int>`` as text, which a browser would swallow as unknown tags."""
    return tag if _FORMATTING.match(tag) else html.escape(tag)


def _pipe_table(state: StateBlock, start: int, stop: int, silent: bool) -> bool:
    """Turn a table at line `start` into HTML.

    The parser's own rule drops the cells beyond the header's width, and is ten times as slow.
    """
    lines = (state.src[state.bMarks[n] : state.eMarks[n]].strip(" \t") for n in range(start, stop))
    header, rule = next(lines), next(lines, "")
    if "|" not in header or rule.startswith(">") or not _RULE.fullmatch(rule):
        return False
    if silent:
        return True
    body = list(takewhile(lambda line: "|" in line, lines))
    ends = ((":-" in cell, "-:" in cell) for cell in _split(rule))
    attributes = [_ALIGNMENTS.get(end, "") for end in ends]
    rows = ["<tr>", _cells(state, header, "th", attributes)]
    # A row of plain text after one of its length need not go through HTML.
    more: list[str] = []
    length, may_be_closed = 0, False
    for line in body:
        if any(map(line.__contains__, _MARKUP)):
            rows += "<tr>", _cells(state, line, "td", attributes)
            length, may_be_closed = 0, may_be_closed or "</table" in line.lower()
        elif (
            len(texts := _split(folded(line).replace("| ", "|"))) == length > 0
            and not may_be_closed
        ):
            more += texts
        else:
            key, length = str(len(state.env["more_rows"])), len(texts)
            more = state.env["more_rows"][key] = []
            rows += f"<tr data-more={key}>", _cells(state, line, "td", attributes)
    state.push("html_block", "", 0).content = f"<table>{''.join(rows)}</table>"
    state.line = start + len(body) + 2
    return True


def _cells(state: StateBlock, line: str, tag: str, attributes: list[str]) -> str:
    """Turn a row's cells into HTML."""
    cells = (
        cell if _MARKUP.isdisjoint(cell) else state.md.renderInline(cell.strip(" \t"), state.env)
        for cell in _split(line)
    )
    pairs = zip(cells, chain(attributes, repeat("")), strict=False)
    return "".join([f"<{tag}{attribute}>{cell}" for cell, attribute in pairs])


def _split(line: str) -> list[str]:
    """Give a row's cells, with their padding."""
    line = line.removeprefix("|")
    if "\\" in line:
        cells = [cell.replace("\\|", "|") for cell in _PIPE.split(line)]
    else:
        cells = line.split("|")
    return cells if cells[-1] else cells[:-1]
