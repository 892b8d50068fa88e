"""Structure labels from the sources that hold bare tables: IM-TQA, HiTab, WTQ and TAT-QA.

WTQ and TAT-QA have no such labels. Their layouts are so regular that a rule supplies them.
"""

import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, INDEX, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure.hints import Hint
from cellsense.text.cues import Cue, cues_of
from cellsense.training.example import (
    COLUMN_INDEX,
    ROLES_OF_TYPES,
    STUB_OR_DATA,
    STUB_OR_SECTION,
    UNKNOWN,
    Example,
)
from cellsense.training.sources.imtqa import LabelledTable, Language, Split, load_imtqa

_AMOUNT = re.compile(r"[\W\s]*\d[\d,.\s]*\W*|[$\s]*[-—–][%\s]*")


def imtqa_examples(
    data: Path, split: Split = "train", languages: Sequence[Language] = ("zh", "en")
) -> Iterator[Example]:
    """Load IM-TQA's tables."""
    for language in languages:
        for table in load_imtqa(data / "imtqa", split, language):
            labels = {"zones": _imtqa_zones(table), "header_types": table.header_types}
            yield _bare("imtqa", table.id, table.rows, table.merges, kind=table.kind, **labels)


def hitab_examples(data: Path, split: Split = "train") -> Iterator[Example]:
    """Load HiTab's tables, with capitals put back on most, since the source has none."""
    with zipfile.ZipFile(data / "hitab" / f"tables-{split}.zip") as archive:
        for number, name in enumerate(archive.namelist()):
            table = json.loads(archive.read(name))
            rows = [[t.capitalize() if number % 5 else t for t in row] for row in table["texts"]]
            top, left = table["top_header_rows_num"] - 1, table["left_header_columns_num"]
            zones = _cross_table_zones(rows, top, left)
            yield _bare("hitab", Path(name).stem, rows, _hitab_merges(table), zones=zones)


def wtq_examples(data: Path) -> Iterator[Example]:
    """Load WikiTableQuestions' tables: plain lists under one row of names."""
    with zipfile.ZipFile(data / "wtq" / "wtq.zip") as archive:
        for name in archive.namelist():
            if not name.startswith("csv/") or not name.endswith(".tsv"):
                continue
            lines = archive.read(name).decode().rstrip("\n").split("\n")
            rows = _padded([line.replace("\\n", "\n").split("\t") for line in lines])
            zones = np.full((len(rows), len(rows[0])), DATA, np.int8)
            zones[:, :3], zones[:, 0], zones[0] = STUB_OR_DATA, ROW_HEADER, COLUMN_HEADER
            fields = np.full_like(zones, UNKNOWN)
            fields[0, 2:] = [INDEX if cues_of(t) & Cue.YEAR else VALUE_NAME for t in rows[0][2:]]
            fields[0, [bool(cues_of(text) & Cue.TOTAL_WORD) for text in rows[0]]] = UNKNOWN
            yield _bare("wtq", name.removesuffix(".tsv"), rows, zones=zones, field_roles=fields)


def tatqa_examples(data: Path) -> Iterator[Example]:
    """Load TAT-QA's financial tables, whose header ends at the first row of amounts."""
    for path in sorted((data / "tatqa").glob("*.json")):
        for record in json.loads(path.read_bytes()):
            rows = _padded(record["table"]["table"])
            has_amounts = [
                any(_AMOUNT.fullmatch(text) and not cues_of(text) & Cue.YEAR for text in row[1:])
                for row in rows
            ]
            top = next((i for i, row in enumerate(rows) if has_amounts[i] and row[0]), 0)
            while top and not any(rows[top - 1][1:]):
                top -= 1
            if top:
                zones = _cross_table_zones(rows, top, 1)
                is_words = [any(r[1:]) and not a for r, a in zip(rows, has_amounts, strict=True)]
                zones[top:][is_words[top:]] = UNKNOWN
                yield _bare("tatqa", record["table"]["uid"], rows, zones=zones)


