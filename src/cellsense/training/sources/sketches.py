"""Sheets that a model sketched and labelled, in a shorthand whose numbers are drawn afresh.

A line is ``ROWS|CELL|CELL...``, and a cell is ``COLUMNS:CONTENT``, or only its content for the next
column. ``7-12`` and ``B-F`` repeat it, ``B-M/3`` in every third line, and ``B+D`` or ``A+A9`` merge
it; a bare ``+`` merges it over the step. Marks after the rows, or before the content, give a style.

=================================  ==========================================================
``* ~ ^ _ ! >``                    bold, italic, centred, underlined by a border, filled, set in
``{a;b}``, ``{2015..}``, ``{Jan..}``   the next of these at each repeat; ``{2020-01-31..m}`` dates
``#1,200``, ``#4.5%``, ``#30?``          a number about so large; with ``?``, sometimes none
``=7:12``, ``=B+C-D``, ``=avg B:E``      a formula along its column or row; ``=up 3``, ``=right 2``
``'2015``                          text as typed
=================================  ==========================================================
"""

import calendar
import json
import operator
import random
import re
import statistics
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from importlib.resources import files
from itertools import product

from cellsense.core.cells import Value
from cellsense.core.ranges import Range, format_ref, parse_ref
from cellsense.core.sheet import Sheet, Style
from cellsense.corrections.file import read_table
from cellsense.readers.builder import SheetBuilder
from cellsense.structure.hints import Hint
from cellsense.training.sources.labelled import Part, StatedSheet

