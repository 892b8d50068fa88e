"""Gives the titles, unit lines and notes of a sheet to their tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cellsense.core.arrays import indices
from cellsense.core.cells import NOTE, OUTSIDE, TITLE
from cellsense.core.ranges import Range
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

_MOST_CAPTIONS_A_TABLE = 200  # more text than this around a table is not about the table


@dataclass
class Captions:
    """The cells around one table that describe it."""

    titles: list[int] = field(default_factory=list)
    units: list[int] = field(default_factory=list)
    notes: list[int] = field(default_factory=list)


def attach_captions(
    values: Values, window: Window, scores: Scores, areas: Sequence[Range]
) -> list[Captions]:
    """Give each title to the nearest table below it, and each note to the nearest above."""
    sheet, captions = values.sheet, [Captions() for _ in areas]
    outside = np.ones(len(sheet), bool)
    for area in areas:
        outside[sheet.cells_in(area)] = False
    cells = indices(outside)[: _MOST_CAPTIONS_A_TABLE * len(areas)]
    if not len(cells):
        return captions
    rows, columns = sheet.rows[cells], sheet.columns[cells]
    chances = scores.zones[window.rows.places(rows), window.columns.places(columns)]
    zones = chances[:, TITLE:].argmax(1) + TITLE
    top, left, bottom, right = np.array(areas).T
    for cell, row, column, zone in zip(cells.tolist(), rows, columns, zones, strict=True):
        cues = cues_of(values.label(cell))
        aside = np.maximum(np.maximum(left - column, column + 1 - right), 0)
        below = np.where(top > row, top - row + 3 * aside, np.inf)
        above = np.where(bottom <= row, row - bottom + 1 + 3 * aside, np.inf)
        if cues & Cue.UNIT and zone != NOTE and below.min() < 6:
            captions[below.argmin()].units.append(cell)
        elif zone == TITLE and below.min() < np.inf:
            captions[below.argmin()].titles.append(cell)
        elif zone != OUTSIDE or cues & Cue.NOTE:
            nearest = above if above.min() < np.inf else np.abs(top - row) + 3 * aside
            captions[nearest.argmin()].notes.append(cell)
    return captions
