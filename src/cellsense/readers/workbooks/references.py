"""Moves the references in a formula, as copying it to another cell does."""

import re
from functools import lru_cache

from cellsense.ranges import column_letters, parse_ref

# Text, sheet names and table columns come first, so that what looks like a reference there stays.
_PART = re.compile(
    r"""
    "[^"]*" | '[^']*' | \[[^\]]*\]
    | (?<![\w.$]) (?P<cell>\$?[A-Z]{1,3}\$?[1-9]\d{0,6}) (?![\w.(!\[])
    | (?<![\w.$]) (?P<lines>\$?[A-Z]{1,3}:\$?[A-Z]{1,3} | \$?[1-9]\d{0,6}:\$?[1-9]\d{0,6})
      (?![\w.(!$])
    """,
    re.VERBOSE,
)
_COORDINATE = re.compile(r"(?<![$A-Z])[A-Z]+|(?<![$\d])\d+")


def moved(formula: str, down: int, right: int) -> str:
    """Give the formula as it reads when copied so many rows down and columns to the right."""
    template, coordinates = _template(formula)
    return template.format(
        *(at + down if is_row else column_letters(max(at + right, 0)) for is_row, at in coordinates)
    )


@lru_cache(maxsize=4096)
def _template(formula: str) -> tuple[str, list[tuple[bool, int]]]:
    """Put a field in the place of each relative row and column, and list those."""
    coordinates = []

    def field(match: re.Match[str]) -> str:
        is_row = match[0].isdigit()
        coordinates.append((is_row, int(match[0]) if is_row else parse_ref(f"{match[0]}1")[1]))
        return "{}"

    def fields(part: re.Match[str]) -> str:
        return _COORDINATE.sub(field, part[0]) if part.lastgroup else part[0]

    return _PART.sub(fields, formula.replace("{", "{{").replace("}", "}}")), coordinates
