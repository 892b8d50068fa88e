"""Answers a question from whichever of some tables holds the answer."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from cellsense.errors import CellsenseError
from cellsense.questions.answer import Answer
from cellsense.questions.candidates import Candidate
from cellsense.questions.frames.building import build_frames
from cellsense.questions.frames.frame import Cells
from cellsense.questions.guessing import Guesser
from cellsense.questions.linking.linker import Linker
from cellsense.questions.linking.parse import Parse
from cellsense.questions.linking.spelling import respell
from cellsense.questions.model import CellPicker
from cellsense.questions.network.question import MAX_UNITS
from cellsense.questions.planning.proposals import propose
from cellsense.questions.ranker import Pooled, Ranker, is_beyond_doubt, is_settled, pool
from cellsense.structure.layout import Layout
from cellsense.text.lexicon import split

_FRAMES_READ, _FRAME_MARGIN = 3, 1.5  # for one question; how many words fewer a frame may match


class Answerer:
    """Answers questions over some tables, keeping what it learns of each between questions."""

    def __init__(
        self, layouts: Sequence[Layout], *, model: CellPicker, file_name: str = ""
    ) -> None:
        self._model, self._file_name = model, file_name
        self._layouts = [layout for layout in layouts if (layout.grid >= 0).any()]

    @cached_property
    def _linkers(self) -> list[Linker]:
        return list(map(Linker, build_frames(Cells(self._layouts), self._file_name)))

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(Cells(self._layouts), self._file_name, self._model)

    @cached_property
    def suits_the_network(self) -> bool:
        """Whether the tables are forms and cross tables, and hold no records to be queried."""
        frames = [linker.frame for linker in self._linkers]
        return not any(f.is_ledger or f.refers_to_itself or len(f.layouts) > 1 for f in frames)

    def ask(self, question: str) -> Answer:
        """Give the best guess, which is sure only if it accounts for every word."""
        parse, shaky = self.parse(question)
        if (ranker := self._model.ranker) is None:
            best = Pooled([max(self.guesses(parse, shaky), key=lambda guess: guess.chance)], {})
            confidence = best.capped(best.clearest.chance)
        else:
            best, confidence = ranker.best(pool(self._candidates(ranker, parse, shaky)))
        finding, (unmatched, unused, *_) = best.clearest.find(), best.clearest.doubts
        if best.citing is not best.clearest:
            finding = finding._replace(proofs=best.citing.find().proofs)
        is_sure = confidence >= self._model.sure_above
        return Answer(
            question,
            finding,
            round(confidence, 3),
            is_sure,
            self._model.name,
            list(unmatched),
            list(unused),
        )

    def _candidates(self, ranker: Ranker, parse: Parse, shaky: frozenset[int]) -> list[Candidate]:
        """Take the route that suits the tables first, and the other only if there is doubt."""
        guesses = self.guesses(parse, shaky) if self.suits_the_network else []
        if guesses and is_beyond_doubt(guesses):
            return guesses
        plans = self.plans(parse, shaky)
        ranker.rank(plans)
        return plans if is_settled(plans) else plans + (guesses or self.guesses(parse, shaky))

    def parse(self, question: str) -> tuple[Parse, frozenset[int]]:
        """Read a question, and give the places of the words whose spelling stays in doubt."""
        if not (units := split(question)):
            raise CellsenseError("the question has no words")
        if len(units) > MAX_UNITS:
            raise CellsenseError(
                f"the question is too long: the limit is {MAX_UNITS} words or Chinese characters"
            )
        if not self._layouts:
            raise CellsenseError("there is no table to answer from")
        return respell(question, (words for linker in self._linkers for words in linker.words))

    def plans(self, parse: Parse, shaky: frozenset[int]) -> list[Candidate]:
        """Run the likely plans on the frames that match the most words."""
        linkers = self._linkers
        if len(linkers) > 1:
            ranked = sorted(
                ((linker.relevance(parse), linker) for linker in linkers), key=lambda pair: -pair[0]
            )
            linkers = [
                one for score, one in ranked[:_FRAMES_READ] if score >= ranked[0][0] - _FRAME_MARGIN
            ]
        return [plan for linker in linkers for plan in propose(linker, parse, shaky)]

    def guesses(self, parse: Parse, shaky: frozenset[int]) -> list[Candidate]:
        """Ask the cell network."""
        return list(self._guesser.candidates(parse, shaky))
