"""Invented office workbooks with model-written questions, each described by a TOML file.

A sheet lists its columns, one a line, as ``header | name in SQL | recipe | number format``. Each
question is followed by the SQL that answers it from the drawn records, so that no gold answer
passes through the product. ``-`` marks a question with no answer, and ``by:`` a group-by.
"""

from __future__ import annotations

import datetime
import io
import itertools
import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import xlsxwriter

from cellsense.document import Document, read
from cellsense.training.answers.sets import Gold

OFFICE = Path(__file__).parent / "office"
_BLANK_SHARE = 0.2
_CLAUSE = re.compile(r" from | where | group by | order by |$")

Record = dict[str, Any]


class Column(NamedTuple):
    """One line of a sheet's description."""

    header: str
    key: str
    recipe: str
    number_format: str = "General"


def load_workbooks(
    folder: Path = OFFICE, most_rows: int | None = None
) -> Iterator[tuple[Document, list[Gold]]]:
    """Build and read each workbook that a folder describes, and work out its gold answers.

    With `most_rows`, only longer ledgers are built, cut to that length. A question is then dropped
    if nothing is left of its answer, or if it ranks counts, which tie among so few rows.
    """
    for path in sorted(folder.glob("*.toml")):
        description = tomllib.loads(path.read_text("utf-8"))
        main = description["sheets"][0]
        if most_rows is not None:
            if main.get("rows", 0) <= most_rows or "split" in main:
                continue
            main["rows"] = most_rows
        rng, file = random.Random(path.stem), io.BytesIO()
        with duckdb.connect() as database, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            for sheet in description["sheets"]:
                columns = [Column(*_fields(line)) for line in sheet["columns"].splitlines()]
                records = _draw(database, sheet, columns, rng)
                _write(book, sheet, columns, records)
            lines = description["questions"].splitlines()
            lines = [line for line in lines if not most_rows or "order by count" not in line]
            golds = [_gold(database, line) for line in lines]
        golds = [
            gold
            for gold, line in zip(golds, lines, strict=True)
            if line.endswith("| -")
            or (gold.values and None not in gold.values and (any(gold.values) or not most_rows))
        ]
        file.name = description["file"]
        file.seek(0)
        yield read(file), golds


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split(" | ")]


def _gold(database: duckdb.DuckDBPyConnection, line: str) -> Gold:
    text, query = _fields(line)
    if query == "-":
        return Gold(text)
    is_grouped, query = query.startswith("by:"), query.removeprefix("by:")
    clause = next(
        match
        for match in _CLAUSE.finditer(query)
        if query.count("(", 0, match.start()) == query.count(")", 0, match.start())
    )
    if clause[0] != " from ":
        query = f"{query[: clause.start()]} from t{query[clause.start() :]}"
    rows = database.sql(f"select {query}").fetchall()
    return Gold(
        text,
        tuple(float(v) if isinstance(v, Decimal) else v for row in rows for v in row[is_grouped:]),
    )


def _draw(
    database: duckdb.DuckDBPyConnection,
    sheet: Mapping[str, Any],
    columns: list[Column],
    rng: random.Random,
) -> list[Record]:
    """Make the records: every combination of the `each` columns, or else `rows` of them."""
    each = {c.key: _choices(c.recipe[5:]) for c in columns if c.recipe.startswith("each ")}
    records = [dict(zip(each, keys, strict=True)) for keys in itertools.product(*each.values())]
    records = records if each else [{} for _ in range(sheet["rows"])]
    for column in columns:
        if column.key not in each and not column.recipe.startswith("="):
            values = _values(column.recipe, records, each, columns, rng)
            for record, value in zip(records, values, strict=True):
                record[column.key] = value
    formulas = "".join(f", {c.recipe[1:]} as {c.key}" for c in columns if c.recipe.startswith("="))
    table = database.from_arrow(pa.Table.from_pylist(records)).project(f"*{formulas}")
    table.create(sheet.get("table", "t"))
    return list(table.to_arrow_table().to_pylist())


def _choices(text: str) -> list[Any]:
    choices = text.split("; ")
    is_numeric = all(re.fullmatch(r"[1-9][0-9.]*", choice) for choice in choices)
    return [(float if "." in text else int)(c) for c in choices] if is_numeric else choices


