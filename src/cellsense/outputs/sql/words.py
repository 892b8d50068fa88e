"""The names and texts that a query mentions. They choose its notes, and never its values."""

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(r""""((?:[^"]|"")*)"|'((?:[^']|'')*)'|(\w+|\()""")
# The parser skips these, and the tokenizer would take them for letters.
_ODD_SPACE = re.compile("[\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")


class Words(NamedTuple):
    """Unquoted, and in lower case."""

    names: set[str]
    calls: set[str]
    texts: set[str]


def words_of(query: str) -> Words:
    """Sort a query's tokens into names, the functions among them, and strings."""
    import duckdb

    text = query.encode(errors="replace")
    spaced = _ODD_SPACE.sub(lambda space: " " * len(space[0].encode()), text.decode())
    starts = [start for start, _ in duckdb.tokenize(spaced)]  # in bytes
    pieces = (text[start:stop].decode(errors="ignore") for start, stop in pairwise([*starts, None]))
    tokens = [token.groups("") for piece in pieces if (token := _TOKEN.match(piece.casefold()))]
    names = [quoted.replace('""', '"') or bare for quoted, _, bare in tokens]
    calls = {name for name, following in pairwise(names) if following == "("}
    return Words(set(names), calls, {string.replace("''", "'") for _, string, _ in tokens} - {""})