def _bare(
    source: str, name: str, rows: list[list[str]], merges: Sequence[Range] = (), **labels: Any
) -> Example:
    whole = Range(0, 0, len(rows), len(rows[0]))
    return Example(source, name, sheet_from_grid(rows, merges), (whole,), **labels)


def _padded(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _cross_table_zones(rows: list[list[str]], top: int, left: int) -> Ints:
    zones = np.full((len(rows), len(rows[0])), DATA, np.int8)
    zones[:, :left], zones[:top] = ROW_HEADER, COLUMN_HEADER
    for row, texts in enumerate(rows[top:], top):
        body = [text for text in texts[left:] if text.strip()]
        if not body:
            zones[row] = SECTION if any(texts) else UNKNOWN
        elif all(cues_of(text) & Cue.UNIT for text in body):
            # A unit row between two panels is a header or a section, as one cares to see it.
            zones[row] = COLUMN_HEADER if row == top and not texts[0] else UNKNOWN
    return zones


def _imtqa_zones(table: LabelledTable) -> Ints:
    zones: Ints = np.array(ROLES_OF_TYPES, np.int8)[table.header_types]
    blank = np.array([not text.strip() for text in table.texts])[table.cell_ids]
    is_index = table.header_types == COLUMN_INDEX
    if len(np.unique(table.cell_ids[is_index])) == 1:
        zones[is_index] = DATA  # the first value of a form
    for row, line in enumerate(zones):
        if row == 0 and (line == COLUMN_HEADER).any() and not ((line == DATA) & ~blank[0]).any():
            line[table.cell_ids[0] != table.cell_ids[-1]] = COLUMN_HEADER
        elif (line == ROW_HEADER).all() and len(set(table.cell_ids[row])) == 1:
            line[:] = SECTION
        elif line[0] == ROW_HEADER and blank[row, 1:].all():
            line[:] = np.where(blank[row], UNKNOWN, STUB_OR_SECTION)
        elif line[0] == ROW_HEADER and table.rows[row][0].strip().isdigit() and line[1] == DATA:
            line[1] = STUB_OR_DATA  # a serial number alone does not name a record
    zones[:, 0][blank[:, 0] & (zones[:, 0] == DATA)] = UNKNOWN
    return zones


def hitab_trees(data: Path) -> Iterator[tuple[str, Sheet, Hint]]:
    """Load HiTab's tables with the parents of their rows, and the indentation that it stripped.

    A fifth are left flat, as a csv has them.
    """
    with zipfile.ZipFile(data / "hitab" / "tables-train.zip") as archive:
        for number, name in enumerate(archive.namelist()):
            table = json.loads(archive.read(name))
            rows = [[text.capitalize() for text in row] for row in table["texts"]]
            parents, step = [], (0, 2, 2, 3, 4)[number % 5]
            for row, column, parent, depth in _nodes(table["left_root"], None, 0):
                if row < len(rows) and table["left_header_columns_num"] == 1:
                    parents.append((Range(row, 0, row + 1, 1), parent))
                    rows[row][column] = " " * (step * depth * (not column)) + rows[row][column]
            sizes = table["top_header_rows_num"] - 1, table["left_header_columns_num"]
            area = Range(0, 0, len(rows), len(rows[0]))
            hint = Hint(area, *sizes, parents=tuple(parents), is_complete=True)
            yield Path(name).stem, sheet_from_grid(rows, _hitab_merges(table)), hint


def _hitab_merges(table: Any) -> list[Range]:
    return [
        Range(m["first_row"], m["first_column"], m["last_row"] + 1, m["last_column"] + 1)
        for m in table["merged_regions"]
        if m["last_row"] < len(table["texts"]) and m["last_column"] < len(table["texts"][0])
    ]


def _nodes(node: Any, parent: int | None, depth: int) -> Iterator[tuple[int, int, int | None, int]]:
    """List the row, column, parent's row and depth of each node of a tree of row headers."""
    for child in node["children"]:
        yield child["row_index"], child["column_index"], parent, depth
        yield from _nodes(child, child["row_index"], depth + (not child["column_index"]))