def _values(
    recipe: str,
    records: list[Record],
    each: Mapping[str, list[Any]],
    columns: list[Column],
    rng: random.Random,
) -> list[Any]:
    kind, _, rest = recipe.partition(" ")
    if kind == "sometimes":
        values = _values(rest, records, each, columns, rng)
        return [None if rng.random() < _BLANK_SHARE else value for value in values]
    if kind == "pick":
        return rng.choices(_choices(rest), k=len(records))
    if kind == "with":  # one value for each choice of another column
        key, _, rest = rest.partition(" ")
        keys = _choices(next(c.recipe for c in columns if c.key == key).partition(" ")[2])
        return [_choices(rest)[keys.index(record[key])] for record in records]
    if kind == "serial":
        prefix = rest.rstrip("0123456789")
        numbers = [int(rest[len(prefix) :]) + step for step in range(len(records))]
        return [f"{prefix}{n:0{len(rest) - len(prefix)}}" if prefix else n for n in numbers]
    low, high, *options = rest.split()
    if kind == "dates":
        first, last = (datetime.date.fromisoformat(day).toordinal() for day in (low, high))
        days = [datetime.date.fromordinal(rng.randint(first, last)) for _ in records]
        return days if "shuffled" in options else sorted(days)
    decimals = len(low.partition(".")[2]) or None
    return [round(rng.uniform(float(low), float(high)), decimals) for _ in records]


def _write(
    book: xlsxwriter.Workbook, sheet: Mapping[str, Any], columns: list[Column], drawn: list[Record]
) -> None:
    """Write the records on one sheet, or on one for each value of the `split` column."""
    split = sheet.get("split", "")
    columns = [column for column in columns if column.key != split]
    for name in dict.fromkeys(record.get(split, sheet["name"]) for record in drawn):
        records = [record for record in drawn if record.get(split, name) == name]
        page, top = book.add_worksheet(str(name)), 2 * ("title" in sheet)
        page.write(0, 0, sheet.get("title"), book.add_format({"bold": True, "font_size": 14}))
        headers, body = _lay_out(sheet, columns, records)
        bold = book.add_format({"bold": True, "bottom": 1})
        for level in range(len(headers[0])):
            left = 0
            for path, run in itertools.groupby(header[: level + 1] for header in headers):
                width = len(list(run))
                if width > 1 and path[-1]:
                    page.merge_range(top + level, left, top + level, left + width - 1, "", bold)
                page.write(top + level, left, path[-1], bold)
                left += width
        formats: dict[tuple[str, bool], Any] = {}
        for row, (cells, is_bold) in enumerate(body, top + len(headers[0])):
            for place, (value, code) in enumerate(cells):
                key = "yyyy-mm-dd" if isinstance(value, datetime.date) else code, is_bold
                if key not in formats:
                    formats[key] = book.add_format({"num_format": key[0], "bold": is_bold})
                page.write(row, place, value, formats[key])


def _lay_out(
    sheet: Mapping[str, Any], columns: list[Column], records: list[Record]
) -> tuple[list[tuple[Any, ...]], list[tuple[list[tuple[Any, str]], bool]]]:
    """Give each column's header path, and each row's cells and whether they are bold."""
    across, section = sheet.get("across", []), sheet.get("sections", "")
    shown = [column for column in columns if column.key not in (*across, section)]
    measures = [c for c in shown if across and c.recipe.startswith(("number", "="))]
    stubs = [column for column in shown if column not in measures]
    members = list(dict.fromkeys(tuple(record[key] for key in across) for record in records))
    members += [("Total" if sheet["name"].isascii() else "合计",)] * sheet.get("total_column", 0)
    paths = [(*member, *[m.header] * (len(measures) > 1)) for member in members for m in measures]
    depth = max(map(len, paths), default=1)
    headers = [("",) * (depth - 1) + (stub.header,) for stub in stubs] + paths

    def row(group: list[Record], label: str | None = None) -> tuple[list[tuple[Any, str]], bool]:
        sums = {key: sum(r[key] for r in group) for key in sheet.get("total", ())}
        values = group[0] if label is None else sums | {stubs[0].key: label}
        cells = [(values.get(stub.key), stub.number_format) for stub in stubs]
        for member, measure in itertools.product(members, measures):
            inside = [r for r in group if tuple(r[key] for key in across) == member] or group
            cells.append((sum(r[measure.key] for r in inside), measure.number_format))
        return cells, label is not None

    body = []
    for name, part in itertools.groupby(records, lambda record: record.get(section)):
        inside = list(part)
        lines = itertools.groupby(
            inside, lambda r: [r[stub.key] for stub in stubs] if across else id(r)
        )
        body += [([(name, "General")], True)] * bool(section)
        body += [row(list(group)) for _, group in lines]
        body += [row(inside, f"Total {name}")] if section else []
    if "total" in sheet and sheet.get("grand_total", True):
        body.append(row(records, "Total" if sheet["name"].isascii() else "合计"))
    return headers, body
