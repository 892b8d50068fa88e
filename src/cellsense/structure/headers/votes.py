"""The network's scores for one table, counted by row and by column.

Whole lines vote, so that one doubtful cell cannot break a table. Votes are taken over the window's
lines, and spread to the lines that those stand in for.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Floats, Ints, distinct, indices
from cellsense.core.cells import COLUMN_HEADER, DATA, ROLES, ROW_HEADER, SECTION, TableKind
from cellsense.core.ranges import Range
from cellsense.structure.doubts import Odds, Topic, least_sure
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window

_BLANK_VOTE = 0.15
_CLEAR = 0.8
_KINDS = tuple(TableKind)
# The share of cells that have to go clearly against their lines for a table to be read as a form.
_DISSENT = {
    TableKind.VERTICAL: 0.25,
    TableKind.HORIZONTAL: 0.12,
    TableKind.HIERARCHICAL: 0.12,
    TableKind.COMPLEX: 0.02,
}


class Votes:
    """What the network says of the table at `area`. Results are by slot, row or column."""

    def __init__(self, window: Window, scores: Scores, area: Range) -> None:
        (rows, self._row_of), (columns, self._column_of) = (
            distinct(sample.places(np.arange(area[axis], area[axis + 2])))
            for axis, sample in enumerate((window.rows, window.columns))
        )
        cells = window.grid.take(rows, 0).take(columns, 1)
        self.scores = Scores.split(_pooled(scores.joined.take(rows, 0).take(columns, 1), cells))
        self._filled = cells >= 0
        weights = np.where(self._filled, np.float32(1), np.float32(_BLANK_VOTE))[..., None]
        self._shares = [weights / weights.sum(axis, keepdims=True) for axis in (0, 1)]
        self.kind = _KINDS[self._mean(self.scores.kinds, 0).sum(0).argmax()]
        self._chances = self.scores.zones[..., : len(ROLES)] + 1e-9
        self._chances /= self._chances.sum(-1, keepdims=True)

        self._rows = self._mean(self._chances, 1)
        # Which rows of the body are sections is left to the relation network.
        self._rows[:, DATA] += self._rows[:, ROW_HEADER] + self._rows[:, SECTION]
        self._rows[:, ROW_HEADER] = self._rows[:, SECTION] = 0
        self.first_as_header = float(self._rows[0, COLUMN_HEADER])
        # Taking a record for a header loses it, so a header inside the body, or under one that
        # already names every column, has to be a clear one.
        is_late = np.logical_or.accumulate((self._rows.argmax(1) == DATA) & self._filled.any(1))
        is_late[1:] |= len(set(cells[0].tolist()) - {-1}) == len(columns)
        self._rows[is_late & (self._rows[:, COLUMN_HEADER] < _CLEAR), COLUMN_HEADER] = 0
        self._is_body = self._rows.argmax(1) == DATA
        in_body = self._mean(self._chances * (self._is_body + 1e-3)[:, None, None], 0)
        self._stubs = in_body[:, ROW_HEADER] / (in_body[:, ROW_HEADER] + in_body[:, DATA])

    def row_roles(self) -> Ints:
        """Give each row's role: COLUMN_HEADER, or DATA for a row of the body."""
        roles: Ints = self._rows.argmax(1).astype(np.int8)[self._row_of]
        return roles

    def stub_chances(self) -> Floats:
        """Give each column's chance of holding row headers."""
        return np.take(self._stubs, self._column_of)

    def best(self, chances: Floats) -> Ints:
        """Give each slot's likeliest label under one of `scores`."""
        return self._spread(chances.argmax(-1).astype(np.int8))

    def chances_of(self, roles: Ints) -> Floats:
        """Give the chance of the role that each slot was given."""
        by_role = self._chances.astype(np.float16).transpose(2, 0, 1)
        by_role[[DATA, ROW_HEADER]] += by_role[SECTION]
        chances = self._spread(by_role[DATA])
        for role in indices(np.bincount(roles[roles != DATA])).tolist():
            np.copyto(chances, self._spread(by_role[role]), where=roles == role)
        return chances

    def form_roles(self, by_lines: Ints) -> Ints | None:
        """Give each slot its own likeliest role, if roles here do not run in lines."""
        own, sureness = self._chances.argmax(-1), self._chances.max(-1)
        is_stub = self._is_body[:, None] & (self._stubs > 0.5)
        is_odd = own != np.where(is_stub, ROW_HEADER, self._rows.argmax(1)[:, None])
        is_odd &= own != SECTION
        if self.kind != TableKind.COMPLEX and not (is_odd & (sureness > 0.85)).any():
            return None
        filled, own = self._spread(self._filled), self._spread(own)
        dissent = self._spread(is_odd & (sureness > 0.85)) & (own != by_lines) & filled
        # Lines may also be clear where the roles are not a table's, as in a row of keys and values.
        dissent |= (
            self._spread(~is_odd & is_stub & (sureness > 0.85))
            & (by_lines == DATA)
            & filled
            & (self.kind == TableKind.COMPLEX)
        )
        if dissent.sum() <= _DISSENT[self.kind] * filled.sum() or DATA not in own[filled]:
            return None
        return np.where(self._spread(sureness) > 0.5, own, by_lines).astype(np.int8)

    def odds(self, *, is_regular: bool) -> tuple[Odds, ...]:
        """Give the chance of the least sure row and column; in a form, of all its cells."""
        if not is_regular:
            return (Odds(Topic.FORM, float(self._chances.max(-1)[self._filled].mean() ** 4)),)
        rows = np.where(self._filled.any(1), self._rows.max(1), 1)[self._row_of]
        columns = np.where(self._filled.any(0), np.maximum(self._stubs, 1 - self._stubs), 1)
        columns = columns[self._column_of]
        return (
            least_sure(Topic.HEADER_ROWS, rows, np.arange(len(rows)), 0),
            least_sure(Topic.HEADER_COLUMNS, columns, len(rows) - 1, np.arange(len(columns))),
        )

    def _spread(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.take(self._column_of, 1).take(self._row_of, 0)

    def _mean(self, chances: Floats, axis: int) -> Floats:
        means: Floats = (chances * self._shares[axis]).sum(axis)
        return means


def _pooled(chances: Floats, cells: Ints) -> Floats:
    """Give every slot of a merged cell the mean of their scores."""
    filled = cells >= 0
    used, groups = distinct(cells[filled])
    if len(used) < len(groups):
        sizes = np.bincount(groups)
        sums = np.add.reduceat(
            chances[filled][groups.argsort(kind="stable")], sizes.cumsum() - sizes
        )
        chances[filled] = (sums / sizes[:, None])[groups]
    return chances
