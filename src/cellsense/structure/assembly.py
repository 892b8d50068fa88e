"""Completes a table whose roles are decided: its paths, its totals and its blocks of records."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cellsense.core.arrays import Bools, Ints, beside, is_new
from cellsense.core.cells import DATA
from cellsense.structure.draft import Draft
from cellsense.structure.headers.columns import Panel, find_panels
from cellsense.structure.headers.forms import form_paths
from cellsense.structure.headers.rows import Stub
from cellsense.structure.headers.spans import is_per_row
from cellsense.structure.hints import Hint
from cellsense.structure.layout import Block, Layout, Paths, Relations
from cellsense.structure.ranges.captions import Captions
from cellsense.structure.totals.double_counting import Accounts
from cellsense.structure.totals.finder import SummedLines, TotalFinder
from cellsense.structure.wording import label_cues, label_keys
from cellsense.values import Values


def assemble(
    values: Values, draft: Draft, hint: Hint, captions: Captions, confidence: float
) -> Layout:
    """Build the layout of one table. `values` have been judged by its columns."""
    return Layout(
        sheet=values.sheet,
        values=values,
        range=draft.range,
        kind=draft.kind,
        grid=draft.grid,
        roles=draft.roles,
        header_types=draft.header_types,
        field_roles=draft.field_roles,
        cell_confidence=draft.cell_confidence,
        is_regular=draft.is_regular,
        relate=partial(_relate, values, draft, hint),
        confidence=round(confidence * draft.confidence, 3),
        title_cells=tuple(captions.titles),
        unit_cells=tuple(captions.units),
        note_cells=tuple(captions.notes),
        column_names=hint.column_names,
    )


def _relate(values: Values, draft: Draft, hint: Hint) -> Relations:
    assembly = _Assembly(values, draft, hint)
    row_paths, column_paths, blocks = assembly.regular() if draft.is_regular else assembly.form()
    accounts = assembly.accounts
    return Relations(
        row_paths=row_paths,
        column_paths=column_paths,
        blocks=tuple(blocks),
        totals=tuple(accounts.totals),
        is_total=accounts.is_total,
        set_aside=tuple(accounts.set_aside),
        unmet=accounts.unmet,
        warnings=tuple(accounts.warnings),
    )


class _Assembly:
    def __init__(self, values: Values, draft: Draft, hint: Hint) -> None:
        self.values, self.draft, self.hint = values, draft, hint
        self.accounts = Accounts(values, draft.grid, draft.roles)
        # A merged value counts once in a sum.
        self.data = np.where(draft.roles == DATA, draft.grid, -1)
        if len(values.sheet.merges):
            self.data[1:][draft.grid[1:] == draft.grid[:-1]] = -1
            self.data[:, 1:][draft.grid[:, 1:] == draft.grid[:, :-1]] = -1

    def regular(self) -> tuple[Paths, Paths, list[Block]]:
        """Cross each run of stub columns with each header."""
        draft, (height, width) = self.draft, self.draft.grid.shape
        panels = find_panels(self.values, draft)
        row_cells: list[Ints] = [np.empty((1, 0), np.int32)]
        row_ids, blocks = [], []
        for stubs, columns in draft.segments:
            stub = Stub(self.values, draft, stubs, columns)
            cells, levels = self._rows(stub, columns)
            ids = np.zeros(height, np.int32)
            ids[stub.rows] = sum(map(len, row_cells)) + np.arange(len(cells))
            row_ids.append(np.broadcast_to(ids[:, None], (height, len(stubs) + len(columns))))
            row_cells.append(cells)
            for panel in panels:
                rows = stub.rows[slice(*stub.rows.searchsorted([panel.start, panel.stop]))]
                used = _used_columns(draft.grid[rows], panel.cells, columns)
                blocks.append(Block(rows, used, levels))
                self._find_totals(1, used, rows, panel.cells[used])
        row_paths = Paths(
            np.hstack(row_ids) if len(row_ids) > 1 else row_ids[0], _stacked(row_cells)
        )
        return row_paths, _column_paths(panels, height, width), blocks

    def form(self) -> tuple[Paths, Paths, list[Block]]:
        """Read each cell's headers; totals are looked for among the rows of each inner table."""
        row_paths, column_paths, blocks = form_paths(self.draft)
        headed = [block for block in blocks if column_paths.at(block.rows[0], block.columns[0])]
        tables: dict[int, list[Block]] = {}
        for block in headed:
            top = max(self.values.sheet.rows[column_paths.at(block.rows[0], block.columns[0])])
            tables.setdefault(top, []).append(block)
        for parts in tables.values():
            rows, columns = (
                np.unique(np.concatenate(side))
                for side in zip(*(b[:2] for b in parts), strict=True)
            )
            self._find_totals(0, rows, columns, row_paths.cells[row_paths.ids[rows, columns[-1]]])
        return row_paths, column_paths, blocks

    def _rows(self, stub: Stub, columns: Ints) -> tuple[Ints, tuple[int, ...]]:
        """Find totals, which shape the hierarchy, then the parents that are totals too."""
        if not len(stub.rows):
            return stub.cells, tuple(stub.stubs.tolist())
        labels = beside(stub.section_totals(), stub.cells)
        finder = self._finder(0, stub.rows, columns, labels, stub.groups)
        parents = stub.parents(finder.totals())
        families = stub.families(parents)
        finder.check_parents(families)
        self._enter(finder, columns, families)
        return stub.paths(parents, finder.totals())

    def _find_totals(self, axis: int, places: Ints, across: Ints, labels: Ints) -> None:
        if len(places) > 1 and len(across):
            labels = beside(np.full(len(places), -1), labels)
            self._enter(self._finder(axis, places, across, labels, 0 * places), across, {})

    def _finder(
        self, axis: int, places: Ints, across: Ints, labels: Ints, groups: Ints
    ) -> TotalFinder:
        """Look for totals among some lines. The first level of `labels` is for their sections."""
        values, sheet = self.values, self.values.sheet
        innermost = labels.shape[1] - 1 - (labels[:, ::-1] >= 0).argmax(1)
        leaves = labels[np.arange(len(places)), innermost]
        is_bold = np.array([style.bold for style in sheet.styles])[sheet.style_ids[leaves]]
        is_blank = leaves < 0
        for outer in labels.T[1:-1]:
            if not is_per_row(values, outer):
                groups = groups + is_new(label_keys(values, outer)).cumsum()
        lines = SummedLines(
            axis=axis,
            places=places,
            cells=(self.data.T if axis else self.data)[places][:, across],
            cues=np.bitwise_or.reduce(label_cues(values, labels), 1),
            chances=self.draft.total_chances[axis][places],
            stands_out=_if_rare(is_bold, 0.5) | _if_rare(is_blank, 0.3),
            groups=groups,
            leaves=label_keys(values, leaves),
        )
        finder = TotalFinder(values, lines)
        finder.find()
        return finder

    def _enter(self, finder: TotalFinder, across: Ints, families: dict[int, Ints]) -> None:
        axis, origin = finder.lines.axis, self.draft.range
        for area, is_total in self.hint.totals:
            if (area.height > area.width) == axis:
                for place in range(area[axis], area[axis + 2]):
                    finder.override(place - origin[axis], is_total)
        places = finder.lines.places
        children = {int(places[head]): places[lines] for head, lines in families.items()}
        others = [places[lines] for lines in finder.other_breakdowns]
        self.accounts.enter(axis, across, finder.totals(), children, others)


