"""Completes a table whose roles are decided: its paths, its totals and its blocks of records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import AGGREGATION, COLUMN_HEADER, INDEX, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.structure.doubts import Odds, Topic, least_sure
from cellsense.structure.draft import Draft
from cellsense.structure.headers.columns import Panel, find_panels, header_cells, under
from cellsense.structure.headers.forms import form_lines, form_paths
from cellsense.structure.headers.rows import RowTree
from cellsense.structure.hints import Hint
from cellsense.structure.layout import Block, Layout, Paths, Total
from cellsense.structure.overrides import state_relations
from cellsense.structure.ranges.captions import Captions
from cellsense.structure.relations.decisions import MEASURE, MEMBER, PLAIN, SUMMARY, UNIT, Decisions
from cellsense.structure.relations.lines import LabelledLines, column_lines, row_lines
from cellsense.structure.relations.model import RelationModel
from cellsense.structure.totals.double_counting import Accounts
from cellsense.structure.totals.finder import TotalFinder, find_sums
from cellsense.structure.totals.members import mark_total_members
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

_DERIVED = Cue.TOTAL_WORD | Cue.ALL | Cue.SUMMARY
_TOPICS = {
    "spans": (Topic.ROW_SPANS, Topic.COLUMN_SPANS),
    "kinds": (Topic.ROW_KINDS, Topic.COLUMN_KINDS),
    "totals": (Topic.ROW_TOTALS, Topic.COLUMN_TOTALS),
    "run_ons": (Topic.RUN_ONS,),
    "parents": (Topic.PARENTS,),
}


def assemble(
    values: Values, draft: Draft, hint: Hint, captions: Captions, model: RelationModel | None
) -> Layout:
    """Build the layout of one table. `values` have been judged by its columns.

    A complete hint needs no model.
    """
    table = _Assembly(values, draft, hint, model)
    row_paths, column_paths, blocks = table.regular() if draft.is_regular else table.form()
    accounts = table.accounts
    return Layout(
        sheet=values.sheet,
        values=values.with_texts({cell: _joined(values, run) for cell, run in table.joins.items()}),
        range=draft.range,
        kind=draft.kind,
        grid=draft.grid,
        roles=table.roles,
        header_types=draft.header_types,
        field_roles=table.field_roles(),
        label_kinds=table.label_kinds,
        cell_confidence=draft.cell_confidence,
        is_regular=draft.is_regular,
        is_plain=draft.is_plain,
        row_paths=row_paths,
        column_paths=column_paths,
        blocks=tuple(blocks),
        totals=tuple(accounts.totals),
        is_total=accounts.is_total,
        set_aside=tuple(accounts.set_aside),
        unmet=accounts.unmet,
        warnings=tuple(accounts.warnings),
        is_stated=hint.is_complete,
        odds=(*draft.odds, *table.odds),
        decided=tuple(table.decided),
        title_cells=tuple(captions.titles),
        unit_cells=tuple(captions.units),
        note_cells=tuple(captions.notes),
        column_names=hint.column_names,
        empty_headers=tuple(
            values.sheet.cells_in(hint.range._replace(left=draft.range.right)).tolist()
        ),
    )


class _Assembly:
    def __init__(
        self, values: Values, draft: Draft, hint: Hint, model: RelationModel | None
    ) -> None:
        self.values, self.draft, self.hint, self.model = values, draft, hint, model
        self.roles = draft.roles.copy()
        self.label_kinds = np.full(draft.grid.shape, MEASURE, np.int8)
        self.accounts = Accounts(values, draft.grid, draft.roles)
        self.odds: list[Odds] = []
        self.joins: dict[int, list[int]] = {}
        self.decided: list[tuple[LabelledLines, Decisions]] = []

    def regular(self) -> tuple[Paths, Paths, list[Block]]:
        """Cross each run of stub columns with each header."""
        draft, (height, width) = self.draft, self.draft.grid.shape
        panels = find_panels(self.values, draft)
        headers = [_corners(draft, panel) for panel in panels]
        row_cells: list[Ints] = [np.empty((1, 0), np.int32)]
        row_ids, blocks = [], []
        for stubs, columns in draft.segments:
            rows, cells, levels = self._rows(row_lines(self.values, draft, stubs, columns))
            is_arranged = len(levels) > len(stubs) or any(t.adds_up for t in self.accounts.totals)
            ids = np.zeros(height, np.int32)
            ids[rows] = sum(map(len, row_cells)) + np.arange(len(cells))
            row_ids.append(np.broadcast_to(ids[:, None], (height, len(stubs) + len(columns))))
            row_cells.append(cells)
            for panel, header in zip(panels, headers, strict=True):
                own = rows[slice(*rows.searchsorted([panel.start, panel.stop]))]
                lines = column_lines(self.values, draft, panel.header, own, stubs, columns)
                lines = replace(lines, crosses_arranged=is_arranged)
                blocks.append(Block(own, self._columns(lines, header), levels))
        headers[1:] = [self._under(headers[0], header) for header in headers[1:]]
        row_paths = Paths(np.hstack(row_ids) if row_ids[1:] else row_ids[0], _stacked(row_cells))
        ids = np.arange(width, dtype=np.int32)[None]
        if len(panels) > 1:
            sizes = [panel.stop - panel.start for panel in panels]
            ids = ids + width * np.repeat(np.arange(len(panels), dtype=np.int32), sizes)[:, None]
        return row_paths, Paths(np.broadcast_to(ids, (height, width)), _stacked(headers)), blocks

    def form(self) -> tuple[Paths, Paths, list[Block]]:
        """Read each cell's headers; totals are looked for among the rows of each inner table."""
        row_paths, column_paths, blocks = form_paths(self.draft)
        self.label_kinds[(self.roles == ROW_HEADER) & (self.draft.field_roles != VALUE_NAME)] = (
            MEMBER
        )
        for lines in form_lines(self.values, self.draft, row_paths, column_paths, blocks):
            sums, decisions = self._decide(lines, ("totals",))
            self._enter(lines, sums, decisions, np.zeros(len(lines), int), {})
        return row_paths, column_paths, blocks

    def field_roles(self) -> Ints:
        """Give TabularNet's roles, made to agree with the members and totals that were decided."""
        roles, grid = self.draft.field_roles.copy(), self.draft.grid
        rows, columns = np.nonzero(roles == AGGREGATION)
        totals = [[t.line for t in self.accounts.totals if t.axis == axis] for axis in (0, 1)]
        is_other = ~np.isin(rows, totals[0]) & ~np.isin(columns, totals[1])
        rows, columns = rows[is_other], columns[is_other]
        labels = self.values.labels(grid[rows, columns])
        is_derived = np.array([cues_of(label) & _DERIVED for label in labels], bool)
        slots = rows[~is_derived], columns[~is_derived]
        roles[slots] = np.where(self.label_kinds[slots] == MEMBER, INDEX, VALUE_NAME)
        is_member = (self.label_kinds == MEMBER) & (self.roles == COLUMN_HEADER) & (grid >= 0)
        roles[is_member & (roles != AGGREGATION)] = INDEX
        return roles

    def _rows(self, lines: LabelledLines) -> tuple[Ints, Ints, tuple[int, ...]]:
        """Give the rows that are records, their paths, and the column of each level of those."""
        if not len(lines):
            return lines.places, lines.labels[:, : len(lines.levels)], tuple(lines.levels.tolist())
        sums, decisions = self._decide(lines, tuple(_TOPICS))
        tree = RowTree(lines, decisions, is_stated=bool(self.hint.parents))
        span = np.concatenate([lines.levels, lines.across])
        self.roles[lines.places[tree.is_section, None], span] = SECTION
        self.roles[lines.places[decisions.run_ons != 0, None], span] = ROW_HEADER
        self.joins |= tree.joins()
        self._mark_kinds(lines, decisions, ~lines.is_header)
        totals = self._enter(lines, sums, decisions, tree.scopes(), tree.families())
        return lines.places[tree.is_record], *tree.paths(totals)

    def _columns(self, lines: LabelledLines, header: Ints) -> Ints:
        """Write the columns' paths into `header`, and give the columns in use."""
        if not len(lines):
            return lines.places
        sums, decisions = self._decide(lines, ("spans", "kinds", "totals"))
        header[lines.places], is_used = header_cells(lines, decisions)
        self._mark_kinds(lines, decisions, np.ones(len(lines), bool))
        # An average that keeps a column of its own overlaps nothing.
        is_member = ((decisions.kinds == MEMBER) & lines.is_written).any(1)
        decisions.totals[(decisions.totals == SUMMARY) & ~is_member] = PLAIN
        self._enter(lines, sums, decisions, np.zeros(len(lines), int), {})
        return lines.places[is_used]

    def _decide(self, lines: LabelledLines, asked: Sequence[str]) -> tuple[TotalFinder, Decisions]:
        """Add up, ask the model, and let the user's statements win."""
        sums = find_sums(lines)
        if self.model is None or self.hint.is_complete:
            decisions = Decisions.blank(lines)
        else:
            decisions = self.model.decide(lines, sums)
            mark_total_members(sums, decisions)
        state_relations(decisions, lines, self.hint)
        self.odds += _odds(lines, decisions, asked)
        self.decided.append((lines, decisions))
        return sums, decisions

    def _mark_kinds(self, lines: LabelledLines, decisions: Decisions, chosen: Bools) -> None:
        if len(lines.levels):
            kinds = self.label_kinds.T if lines.axis else self.label_kinds
            kinds[lines.places[chosen, None], lines.levels] = decisions.kinds[chosen]

    def _enter(
        self,
        lines: LabelledLines,
        sums: TotalFinder,
        decisions: Decisions,
        scopes: Ints,
        families: dict[int, Ints],
    ) -> list[Total]:
        totals, places = sums.settle(decisions, scopes, families), lines.places
        children = {int(places[head]): places[rows] for head, rows in families.items()}
        others = [places[rows] for rows in sums.other_breakdowns]
        self.accounts.enter(lines.axis, lines.across, totals, children, others)
        return totals

    def _under(self, first: Ints, later: Ints) -> Ints:
        def are_units(cells: Ints) -> bool:
            cells, sheet, origin = cells[~self.draft.is_stub], self.values.sheet, self.draft.range
            cells = cells[cells >= 0]
            slots = sheet.rows[cells] - origin.top, sheet.columns[cells] - origin.left
            return bool(len(cells) and (self.label_kinds[slots] == UNIT).mean() > 0.5)

        return under(first, later, (are_units(first[:, -1:]), are_units(later)))


