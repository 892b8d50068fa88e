"""Turns the network's scores into the likeliest programs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER, Value
from cellsense.questions.network import programs
from cellsense.questions.network.cues import FALL, RISE
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Operation, Program, Result
from cellsense.questions.network.rankings import Contests
from cellsense.questions.network.shortlist import Shortlist

SIZE_WEIGHT = 0.5  # of the network's guess at a lookup's size, against its scores of the cells
_OPERATIONS_TRIED = 4
_NEGLIGIBLE = 0.02  # an operation this unlikely, next to the best answer so far, is not tried
_OUT_OF_LINE = 2.5  # in log odds, against two operands that share neither row nor column
_YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])")
_UNCLEAR = 0.2  # the chance that a choice is right if it could not be extended to all rows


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

    def __init__(self, match: Match, scores: Scores, shortlists: Sequence[Shortlist] = ()) -> None:
        self.view, self.scores, self.shortlists = match.view, scores, shortlists
        cues = (match.question.cues & ~match.present.any(0)).max(1)
        self._asks_fall = cues[FALL] and not cues[RISE]
        self._odds = scores.odds.astype(np.float64).reshape(-1, len(programs.USES))

    def guesses(self) -> list[Guess]:
        """List the answers, likeliest first. Programs that agree pool their probability."""
        found: dict[tuple[Value, ...], Guess] = {}
        for guess in sorted(self._guesses(), key=lambda guess: -guess.probability):
            key = tuple(guess.result.values)
            first = found.get(key, guess._replace(probability=0))
            # A value that the table states is better proof than the same one computed.
            shown = guess if guess.operation == Operation.LOOKUP != first.operation else first
            found[key] = shown._replace(probability=first.probability + guess.probability)
        return sorted(found.values(), key=lambda guess: -guess.probability)

    def _guesses(self) -> Iterator[Guess]:
        chances = np.exp(self.scores.operations[1:].astype(np.float64)) + 1e-30
        chances /= chances.sum()  # given that the table answers at all
        best = 0.0
        for choice in dict.fromkeys([*np.argsort(-chances)[:_OPERATIONS_TRIED].tolist(), 0]):
            if chances[choice] < _NEGLIGIBLE * best:
                return
            operation = programs.OPERATIONS[choice + 1]
            for program, chance in self._programs(operation):
                is_worth_it = chances[choice] * chance >= _NEGLIGIBLE * best
                if is_worth_it and (result := programs.execute(program, self.view.quantities)):
                    best = max(best, chances[choice] * chance)
                    yield Guess(operation, result, float(chances[choice] * chance))

    def _programs(self, operation: Operation) -> Iterator[tuple[Program, float]]:
        use = programs.uses(operation)[0]
        place = int(self.scores.places.argmax()) if operation in programs.RANKED else 0
        prior = math.exp(self.scores.places[place]) if operation in programs.RANKED else 1
        if operation in programs.BINARY:
            *sides, chance = self._pair()
            if self._asks_fall and self._year(sides[0]) > self._year(sides[1]):
                # A fall is the earlier value less the later, whichever the question names first.
                sides = sides[::-1] if operation == Operation.DIFFERENCE else sides
                operation = (
                    Operation.PERCENT_FALL if operation == Operation.PERCENT_CHANGE else operation
                )
            (first, first_chance), (second, second_chance) = map(self._spread, sides)
            yield Program(operation, first, second), chance * first_chance * second_chance
        elif operation in programs.RANKED and operation != Operation.MOST_COMMON:
            contests = Contests(self.view, self._odds)
            for contest in contests.likeliest(operation, self._order(self._odds[:, use])[0]):
                slots, chance = self._spread(contest.rivals)
                labels = (
                    contests.labels(contest, slots) if operation in programs.RANKINGS else slots
                )
                program = Program(operation, slots, labels, programs.PLACES[place])
                yield program, prior * contest.chance * chance
        else:
            odds: Floats = self._odds[:, use]
            odds = self._by_line(odds) if operation == Operation.COUNT else odds
            least = 1 + (operation == Operation.RANGE)
            is_selection = use == programs.SELECTED
            for chosen, chance in (
                self._selections() if is_selection else [self._operands(odds, least)]
            ):
                slots, spread_chance = self._spread(chosen)
                program = Program(operation, slots, places=programs.PLACES[place])
                yield program, prior * chance * spread_chance

    def _year(self, positions: Ints) -> str:
        """Give the latest year in the headers of some positions, or an empty text."""
        texts = self.view.links.reshape(self.view.cells.size, -1)[positions, 1:].ravel().tolist()
        years = _YEAR.findall(" ".join(self.view.texts.labels[text] for text in texts))
        return max(years, default="")

    def _by_line(self, odds: Floats) -> Floats:
        """Move each row's chances into one column, or the reverse: a count may use any field."""
        chances = np.exp(-np.logaddexp(0, -odds)).reshape(self.view.cells.shape)
        axis = int(chances.sum(1).max() > chances.sum(0).max())
        anchors = self.view.anchors.reshape(chances.shape)
        chances, anchors, roles = (
            np.moveaxis(a, axis, 0) for a in (chances, anchors, self.view.roles)
        )
        field = chances.sum(0).argmax()
        is_record = roles[:, field] != (COLUMN_HEADER, ROW_HEADER)[axis]
        if len(np.unique(anchors[is_record, field])) < is_record.sum():
            return odds  # merged cells are what is counted
        pooled = np.where(is_record, chances.sum(1), chances[:, field]).clip(1e-9, 0.998)
        moved = np.full(chances.shape, -30.0)
        moved[:, field] = np.log(pooled / (1 - pooled))
        return np.moveaxis(moved, 0, axis).ravel()

    def _order(self, odds: Floats) -> tuple[Ints, Floats]:
        """Give each cell's best position, best first, and the log probability of each first few."""
        order = np.argsort(-odds, stable=True)
        order = order[np.sort(np.unique(self.view.anchors[order], return_index=True)[1])]
        every = float(np.logaddexp(0, odds[order]).sum())
        return order, odds[order].cumsum() - every - math.log(-math.expm1(-max(every, 1e-300)))

    def _operands(self, odds: Floats, least: int = 1) -> tuple[Ints, float]:
        """Give the likeliest set of positions, and its probability."""
        order, totals = self._order(odds)
        size = min(max(int(totals.argmax()) + 1, least), len(order))
        return np.sort(order[:size]), math.exp(totals[size - 1] / set_weight(size))

    def _selections(self) -> Iterator[tuple[Ints, float]]:
        """Give the likeliest set of positions for a lookup, and a single cell's runner-up."""
        odds = self._odds[:, programs.SELECTED]
        order, totals = self._order(odds)
        # The guess at the size rescales the chance of each size, and leaves the rest as it is.
        by_size = _size_chances(odds[order])
        wanted = by_size ** (1 - SIZE_WEIGHT) * np.exp(SIZE_WEIGHT * self.scores.sizes)
        gains = np.log(wanted / wanted.sum() / by_size + 1e-300)
        totals += gains[np.minimum(np.arange(len(order)), programs.SIZES - 1)]
        size = int(totals.argmax()) + 1
        yield np.sort(order[:size]), math.exp(totals[size - 1])
        if size == 1 < len(order):
            yield order[1:2], math.exp(totals[0] + odds[order[1]] - odds[order[0]])

    def _pair(self) -> tuple[Ints, Ints, float]:
        """Choose the two sides of an operation. Two single cells differ, and tend to be in line."""
        sides = self._odds[:, programs.FIRST], self._odds[:, programs.SECOND]
        (first, chance), (second, other) = map(self._operands, sides)
        if len(first) > 1 or len(second) > 1:
            return first, second, chance * other
        firsts, seconds = (self._order(odds)[0][:8] for odds in sides)
        a, b = (np.divmod(side, len(self.view.columns)) for side in (firsts[:, None], seconds))
        odds = sides[0][firsts, None] + sides[1][seconds]
        top = odds.max()
        odds = (
            odds
            - _OUT_OF_LINE * ((a[0] == b[0]) == (a[1] == b[1]))
            - 20 * (firsts[:, None] == seconds)
        )
        i, j = np.unravel_index(odds.argmax(), odds.shape)
        return firsts[[i]], seconds[[j]], chance * other * math.exp(odds.max() - top)

    def _spread(self, chosen: Ints) -> tuple[Ints, float]:
        """Give the slots that positions stand for, and the chance that none is missed."""
        width = self.view.layout.grid.shape[1]
        at, is_clear = list(np.divmod(self.view.slots.ravel()[chosen], width)), True
        for axis, shortlist in enumerate(self.shortlists):
            at[axis], at[1 - axis], is_decided = shortlist.spread(at[axis], at[1 - axis])
            is_clear &= is_decided
        return np.sort(at[0] * width + at[1]), 1 if is_clear else _UNCLEAR


def set_weight(size: int) -> float:
    """Give what a set's log probability is divided by, since a long list is one decision."""
    return math.sqrt(max(size / 3, 1))


def _size_chances(odds: Floats) -> Floats:
    """Give the chance that 1, 2, ... or `SIZES` and more cells are chosen; `odds` is best first."""
    counts = [1.0] + [0.0] * programs.SIZES
    for chance in np.exp(-np.logaddexp(0, -odds[:24])).tolist():
        counts[-1] += counts[-2] * chance
        for size in range(programs.SIZES - 1, -1, -1):
            counts[size] = counts[size] * (1 - chance) + (counts[size - 1] * chance if size else 0)
    by_size: Floats = np.array(counts[1:]) / sum(counts[1:]) + 1e-12
    return by_size
