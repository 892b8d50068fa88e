"""Rewrites the calls that read a long range again in each row, which takes quadratic time.

A sum goes to a helper cell, where the next one finds it and adds only its further rows. An exact
lookup among stored values is answered from an index.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from operator import itemgetter

from cellsense.core.ranges import Range
from cellsense.readers.workbooks.references import Area, parse_area, sheet_prefix

PENDING = object()  # in place of a value that is yet to be computed
_LONG = 64  # rows
_ITEM = r""""[^"]*"|'[^']*'"""
_CALL = re.compile(rf"""{_ITEM}|(?<![\w.])(?:_xlfn\.)?([A-Z.]+)\(((?:{_ITEM}|[^()"'{{])*+)\)""")
_ARGUMENT = re.compile(rf"""(?:^|,)\s*((?:{_ITEM}|[^,"'])*+)""")
_LITERAL = re.compile(r'"[^"]*"|-?[\d.]+')
_ADDITIVE = {"SUM", "COUNT", "COUNTA", "SUMIF", "SUMIFS", "COUNTIF", "COUNTIFS"}
_SUMMARIES = _ADDITIVE | {"MAX", "MIN", "MEDIAN", "STDEV", "AVERAGEIF", "AVERAGEIFS"}
_EXACT = ("0", "FALSE")

Stored = Mapping[tuple[int, int], Hashable]


class Shortcuts:
    """Shortens the formulas of one workbook, which must come in reading order."""

    def __init__(self, stored: Callable[[str], Stored], add_helper: Callable[[str], str]) -> None:
        """`stored` gives a sheet's values by position, and `add_helper` a new cell's address."""
        self._stored, self._add_helper = cache(stored), add_helper
        self._index = cache(self._first_rows)
        self._helpers: dict[Hashable, list[tuple[int, str]]] = {}  # by the count of rows summed

    def shortened(self, formula: str, sheet: str) -> str:
        """Give a formula with the same result."""

        def shortcut(call: re.Match[str]) -> str:
            if not call[1] or ":" not in call[2]:
                return call[0]
            texts = [text.strip() for text in _ARGUMENT.findall(call[2])]
            arguments = [parse_area(text, sheet) or text for text in texts]
            if not any(isinstance(each, Area) and each.range.height >= _LONG for each in arguments):
                return call[0]
            return self._summary(call[1], arguments) or self._lookup(call[1], arguments) or call[0]

        return _CALL.sub(shortcut, formula) if ":" in formula else formula

    def _summary(self, function: str, arguments: Sequence[Area | str]) -> str | None:
        if function == "AVERAGE":
            total, count = (self._summary(name, arguments) for name in ("SUM", "COUNT"))
            return total and f"({total}/{count})"
        ranges = [each for each in arguments if isinstance(each, Area) and each.range.height > 1]
        height = ranges[0].range.height
        if function not in _SUMMARIES or any(each.range.height != height for each in ranges):
            return None
        names = [
            (each.sheet, *each.range[:2], each.range.right) if each in ranges else self._value(each)
            for each in arguments
            if isinstance(each, Area) or not _LITERAL.fullmatch(each)
        ]
        is_criterion = "IF" in function and ranges[0] == arguments[0]
        if PENDING in names or (len(ranges) < len(arguments) and not is_criterion):
            return None
        key = function, *names, *(each if isinstance(each, str) else None for each in arguments)
        helpers = self._helpers.setdefault(key, [(0, "")])
        place = bisect_right(helpers, height, key=itemgetter(0))
        done, helper = helpers[place - 1]
        if done < height:
            done *= function in _ADDITIVE
            rest = (
                _rows_from(done, each) if isinstance(each, Area) and each in ranges else str(each)
                for each in arguments
            )
            helper = self._add_helper(f"{helper}+" * (done > 0) + f"{function}({','.join(rest)})")
            helpers.insert(place, (height, helper))
        return helper

    def _lookup(self, function: str, arguments: Sequence[Area | str]) -> str | None:
        missing = "NA()"
        results: Area | None
        match function, *arguments:
            case "VLOOKUP", key, Area() as keys, str(column), mode if mode in _EXACT:
                if not column.isdecimal() or not 0 < int(column) <= keys.range.width:
                    return None
                results, offset = keys, int(column) - 1
            case "MATCH", key, Area() as keys, "0" if keys.range.width == 1:
                results, offset = None, 0
            case "XLOOKUP", key, Area() as keys, Area() as results, *rest if len(rest) < 2:
                if (keys.range.width, results.range.width, results.range.height) != (
                    1,
                    1,
                    keys.range.height,
                ):
                    return None
                offset, missing = 0, f"({rest[0]})" if rest and rest[0] else missing
            case _:
                return None
        wanted, index = self._value(key), self._index(keys)
        is_pattern = isinstance(wanted, str) and re.search(r"[*?~]|^$", wanted)
        if index is None or wanted in (PENDING, None) or is_pattern:
            return None
        row = index.get(wanted.lower() if isinstance(wanted, str) else wanted)
        if row is None or results is None:
            return missing if row is None else str(row + 1)
        top, left = results.range.top + row, results.range.left + offset
        return str(Area(results.sheet, Range(top, left, top + 1, left + 1)))

    def _value(self, argument: Area | str) -> Hashable:
        """Give what one cell stores: None for a blank."""
        if isinstance(argument, str) or argument.range.height * argument.range.width > 1:
            return PENDING
        return self._stored(argument.sheet).get(argument.range[:2])

    def _first_rows(self, keys: Area) -> dict[Hashable, int] | None:
        """Say where each value first stands in an area's first column, if all are stored."""
        top, left, bottom, _ = keys.range
        stored = self._stored(keys.sheet)
        rows = (
            range(top, bottom)
            if bottom - top < len(stored)
            else sorted(row for row, column in stored if column == left and top <= row < bottom)
        )
        index: dict[Hashable, int] = {}
        for row in rows:
            value = stored.get((row, left))
            index.setdefault(value.lower() if isinstance(value, str) else value, row - top)
        return None if PENDING in index else index


def _rows_from(first: int, area: Area) -> str:
    """Spell an area without its first rows. A single cell stays a range, as COUNTIFS demands."""
    return sheet_prefix(area.sheet) + str(area.range._replace(top=area.range.top + first))