def _joined(values: Values, cells: list[int]) -> str:
    return " ".join(values.labels(sorted(cells)))


def _odds(lines: LabelledLines, decisions: Decisions, asked: Sequence[str]) -> Iterator[Odds]:
    levels = lines.levels if len(lines.levels) else np.zeros(1, int)
    for question in asked:
        chances = decisions.chances[question]
        where = (lines.places[:, None], levels) if chances.ndim > 1 else (lines.places, levels[-1])
        yield least_sure(_TOPICS[question][lines.axis], chances, *where[:: 1 - 2 * lines.axis])


def _corners(draft: Draft, panel: Panel) -> Ints:
    """Start a panel's paths [columns, levels] with each column's own cells, a merged one once."""
    cells = draft.grid[panel.header].T
    cells[:, 1:][cells[:, 1:] == cells[:, :-1]] = -1
    return cells


def _stacked(matrices: Sequence[Ints]) -> Ints:
    """Stack matrices of paths, filling the shallower ones out with unused levels."""
    stacked = np.full((sum(map(len, matrices)), max(m.shape[1] for m in matrices)), -1, np.int32)
    start = 0
    for matrix in matrices:
        stacked[start : start + len(matrix), : matrix.shape[1]] = matrix
        start += len(matrix)
    return stacked
