"""Read Markdown's pipe tables, and the HTML tables that it may hold."""

import html
import re
from typing import TYPE_CHECKING

from cellsense.readers.decoding import decode
from cellsense.sheet import Workbook

if TYPE_CHECKING:
    from markdown_it.token import Token

_RULE = re.compile(r"^(?=.*\|)[> \t]*+\|?(?:[ \t]*:?-++:?[ \t]*+(?:\||\r?$))++[ \t]*\r?$", re.M)
_PIPE = re.compile(r"(?<!\\)\|")
_FOOTNOTE = re.compile(r"\[\^(\w{1,20})\]:?")
_FORMATTING = re.compile(
    r"<!--|</?(?:a|abbr|b|br|center|code|del|div|em|font|i|img|ins|kbd|li|mark|ol|p|s|small|span"
    r"|strong|sub|sup|table|tbody|td|th|thead|tr|u|ul)[\s/>]",
    re.I,
)


def has_table(text: str) -> bool:
    """Say whether a text has the rule that follows a pipe table's header."""
    return bool(_RULE.search(text))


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
    stop = len(lines)
    for index in range(len(lines) - 1, 0, -1):
        if "|" not in lines[index]:
            stop = index
        elif has_table(lines[index]) and "|" in lines[index - 1]:
            width, stop = max(map(_width, lines[index - 1 : stop])), index - 1
            for row, filler in (index - 1, " |"), (index, "-|"):
                if missing := width - _width(lines[row]):
                    lines[row] = lines[row].rstrip().removesuffix("|") + "|" + filler * missing
    return lines


def _keep_angle_brackets(token: "Token") -> None:
    """Keep ``<NA>`` and ``List<int>`` as text, which a browser would swallow as unknown tags."""
    for child in token.children or ():
        if child.type == "html_inline" and not _FORMATTING.match(child.content):
            child.content = html.escape(child.content)
