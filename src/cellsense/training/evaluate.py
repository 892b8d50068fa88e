"""Scores a structure model on labelled sheets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cellsense.core.cells import OUTSIDE, ROLES
from cellsense.structure import StructureModel, analyse
from cellsense.training.agreement import Reading
from cellsense.training.corrected import as_example
from cellsense.training.example import UNKNOWN, Example
from cellsense.training.metrics import class_f1, macro_f1


@dataclass(frozen=True)
class Score:
    """Percentages over all sheets together. None where there is nothing to score."""

    sheets: int
    sheets_right: float  # every range, role and total, and the tidy tables where they are known
    range_f1: float | None  # a table counts only with its exact range
    role_f1: float  # the mean over the roles, of filled cells; lying in no table is a role too
    total_f1: float | None  # of the filled cells in total rows and columns
    wrong: tuple[str, ...]  # the sheets that are not right


def evaluate(model: StructureModel, examples: Iterable[Example]) -> Score:
    """Compare what a model finds, with no corrections, with the labels of at least one sheet."""
    roles, totals, wrong, hits, tables = [], [], [], 0, 0
    for example in examples:
        sheet = example.sheet
        found = as_example(example.name, sheet, analyse(sheet, model))
        ranges = set(example.ranges or ()), set(found.ranges or ())
        hits += len(ranges[0] & ranges[1])
        tables += sum(map(len, ranges))
        pair = np.stack([_labels(example), _labels(found)], axis=1)
        roles.append(pair[0])
        totals.append(pair[1])
        gold, predicted = pair.swapaxes(0, 1)
        differs = ranges[0] != ranges[1] or ((gold != predicted) & (gold != UNKNOWN)).any()
        if example.layouts and not differs:
            differs = Reading(example.layouts).meanings != Reading(found.layouts).meanings
        if differs:
            wrong.append(f"{example.name}: {sheet.name}")
    gold_roles, found_roles = np.hstack(roles)
    gold_totals, found_totals = np.hstack(totals)
    total_f1 = float(class_f1(gold_totals, found_totals, 2)[1])
    return Score(
        sheets=len(roles),
        sheets_right=100 * (1 - len(wrong) / len(roles)),
        range_f1=200 * hits / tables if tables else None,
        role_f1=macro_f1(gold_roles, found_roles, len(ROLES) + 1),
        total_f1=None if np.isnan(total_f1) else total_f1,
        wrong=tuple(wrong),
    )


def _labels(example: Example) -> np.ndarray:
    """Give each filled cell's role, one more for outside any table, and whether it is a total."""
    cells = example.sheet.rows, example.sheet.columns
    labels = np.full((2, len(example.sheet)), UNKNOWN, np.int8)
    if example.zones is not None:
        zones = example.zones[cells]
        labels[0] = np.where(zones > OUTSIDE, UNKNOWN, np.minimum(zones, len(ROLES)))
    if example.total_rows is not None and example.total_columns is not None:
        labels[1] = np.maximum(example.total_rows[cells], example.total_columns[cells])
    return labels
