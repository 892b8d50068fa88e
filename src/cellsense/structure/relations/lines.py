"""The rows of a table with their row headers, or its columns with their column headers.

Relations are decided along one axis at a time, by the same code. A *line* is a row or a column of
the body, and a *level* is one of the stub columns, or header rows, that label the lines.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Bools, Ints, distinct, indices, is_new
from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER
from cellsense.core.sheet import Kind
from cellsense.structure.draft import Draft
from cellsense.structure.network.window import is_year
from cellsense.structure.relations.trees import parents_by_depth
from cellsense.structure.styling import styling_of
from cellsense.structure.wording import label_cues, label_spaces
from cellsense.values import Values

_SPACES_AN_INDENT = 2


@dataclass(frozen=True, eq=False)
class LabelledLines:
    """Some lines of one axis. Arrays hold cells of the sheet, or -1."""

    values: Values
    draft: Draft
    axis: int
    places: Ints  # each line's slot along the axis
    levels: Ints  # each level's slot across it
    across: Ints  # the slots of the values
    labels: Ints  # [lines, levels], at least one level wide; a merged cell is at its first level
    body: Ints  # [lines, across]
    corner: Ints  # [levels]: what names each level
    crossing: Ints  # [across]: the innermost label of each line of the other axis
    is_header: Bools  # a header that starts a panel, whose corner may name that panel
    crosses_arranged: bool = False  # the other axis was found to have sections or totals

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def is_written(self) -> Bools:
        """Which of `labels` are not blank."""
        return self.labels >= 0

    @cached_property
    def first_level(self) -> Ints:
        """Each line's outermost level with a label of its own; -1 if it has none."""
        own = self.is_written & is_new(self.labels.T).T
        return np.where(own.any(1), own.argmax(1), -1)

    @cached_property
    def last_level(self) -> Ints:
        """Each line's innermost level with a label; -1 if it has none."""
        last = self.labels.shape[1] - 1 - self.is_written[:, ::-1].argmax(1)
        return np.where(self.is_written.any(1), last, -1)

    @cached_property
    def stray(self) -> Ints:
        """For a row with no label, a first value that may stand for one, such as "Subtotal"."""
        stray = np.full(len(self), -1, np.int32)
        lines = indices(self.last_level < 0)
        if len(lines) and self.body.shape[1] > 1 and not self.axis:
            body = self.body[lines]
            firsts = body[np.arange(len(lines)), (body >= 0).argmax(1)]
            is_word = self.values.kinds[firsts] == Kind.TEXT.value
            is_lone = ((body < 0) | (body == firsts[:, None])).all(1)
            is_time = is_year(self.values.numbers[firsts])
            is_time |= self.values.kinds[firsts] == Kind.DATE.value
            stray[lines] = np.where(is_word | (is_lone & is_time), firsts, -1)
        return stray

    @cached_property
    def shown(self) -> Ints:
        """`labels`, with a stray label at the first level."""
        shown = self.labels.copy()
        shown[:, 0] = np.maximum(shown[:, 0], self.stray)
        return shown

    @cached_property
    def leaves(self) -> Ints:
        """Each line's innermost label."""
        return self.shown[np.arange(len(self)), np.maximum(self.last_level, 0)]

    @cached_property
    def has_values(self) -> Bools:
        """Which lines hold more than a label."""
        has_values: Bools = np.asarray((self.body >= 0).any(1))
        lines = indices(self.stray >= 0)
        body = self.body[lines]
        has_values[lines] = ((body >= 0) & (body != self.stray[lines, None])).any(1)
        return has_values

    @cached_property
    def cues(self) -> Ints:
        """The cues of each line's labels together."""
        cues: Ints = np.bitwise_or.reduce(label_cues(self.values, self.shown), 1)
        return cues

    @cached_property
    def indents(self) -> Ints:
        """How far each of `shown` is set in, by format and typed spaces, from its level's least."""
        sheet, shown = self.values.sheet, self.shown
        steps = styling_of(sheet).indents[sheet.style_ids[shown]]
        indents = steps * _SPACES_AN_INDENT + label_spaces(self.values, shown)
        return np.where(shown >= 0, indents - indents.min(0, where=shown >= 0, initial=999), 0)

    @cached_property
    def emphasis(self) -> Ints:
        """A number for how each line's innermost label stands out: odd if it is bold."""
        sheet = self.values.sheet
        return styling_of(sheet).emphasis[sheet.style_ids[self.leaves]] * (self.leaves >= 0)

    @cached_property
    def outline(self) -> Ints:
        """The level at which the sheet groups each line."""
        sheet = self.values.sheet
        grouped = (sheet.column_lines if self.axis else sheet.row_lines).outline
        if not grouped:
            return np.zeros(len(self), int)
        positions = (self.places + self.draft.range[self.axis]).tolist()
        return np.array([grouped.get(position, 0) for position in positions], int)

    @cached_property
    def looks(self) -> Ints:
        """A number that is equal for lines that look alike, as siblings do."""
        looks = np.zeros(len(self), np.int64)
        traits = self.first_level, self.indents.max(1), self.emphasis, self.outline, self.has_values
        for trait in traits:
            looks = looks * 1009 + trait
        return looks

    @cached_property
    def apparent_parents(self) -> Ints:
        """[2, lines]: the parents that indentation alone suggests, and with captions and bold."""
        indents = self.indents.max(1)
        used = distinct(indents)[0]
        steps = used - np.concatenate([[0], used[:-1]])
        ranks = ((steps > 1) | (steps.max() <= 2)).cumsum()  # one space more is often a slip
        depths = ranks[used.searchsorted(indents)] + len(used) * 2 * self.is_written.argmax(1)
        depths = depths[np.maximum.accumulate(np.arange(len(self)) * (self.leaves >= 0))]
        sheet = self.values.sheet
        is_bold = styling_of(sheet).is_bold[sheet.style_ids[self.shown]]
        boldness = np.minimum((is_bold & (self.shown >= 0)).sum(1), 2)
        depths = np.where(self.has_values | (self.last_level >= 0), depths, -1)
        by_weight = 6 * depths + np.where(self.has_values, 5 - boldness, 2 - (boldness > 0))
        return np.array([parents_by_depth(depths), parents_by_depth(by_weight)])


