"""Turns the network's scores into the likeliest programs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.arrays import Floats, Ints
from cellsense.cells import Value
from cellsense.questions import programs
from cellsense.questions.programs import Operation, Program, Result
from cellsense.questions.shortlist import Shortlist
from cellsense.questions.view import View

SIZE_WEIGHT = 0.5  # of the network's guess at a lookup's size, against its scores of the cells
_OPERATIONS_TRIED = 4
_NEGLIGIBLE = 0.02  # an operation this unlikely, next to the best answer so far, is not tried
_RIVAL_MARGIN = 1.5  # a ranking with no clear rivals takes those within this score of its best
_UNCLEAR = 0.2  # the chance that a choice is right if it could not be extended to all rows
_EXTREMES = Operation.MAXIMUM, Operation.MINIMUM, *programs.RANKINGS[:2]


class Scores(NamedTuple):
    """The network's outputs. All but `odds` are log probabilities."""

    odds: Floats  # [rows, columns, uses]: log odds
    operations: Floats
    sizes: Floats
    places: Floats


class Guess(NamedTuple):
    """A possible answer."""

    operation: Operation
    result: Result
    probability: float

    @property
    def public_name(self) -> str:
        """The operation as users see it."""
        return "difference" if self.operation == Operation.RANGE else self.operation.value