def _if_rare(flags: Bools, share: float) -> Bools:
    return flags & (np.count_nonzero(flags) < share * len(flags))


def _used_columns(body: Ints, headers: Ints, columns: Ints) -> Ints:
    """Leave out the spacer columns, and those that only widen the merged cells before them."""
    cells = np.concatenate([headers.T, body])
    used: Ints = columns[((cells >= 0) & is_new(cells))[:, columns].any(0)]
    return used


def _column_paths(panels: Sequence[Panel], height: int, width: int) -> Paths:
    ids = np.arange(width, dtype=np.int32)[None]
    if len(panels) > 1:
        sizes = [panel.stop - panel.start for panel in panels]
        ids = ids + width * np.repeat(np.arange(len(panels), dtype=np.int32), sizes)[:, None]
    return Paths(np.broadcast_to(ids, (height, width)), _stacked([panel.cells for panel in panels]))


def _stacked(matrices: Sequence[Ints]) -> Ints:
    """Stack matrices of paths, filling the shallower ones out with unused levels."""
    stacked = np.full((sum(map(len, matrices)), max(m.shape[1] for m in matrices)), -1, np.int32)
    start = 0
    for matrix in matrices:
        stacked[start : start + len(matrix), : matrix.shape[1]] = matrix
        start += len(matrix)
    return stacked
