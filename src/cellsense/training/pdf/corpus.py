"""The real tables and sentences that training pages are filled with."""

import json
import re
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from cellsense.core.cells import COLUMN_HEADER
from cellsense.core.ranges import Range
from cellsense.training.example import Example
from cellsense.training.pdf.dice import Dice
from cellsense.training.sources.tables import (
    hitab_examples,
    imtqa_examples,
    tatqa_examples,
    wtq_examples,
)

SOURCES = ("hitab", "imtqa", "tatqa", "wtq")
_CHINESE = re.compile("[\u4e00-\u9fff]")


@dataclass
class Content:
    """What a table says. Its cells, blank ones too, cover its grid."""

    cells: dict[Range, str]
    header_rows: int
    stub_columns: int = 1
    sections: set[int] = field(default_factory=set)
    indents: dict[int, int] = field(default_factory=dict)  # by row
    needs_grid: bool = False  # a form, which no one could read without its rules

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of columns."""
        return max(area.bottom for area in self.cells), max(area.right for area in self.cells)


@dataclass
class Corpus:
    """Tables and texts in one language."""

    is_chinese: bool
    tables: list[Content] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)

    def prose(self, dice: Dice, sentences: int) -> str:
        """Give some sentences."""
        return ("" if self.is_chinese else " ").join(dice.choices(self.sentences, k=sentences))

    def phrase(self, dice: Dice, words: int) -> str:
        """Give the first words of a sentence."""
        if self.is_chinese:
            return dice.choice(self.sentences)[: 2 * words].rstrip("。，")
        return " ".join(dice.choice(self.sentences).split()[:words]).rstrip(".,")


def load_corpora(data: Path) -> tuple[Corpus, Corpus]:
    """Load the English corpus and the Chinese one from the training splits of `SOURCES`."""
    english, chinese = corpora = Corpus(False), Corpus(True)
    loaders = hitab_examples, imtqa_examples, tatqa_examples, wtq_examples
    for example in chain.from_iterable(load(data) for load in loaders):
        content = _content(example)
        corpus = corpora[_is_chinese("".join(content.cells.values()), 0.15)]
        # TAT-QA has lost its merges, and splits a wrapped header into rows.
        if example.source != "tatqa" and 1 < content.shape[1] <= 14 and content.shape[0] > 1:
            corpus.tables.append(content)
        for area, text in content.cells.items():
            if corpus.is_chinese and len(text) > 24:
                parts = (part for part in text.split("。") if len(part) > 8)
                corpus.sentences += [part + "。" for part in parts if _is_chinese(part, 0.5)]
            elif re.search(r"[^\W\d]{2}", text) and len(text) < 90 and area.top < 25:
                if area.top < content.header_rows:
                    corpus.headers.append(text)
                elif not area.left:
                    corpus.labels.append(text)
    for path in sorted((data / "tatqa").glob("*.json")):
        for record in json.loads(path.read_bytes()):
            for paragraph in record["paragraphs"]:
                sentences = re.split(r"(?<=\.) (?=[A-Z])", " ".join(paragraph["text"].split()))
                english.sentences += [text for text in sentences if 40 < len(text) < 300]
    # Many programs leave a gap between Chinese and digits or Latin letters.
    for texts in (chinese.headers, chinese.labels, chinese.sentences):
        texts += [re.sub(r"[!-~]+", r" \g<0> ", text).strip() for text in texts]
    return english, chinese


def _is_chinese(text: str, share: float) -> bool:
    return len(_CHINESE.findall(text)) > share * len(text)


def _content(example: Example) -> Content:
    sheet, bounds = example.sheet, example.sheet.bounds
    whole = Range(0, 0, min(bounds.bottom, 70), bounds.right)
    strings = [*sheet.strings.to_pylist(), ""]
    grid = sheet.grid(whole)
    ids = np.append(sheet.string_ids, -1)[grid]
    merges = {
        slot: area
        for area in sheet.merged_slots(whole)
        for slot in (
            (r, c) for r in range(area.top, area.bottom) for c in range(area.left, area.right)
        )
    }
    cells = {
        merges.get((row, column)) or Range(row, column, row + 1, column + 1): " ".join(
            strings[string][:300].split()
        )
        for row, line in enumerate(ids.tolist())
        for column, string in enumerate(line)
    }
    assert example.zones is not None
    is_header = (example.zones[: whole.bottom] == COLUMN_HEADER).any(1)
    header_rows = int(is_header.argmin())
    is_lone = (grid[:, 0] >= 0) & ((grid[:, 1:] < 0) | (grid[:, 1:] == grid[:, :1])).all(1)
    sections = {row for row in np.flatnonzero(is_lone).tolist() if row >= header_rows}
    is_form = example.source == "imtqa" and (bool(merges) or not header_rows)
    return Content(dict(sorted(cells.items())), header_rows, 1, sections, needs_grid=is_form)
