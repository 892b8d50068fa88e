"""The names and texts that a query mentions. They choose its notes, and never its values."""

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(r""""((?:[^"]|"")*)"|e?'((?:[^']|'')*)'|(\w+|\S)""")
# The parser skips these, and the tokenizer would take them for letters.
_ODD_SPACE = re.compile("[\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")


class Token(NamedTuple):
    """A name, keyword or sign, or else a string. Both are unquoted, and in lower case."""

    start: int  # in bytes
    name: str
    text: str


class Words(NamedTuple):
    """A query's names, the functions among them, and its strings."""

    names: set[str]
    calls: set[str]
    texts: set[str]


def tokens_of(query: str) -> list[Token]:
    """Split a query as DuckDB does, without its comments."""
    import duckdb

    text = query.encode(errors="replace")
    spaced = _ODD_SPACE.sub(lambda space: " " * len(space[0].encode()), text.decode())
    tokens = []
    for (start, kind), (stop, _) in pairwise([*duckdb.tokenize(spaced), (len(text), None)]):
        match = _TOKEN.match(text[start:stop].decode(errors="ignore").casefold())
        if match and kind != duckdb.token_type.comment:
            quoted, string, bare = match.groups("")
            tokens.append(
                Token(start, quoted.replace('""', '"') or bare, string.replace("''", "'"))
            )
    return tokens


def words_of(query: str) -> Words:
    """Collect what a query mentions."""
    tokens = tokens_of(query)
    names = [token.name for token in tokens]
    calls = {name for name, following in pairwise(names) if following == "("}
    return Words(set(names), calls, {token.text for token in tokens} - {""})
