"""Measure how often BM25 retrieves the answer's cells on HiTab's dev questions.

    python benchmarks/retrieval.py DATA    # DATA/hitab holds dev.jsonl and tables-dev.zip

All tables go into one index. cellsense's chunks are compared with Markdown dumps of the same
tables and titles, cut between rows to the same budget.
"""

import argparse
import json
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bm25s

from cellsense.chunks import chunk_layout
from cellsense.layout import Layout
from cellsense.ranges import Range
from cellsense.structure import analyse_table, load_model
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
    """Give, at each depth, the share of questions with every answer cell among the hits."""
    tokenize = partial(bm25s.tokenize, stopwords="en", show_progress=False)
    index = bm25s.BM25()
    index.index(tokenize([piece.text for _, piece in pieces]), show_progress=False)
    queries = tokenize([question["question"] for question in questions])
    hits, _ = index.retrieve(queries, k=max(DEPTHS), show_progress=False)

    def is_found(question: dict, found: list[int]) -> bool:
        areas = [pieces[i][1].area for i in found if pieces[i][0] == question["table_id"]]
        return all(any(a.holds(*cell) for a in areas) for cell in question["answer_data_cells"])

    return [
        100 * sum(map(is_found, questions, hits[:, :depth].tolist())) / len(questions)
        for depth in DEPTHS
    ]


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
    print("| Budget | Chunks | Count | " + " | ".join(f"Recall@{d}" for d in DEPTHS) + " |")
    print("|--:|---|--:|" + "--:|" * len(DEPTHS))
    for budget in (500, 1000, 2000):
        for method, cut in methods.items():
            pieces = [(name, p) for name, layout in layouts.items() for p in cut(layout, budget)]
            figures = " | ".join(f"{recall:.1f}" for recall in recalls(pieces, questions))
            print(f"| {budget} | {method} | {len(pieces)} | {figures} |")


if __name__ == "__main__":
    main()
