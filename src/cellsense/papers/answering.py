"""RCI as the product's answer model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cellsense.papers.classifier import Classifier
from cellsense.papers.imtqa_features import imtqa_sample, number_cells
from cellsense.papers.line_texts import FORMS, TypedTable
from cellsense.papers.rci import CELL_TYPER, RCI, Query
from cellsense.papers.samples import first_slots
from cellsense.questions.model import RCI_ARCHITECTURE
from cellsense.questions.network.decoding import Guess
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Operation, Program, execute
from cellsense.questions.network.shortlist import Shortlist
from cellsense.questions.network.view import View
from cellsense.questions.ranker import Ranker

_UNREAD_LINES = 0.4  # the most confidence in an answer from a table that was not read whole


class RCIAnswerModel:
    """Looks answers up in the rows and columns that the product has shortlisted."""

    name = RCI_ARCHITECTURE
    sure_above = 0.5
    ranker: Ranker | None = None

    def __init__(self, folder: Path) -> None:
        self._rci = RCI.load(folder)
        has_typer = FORMS[self._rci.settings.form].types == "predicted"
        self._typer = Classifier.load(folder / CELL_TYPER) if has_typer else None

    def guesses(
        self, match: Match, shortlists: Sequence[Shortlist] = ()
    ) -> tuple[list[Guess], float]:
        """Give the crossings of the chosen lines, with the chance that all were judged right.

        Where the paper would give no answer, the likeliest line is taken, and is not sure.
        """
        view = match.view
        (by_axis,) = self._rci.score([Query(self._typed(view), match.question.original)])
        chosen = [(lines > 0.5) | (np.arange(len(lines)) == lines.argmax()) for lines in by_axis]
        lines = np.concatenate(by_axis)
        confidence = float(np.where(np.concatenate(chosen), lines, 1 - lines).prod())
        if any(shortlist.classes is not None for shortlist in shortlists):
            confidence *= _UNREAD_LINES
        program = Program(Operation.LOOKUP, view.slots[np.ix_(*chosen)].ravel())
        result = execute(program, view.quantities)
        assert result is not None  # a lookup cannot fail
        return [Guess(Operation.LOOKUP, result, confidence)], 0.0

    def _typed(self, view: View) -> TypedTable:
        cell_ids, texts = number_cells(view.layout.values, view.cells)
        types = view.layout.header_types[view.where][first_slots(cell_ids)]
        if self._typer:
            (types,) = self._typer.label([imtqa_sample(cell_ids, texts)])["header_type"]
        return TypedTable(cell_ids, texts, types)
