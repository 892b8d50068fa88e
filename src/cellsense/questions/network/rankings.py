"""Reads the network's scores for a ranking: which values are rivals, and what names each."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.questions.network import programs
from cellsense.questions.network.programs import Operation
from cellsense.questions.network.view import View

_LINES_TRIED = 2  # along each axis
_MARGIN = 1.0  # where rivals are unclear, those within these log odds of the second best count
_NEVER = -30.0


class Contest(NamedTuple):
    """Values to rank, as positions in the view."""

    rivals: Ints
    axis: int  # 0 if they differ in their rows, 1 in their columns
    chance: float  # that they have the right winner


class Contests:
    """Judges values and their labels together, since the network scores each on its own."""

    def __init__(self, view: View, odds: Floats) -> None:
        """`odds` is [positions, uses]."""
        self.view, self._odds, self._slots = view, odds[:, programs.OPERAND], view.slots.ravel()
        self._label_odds = np.full(len(odds), _NEVER)
        np.maximum.at(self._label_odds, view.anchors, odds[:, programs.LABEL])

    def likeliest(self, operation: Operation, order: Ints) -> list[Contest]:
        """Propose a few sets of rivals. `order` has one position for each cell, best first."""
        keys = self.view.order.ravel() * (1 if operation in programs.DESCENDING else -1)
        contests, scores = [], []
        for pool, axis in self._pools(order[~np.isnan(keys[order])]):
            odds = self._odds[pool]
            if operation in programs.RANKINGS:
                labels, label_odds = self._own_labels(pool, axis)
                odds = (odds + label_odds) / 2
                if len(np.unique(labels[odds >= np.sort(odds)[-2] - _MARGIN])) < 2:
                    odds = odds - _MARGIN
            second, first = np.sort(odds)[-2:]
            scores.append(2 * (first + second) + np.maximum(np.sort(odds)[:-2], 0).sum())
            odds = odds + max(_MARGIN - second, 0)
            # Only the winner, and any value that would beat it, must be judged right.
            winner = np.where(odds >= 0, keys[pool], -np.inf).argmax()
            doubt = np.logaddexp(0, [-odds[winner], *odds[keys[pool] > keys[pool[winner]]]]).sum()
            chance = math.exp(-doubt - np.logaddexp(0, -2 - second))
            contests.append(Contest(np.sort(pool[odds >= 0]), axis, chance))
        shares = np.exp(scores - np.logaddexp.reduce(scores))
        return [
            c._replace(chance=c.chance * s)
            for c, s in zip(contests, shares, strict=True)
            if s > 0.02
        ]

    def _pools(self, order: Ints) -> Iterator[tuple[Ints, int]]:
        """Give the cells of the likeliest lines, or all cells if the choice is a whole block."""
        places = np.divmod(order, len(self.view.columns))
        rows, columns = (len(np.unique(line[self._odds[order] > 0])) for line in places)
        if min(rows, columns) > 1:
            yield order, int(columns > rows)
        for axis, across in enumerate(places[::-1]):
            for line in list(dict.fromkeys(across[:50].tolist()))[:_LINES_TRIED]:
                if (across == line).sum() > 1:
                    yield order[across == line], axis

    def labels(self, contest: Contest, slots: Ints) -> Ints:
        """Name each of `slots`: the rivals, and any in rows not shown that they stand for."""
        if len(slots) == len(contest.rivals):
            return self._own_labels(contest.rivals, contest.axis)[0]
        options = self._options(self._slots[contest.rivals], contest.axis)
        best = int(self._judge(options).mean(0).argmax())
        return self._options(slots, contest.axis, [best])[:, 0].clip(0)

    def _own_labels(self, positions: Ints, axis: int) -> tuple[Ints, Floats]:
        """Give each value's best label and its odds, leaning to the same kind of label for all."""
        options = self._options(self._slots[positions], axis)
        odds = self._judge(options)
        best = np.arange(len(odds)), (odds + odds.max(0) / 2).argmax(1)
        return options[best].clip(0), odds[best]

    def _judge(self, options: Ints) -> Floats:
        positions = np.searchsorted(self._slots, options).clip(max=len(self._slots) - 1)
        odds = self._label_odds[self.view.anchors[positions]]
        return np.where(self._slots[positions] == options, odds, _NEVER)

    def _options(self, slots: Ints, axis: int, wanted: Sequence[int] = ()) -> Ints:
        """List [slots, options] what could name a value: a cell of its line, or of its path."""
        layout, across = self.view.layout, (self.view.columns, self.view.rows)[axis]
        rows, columns = np.divmod(slots, layout.grid.shape[1])
        paths = (layout.row_paths, layout.column_paths)[axis]
        options = []
        for option in wanted or range(len(across) + paths.cells.shape[1]):
            if option >= len(across):
                cells = paths.cells[paths.ids[rows, columns], option - len(across)]
                options.append(np.where(cells >= 0, programs.slots_of(layout, cells), -1))
            else:
                row, column = (across[option], columns) if axis else (rows, across[option])
                options.append(row * layout.grid.shape[1] + column)
        return np.stack(options, 1)
