"""Keeps each renaming with its column, while headers and made-up names change."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from cellsense.core.cells import DATA
from cellsense.corrections.columns import Columns
from cellsense.corrections.file import CorrectionsError
from cellsense.corrections.strip import CHANGES, timeless
from cellsense.flatten import flatten
from cellsense.flatten.flat import IS_TOTAL
from cellsense.flatten.naming import STOCK_NAMES, as_name
from cellsense.structure.layout import Layout

_ENGLISH = {
    name: english for english, chinese in STOCK_NAMES.items() for name in (english, chinese)
}
_TIMES = {"Year", "Quarter", "Month", "Week", "Date", "Period"}
# What flattening adds to a name, and the names of columns that have no header.
_SUFFIX = re.compile(r"( level \d+|（\d+级）)?( (?P<number>\d+))?$")
_PLACEHOLDER = re.compile(r"Column [A-Z]+|Row \d+")
_LABELS_READ = 2000


def moved_names(names: Mapping[str, str], columns: Columns) -> dict[str, str]:
    """Restate renamings for a header whose periods have moved on.

    A name such as "This month" stays with its place, and one such as "March sales" with its period.
    """
    successors: dict[str, set[str]] = {}
    for place, (origin, heading) in enumerate(zip(columns.origins, columns.now, strict=True)):
        for was, text in zip(columns.before[origin], heading, strict=True):
            if CHANGES in timeless(was) and place not in columns.added:
                successors.setdefault(as_name(was), set()).add(as_name(text))
    periods = {as_name(t) for h in columns.before for t in h if CHANGES in timeless(t)}
    if not periods:
        return dict(names)
    choices = "|".join(map(re.escape, sorted(periods, key=len, reverse=True)))
    period = re.compile(rf"(?<!\S)(?:{choices})(?!\S)")
    present = {as_name(text) for heading in columns.now for text in heading}
    by_place, by_period = {}, {}
    for old, new in names.items():
        found = period.findall(old)
        if not found or CHANGES in timeless(new):
            if present.issuperset(found):
                by_period[old] = new
        elif columns.is_resized or any(len(successors.get(text, ())) != 1 for text in found):
            raise CorrectionsError(
                f"the periods in the header have changed, so it is unclear which is now {new!r}"
            )
        else:
            by_place[period.sub(lambda match: min(successors[match[0]]), old)] = new
    return by_period | by_place


def names_in_use(layout: Layout) -> dict[str, str]:
    """Give the renamings of a table that have a column."""
    columns = _default_names(layout)[0] if layout.column_names else ()
    return {old: new for old, new in layout.column_names.items() if old in columns}


def with_known_names(layout: Layout) -> tuple[Layout, list[str]]:
    """Point each renaming at a column, and give a warning for each whose column is gone.

    A made-up name such as "Category" also stands for the better one that has taken its place.

    Raises:
        CorrectionsError: A name is no column's, and could not have been one.
    """
    if not layout.column_names:
        return layout, []
    columns, dimensions = _default_names(layout)
    names = {old: new for old, new in layout.column_names.items() if old in columns}
    place, warnings = f"{layout.sheet.name}!{layout.range}", []
    for old, new in layout.column_names.items():
        if old in columns:
            continue
        if (successor := _successor(old, dimensions)) and successor not in names:
            names[successor] = new
        elif _could_be_a_name(old, layout):
            warnings.append(f"{place}: there is no column {old!r} any more to rename to {new!r}")
        else:
            close = get_close_matches(old, columns, 1)
            advice = f"did you mean {close[0]!r}?" if close else f"it has {', '.join(columns[:20])}"
            raise CorrectionsError(f"column_names: {place} has no column {old!r}; {advice}")
    return replace(layout, column_names=names), warnings


def _default_names(layout: Layout) -> tuple[list[str], list[str]]:
    """List the columns of the tidy and wide shapes, and the tidy shape's columns of labels."""
    bare = replace(layout, column_names={})
    tidy, wide = flatten(bare), flatten(bare, "wide")
    names = dict.fromkeys(tidy.table.column_names + wide.table.column_names)
    written = _written(layout)
    labels = [name for name in tidy.sources if name not in tidy.measures and name not in written]
    return [name for name in names if name != IS_TOTAL], labels


def _stock(name: str) -> str | None:
    return _ENGLISH.get(_SUFFIX.sub("", name, count=1))


def _successor(old: str, labels: list[str]) -> str | None:
    """Find the made-up name that has replaced one, among a table's columns of labels."""
    stock = _stock(old)
    if stock in (None, "Value", "Section"):
        return None
    others = [name for name in labels if _stock(name) not in ("Item", "Section") and _stock(name)]
    times = [name for name in others if _stock(name) in _TIMES]
    if stock == "Item":
        times = [name for name in times if _stock(name) in ("Period", "Week")]
    if stock in _TIMES or stock == "Item":
        return times[0] if len(times) == 1 else None
    others = [name for name in others if _stock(name) not in _TIMES - {"Period", "Week"}] or others
    suffix = _SUFFIX.search(old)
    number = int(suffix["number"] or 1) if suffix else 1
    return others[number - 1] if 0 < number <= len(others) else None


def _written(layout: Layout) -> set[str]:
    cells = np.unique(layout.grid[(layout.roles != DATA) & (layout.grid >= 0)][:_LABELS_READ])
    return set(map(as_name, layout.values.labels(cells)))


def _could_be_a_name(name: str, layout: Layout) -> bool:
    """Say whether another reading of the table would give a column this name."""
    if _stock(name) or _PLACEHOLDER.fullmatch(name):
        return True
    rest = f" {name} "
    for text in sorted(filter(None, _written(layout)), key=len, reverse=True):
        rest = rest.replace(f" {text} ", " ").replace(f" {text}（", " （")
    return rest != f" {name} " and not _SUFFIX.sub("", rest.rstrip(), count=1).strip()
