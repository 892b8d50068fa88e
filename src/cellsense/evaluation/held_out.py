"""Scores the parts of the structure model's sources that its training leaves out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cellsense.evaluation.results import Result
from cellsense.flatten import flatten
from cellsense.structure import StructureModel, analyse
from cellsense.structure.layout import Layout
from cellsense.structure.pipeline import stated_layouts
from cellsense.table import Table
from cellsense.text.cues import Cue, cues_of
from cellsense.training.agreement import Reading
from cellsense.training.example import Example, is_held_out
from cellsense.training.sources import sheets, tables
from cellsense.training.sources.labelled import StatedSheet, labelled_sheets


class HeldOut(NamedTuple):
    """How to load one such part from the folder of all sources, and how to score an item of it."""

    load: Callable[[Path], list[Any]]
    score: Callable[[Any, StructureModel], Result]
    is_sealed: bool = False  # its items' results are never saved, so that none can guide a change


def set_aside_sheets(data: Path) -> list[StatedSheet]:
    """Load the labelled real sheets that neither training nor calibration sees."""
    return list(labelled_sheets(data, "set-aside"))


def score_sheet(stated: StatedSheet, model: StructureModel) -> Result:
    """Judge each labelled table by what was found, and each found table by the labels."""
    result = Result(stated.name)
    labelled, found = stated_layouts(stated.sheet, stated.hints), analyse(stated.sheet, model)
    gold, ours = Reading(labelled), Reading(found)
    verdicts = [gold.agrees_on(layout, ours) for layout in labelled]
    result.add("sheets_right", all(verdicts), group=stated.source)
    result.add("tables_right", sum(verdicts), len(verdicts))
    for layout in found:
        is_confident = not Table(layout, stated.name).is_doubtful
        result.add("confident_share", is_confident)
        if is_confident:
            result.add("right_when_confident", ours.agrees_on(layout, gold))
    return result


def summed_sheets(data: Path) -> list[Example]:
    """Load AggreCol's held-out sheets."""
    if not (examples := list(filter(is_held_out, sheets.aggrecol_examples(data)))):
        raise FileNotFoundError(f"{data / 'aggrecol'} holds no sheets")
    return examples


def score_totals(example: Example, model: StructureModel) -> Result:
    """Compare the numbers that are flagged as totals with those that AggreCol marks as sums."""
    assert example.total_rows is not None and example.total_columns is not None
    sheet, result = example.sheet, Result(f"{example.name}#{example.sheet.name}")
    is_number = ~np.isnan(sheet.numbers)
    is_marked = (example.total_rows == 1) | (example.total_columns == 1)
    is_sum = is_marked[sheet.rows, sheet.columns] & is_number
    is_flagged = np.zeros(len(sheet), bool)
    for layout in analyse(sheet, model):
        is_flagged[layout.grid[layout.is_total & layout.is_data]] = True
    is_flagged &= is_number
    hits = int((is_sum & is_flagged).sum())
    result.add("total_precision", hits, int(is_flagged.sum()))
    result.add("total_recall", hits, int(is_sum.sum()))
    return result


def plain_lists(data: Path) -> list[Example]:
    """Load WikiTableQuestions' held-out tables, but for those with years as columns."""

    def count_years(example: Example) -> int:
        names = example.sheet.string_ids[example.sheet.rows == 0].tolist()
        return sum(bool(cues_of(example.sheet.strings[i].as_py()) & Cue.YEAR) for i in names)

    return [e for e in tables.wtq_examples(data) if is_held_out(e) and count_years(e) < 2]


def score_list(example: Example, model: StructureModel) -> Result:
    """Count a list as kept if it comes back with the same cells in the same rows and columns."""
    result, layouts = Result(example.name), analyse(example.sheet, model)
    result.add("lists_kept", len(layouts) == 1 and _is_whole_sheet(layouts[0]))
    return result


def _is_whole_sheet(layout: Layout) -> bool:
    grid = layout.sheet.grid(layout.sheet.bounds)
    body = grid[1:][(grid[1:] >= 0).any(1)][:, (grid >= 0).any(0)]
    sources = np.array(list(flatten(layout).sources.values())).T
    return sources.shape == body.shape and bool(((body == sources) | (body < 0)).all())


HELD_OUT = {
    "set-aside": HeldOut(set_aside_sheets, score_sheet, is_sealed=True),
    "aggrecol": HeldOut(summed_sheets, score_totals),
    "wtq": HeldOut(plain_lists, score_list),
}
