"""Real sheets whose whole structure was model-labelled, in the format of corrections.

Only addresses and labels are kept with the project; the files stay with their sources.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Literal

from cellsense.core.sheet import Sheet
from cellsense.corrections.file import read_table
from cellsense.readers import read_workbook
from cellsense.structure.hints import Hint
from cellsense.structure.relations.decisions import QUESTIONS
from cellsense.training.example import Example
from cellsense.training.sources import sheets, tables

Part = Literal["train", "calibration", "set-aside"]
_SPLIT = ("euses", "workbooks", "tableeval")
_GRIDS: dict[str, Callable[[Path], Iterable[Example]]] = {
    "tatqa": tables.tatqa_examples,
    "imtqa": partial(tables.imtqa_examples, languages=["zh"]),
    "saus": sheets.saus_examples,
    "wtq": tables.wtq_examples,
}
WORKBOOKS = (*_SPLIT, "statsheets")
SOURCES = (*WORKBOOKS, "hitab", *_GRIDS)
_SET_ASIDE, _CALIBRATION = 23, 36  # per cent of the groups, cumulated


@dataclass(frozen=True, eq=False)
class StatedSheet:
    """A sheet with a complete hint for each of its tables."""

    source: str
    name: str
    sheet: Sheet
    hints: tuple[Hint, ...]
    known: tuple[str, ...] = QUESTIONS  # the relations that the hints can be trusted on


def part_of(source: str, file: str) -> Part:
    """Split by repository, or by file where a source has none.

    The sources that have labels of their own are all trained on, since the cell network is.
    """
    if source not in _SPLIT:
        return "train"
    group = file.partition("/")[0] if source == "workbooks" else file
    group = "eps" if "+eps-" in group else group  # one house style in many repositories
    draw = zlib.crc32(group.encode()) % 100
    return "set-aside" if draw < _SET_ASIDE else "calibration" if draw < _CALIBRATION else "train"


def labelled_sheets(
    data: Path, part: Part, sources: Container[str] = SOURCES
) -> Iterator[StatedSheet]:
    """Load one part of the labelled sheets from their sources under `data`."""
    text = (files("cellsense.training.labels") / "sheets.jsonl").read_text("utf-8")
    for record in map(json.loads, text.splitlines()):
        source, file, name = record["source"], record["file"], record["sheet"]
        if source in sources and part_of(source, file) == part:
            hints = tuple(read_table({"sheet": name} | table).hint for table in record["tables"])
            yield StatedSheet(source, f"{file}#{name}", _sheet(data, source, file, name), hints)


def _sheet(data: Path, source: str, file: str, name: str) -> Sheet:
    if source == "statsheets":  # a text file has one sheet, which is not named here
        return read_workbook(data / source / file, sheet=name or None).sheets[0]
    if source in _SPLIT:
        content = _archive(data / source / f"{source}.zip").read(file)
        return read_workbook(content, sheet=name).sheets[0]
    return grids(data, source)[file]


@cache
def grids(data: Path, source: str) -> dict[str, Sheet]:
    """Load a source that holds its tables as grids, by their names there."""
    if source == "hitab":
        return {name: sheet for name, sheet, _ in tables.hitab_trees(data)}
    return {example.name: example.sheet for example in _GRIDS[source](data)}


@cache
def _archive(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)
