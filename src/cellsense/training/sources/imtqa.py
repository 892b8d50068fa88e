"""IM-TQA (Zheng et al., 2023; C-UDA 1.0): tables, their cell types, and questions about them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import HEADER_TYPES, TableKind
from cellsense.core.ranges import Range
from cellsense.errors import ReadError

Split = Literal["train", "dev", "test"]
Language = Literal["zh", "en"]

_FIELD_PREFIXES = {"zh": "chinese", "en": "english"}


@dataclass(frozen=True)
class Question:
    """A question and the cells that answer it."""

    id: str
    text: str
    kind: str  # single_cell, one_row, one_col or arbitrary_cells
    cells: tuple[int, ...]  # ids, as in `LabelledTable.cell_ids`
    slots: tuple[tuple[int, int], ...]  # the row and column of each cell's top left


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """One table. Blank cells have ids and types too, and a merged cell fills all its slots."""

    id: str
    kind: TableKind
    rows: list[list[str]]  # a merged cell's text stands at its top left, "" in its other slots
    merges: tuple[Range, ...]
    cell_ids: Ints  # [rows, columns]
    texts: list[str]  # by cell id
    header_types: Ints  # [rows, columns]: positions in HEADER_TYPES
    questions: tuple[Question, ...]


def load_imtqa(folder: Path | str, split: Split, language: Language = "zh") -> list[LabelledTable]:
    """Load a split from the folder that holds `train_tables.json` and its like."""
    tables, questions = (
        _read(Path(folder) / f"{split}_{part}.json") for part in ("tables", "questions")
    )
    asked = defaultdict(list)
    for question in questions:
        asked[question["table_id"]].append(question)
    return [_table(table, asked[table["table_id"]], _FIELD_PREFIXES[language]) for table in tables]


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ReadError(f"cannot read IM-TQA's {path}: {error}") from error


def _table(record: dict[str, Any], questions: list[dict[str, Any]], prefix: str) -> LabelledTable:
    cell_ids = np.array(record["cell_ID_matrix"], np.int32)
    texts = record[f"{prefix}_cell_value_list"]
    areas: dict[int, Range] = {}
    rows = [[""] * cell_ids.shape[1] for _ in cell_ids]
    for (row, column), cell in np.ndenumerate(cell_ids):
        top, left = areas.get(int(cell), (row, column))[:2]
        areas[int(cell)] = Range(top, left, row + 1, column + 1)
        rows[top][left] = texts[cell]
    # A cell listed under two types takes the first, as in the authors' code.
    listed = [np.isin(cell_ids, record[header_type]) for header_type in HEADER_TYPES[1:]]
    return LabelledTable(
        id=record["table_id"],
        kind=TableKind(record["table_type"]),
        rows=rows,
        merges=tuple(area for area in areas.values() if area.height * area.width > 1),
        cell_ids=cell_ids,
        texts=texts,
        header_types=np.select(listed, list(range(1, len(HEADER_TYPES)))).astype(np.int8),
        questions=tuple(
            Question(
                id=question["question_id"],
                text=question[f"{prefix}_question"],
                kind=question["question_type"],
                cells=tuple(question["answer_cell_list"]),
                slots=tuple(areas[cell][:2] for cell in question["answer_cell_list"]),
            )
            for question in questions
        ),
    )
