"""The public question sets, loaded into one form. The labels are their authors' work."""

from __future__ import annotations

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from cellsense.core.cells import Value
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.questions.network import words
from cellsense.questions.network.programs import Operation
from cellsense.readers.grid import sheet_from_grid
from cellsense.text import lexicon
from cellsense.training.example import Example
from cellsense.training.sources.imtqa import Language, Split, load_imtqa
from cellsense.training.sources.tables import hitab_examples, tatqa_examples, wtq_examples

SOURCES = ("imtqa", "hitab", "wtq", "tatqa")
# These two are not scored, so one table in so many is held out in place of their own splits.
_DEV_SHARE = {"wtq": 25, "tatqa": 10}
_WTQ_FILES = ("training.tsv", "pristine-seen-tables.tsv", "pristine-unseen-tables.tsv")

Position = tuple[int, int]


@dataclass(frozen=True)
class Posed:
    """A question with what its source says of the answer."""

    text: str
    answers: tuple[str, ...] = ()  # empty where the source gives cells alone
    cells: tuple[Position, ...] = ()  # those of the answer, or those it is computed from
    linked: tuple[Position, ...] = ()  # the headers that the question refers to
    operands: tuple[str, ...] = ()  # the numbers it is computed from, as written
    operation: Operation | None = None  # LOOKUP, HIGHEST or LOWEST where the source says so
    is_percent: bool = False  # its answers are percentages, written without the sign


@dataclass(frozen=True, eq=False)
class PosedTable:
    """A table of a sheet, and the questions on it."""

    sheet: Sheet
    area: Range
    questions: list[Posed]


class Gold(NamedTuple):
    """A question with its values or the addresses of its cells; with neither, it has no answer."""

    text: str
    values: tuple[Value, ...] = ()
    refs: frozenset[str] = frozenset()

    @property
    def has_answer(self) -> bool:
        """Whether the table answers it."""
        return bool(self.values or self.refs)


def load_questions(source: str, data: Path, split: Split) -> Iterator[PosedTable]:
    """Load the `train` or `dev` tables of a source from its folder under `data`."""
    if source == "imtqa":
        return _imtqa(data, split)
    if source == "hitab":
        return _joined(hitab_examples(data, split), _hitab(data, split))
    examples, asked = (
        (wtq_examples(data), _wtq(data))
        if source == "wtq"
        else (tatqa_examples(data), _tatqa(data))
    )
    is_dev = split == "dev"
    return _joined(
        (e for e in examples if (words.checksum(e.name) % _DEV_SHARE[source] == 0) == is_dev), asked
    )


def _joined(
    examples: Iterable[Example], asked: Iterable[tuple[str, Posed]]
) -> Iterator[PosedTable]:
    by_table = defaultdict(list)
    for name, question in asked:
        by_table[name].append(question)
    for example in examples:
        for area in example.ranges or ():
            yield PosedTable(example.sheet, area, by_table[example.name])


def _imtqa(data: Path, split: Split) -> Iterator[PosedTable]:
    languages: tuple[Language, ...] = "zh", "en"
    for language in languages:
        for table in load_imtqa(data / "imtqa", split, language):
            asked = [
                Posed(q.text, cells=q.slots, operation=Operation.LOOKUP) for q in table.questions
            ]
            height, width = table.cell_ids.shape
            sheet = sheet_from_grid(table.rows, table.merges)
            yield PosedTable(sheet, Range(0, 0, height, width), asked)
            if split == "train":  # and again with rows for columns, which the questions fit too
                merges = [Range(m.left, m.top, m.right, m.bottom) for m in table.merges]
                sheet = sheet_from_grid(zip(*table.rows, strict=True), merges)
                turned = [replace(q, cells=tuple((c, r) for r, c in q.cells)) for q in asked]
                yield PosedTable(sheet, Range(0, 0, width, height), turned)


def _hitab(data: Path, split: Split) -> Iterator[tuple[str, Posed]]:
    for line in (data / "hitab" / f"{split}.jsonl").read_bytes().splitlines():
        record = json.loads(line)
        steps = " ".join(record["aggregation"])
        stated = {
            "none": Operation.LOOKUP,
            "argmax|greater": Operation.HIGHEST,
            "argmin|less": Operation.LOWEST,
        }
        links = [
            key
            for side in record["linked_cells"]["entity_link"].values()
            for phrase, cells in side.items()
            for key in cells
            if phrase != "[ANSWER]"
        ]
        yield (
            record["table_id"],
            Posed(
                record["question"],
                tuple(map(str, record["answer"])),
                cells=tuple(
                    map(tuple, record["answer_data_cells"] + record["answer_header_cells"])
                ),
                linked=tuple(tuple(json.loads(f"[{key[1:-1]}]")) for key in links),
                operation=next((o for name, o in stated.items() if re.search(name, steps)), None),
            ),
        )


def _wtq(data: Path) -> Iterator[tuple[str, Posed]]:
    with zipfile.ZipFile(data / "wtq" / "wtq.zip") as archive:
        for name in _WTQ_FILES:
            for line in archive.read(f"data/{name}").decode().rstrip("\n").split("\n")[1:]:
                _, text, table, answers = line.split("\t")
                yield table.removesuffix(".csv"), Posed(text, tuple(answers.split("|")))


def _tatqa(data: Path) -> Iterator[tuple[str, Posed]]:
    for path in sorted((data / "tatqa").glob("*.json")):
        for record in json.loads(path.read_bytes()):
            for question in record["questions"]:
                if question["answer_from"] != "text":
                    yield record["table"]["uid"], _tatqa_question(question)


def _tatqa_question(record: Mapping[str, Any]) -> Posed:
    answers = record["answer"] if isinstance(record["answer"], list) else [record["answer"]]
    derivation = record["derivation"] if record["answer_type"] == "arithmetic" else ""
    # The divisor of an average, and the 1 or 100 of a percentage, stand in no cell.
    derivation = re.sub(r"\) ?/ ?[2-5]\b(?![.,])|- ?1 ?$|\* ?100", "", derivation.strip())
    operands = tuple(dict.fromkeys(re.findall(lexicon.NUMERAL, derivation)))
    return Posed(
        record["question"],
        tuple(filter(None, map(str, answers))),
        operands=operands,
        is_percent=record["scale"] == "percent",
    )