def row_lines(values: Values, draft: Draft, stubs: Ints, columns: Ints) -> LabelledLines:
    """Take the filled rows of one run of stub columns and the data columns after it."""
    span = np.concatenate([stubs, columns])
    is_filled = (draft.grid[:, span[0] : span[-1] + 1] >= 0).any(1)
    is_header = draft.row_roles == COLUMN_HEADER
    top = indices(is_header & ~np.logical_or.accumulate(is_filled & ~is_header))
    has_panels = np.count_nonzero(is_header) > len(top)
    rows = indices(is_filled & (~is_header | has_panels))
    grid, roles = draft.grid[rows], draft.roles[rows]
    labels = _once(grid[:, stubs])
    # A label among the values, like an invoice's "Subtotal", is that of a row without one.
    unlabelled = indices((labels < 0).all(1) & ~is_header[rows])
    if len(unlabelled) and len(columns):
        slots = unlabelled[:, None], columns
        labels[unlabelled, 0] = np.where(roles[slots] != DATA, grid[slots], -1).max(1)
    names = draft.grid[top].max(0, initial=-1)
    corner = names[stubs] if len(stubs) else np.array([-1])
    body = np.where(roles == DATA, grid, -1)[:, columns]
    return LabelledLines(
        values,
        draft,
        0,
        rows,
        stubs,
        columns,
        labels,
        body,
        corner,
        names[columns],
        is_header[rows],
    )


def column_lines(
    values: Values, draft: Draft, header: Ints, rows: Ints, stubs: Ints, columns: Ints
) -> LabelledLines:
    """Take the data columns under the rows `header`, less those blank or merged away."""
    cells = draft.grid[np.concatenate([header, rows])]
    heads, body = cells[: len(header)], cells[len(header) :]
    body[draft.roles[rows] != DATA] = -1
    places = columns[((cells >= 0) & is_new(cells))[:, columns].any(0)]
    crossing = np.where(draft.roles == ROW_HEADER, draft.grid, -1)[:, stubs][rows]
    return LabelledLines(
        values,
        draft,
        axis=1,
        places=places,
        levels=header,
        across=rows,
        labels=_once(heads[:, places].T),
        body=body[:, places].T,
        corner=heads[:, stubs].max(1, initial=-1) if len(header) else np.array([-1]),
        crossing=crossing.max(1, initial=-1),
        is_header=np.zeros(len(places), bool),
    )


def _once(cells: Ints) -> Ints:
    """Keep a cell merged over several levels at its first only, and give at least one level."""
    if not cells.shape[1]:
        return np.full((len(cells), 1), -1, np.int32)
    return np.where(is_new(cells), cells, -1)
