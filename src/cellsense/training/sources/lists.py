"""Labels that cost nothing: clean csv files are plain lists, and can be laid out again.

A list's column names are a true set of measures, and the values of a text column a true set of
members. This is how Auto-Tables (Li et al., VLDB 2023) gets its training data.
"""

import csv
import io
import random
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure.hints import Hint, LabelKind
from cellsense.text.cues import Cue, cues_of
from cellsense.text.periods import parse_period
from cellsense.training.sources.labelled import StatedSheet

Rows = list[list[str]]
_MOST_COLUMNS = 24


def plain_lists(data: Path) -> Iterator[tuple[str, Rows]]:
    """Load the csv files, but for those with periods for headers, and those with a total row."""
    with zipfile.ZipFile(data / "plain" / "plain.zip") as archive:
        for name in archive.namelist():
            if name.endswith(".csv"):
                text = archive.read(name).decode("utf-8-sig", "replace")
                rows = [row[:_MOST_COLUMNS] for row in csv.reader(io.StringIO(text)) if any(row)]
                if len(rows) > 3 and len(set(map(len, rows))) == 1 and _is_plain(rows):
                    yield name, rows


def _is_plain(rows: Rows) -> bool:
    periods = sum(parse_period(name.lstrip("X")) is not None for name in rows[0] if name[:1] != "Q")
    return periods < 2 and not any(cues_of(text) & Cue.TOTAL_ALONE for text in rows[-1] + rows[1])


def as_list(name: str, rows: Rows, rng: random.Random) -> StatedSheet:
    """Keep a list as it is, or some of its rows and columns."""
    columns = list(range(len(rows[0])))
    if rows[0][0] == "rownames" and len(columns) > 1 and rng.random() < 0.6:
        del columns[0]
    if rng.random() < 0.25:
        columns = sorted(rng.sample(columns, rng.randint(1, len(columns))))
    count, blank = rng.choice((5, 10, 20, 30, 50)), rng.choice(("", "", "NA"))
    rows = [[row[column] or blank for column in columns] for row in rows[: count + 1]]
    keys = min(rng.choice((1, 1, 2, 3)), len(columns) - 1)
    if keys and rng.random() < 0.25:  # an optional field, whose blanks repeat nothing
        column, share = rng.randrange(keys), rng.uniform(0.2, 0.8)
        for row in rows[2:]:
            row[column] *= rng.random() > share
    return _stated("plain", name, rows, 1, keys)


def laid_out(name: str, rows: Rows, rng: random.Random) -> StatedSheet | None:
    """Lay a list out for people in one of several ways, if it lends itself to the one drawn."""
    start = int(rows[0][0] == "rownames" and rows[1][0] == "1")
    names, *records = [row[start:] for row in rows[:41]]
    columns = list(zip(*records, strict=True))
    is_number = [all(_is_number(text) for text in column if text) for column in columns]
    numbers = [place for place, flag in enumerate(is_number) if flag]
    words = [p for p, flag in enumerate(is_number) if not flag and all(columns[p])]
    if not words or not numbers:
        return None
    way = rng.choice((_crossed, _crossed, _grouped, _turned))
    return way(name, names, records, rng.choice(words), numbers, rng)


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdecimal()


def _crossed(
    name: str, names: list[str], records: Rows, key: int, numbers: list[int], rng: random.Random
) -> StatedSheet | None:
    """Spread a text column over the header, above one or several measures."""
    measures = rng.sample(numbers, min(rng.choice((1, 1, 1, 2, 3)), len(numbers)))
    members = list(dict.fromkeys(record[key] for record in records))[: rng.randint(3, 12)]
    if len(members) < 3 - (len(measures) > 1) or max(map(len, members)) > 40:
        return None
    if not all(any(map(str.islower, member)) and len(member) > 2 for member in members):
        return None  # bare codes could as well be the names of fields
    pairs = [(member, measure) for member in members for measure in measures]
    joint, kind = rng.choice((" ", " ", "_", " - ")), LabelKind.MEMBER
    if len(measures) == 1:
        header = [members]
    elif rng.random() < 0.3:
        header, kind = [[joint.join((member, names[m])) for member, m in pairs]], LabelKind.COMPOUND
    else:
        header = [
            [member * (m == measures[0]) for member, m in pairs],
            [names[m] for _, m in pairs],
        ]
    other = rng.choice([place for place in range(len(names)) if place != key])
    labels = list(dict.fromkeys(record[other] for record in records if record[other]))[:12]
    if len(labels) < 2 or other in measures or (other in numbers and "." in "".join(labels)):
        corner, labels = "Year", [str(year) for year in range(2000 + rng.randint(0, 16), 2020)]
    else:
        corner = names[other]
    rows = [[corner * (row is header[-1]), *row] for row in header]
    rows += [[label, *(rng.choice(records)[m] for _, m in pairs)] for label in labels]
    top = Range(0, 1, 1, len(rows[0]))
    return _stated(
        "relaid", name, rows, len(header), 1, labels=((top, kind),), spans=((top, True),)
    )


def _grouped(
    name: str, names: list[str], records: Rows, key: int, numbers: list[int], rng: random.Random
) -> StatedSheet | None:
    """Write a recurring label once: beside its first row, or over its rows as a section."""
    groups = defaultdict(list)
    others = [place for place in range(len(names)) if place != key][:8]
    others.sort(key=lambda place: place in numbers)
    for record in records:
        groups[record[key]].append([record[place] for place in others])
    if not 1 < len(groups) < 0.5 * len(records) or len(others) < 2:
        return None
    header = [names[place] for place in others]
    members = {label: rows[: rng.randint(2, 8)] for label, rows in groups.items()}
    if rng.random() < 0.5:
        rows = [[names[key], *header]]
        rows += [[k * (not i), *row] for k, own in members.items() for i, row in enumerate(own)]
        spans = ((Range(1, 0, len(rows), 1), True),)
        return _stated("relaid", name, rows, 1, 1 + (others[0] not in numbers), spans=spans)
    rows, parents = [header], []
    for label, own in members.items():
        parents.append((Range(len(rows) + 1, 0, len(rows) + 1 + len(own), 1), len(rows)))
        rows += [[label] + [""] * (len(header) - 1), *own]
    return _stated("relaid", name, rows, 1, 1, parents=tuple(parents))


def _turned(
    name: str, names: list[str], records: Rows, key: int, numbers: list[int], rng: random.Random
) -> StatedSheet | None:
    """Put the fields down the side, and the records across."""
    records = list({record[key]: record for record in records}.values())[: rng.randint(3, 9)]
    order = [key, *(place for place in range(len(names)) if place != key)]
    if len(records) < 3 or len(order) < 4:
        return None
    rows = [[names[place], *(record[place] for record in records)] for place in order]
    labels = (
        (Range(0, 1, 1, len(rows[0])), LabelKind.MEMBER),
        (Range(1, 0, len(rows), 1), LabelKind.MEASURE),
    )
    return _stated("relaid", name, rows, 1, 1, labels=labels)


def _stated(
    source: str, name: str, rows: Rows, top: int, left: int, **stated: object
) -> StatedSheet:
    height, width = len(rows), len(rows[0])
    roles = (
        (Range(0, 0, height, left), Role.ROW_HEADER),
        (Range(0, 0, top, width), Role.COLUMN_HEADER),
    )
    sheet = sheet_from_grid(rows)
    hint = Hint(Range(0, 0, height, width), roles=roles, is_complete=True, **stated)  # type: ignore[arg-type]
    return StatedSheet(source, name, sheet, (hint,) * bool(len(sheet)))
