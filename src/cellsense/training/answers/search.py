"""Finds the programs that give a known answer, for question sets that label no program."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, SECTION, Value
from cellsense.questions.network import programs
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Operation, Program
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import LEVELS, View
from cellsense.text import lexicon

_ALTERNATIVES = 6
_NAMED = 0.75  # the share of a text that a question must hold to name it
_NUMBER = re.compile(
    rf"[$€£]? ?(\(|-)?[$€£]? ?({lexicon.NUMERAL})\)? ?(?:%|million|billion|thousand)?\)?"
)
_HIGH = r"most|more|highe|large|great|bigge|longe|talle|\btop\b|best|maxim|late(st|r)|heavie|newe"
_LOW = r"least|less|lowe|smalle|fewe|shorte|minim|earlie"
_CUES = {
    Operation.HIGHEST: rf"{_HIGH}|olde|younge|worst|slowe",
    Operation.LOWEST: rf"{_LOW}|olde|younge|best|faste|highest rank",
    Operation.MAXIMUM: _HIGH,
    Operation.MINIMUM: _LOW,
    Operation.MOST_COMMON: "most",
    Operation.COUNT: "how many|number of|count",
    Operation.COUNT_DISTINCT: "how many|number of",
    Operation.SUM: "total|sum|combined|together|in all",
    Operation.AVERAGE: "average|mean",
    Operation.RANGE: "differen|gap|range",
    Operation.DIFFERENCE: r"how (many|much) \w+(er|ore|ess)\b",
}
_ORDINALS = {"second": (1, 2), "2nd": (1, 2), "third": (2, 3), "3rd": (2, 3)}


def read_number(answer: str) -> float:
    """Read a published answer as a number, or NaN."""
    match = _NUMBER.fullmatch(answer.strip().replace("−", "-"))
    return float(match[2].replace(",", "")) * (-1 if match[1] else 1) if match else math.nan


def are_answers(values: Sequence[Value], answers: Sequence[str]) -> bool:
    """Say whether values are the published answers, in any order."""
    is_found = (any(_is_answer(value, answer) for value in values) for answer in answers)
    return len(values) == len(answers) and all(is_found)


def _is_answer(value: Value, answer: str) -> bool:
    if not isinstance(value, int | float):
        return lexicon.split(str(value)) == lexicon.split(answer)
    number, decimals = read_number(answer), len(answer.partition(".")[2])
    # Answers are published rounded, and percentages as 18.5.
    slack = 0.51 * 10.0**-decimals if decimals else 1e-9
    return any(abs(value * scale - number) <= slack for scale in (1, 100))


class Search:
    """One question on a whole table, with its published answers."""

    def __init__(
        self, view: View, question: Question, answers: Sequence[str], linked: Sequence[int] = ()
    ) -> None:
        """`linked` lists the slots that the set's authors say the question refers to."""
        self.view, self.question, self.answers = view, question, answers
        match = Match(question, view)
        self._named = np.zeros(len(view.texts))
        self._named[match.kept] = match.cover * (0.7 if linked else 1)
        self._named[view.links[..., 0].ravel()[list(linked)]] = 1
        self._named[0] = 0
        self._is_record = ~np.isin(view.roles, (COLUMN_HEADER, SECTION)) & ~view.layout.is_total

    def cues(self, operation: Operation) -> bool:
        """Say whether the question has a word that calls for an operation."""
        return bool(re.search(_CUES[operation], re.sub("at (least|most)", "", self.question.text)))

    def gives_answer(self, program: Program) -> bool:
        """Say whether a program gives the published answers."""
        result = programs.execute(program, self.view.quantities)
        return result is not None and are_answers(result.values, self.answers)

    def holding(self, answer: str) -> Ints:
        """Find the cells that show a text, or the same number."""
        view, units = self.view, lexicon.split(answer)
        is_same = np.array([lexicon.split(label) == units for label in view.texts.labels])
        found = (is_same[view.links[..., 0]] | (view.amounts == read_number(answer))) & (
            view.cells >= 0
        )
        return np.unique(view.anchors[found.ravel()])

    def names_a_cell(self) -> bool:
        """Say whether the question holds the whole text of a cell of the table's body."""
        return bool((self._named[self.view.links[..., 0]][self._is_record] > 0.99).any())

    def best_supported(self, slots: Ints) -> list[int]:
        """Keep the slots whose headers, and the rest of whose row, are named best."""
        named = self._named[self.view.links]
        support = named[..., 1:].sum(-1) + named[..., 0].sum(1, keepdims=True) - named[..., 0]
        scores = support.ravel()[slots]
        best: list[int] = slots[scores >= scores.max(initial=0) - 0.3].tolist()
        return best

    def lookups(self) -> list[Program]:
        """Select cells that hold the answers."""
        options = [self.best_supported(self.holding(answer)) for answer in self.answers]
        if not 0 < math.prod(map(len, options)) <= _ALTERNATIVES:
            return []
        return [Program(Operation.LOOKUP, np.unique(slots)) for slots in product(*options)]

    def arithmetic(self, operands: Ints) -> list[Program]:
        """Find the operations that give the answer from all of these slots."""
        plain = (
            [Operation.NEGATE, Operation.SUM, Operation.AVERAGE]
            if len(operands) > 1
            else [Operation.NEGATE]
        )
        cued = (Operation.MAXIMUM, Operation.MINIMUM, Operation.RANGE, Operation.COUNT)
        tried = [Program(o, operands) for o in (*plain, *filter(self.cues, cued))]
        for size in range(1, len(operands)) if len(operands) <= 6 else (1, len(operands) - 1):
            for first in map(np.array, combinations(operands.tolist(), size)):
                tried += [Program(o, first, np.setdiff1d(operands, first)) for o in programs.BINARY]
                tried.append(Program(Operation.RATIO, first, operands))
        found = list(filter(self.gives_answer, tried))
        gaps = [program for program in found if program.operation == Operation.RANGE]
        return gaps or found[:_ALTERNATIVES]

    def _places(self) -> list[tuple[int, int]]:
        if len(self.answers) > 1:
            return [places for places in programs.PLACES if places == (0, len(self.answers))]
        return [(0, 1), *(_ORDINALS[unit] for unit in self.question.units if unit in _ORDINALS)]

    def header_rankings(self, operation: Operation, label: int) -> list[Program]:
        """Find values, alike but for one header, among which the header at `label` wins."""
        text = int(self.view.links[..., 0].flat[label])
        contests = sorted(
            (contest for axis in (0, 1) for contest in self._contests(axis, text)),
            key=lambda c: -c[0],
        )
        found: list[tuple[float, Program]] = []
        for (score, slots, labels), places in product(contests[:16], self._places()):
            program = Program(operation, slots, labels, places)
            if (not found or score > found[0][0] - 0.25) and self.gives_answer(program):
                found.append((score, program))
        return [program for _, program in found[:_ALTERNATIVES]]

    def _contests(self, axis: int, text: int) -> Iterator[tuple[float, Ints, Ints]]:
        view, levels = self.view, slice(1 + axis * LEVELS, 1 + (axis + 1) * LEVELS)
        links, cells, slots, is_value = (
            np.moveaxis(array, axis, 0)
            for array in (
                view.links,
                view.linked_cells,
                view.slots,
                ~np.isnan(view.order) & (view.roles == DATA),
            )
        )
        paths = links[..., levels]
        fit = np.where(view.texts.says_total, self._named, self._named - 0.3)
        fit[0] = 0
        for line, across, level in np.argwhere((paths == text) & is_value[..., None]).tolist():
            path, rivals = paths[line, across], paths[:, across]
            is_like = (
                is_value[:, across]
                & (rivals[:, :level] == path[:level]).all(1)
                & (rivals[:, level] > 0)
            )
            is_sibling = is_like & (rivals[:, level + 1 :] == path[level + 1 :]).all(1)
            is_named = (self._named[rivals[:, level]] >= _NAMED) & (rivals[:, level] != text)
            if " or " not in self.question.text and "than" not in self.question.units:
                is_named[:] = False
            is_rival = next(
                (m for m in (is_sibling & is_named, is_like & is_named) if m.any()), is_sibling
            )
            is_rival[line] = True
            labels = programs.slots_of(view.layout, cells[is_rival, across, levels.start + level])
            yield fit[links[line, across, 1:]].sum(), slots[is_rival, across], labels

    def _filters(self) -> list[tuple[Bools, int]]:
        """List the sets of rows that the question may mean, each with the column that picks it."""
        view, question = self.view, self.question
        named = self._named[view.links]
        is_column_named = named[..., 1 + LEVELS :].max((0, 2)) > 0.3
        tests = [named[..., 0] > 0.99]
        for condition in question.comparisons + question.dates:
            meets = view.quantities.meet(condition, view.where, view.amounts)
            tests.append(meets & (is_column_named | (not math.isnan(condition.days[0]))))
        single = [
            (rows, column)
            for test in tests
            for column, rows in enumerate((test & self._is_record).T)
            if rows.any()
        ]
        both = [(a & b, column) for (a, column), (b, _) in combinations(single, 2) if (a & b).any()]
        return [*both, *single] or [(self._is_record.max(1), 0)]

    def record_programs(self) -> list[Program]:
        """Find a count, sum or ranking over rows of a plain list that the question calls for."""
        view = self.view
        is_named = self._named[view.links[..., 1 + LEVELS :]].max((0, 2)) > 0.3
        is_ordered = (~np.isnan(view.order) & self._is_record).sum(0) * 2 > self._is_record.sum(0)
        measures = np.flatnonzero(
            is_ordered & is_named if (is_ordered & is_named).any() else is_ordered
        )
        label_columns = set((self.holding(self.answers[0]) % len(view.columns)).tolist())
        tried = []
        for rows, picker in self._filters():
            counted = {*np.flatnonzero(is_named)[:2].tolist(), picker}
            tried += [
                Program(Operation.COUNT, view.slots[rows, column]) for column in sorted(counted)
            ]
            tried += [
                Program(Operation.COUNT_DISTINCT, view.slots[rows, c])
                for c in np.flatnonzero(is_named)
            ]
            tried += [Program(Operation.MOST_COMMON, view.slots[rows, c]) for c in label_columns]
            for column in measures.tolist():
                tried += self._on_measure(
                    view.slots[rows & ~np.isnan(view.order[:, column])], column, label_columns
                )
        found = [
            p for p in tried if p.slots.size and self.cues(p.operation) and self.gives_answer(p)
        ]
        counts = [program for program in found if program.operation != Operation.COUNT_DISTINCT]
        return (counts or found)[:_ALTERNATIVES]

    def _on_measure(self, rows: Ints, column: int, label_columns: set[int]) -> Iterator[Program]:
        slots = rows[:, column]
        if len(slots) == 2:
            yield Program(Operation.DIFFERENCE, slots[:1], slots[1:])
            yield Program(Operation.DIFFERENCE, slots[1:], slots[:1])
        if len(slots) >= 2:
            for operation in (
                Operation.SUM,
                Operation.AVERAGE,
                Operation.RANGE,
                Operation.MAXIMUM,
                Operation.MINIMUM,
            ):
                yield Program(operation, slots)
            for operation, label, places in product(
                programs.RANKINGS[:2], label_columns - {column}, self._places()
            ):
                yield Program(operation, slots, rows[:, label], places)
