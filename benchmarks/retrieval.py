"""Measure how often BM25 retrieves the answer's cells on HiTab's dev questions.

    python benchmarks/retrieval.py DATA    # DATA/hitab holds dev.jsonl and tables-dev.zip

All tables go into one index. cellsense's chunks are compared with Markdown dumps of the same
tables and titles, cut between rows to the same budget.
"""

import argparse
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bm25s

from cellsense.core.ranges import Range
from cellsense.outputs.chunks import chunk_layout
from cellsense.structure import analyse_table, load_model
from cellsense.structure.layout import Layout
from cellsense.training.sources.tables import hitab_examples

DEPTHS = (1, 3, 5)


class Piece(NamedTuple):
    """A text to index, and the cells that it shows."""

    text: str
    area: Range


def load_layouts(data: Path) -> dict[str, Layout]:
    """Work out each table's structure. Its title, which is in no cell, names its sheet."""
    with zipfile.ZipFile(data / "hitab" / "tables-dev.zip") as archive:
        titles = {Path(n).stem: json.loads(archive.read(n))["title"] for n in archive.namelist()}
    model = load_model()
    sheets = {e.name: replace(e.sheet, name=titles[e.name]) for e in hitab_examples(data, "dev")}
    return {name: analyse_table(sheet, sheet.bounds, model) for name, sheet in sheets.items()}


def chunks(layout: Layout, budget: int) -> Iterator[Piece]:
    """Cut a table as cellsense does."""
    return (Piece(c.text, c.range) for c in chunk_layout(layout, max_characters=budget))


def dump(layout: Layout, budget: int, *, repeat: bool = False) -> Iterator[Piece]:
    """Cut a title and a Markdown table between rows; `repeat` the title and first row in each."""
    top, left, _, right = layout.range
    rows = [f"| {' | '.join(layout.values.texts(cells))} |" for cells in layout.grid]
    head = [layout.sheet.name, rows[0], "|" + "---|" * layout.range.width]
    lines, first = list(head), top
    for row, line in enumerate(rows[1:], top + 1):
        if len("\n".join([*lines, line])) > budget and lines != head * repeat:
            yield Piece("\n".join(lines), Range(first, left, row, right))
            lines, first = head * repeat, row
        lines.append(line)
    yield Piece("\n".join(lines), Range(first, left, layout.range.bottom, right))


def recalls(pieces: list[tuple[str, Piece]], questions: list[dict]) -> list[float]:
    """Give the recall at each depth, then at the last depth with the headers too."""
    tokenize = partial(bm25s.tokenize, stopwords="en", show_progress=False)
    index = bm25s.BM25()
    index.index(tokenize([piece.text for _, piece in pieces]), show_progress=False)
    queries = tokenize([question["question"] for question in questions])
    hits, _ = index.retrieve(queries, k=max(DEPTHS), show_progress=False)

    outcomes = []
    for question, found in zip(questions, hits.tolist(), strict=True):
        own = [
            piece if name == question["table_id"] else None
            for name, piece in (pieces[i] for i in found)
        ]
        at_depths = [has_cells(question, list(filter(None, own[:depth]))) for depth in DEPTHS]
        outcomes.append([*at_depths, at_depths[-1] and has_headers(question, filter(None, own))])
    return [100 * sum(column) / len(questions) for column in zip(*outcomes, strict=True)]


def has_cells(question: dict, pieces: list[Piece]) -> bool:
    """Say whether the pieces hold every cell that the answer needs."""
    return all(any(p.area.holds(*cell) for p in pieces) for cell in question["answer_data_cells"])


def has_headers(question: dict, pieces: Iterable[Piece]) -> bool:
    """Say whether the pieces with answer cells show every header that the question refers to."""
    cells = question["answer_data_cells"]
    shown = letters(" ".join(p.text for p in pieces if any(p.area.holds(*c) for c in cells)))
    sides = question["linked_cells"]["entity_link"].values()
    return all(
        letters(str(text)) in shown
        for side in sides
        for link in side.values()
        for text in link.values()
    )


def letters(text: str) -> str:
    """Drop case, spaces and punctuation."""
    return re.sub(r"\W", "", text.casefold())


def main() -> None:
    """Print a Markdown table of the results."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    records = map(json.loads, (data / "hitab" / "dev.jsonl").read_bytes().splitlines())
    questions = [record for record in records if record["answer_data_cells"]]
    layouts = load_layouts(data)
    methods = {
        "Markdown": dump,
        "Markdown, title and first row repeated": partial(dump, repeat=True),
        "cellsense": chunks,
    }
    print(f"{len(questions)} questions, {len(layouts)} tables\n")
    depths = " | ".join(f"Top {depth}" for depth in DEPTHS)
    print(f"| Budget | Chunks | Count | {depths} | Top {DEPTHS[-1]}, with headers |")
    print("|--:|---|--:|--:|" + "--:|" * len(DEPTHS))
    for budget in (500, 1000, 2000):
        for method, cut in methods.items():
            pieces = [(name, p) for name, layout in layouts.items() for p in cut(layout, budget)]
            figures = " | ".join(f"{recall:.1f}" for recall in recalls(pieces, questions))
            print(f"| {budget} | {method} | {len(pieces)} | {figures} |")


if __name__ == "__main__":
    main()
