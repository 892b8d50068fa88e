"""Makes new questions from people's own, which keep their wording but cannot be learnt by heart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import DATA
from cellsense.questions.network.programs import RANKINGS, Operation, Program
from cellsense.training.answers.facts import Asked, Facts
from cellsense.training.answers.generation import Generated
from cellsense.training.answers.phrasing import trimmed

_LONGEST_JOINED = 90  # in characters of each question


class Variations(Facts):
    """Varies the questions of one table."""

    def of(self, questions: Sequence[Generated], count: int) -> Iterator[Generated]:
        """Give up to `count` variations of each question."""
        seen = {question.text for question in questions}
        for question in list(questions) * count:
            text, answers, _ = question
            for _ in range(self.rng.choice((1, 1, 2))):
                text, answers = self._swapped(text, answers) or (text, answers)
            if self.rng.random() < 0.25:
                text, answers = self._joined(text, answers, questions) or (text, answers)
            if text in seen or self.rng.random() < 0.2:
                text = self.speaker.reworded(text)
            if text not in seen:
                seen.add(text)
                yield Generated(text, answers)

    def _joined(self, text: str, answers: list[Program], questions: Sequence[Generated]) -> Asked:
        """Ask two lookups at once."""
        other = self.rng.choice(questions)
        first, second = answers[0], other.answers[0]
        slots = np.union1d(first.slots, second.slots)
        if (
            not first.operation == second.operation == Operation.LOOKUP
            or max(len(text), len(other.text)) > _LONGEST_JOINED
            or len(slots) < len(first.slots) + len(second.slots)
        ):
            return None
        joined = self.speaker.write("two", a=text.rstrip("?？。. "), b=other.text)
        return joined, [Program(Operation.LOOKUP, slots)]

    def _swapped(self, text: str, answers: list[Program]) -> Asked:
        """Put another header in the place of one that the question spells out."""
        program, labels, folded = answers[0], self.view.texts.labels, text.lower()
        is_ranking = program.operation in RANKINGS
        slots = np.concatenate([program.slots, program.others[: 0 if is_ranking else None]])
        if program.operation == Operation.NEGATE or (self.view.roles.flat[slots] != DATA).any():
            return None
        said = {t: trimmed(labels[t]).lower() for t in np.unique(self._paths[slots]).tolist() if t}
        spelt = [
            header
            for header, label in said.items()
            if len(label) > 1
            and folded.count(label) == 1 == sum(label in other for other in said.values())
        ]
        if not spelt:
            return None
        header = self.rng.choice(spelt)
        row, level = np.argwhere(self._paths[slots] == header)[0].tolist()
        rivals = self._paths[self._differing(slots[row], level), level].tolist()
        rivals = [t for t in rivals if t and t not in said and labels[t].lower() not in folded]
        if not rivals:
            return None
        rival = self.rng.choice(rivals)
        if (moved := self._moved(slots, level, header, rival)) is None:
            return None
        count = len(program.slots)
        others = program.others if is_ranking else moved[count:]
        headers = self.view.linked_cells.reshape(self.view.cells.size, -1)[moved]
        if is_ranking and not (headers == self.view.cells.flat[others][:, None]).any(1).all():
            return None
        start = folded.index(said[header])
        text = text[:start] + self.speaker.say(labels[rival]) + text[start + len(said[header]) :]
        return text, [replace(program, slots=moved[:count], others=others)]

    def _moved(self, slots: Ints, level: int, header: int, rival: int) -> Ints | None:
        """Move the slots that are under one header to a rival; None if it lacks one of them."""
        moved = slots.copy()
        for position in np.flatnonzero(self._paths[slots, level] == header).tolist():
            options = self._differing(slots[position], level)
            options = options[self._paths[options, level] == rival]
            if len(options) != 1:
                return None
            moved[position] = options[0]
        return moved if len(np.unique(moved)) == len(np.unique(slots)) else None
