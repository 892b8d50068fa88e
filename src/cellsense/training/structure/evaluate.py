"""Scores a structure model on the data left out of training.

Run as ``python -m cellsense.training.structure.evaluate DATA [--model FOLDER]``.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np

from cellsense.core.cells import HEADER_TYPES
from cellsense.core.ranges import Range
from cellsense.flatten import flatten
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure import StructureModel, analyse, analyse_table, load_model
from cellsense.structure.layout import Layout
from cellsense.text.cues import Cue, cues_of
from cellsense.training.evaluate import evaluate
from cellsense.training.example import Example
from cellsense.training.metrics import class_f1, macro_f1
from cellsense.training.sources import sheets, tables
from cellsense.training.sources.imtqa import Split, load_imtqa
from cellsense.training.structure.corpus import is_held_out


def cell_type_f1(model: StructureModel, data: Path, split: Split) -> float:
    """Give the macro F1 over IM-TQA's five cell types, in Chinese, a merged cell counted once."""
    gold, predicted = [], []
    for table in load_imtqa(data / "imtqa", split, "zh"):
        sheet = sheet_from_grid(table.rows, table.merges)
        layout = analyse_table(sheet, Range(0, 0, *table.cell_ids.shape), model)
        firsts = np.unique(table.cell_ids, return_index=True)[1]
        gold.append(table.header_types.ravel()[firsts])
        predicted.append(layout.header_types.ravel()[firsts])
    return macro_f1(np.concatenate(gold), np.concatenate(predicted), len(HEADER_TYPES))


def total_f1(model: StructureModel, examples: Iterable[Example]) -> float:
    """Give the F1 of total cells against AggreCol's sums, over all the numbers of its sheets."""
    gold, predicted = [], []
    for example in examples:
        assert example.total_rows is not None and example.total_columns is not None
        sheet = example.sheet
        is_sum = ((example.total_rows == 1) | (example.total_columns == 1))[
            sheet.rows, sheet.columns
        ]
        is_flagged = np.zeros(len(sheet), bool)
        for layout in analyse(sheet, model):
            is_flagged[layout.grid[layout.is_total & layout.is_data]] = True
        is_number = ~np.isnan(sheet.numbers)
        gold.append(is_sum[is_number])
        predicted.append(is_flagged[is_number])
    return float(class_f1(1 * np.concatenate(gold), 1 * np.concatenate(predicted), 2)[1])


def keeps_list(example: Example, layouts: list[Layout]) -> bool:
    """Say whether a plain list comes back with the same cells in the same rows and columns."""
    if len(layouts) != 1:
        return False
    grid = example.sheet.grid(example.sheet.bounds)
    body = grid[1:][(grid[1:] >= 0).any(1)][:, (grid >= 0).any(0)]
    sources = list(flatten(layouts[0]).sources.values())
    if (len(sources[0]), len(sources)) != body.shape:
        return False
    return bool(((body == np.array(sources).T) | (body < 0)).all())


def plain_lists(data: Path) -> list[Example]:
    """Load WTQ's held-out tables, but for those with years as columns."""

    def count_years(example: Example) -> int:
        names = example.sheet.string_ids[example.sheet.rows == 0].tolist()
        return sum(bool(cues_of(example.sheet.strings[i].as_py()) & Cue.YEAR) for i in names)

    return [e for e in tables.wtq_examples(data) if is_held_out(e) and count_years(e) < 2]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "folder", type=click.Path(path_type=Path))
@click.option("--split", type=click.Choice(["dev", "test"]), default="dev", help="Of IM-TQA.")
def main(data: Path, folder: Path | None, split: Split) -> None:
    """Print the scores of a model on the sources under DATA."""
    model = load_model(folder)
    kept = [keeps_list(example, analyse(example.sheet, model)) for example in plain_lists(data)]
    range_f1 = evaluate(model, sheets.statsheets_examples(data, "index-dev.jsonl")).range_f1
    assert range_f1 is not None  # every sheet there has a table
    scores = {
        f"imtqa_{split}_cell_type_f1": cell_type_f1(model, data, split),
        "statsheets_range_f1": range_f1,
        "aggrecol_total_f1": total_f1(model, filter(is_held_out, sheets.aggrecol_examples(data))),
        "wtq_lists_kept": 100 * sum(kept) / len(kept),
    }
    click.echo(json.dumps({name: round(score, 1) for name, score in scores.items()}))


if __name__ == "__main__":
    main()
