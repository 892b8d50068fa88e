"""Rewrites the references in a formula."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cellsense.core.ranges import Range, column_letters, parse_ref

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
_COLUMN_NAME = r"(?:'.|[^\[\]'])*+"
_STRUCTURED = re.compile(
    rf""""[^"]*"|'[^']*'|(?<![\w.])([\w.]*+)\[((?:'.|[^\[\]']|\[{_COLUMN_NAME}\])*+)\]"""
)


class DefinedTable(NamedTuple):
    """An area whose columns formulas may name, as in ``Sales[Price]``."""

    name: str
    sheet: str
    area: Range
    columns: Sequence[str]
    has_header: bool
    has_totals: bool


def sheet_prefix(name: str) -> str:
    """Give what stands before an address on another sheet."""
    return "'" + name.replace("'", "''") + "'!"


def without_tables(
    formula: str, tables: Sequence[DefinedTable], sheet: str, row: int, column: int
) -> str:
    """Put addresses in the place of references to the columns of tables."""

    def address(reference: re.Match[str]) -> str:
        name, inside = reference.groups()
        for table in tables if inside is not None else ():
            is_home = table.sheet == sheet and table.area.holds(row, column)
            if name.casefold() == table.name.casefold() or (not name and is_home):
                return _table_address(table, inside, row) or reference[0]
        return reference[0]

    return _STRUCTURED.sub(address, formula)


def _table_address(table: DefinedTable, inside: str, row: int) -> str | None:
    top, left, bottom, right = table.area
    first, end = top + table.has_header, bottom - table.has_totals
    parts = {"#all": (top, bottom), "#headers": (top, first), "#data": (first, end)}
    parts |= {"#totals": (end, bottom), "#this row": (row, row + 1)}
    places = {name.casefold(): left + index for index, name in enumerate(table.columns)}
    items = re.findall(rf"\[({_COLUMN_NAME})\]", inside) or [inside.removeprefix("@")]
    items = [item.casefold() for item in items if item] + ["#this row"] * inside.startswith("@")
    rows = [bound for item in items for bound in parts.get(item, ())] or [first, end]
    names = [re.sub("'(.)", r"\1", item) for item in items if item not in parts]
    if not places.keys() >= set(names):
        return None
    columns = [places[name] for name in names] or [left, right - 1]
    area = Range(min(rows), min(columns), max(rows), max(columns) + 1)
    is_one_cell = area.height == area.width == 1
    return sheet_prefix(table.sheet) + (str(area).partition(":")[0] if is_one_cell else str(area))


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
