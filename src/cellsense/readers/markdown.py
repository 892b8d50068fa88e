"""Read Markdown's pipe tables, and the HTML tables that it may hold."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from cellsense.readers.decoding import decode
from cellsense.sheet import Workbook

if TYPE_CHECKING:
    from markdown_it.token import Token

_RULE = re.compile(r"(?=.*\|)[> \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*")
_PIPE = re.compile(r"(?<!\\)\|")
_FOOTNOTE = re.compile(r"\[\^(\w{1,20})\]:?")
_FORMATTING = re.compile(
    r"<!--|</?(?:a|abbr|b|br|center|code|del|div|em|font|i|img|ins|kbd|li|mark|ol|p|s|small|span"
    r"|strong|sub|sup|table|tbody|td|th|thead|tr|u|ul)[\s/>]",
    re.I,
)


def has_table(text: str) -> bool:
    """Say whether a text has a pipe table."""
    return "|" in text and any(_tables(text.splitlines()))


def _tables(lines: list[str]) -> Iterator[list[int]]:
    """Find each run of lines with pipes whose second line is a rule."""
    for has_pipes, run in groupby(range(len(lines)), lambda index: "|" in lines[index]):
        rows = list(run)
        if has_pipes and len(rows) > 1 and _RULE.fullmatch(lines[rows[1]]):
            yield rows


def read_markdown(data: bytes, *, encoding: str | None = None) -> Workbook:
    """Read each table as a sheet."""
    # Imported here, as every text file is put to `has_table`.
    from markdown_it import MarkdownIt

    from cellsense.readers.html import parse_html

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    lines = _FOOTNOTE.sub(r"<sup>\1</sup>", decode(data, encoding)).split("\n")
    tokens = parser.parse("\n".join(_widen_headers(lines)))
    for token in tokens:
        _keep_angle_brackets(token)
    return parse_html(parser.renderer.render(tokens, parser.options, {}))


def _width(line: str) -> int:
    return len(_PIPE.findall(line.strip("> \t").removeprefix("|").removesuffix("|"))) + 1


def _widen_headers(lines: list[str]) -> list[str]:
    """Pad each header to its table's longest row, since Markdown drops the cells beyond it."""
    for rows in _tables(lines):
        width = max(_width(lines[row]) for row in rows)
        for row, filler in zip(rows, (" |", "-|"), strict=False):
            if missing := width - _width(lines[row]):
                lines[row] = lines[row].rstrip().removesuffix("|") + "|" + filler * missing
    return lines


def _keep_angle_brackets(token: "Token") -> None:
    """Keep ``<NA>`` and ``List<int>`` as text, which a browser would swallow as unknown tags."""
    for child in token.children or ():
        if child.type == "html_inline" and not _FORMATTING.match(child.content):
            child.content = html.escape(child.content)
