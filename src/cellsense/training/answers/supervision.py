"""Turns what each source says of an answer into the programs that the network should write."""

from __future__ import annotations

import math
from itertools import islice, product

import numpy as np

from cellsense.questions.network.programs import RANKINGS, Operation, Program
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import View
from cellsense.training.answers.search import Search, read_number
from cellsense.training.answers.sets import Posed


def explain(source: str, posed: Posed, question: Question, view: View) -> list[Program]:
    """List the programs that answer a question on a whole view; none if it is beyond them."""
    height, width = view.cells.shape
    cells, linked = (
        sorted(
            {row * width + column for row, column in positions if row < height and column < width}
        )
        for positions in (posed.cells, posed.linked)
    )
    slots = np.array(cells, np.intp)
    if posed.operation == Operation.LOOKUP:
        return [Program(Operation.LOOKUP, slots)] if cells else []
    if not posed.answers:
        return []
    search = Search(view, question, posed.answers, linked)
    if source == "wtq":
        return _on_list(search)
    if source == "tatqa":
        return _from_operands(search, posed) if posed.operands else _on_statement(search)
    if not cells:
        return []
    lookup = Program(Operation.LOOKUP, slots)
    if posed.operation:
        return search.header_rankings(posed.operation, cells[0]) or [lookup]
    return search.arithmetic(slots) or list(filter(search.gives_answer, [lookup]))


def _on_list(search: Search) -> list[Program]:
    if found := search.record_programs():
        return found
    # A cell that holds the answer of a ranking or a difference may hold it by chance.
    is_computed = any(map(search.cues, (*RANKINGS[:2], Operation.RANGE, Operation.DIFFERENCE)))
    is_small = abs(read_number(search.answers[0])) < 30
    if is_computed or (is_small and search.cues(Operation.COUNT) and not search.names_a_cell()):
        return []
    return search.lookups()


def _on_statement(search: Search) -> list[Program]:
    for operation in filter(search.cues, RANKINGS[:2]):
        for label in search.holding(search.answers[0]).tolist():
            if found := search.header_rankings(operation, label):
                return found
    return search.lookups()


def _from_operands(search: Search, posed: Posed) -> list[Program]:
    sizes = np.abs(search.view.amounts).ravel()
    options = [
        search.best_supported(
            np.flatnonzero(np.isclose(sizes, number) | np.isclose(sizes, number / 100))
        )
        for number in map(read_number, posed.operands)
    ]
    if len(options) > 6 or math.prod(map(len, options)) > 16:
        return []
    found = (p for slots in product(*options) for p in search.arithmetic(np.unique(slots)))
    return list(islice(found, 6))
