"""Rewrites the references in a formula."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cellsense.core.ranges import Range, column_letters, parse_ref
from cellsense.readers.workbooks import excel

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
_AREA = (
    r"(?:(?P<sheet>'(?:[^']|'')*+'|[\w.]++)!)?"
    r"(?P<area>(?i:\$?[A-Z]{1,3}\$?[1-9]\d{0,6}(?::\$?[A-Z]{1,3}\$?[1-9]\d{0,6})?"
    r"|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?[1-9]\d{0,6}:\$?[1-9]\d{0,6}))(?![\w.(!])"
)
# A word is a function, a name, or a piece of a reference to another file or to several sheets.
_TERM = re.compile(
    rf""""[^"]*"|#[A-Z/0]+[!?A]|{_AREA}|\d[\d.]*(?:[Ee][-+]?\d+)?"""
    r"|(?P<word>[\w.\\]+\(?|'(?:[^']|'')*'|\[)"
)
_WHOLE_AREA = re.compile(_AREA)


class Area(NamedTuple):
    """What a reference points to. ``str()`` spells it for a formula."""

    sheet: str  # in lower case, if read from a formula
    range: Range

    def __str__(self) -> str:
        is_one_cell = self.range.height == self.range.width == 1
        return sheet_prefix(self.sheet) + str(self.range).partition(":" if is_one_cell else " ")[0]


@lru_cache(maxsize=1024)
def parse_area(text: str, sheet: str) -> Area | None:
    """Read a reference that stands on `sheet`."""
    match = _WHOLE_AREA.fullmatch(text)
    return _area(match, sheet) if match else None


def areas_in(formula: str, sheet: str) -> list[Area]:
    """List the references of a formula that stands on `sheet`."""
    return [_area(term, sheet) for term in _TERM.finditer(formula) if term["area"]]


def sheets_and_words(formula: str) -> tuple[set[str], set[str]]:
    """Give the sheets that a formula names, and its words. A function's ends in a bracket."""
    terms = _TERM.findall(formula)
    return {_sheet_name(term[0]) for term in terms if term[0]}, {term[2] for term in terms} - {""}


def without_names(formula: str, names: Mapping[str, str]) -> str:
    """Put its definition in the place of each name. `names` are in lower case."""

    def defined(term: re.Match[str]) -> str:
        definition = names.get((term["word"] or "").lower())
        if definition is None:
            return term[0]
        return definition if _WHOLE_AREA.fullmatch(definition) else f"({definition})"

    return _TERM.sub(defined, formula)


def with_sheet_names(formula: str, names: Mapping[str, str]) -> str:
    """Spell each sheet as `names` does, whatever its case in the formula."""

    def spelled(term: re.Match[str]) -> str:
        name = term["sheet"] and names.get(_sheet_name(term["sheet"]))
        return sheet_prefix(name) + term["area"] if name else term[0]

    return _TERM.sub(spelled, formula) if "!" in formula else formula


def _sheet_name(prefix: str) -> str:
    return (prefix[1:-1].replace("''", "'") if prefix[0] == "'" else prefix).lower()


def _area(reference: re.Match[str], sheet: str) -> Area:
    text = reference["area"].replace("$", "")
    first, _, last = text.partition(":")
    if first.isalpha():
        text = f"{first}1:{last}{excel.LAST_ROW + 1}"
    elif first.isdigit():
        text = f"A{first}:{column_letters(excel.LAST_COLUMN)}{last}"
    return Area(_sheet_name(reference["sheet"]) if reference["sheet"] else sheet, Range.parse(text))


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
    return str(Area(table.sheet, Range(min(rows), min(columns), max(rows), max(columns) + 1)))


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