Slot = tuple[int, int]
_ROWS = re.compile(r"(\d+)(?:-(\d+))?(?:/(\d+))?([*~^_!]*)")
_CELL = re.compile(
    r"(?:([A-Z]{1,2})(?:-([A-Z]{1,2}))?(?:/(\d+))?(\+[A-Z]*\d*)?:)?([*~^_!>]*)(.*)", re.DOTALL
)
_SERIES = re.compile(r"\{([^{}]*)\}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"(#?)(-?)([$£€¥]?)((?:0|[1-9][\d,]*)(?:\.(\d+))?)(%?)(\??)")
_FORMULA = re.compile(
    r"=(?:(avg|min|max|count) )?(?:(up|down|left|right) (\d+)|([\dA-Z:+*/-]+))(%?)"
)
_WAYS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_FUNCTIONS: dict[str | None, tuple[str, Callable[[Sequence[float]], float]]] = {
    None: ("SUM", sum),
    "avg": ("AVERAGE", statistics.fmean),
    "min": ("MIN", min),
    "max": ("MAX", max),
    "count": ("COUNT", len),
}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


@dataclass(frozen=True)
class Sketch:
    """The lines that draw a sheet, and a complete hint for each of its tables."""

    lines: tuple[str, ...]
    hints: tuple[Hint, ...] = ()

    def draw(self, rng: random.Random) -> Sheet:
        """Make the sheet, with new numbers."""
        drawing = _Drawing(rng)
        for line in self.lines:
            drawing.add(line)
        return drawing.finish()


def sketched_sheets(part: Part, copies: int = 1) -> Iterator[StatedSheet]:
    """Draw the sketches for training, or the eighth of them that is kept for calibration."""
    for sketch in _sketches():
        name = zlib.crc32("\n".join(sketch.lines).encode())
        if part == ("train" if name % 8 else "calibration"):
            for copy in range(copies):
                sheet = sketch.draw(random.Random(name + copy))
                yield StatedSheet("sketched", str(name), sheet, sketch.hints)


def _sketches() -> list[Sketch]:
    text = (files("cellsense.training.labels") / "sketches.jsonl").read_text("utf-8")
    return [
        Sketch(
            tuple(record["lines"]),
            tuple(read_table({"sheet": ""} | table).hint for table in record["tables"]),
        )
        for record in map(json.loads, text.splitlines())
    ]


@dataclass
class _Cell:
    value: Value
    marks: str
    number_format: str = "General"
    pending: re.Match[str] | None = None  # a formula that is still to be worked out
    formula: str | None = None


class _Drawing:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.builder = rng, SheetBuilder("Sheet1")
        self.cells: dict[Slot, _Cell] = {}
        self.size_of_row = cache(lambda row: rng.lognormvariate(0, 0.5))

    def add(self, line: str) -> None:
        head, *cells = line.split("|")
        if not (found := _ROWS.fullmatch(head.strip())):
            raise ValueError(f"{head!r} names no rows")
        rows = range(int(found[1]) - 1, int(found[2] or found[1]), int(found[3] or 1))
        following = 0
        for cell in filter(None, map(_CELL.fullmatch, cells)):
            first, last, step, merge, marks, content = cell.groups()
            start = _column(first) if first else following
            columns = range(start, (_column(last) if last else start) + 1, int(step or 1))
            following = columns.stop
            for (down, row), (along, column) in product(enumerate(rows), enumerate(columns)):
                text = _SERIES.sub(partial(_term, index=along if last else down), content)
                self._put((row, column), text, found[4] + marks)
                if merge:
                    area = _merged(row, column, merge[1:], (rows.step, columns.step), bool(last))
                    self.builder.merge(area)
                    following = max(following, area.right)

    def _put(self, slot: Slot, text: str, marks: str) -> None:
        bare = text.lstrip("*~^_!>")
        if any(map(str.isalnum, bare)):  # a term of a series has marks of its own
            text, marks = bare, marks + text[: len(text) - len(bare)]
        cell = _Cell(text.removeprefix("'"), marks)
        if number := _NUMBER.fullmatch(text):
            cell.value, cell.number_format = self._number(number, slot[0])
        elif formula := _FORMULA.fullmatch(text):
            cell.value, cell.pending = None, formula
        elif _DATE.fullmatch(text):
            cell.value, cell.number_format = date.fromisoformat(text), "yyyy-mm-dd"
        self.cells[slot] = cell

    def _number(self, written: re.Match[str], row: int) -> tuple[float | None, str]:
        is_drawn, sign, currency, digits, decimals, percent, may_lack = written.groups()
        number, places = float(sign + digits.replace(",", "")), len(decimals or "")
        if is_drawn:
            is_bounded = percent or (places and abs(number) < 100)
            drawn = number * self.size_of_row(row) ** (0.3 if is_bounded else 1)
            number = round(drawn * self.rng.lognormvariate(0, 0.2), places)
        shape = "#,##0" if "," in digits else "0"
        code = currency + shape + ("." + "0" * places) * bool(places) + percent
        is_missing = may_lack and self.rng.random() < 0.35
        is_formatted = currency or percent or "," in digits
        return (
            None if is_missing else number / (100 if percent else 1),
            code if is_formatted else "General",
        )

    def _number_at(self, slot: Slot) -> float | None:
        if (cell := self.cells.get(slot)) is None:
            return None
        if formula := cell.pending:
            cell.pending = None
            self._work_out(cell, slot, formula)
        return cell.value if isinstance(cell.value, float) else None

    def _work_out(self, cell: _Cell, slot: Slot, formula: re.Match[str]) -> None:
        name, function = _FUNCTIONS[formula[1]]
        pieces, used = [], []
        for sign, slots in _operands(slot, formula):
            found = {at: n for at in slots if (n := self._number_at(at)) is not None}
            refs = format_ref(*min(slots)), format_ref(*max(slots))
            pieces.append(sign + (f"{name}({':'.join(refs)})" if slots[1:] else refs[0]))
            used += list(found)
            own = float(function(list(found.values()))) if found else 0.0
            if not sign:
                result = own
            elif own or sign != "/":
                result = _OPERATORS[sign](result, own)
        if used:
            cell.value, cell.formula = round(result, 9), "".join(pieces)
            cell.number_format = "0.0%" if formula[5] else self.cells[used[0]].number_format

    def finish(self) -> Sheet:
        keeps_formulas, spaces = self.rng.random() < 0.5, self.rng.choice((0, 0, 0, 2, 3, 4))
        for slot, cell in sorted(self.cells.items()):
            self._number_at(slot)
            value, marks, depth = cell.value, cell.marks, cell.marks.count(">")
            if spaces and value and isinstance(value, str):
                value, depth = " " * spaces * depth + value, 0
            style = Style(
                cell.number_format,
                bold="*" in marks,
                italic="~" in marks,
                fill_color=0xDDDDDD if "!" in marks else None,
                bottom_border=0 if "_" in marks else None,
                indent=depth,
                alignment="center" if "^" in marks else "general",
            )
            if value is not None:
                formula = cell.formula if keeps_formulas else None
                self.builder.add(*slot, value, style=style, formula=formula)
        return self.builder.build()


def _column(letters: str) -> int:
    return parse_ref(f"{letters}1")[1]


def _merged(row: int, column: int, end: str, steps: Slot, is_across: bool) -> Range:
    if end:
        bottom, right = parse_ref(end if end[-1].isdigit() else f"{end}{row + 1}")
        return Range(row, column, bottom + 1, right + 1)
    height, width = (1, steps[1]) if is_across else (steps[0], 1)
    return Range(row, column, row + height, column + width)


def _term(series: re.Match[str], index: int) -> str:
    """Give one term of a list, or of a run of numbers, months or dates."""
    first, dots, step = series[1].partition("..")
    if ";" in series[1] or not dots:
        terms = series[1].split(";")
        return terms[index % len(terms)]
    if _DATE.fullmatch(first):
        day = date.fromisoformat(first)
        if step in ("d", "w", ""):
            return str(day + timedelta(index * (7 if step == "w" else 1)))
        year, month = divmod(day.month - 1 + index * {"m": 1, "q": 3, "y": 12}[step], 12)
        days = calendar.monthrange(day.year + year, month + 1)[1]
        return str(date(day.year + year, month + 1, days if day.day > 27 else day.day))
    for months in (calendar.month_abbr[1:], calendar.month_name[1:]):
        if first in months:
            return months[(months.index(first) + index) % 12]
    return str(int(first) + index * int(step or 1)).zfill(len(first))


def _operands(slot: Slot, formula: re.Match[str]) -> Iterator[tuple[str, list[Slot]]]:
    """Give each operand of a formula as the sign before it and its slots."""
    row, column = slot
    if formula[2]:
        (down, along), steps = _WAYS[formula[2]], range(1, int(formula[3]) + 1)
        yield "", [(max(row + down * step, 0), max(column + along * step, 0)) for step in steps]
        return
    for sign, first, last in re.findall(r"([-+*/]?)(\d+|[A-Z]+)(?::(\d+|[A-Z]+))?", formula[4]):
        if first.isdigit():
            yield sign, [(line, column) for line in range(int(first) - 1, int(last or first))]
        else:
            yield sign, [(row, line) for line in range(_column(first), _column(last or first) + 1)]