class Decoder:
    """Reads the scores of one view. Each cell is chosen on its own, given that at least one is."""

    def __init__(self, view: View, scores: Scores, shortlists: Sequence[Shortlist] = ()) -> None:
        self.view, self.scores, self.shortlists = view, scores, shortlists
        self._odds = scores.odds.reshape(-1, len(programs.USES)).astype(np.float64)

    def guesses(self) -> list[Guess]:
        """List the answers, likeliest first. Programs that agree pool their probability."""
        found: dict[tuple[Value, ...], Guess] = {}
        for guess in sorted(self._guesses(), key=lambda guess: -guess.probability):
            key = tuple(guess.result.values)
            first = found.get(key, guess._replace(probability=0))
            found[key] = first._replace(probability=first.probability + guess.probability)
        return sorted(found.values(), key=lambda guess: -guess.probability)

    def _guesses(self) -> Iterator[Guess]:
        chances = np.exp(self.scores.operations[1:].astype(np.float64)) + 1e-30
        chances /= chances.sum()  # given that the table answers at all
        best = 0.0
        for choice in dict.fromkeys([*np.argsort(-chances)[:_OPERATIONS_TRIED].tolist(), 0]):
            if chances[choice] < _NEGLIGIBLE * best:
                return
            operation = programs.OPERATIONS[choice + 1]
            program, chance = self._program(operation)
            if result := programs.execute(program, self.view.quantities):
                best = max(best, chances[choice] * chance)
                yield Guess(operation, result, float(chances[choice] * chance))

    def _program(self, operation: Operation) -> tuple[Program, float]:
        place = int(self.scores.places.argmax()) if operation in programs.RANKED else 0
        use, *other = programs.uses(operation)
        chosen, chance = self._choose(use, operation)
        slots, is_clear = self._spread(chosen)
        others = slots[:0]
        if operation in programs.BINARY:
            second, second_chance = self._choose(other[0], operation, unlike=chosen)
            others, is_also_clear = self._spread(second)
            chance, is_clear = chance * second_chance, is_clear and is_also_clear
        elif operation in programs.RANKINGS:
            others, label_chance = self._labels(chosen, slots)
            chance *= label_chance
        if operation in programs.RANKED:
            chance *= math.exp(self.scores.places[place])
        program = Program(operation, slots, others, programs.PLACES[place])
        return program, chance * (1 if is_clear else _UNCLEAR)

    def _choose(
        self, use: int, operation: Operation, unlike: Ints | None = None
    ) -> tuple[Ints, float]:
        """Give the likeliest set of positions in the view, and its probability."""
        view, odds = self.view, self._odds[:, use]
        order = np.argsort(-odds, stable=True)
        order = order[np.sort(np.unique(view.anchors[order], return_index=True)[1])]
        every = float(np.logaddexp(0, odds[order]).sum())
        normaliser = every + math.log(-math.expm1(-max(every, 1e-300)))
        if unlike is not None and len(unlike) == 1 and len(order) > 1 and odds[order[1]] < 0:
            order = order[order != unlike[0]]
        totals = odds[order].cumsum()
        if use == programs.SELECTED:
            sizes = self.scores.sizes[np.minimum(np.arange(len(order)), programs.SIZES - 1)]
            size = int((totals + SIZE_WEIGHT * sizes).argmax()) + 1
        else:
            size = max(int(totals.argmax()) + 1, 2 if operation == Operation.RANGE else 1)
        if operation in _EXTREMES:
            return self._rivals(order, size, operation)
        chosen = order[:size]
        return np.sort(chosen), math.exp(odds[chosen].sum() - normaliser)

    def _rivals(self, order: Ints, size: int, operation: Operation) -> tuple[Ints, float]:
        """Choose values to rank. Only the winner, and any that would beat it, must be right."""
        view, odds = self.view, self._odds[:, programs.OPERAND]
        chosen = order[:size]
        if size == 1:
            row, column = np.divmod(order, len(view.columns))
            lines = [order[line == line[0]] for line in (row, column)]
            line = max(lines, key=lambda line: odds[line[1:2]].sum() if len(line) > 1 else -np.inf)
            chosen = line[odds[line] >= odds[line[:2][-1]] - _RIVAL_MARGIN]
        keys = view.order.ravel() * (1 if operation in programs.DESCENDING else -1)
        winner = chosen[np.nan_to_num(keys[chosen], nan=-np.inf).argmax()]
        beaters = order[keys[order] > keys[winner]]
        doubt = np.logaddexp(0, -odds[winner]) + np.logaddexp(0, odds[beaters]).sum()
        return np.sort(chosen), math.exp(-doubt)

    def _spread(self, chosen: Ints) -> tuple[Ints, bool]:
        """Turn positions in the view into slots of the table, with those that they stand for."""
        width = self.view.layout.grid.shape[1]
        at, is_clear = list(np.divmod(self.view.slots.ravel()[chosen], width)), True
        for axis, shortlist in enumerate(self.shortlists):
            at[axis], at[1 - axis], is_decided = shortlist.spread(at[axis], at[1 - axis])
            is_clear &= is_decided
        return np.sort(at[0] * width + at[1]), is_clear

    def _labels(self, chosen: Ints, slots: Ints) -> tuple[Ints, float]:
        """Name each ranked value by a cell of its own line, or of its header path."""
        view = self.view
        rows, columns = np.divmod(chosen, len(view.columns))
        axis = int(len(set(columns.tolist())) > len(set(rows.tolist())))
        shown = view.slots.ravel()
        by_cell = np.full(len(shown), -30.0)
        np.maximum.at(by_cell, view.anchors, self._odds[:, programs.LABEL])

        def odds(options: Ints) -> Floats:
            positions = np.searchsorted(shown, options).clip(max=len(shown) - 1)
            return np.where(shown[positions] == options, by_cell[view.anchors[positions]], -30)

        options = self._label_options(shown[chosen], axis)
        seen = odds(options)
        if len(slots) > len(chosen):
            option = int(seen.mean(0).argmax())
            return self._label_options(slots, axis, [option])[:, 0].clip(0), _chance(
                seen.mean(0).max()
            )
        best = (seen + seen.clip(-6).mean(0) / 2).argmax(1)
        labels = options[np.arange(len(best)), best].clip(0)
        return labels, _chance(np.median(seen.max(1)))

    def _label_options(self, slots: Ints, axis: int, wanted: list[int] | None = None) -> Ints:
        layout, across = self.view.layout, (self.view.columns, self.view.rows)[axis]
        rows, columns = np.divmod(slots, layout.grid.shape[1])
        paths = (layout.row_paths, layout.column_paths)[axis]
        options = []
        for option in wanted or range(len(across) + paths.cells.shape[1]):
            if option >= len(across):
                cells = paths.cells[paths.ids[rows, columns], option - len(across)]
                options.append(np.where(cells >= 0, programs.slots_of(layout, cells), -1))
            else:
                at = (across[option], columns) if axis else (rows, across[option])
                options.append(at[0] * layout.grid.shape[1] + at[1])
        return np.stack(options, 1)


def _chance(odds: float) -> float:
    return math.exp(-np.logaddexp(0, -odds))
