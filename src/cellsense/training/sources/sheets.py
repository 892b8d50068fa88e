"""Structure labels from the sources that hold whole sheets."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, NOTE, ROW_HEADER, SECTION, TITLE
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet, Style
from cellsense.readers import read_workbook
from cellsense.readers.builder import SheetBuilder
from cellsense.training.example import (
    ANY_HEADER,
    NOT_TITLE,
    STUB_OR_DATA,
    STUB_OR_SECTION,
    UNKNOWN,
    Example,
)

_STAT_HEADER, _STAT_DATA, _STAT_TITLE, _STAT_OTHER = 1, 2, 3, 4


def statsheets_examples(data: Path, index: str = "index.jsonl") -> Iterator[Example]:
    """Load StatSheets: table ranges, and cells as header, data, title or other."""
    folder = data / "statsheets"
    for record, sheet, ranges, shape in _indexed(folder, index):
        stored = np.load(folder / record["npz"])["labels"]
        rows, columns = (np.array(record[key]) for key in ("row_map", "col_map"))
        rows, columns = rows[rows < shape[0]], columns[columns < shape[1]]
        labels = np.zeros(shape, np.int8)
        labels[np.ix_(rows, columns)] = stored[: len(rows), : len(columns)]
        grid = sheet.grid(Range(0, 0, *shape))
        labels = np.where(grid >= 0, labels[sheet.rows, sheet.columns][grid], 0)
        zones = np.full(shape, UNKNOWN, np.int8)
        zones[labels == _STAT_TITLE], zones[labels == _STAT_OTHER] = TITLE, NOT_TITLE
        for top, left, bottom, right in ranges:
            inside = labels[top:bottom, left:right]
            zones[top:bottom, left:right] = _roles(inside == _STAT_HEADER, inside == _STAT_DATA)
        yield Example("statsheets", _name(record), sheet, ranges, zones)


def tablesense_examples(data: Path) -> Iterator[Example]:
    """Load TableSense's business sheets, which have table ranges only."""
    for record, sheet, ranges, shape in _indexed(data / "tablesense", "veuses_index.jsonl"):
        yield Example("tablesense", _name(record), sheet, ranges, np.full(shape, UNKNOWN, np.int8))


def saus_examples(data: Path) -> Iterator[Example]:
    """Load the Statistical Abstract's sheets, each with one table."""
    for record in _records(data / "saus" / "saus.jl.gz"):
        labels = np.array(record["annotations"], str)
        is_data = np.isin(labels, ("data", "derived"))
        is_header = np.isin(labels, ("header", "attributes"))
        if not is_data.any():
            continue
        sheet = _sheet(record)
        filled = sheet.grid(Range(0, 0, *labels.shape)) >= 0
        rows, columns = np.nonzero((is_data | is_header) & filled)
        area = Range(
            int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1
        )
        zones = np.full(labels.shape, UNKNOWN, np.int8)
        zones[labels == "metadata"], zones[labels == "notes"] = TITLE, NOTE
        inside = slice(area.top, area.bottom), slice(area.left, area.right)
        zones[inside] = _roles((is_header & filled)[inside], (is_data & filled)[inside])
        yield Example("saus", record["file_name"], sheet, (area,), np.where(filled, zones, UNKNOWN))


def aggrecol_examples(data: Path) -> Iterator[Example]:
    """Load AggreCol's sheets, with the cells that sum others along a row or a column."""
    for path in sorted((data / "aggrecol").glob("*.jl.gz")):
        for record in _records(path):
            sheet = _sheet(record)
            totals = np.zeros((2, *np.shape(record["table_array"])), np.int8)
            for found in record["aggregation_annotations"]:
                if found["operator"] == "Sum":
                    row, column = found["aggregator_index"]
                    totals[int(found["aggregatee_indices"][0][0] == row), row, column] = 1
            # Only the sums that add up are marked, so the rest of such a line is not known.
            for axis, marks in enumerate(totals):
                marks[(marks == 0) & marks.any(1 - axis, keepdims=True)] = UNKNOWN
            yield Example(
                "aggrecol",
                record["file_name"],
                sheet,
                total_rows=totals[0],
                total_columns=totals[1],
            )


def _name(record: dict[str, Any]) -> str:
    return f"{record['file']}#{record['sheet']}"


def _indexed(
    folder: Path, index: str
) -> Iterator[tuple[dict[str, Any], Sheet, tuple[Range, ...], tuple[int, int]]]:
    for line in (folder / index).read_text("utf-8").splitlines():
        record = json.loads(line)
        name = None if record.get("format") == "csv" else record["sheet"]
        sheet = read_workbook(folder / record["file"], sheet=name, include_hidden=True).sheets[0]
        ranges = tuple(map(Range.parse, record["ranges"]))
        _, _, bottom, right = np.max([sheet.bounds, *ranges], 0).tolist()
        yield record, sheet, ranges, (bottom, right)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _roles(is_header: Bools, is_data: Bools) -> Ints:
    """Tell the kinds of header apart by where they stand in their table."""
    has_data = is_data.any(1)
    over_data = (is_header & (is_data.sum(0) > is_header.sum(0))).any(1)
    roles = np.where(is_data, DATA, UNKNOWN).astype(np.int8)
    roles[:, 0][is_data[:, 0]] = STUB_OR_DATA
    above = np.arange(len(roles)) < has_data.argmax()
    in_head = above & np.maximum.accumulate((over_data & above)[::-1])[::-1]
    by_row = np.select(
        [has_data, in_head, over_data, is_header.sum(1) == 1],
        [ROW_HEADER, COLUMN_HEADER, ANY_HEADER, SECTION],
        STUB_OR_SECTION,
    )
    roles = np.where(is_header, by_row[:, None], roles).astype(np.int8)
    # A long run of descriptive columns is labelled as headers here, and as data in a list.
    roles[(roles == ROW_HEADER) & (np.cumsum(is_header, 1) > 2)] = STUB_OR_DATA
    return roles


def _sheet(record: dict[str, Any]) -> Sheet:
    """Build a sheet from a record of texts, with the formatting that its features still show."""
    builder, names = SheetBuilder(record["table_id"]), record["feature_names"]
    for row, texts in enumerate(record["table_array"]):
        for column, text in enumerate(texts):
            style = Style()
            if text and record["feature_array"]:
                traits = dict(zip(names, record["feature_array"][row][column], strict=True))
                style = Style(
                    bold=bool(traits["is_bold"]),
                    font_size=traits["font_height"] / 20,
                    indent=int(traits["indentation"]),
                    top_border=None if traits["border_top_type=0"] else 0,
                    bottom_border=None if traits["border_bottom_type=0"] else 0,
                    alignment="center" if traits["h_alignment=2"] else "general",
                )
            is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
            builder.add(row, column, float(text) if is_number else text, style=style)
    return builder.build()
