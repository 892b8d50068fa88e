"""A whole tidy table against a csv file: a published target, or the plain list that it was."""

import csv
import datetime
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from cellsense.evaluation.matching import is_number, readings, spelled
from cellsense.evaluation.results import Item, Result
from cellsense.table import Table

Column = tuple[str, ...]

_MISSING = {"", "nan", "na", "none", "null"}
_NUMBER = re.compile(r"(\(?)(-?)[$€£¥]?([-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]?\d+)?)(%?)\)?")
_DATE_START, _LONGEST_DATE = re.compile(r"\d+[-/: ]|\w+ \d+,"), 20
_DATES = (
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dt%H:%M:%S", "%Y-%m-%dt%H:%M:%Sz", "%Y/%m/%d"),
    *("%m/%d/%Y", "%m/%d/%y", "%d/%m/%Y", "%d-%b-%y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y"),
    *("%d %B %Y", "%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M%p"),
)


def score_target(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Compare with the target. The names of columns, and an added `is_total`, do not count."""
    names, *gold = _read_csv(item["tidy"])
    rows = [
        [value for name, value in record.items() if name != "is_total"]
        for table in tables[:1]
        for record in table.to_arrow().to_pylist()
    ]
    is_right = len(tables) == 1 and same_table(rows, gold)
    result.add("tidy_match", is_right, group=item.get("group"))
    if not is_right:
        found = [len(rows), *rows[:1]]
        result.note(tables=len(tables), found=found, gold=[len(gold), names, *gold[:1]])


def score_plain(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Ask for the same columns and rows in the same order, with no blank filled."""
    names, *rows = _read_csv(item["file"])
    fault = _change_in(tables[0], names, rows) if len(tables) == 1 else f"{len(tables)} tables"
    result.add("unchanged", not fault)
    if fault:
        result.note(fault=fault)


def same_table(found: Iterable[Iterable[object]], gold: Iterable[Iterable[object]]) -> bool:
    """Say whether two lists of rows are equal in some order of rows and columns, blanks aside."""
    ours, theirs = _columns(found), _columns(gold)
    if not ours or len(ours) != len(theirs) or len(ours[0]) != len(theirs[0]):
        return False
    alike = [0] * len(ours[0])
    return _pair_columns(ours, theirs, alike, alike)


def _pair_columns(
    ours: list[Column], theirs: list[Column], our_rows: Sequence[object], their_rows: Sequence[int]
) -> bool:
    """Pair the columns that are left. Rows share a number if the columns so far hold the same."""
    if not theirs:
        return True
    numbers: dict[tuple[object, str], int] = {}
    pairs = zip(their_rows, theirs[0], strict=True)
    wanted = [numbers.setdefault(pair, len(numbers)) for pair in pairs]
    for column in dict.fromkeys(ours):
        tried = [numbers.get(pair) for pair in zip(our_rows, column, strict=True)]
        if Counter(tried) == Counter(wanted):
            others = ours.copy()
            others.remove(column)
            if _pair_columns(others, theirs[1:], tried, wanted):
                return True
    return False


def _columns(rows: Iterable[Iterable[object]]) -> list[Column]:
    filled = filter(any, ([_one_spelling(value) for value in row] for row in rows))
    return list(filter(any, zip_longest(*filled, fillvalue="")))


@lru_cache(maxsize=1 << 16, typed=True)
def _one_spelling(value: object) -> str:
    """Spell a number to nine digits, a date in ISO form, and the rest in letters and digits."""
    if is_number(value):
        return f"{float(value) + 0.0:.9g}"  # adding zero takes the sign from -0.0
    if value is None:
        return ""
    text = str(value).casefold() if isinstance(value, bool) else spelled(value).strip()
    if match := _NUMBER.fullmatch(text.replace(" ", "")):
        sign = -1 if match[1] or match[2] else 1
        return _one_spelling(sign * float(match[3].replace(",", "")) / (100 if match[4] else 1))
    if _DATE_START.match(text) and len(text) <= _LONGEST_DATE:
        for form in _DATES:
            with suppress(ValueError):
                return datetime.datetime.strptime(text, form).isoformat()
    text = "".join(filter(str.isalnum, re.sub(r"\[\w{1,2}\]", "", text)))  # less footnote marks
    return "" if text in _MISSING else text


def _change_in(table: Table, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    tidy = table.to_arrow()
    names = [" ".join(name.split()) for name in names]
    if tidy.column_names != names or tidy.num_rows != len(rows):
        return f"{tidy.num_rows} rows of {tidy.column_names}, not {len(rows)} of {names}"
    for name, column, texts in zip(names, tidy.columns, zip(*rows, strict=False), strict=False):
        for value, text in zip(column.to_pylist(), texts, strict=True):
            if not _is_kept(text, value):
                return f"{text!r} in {name!r} became {value!r}"
    return None


def _is_kept(text: str, value: object) -> bool:
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return any(math.isclose(number, float(text), rel_tol=1e-9) for number in readings(value))
    if isinstance(value, str):
        return value.split() == text.split()
    return value is None or bool(text.strip())


def _read_csv(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(filter(any, csv.reader(file)))
