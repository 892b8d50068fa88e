"""Scores a suite, one JSON item a line, through the public API. docs/evaluation.md has its form."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from cellsense.document import Document, from_grid, read
from cellsense.errors import ReadError
from cellsense.evaluation import pdf, probes, structure, targets
from cellsense.evaluation.answers import score_question
from cellsense.evaluation.results import Item, Result
from cellsense.table import Table

# By the field that holds the gold.
_SCORERS: dict[str, Callable[[Result, Item, Sequence[Table]], None]] = {
    "probes": probes.score_probes,
    "plain": targets.score_plain,
    "tidy": targets.score_target,
    "ranges": structure.score_ranges,
    "labels": structure.score_labels,
    "header_types": structure.score_header_types,
    "field_roles": structure.score_field_roles,
    "tables": pdf.score_tables,
}
_PATHS = ("file", "tidy")


def load_suite(path: Path) -> list[Item]:
    """Read a suite. One that lacks a file is refused, since that is no mistake of the product's."""
    with path.open(encoding="utf-8") as lines:
        items = [_item(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]
    files = {item[key] for item in items for key in _PATHS if key in item}
    if missing := sorted(file for file in files if not file.is_file()):
        raise ReadError(f"{len(missing)} of its files are missing, such as {missing[0]}")
    return items


def score_item(item: Item, model: Path | None) -> Result:
    """Score all the gold that an item has. Where the product raises, it has found nothing."""
    result, document = Result(item["id"]), None
    try:
        document = _opened(item, model)
    except Exception as error:
        result.note(raised=repr(error))
    result.add("opened", document is not None)
    for scorer in (scorer for field, scorer in _SCORERS.items() if field in item):
        try:
            scorer(result, item, document.tables if document else [])
        except Exception as error:
            result.note(raised=repr(error))
            scorer(result, item, [])
    for question in item.get("questions", ()):
        score_question(result, question, document)
    return result


def _item(line: str, suite: Path, number: int) -> Item:
    try:
        item = json.loads(line)
    except ValueError as error:
        raise ReadError(f"line {number} of {suite} is not JSON: {error}") from error
    if not isinstance(item, dict) or "id" not in item or not item.keys() & {"file", "rows"}:
        raise ReadError(f"line {number} of {suite} needs an id, and a file or rows")
    return item | {key: suite.parent / item[key] for key in _PATHS if key in item}


def _opened(item: Item, model: Path | None) -> Document:
    if "file" in item:
        return read(item["file"], item.get("sheet"), model=model)
    return from_grid(item["rows"], item.get("merges", ()), model=model)
