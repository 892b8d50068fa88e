"""Gives the titles, unit lines and notes of a sheet to their tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cellsense.core.arrays import indices
from cellsense.core.cells import NOTE, OUTSIDE, TITLE
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.structure.hints import Caption, Hint
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window
from cellsense.text.cues import Cue, cues_of
from cellsense.text.units import is_unit
from cellsense.values import Values

_NEAR, _ODDS_WHEN_NEAR = 6, 10  # text just above a table is likelier its title
_MOST_CAPTIONS_A_TABLE = 200  # more text than this around a table is not about the table


@dataclass
class Captions:
    """The cells around one table that describe it."""

    titles: list[int] = field(default_factory=list)
    units: list[int] = field(default_factory=list)
    notes: list[int] = field(default_factory=list)

    def with_stated(self, sheet: Sheet, hint: Hint, others: Sequence[Hint] = ()) -> "Captions":
        """Take in what the table's own hint states, and give up what the `others` claim."""
        found = {Caption.TITLE: self.titles, Caption.UNIT: self.units, Caption.NOTE: self.notes}
        kinds = {cell: kind for kind, cells in found.items() for cell in cells}
        if hint.is_complete:
            kinds = {}
        for other in (*others, hint):
            for area, kind in other.captions:
                for cell in sheet.cells_in(area).tolist():
                    if not hint.range.holds(sheet.rows[cell], sheet.columns[cell]):
                        kinds[cell] = kind if other is hint else Caption.NONE
        return Captions(*(sorted(cell for cell in kinds if kinds[cell] == kind) for kind in found))


def attach_captions(
    values: Values, window: Window, scores: Scores, tables: Sequence[Hint]
) -> list[Captions]:
    """Give each title to the nearest table below it, and each note to the nearest above."""
    captions = _nearest(values, window, scores, [table.range for table in tables])
    stating = [table for table in tables if table.captions or table.is_complete]
    if not stating:
        return captions
    pairs = zip(captions, tables, strict=True)
    return [found.with_stated(values.sheet, table, stating) for found, table in pairs]


def _nearest(
    values: Values, window: Window, scores: Scores, areas: Sequence[Range]
) -> list[Captions]:
    sheet, captions = values.sheet, [Captions() for _ in areas]
    outside = np.ones(len(sheet), bool)
    for area in areas:
        outside[sheet.cells_in(area)] = False
    cells = indices(outside)[: _MOST_CAPTIONS_A_TABLE * len(areas)]
    if not len(cells):
        return captions
    rows, columns = sheet.rows[cells], sheet.columns[cells]
    chances = scores.zones[window.rows.places(rows), window.columns.places(columns)]
    top, left, bottom, right = np.array(areas).T
    for cell, row, column, own in zip(cells.tolist(), rows, columns, chances, strict=True):
        cues = cues_of(text := values.label(cell))
        aside = np.maximum(np.maximum(left - column, column + 1 - right), 0)
        below = np.where(top > row, top - row + 3 * aside, np.inf)
        above = np.where(bottom <= row, row - bottom + 1 + 3 * aside, np.inf)
        is_near = below.min() < _NEAR and above.min() > min(below.min(), 2) and not cues & Cue.NOTE
        zone = TITLE + (own[TITLE:] * (_ODDS_WHEN_NEAR if is_near else 1, 1, 1)).argmax()
        if zone != NOTE and below.min() < _NEAR and (cues & Cue.UNIT or is_unit(text)):
            captions[below.argmin()].units.append(cell)
        elif zone == TITLE and below.min() < np.inf:
            captions[below.argmin()].titles.append(cell)
        elif zone != OUTSIDE or cues & Cue.NOTE:
            nearest = above if above.min() < np.inf else np.abs(top - row) + 3 * aside
            captions[nearest.argmin()].notes.append(cell)
    return captions
