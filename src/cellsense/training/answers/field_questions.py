"""Generates questions on a few fields of one record or form, named or put in other words."""

from __future__ import annotations

from functools import reduce

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import TableKind
from cellsense.questions.network.programs import Operation, Program
from cellsense.questions.network.view import LEVELS, View
from cellsense.training.answers import attributes
from cellsense.training.answers.facts import Asked, Facts
from cellsense.training.answers.phrasing import Speaker, trimmed

_MOST_VALUES = 6  # under one field
_SHORT = 30  # a longer value is not used to name its record


class FieldQuestions(Facts):
    """One of a value's two paths names its field; the other, if it has both, names its record."""

    def __init__(self, view: View, speaker: Speaker) -> None:
        super().__init__(view, speaker)
        rows, columns = self._paths[:, :LEVELS], self._paths[:, LEVELS:]
        is_upright = view.layout.kind != TableKind.HORIZONTAL
        is_by_column = (columns[:, :1] > 0) & (is_upright | (rows[:, :1] == 0))
        self._names = np.where(is_by_column, columns, rows)[:, 0]
        self._records = np.where(is_by_column, rows, columns)
        # A group of fields, such as one machine's on a form, can be taken for a record too.
        self._groups = np.where(self._paths == self._names[:, None], 0, self._paths)
        found = {
            text: attributes.readings(trimmed(view.texts.labels[text]), speaker.language)
            for text in np.unique(self._names[self._facts]).tolist()
        }
        self._every_reading = every = [r for readings in found.values() for r in readings]
        self._readings = {t: [r for r in rs if every.count(r) == 1] for t, rs in found.items()}

    def fields(self) -> Asked:
        """Ask for one to four fields."""
        if (first := self._draw()) is None:
            return None
        records = self._groups if self.rng.random() < 0.4 else self._records
        mates = self._facts[(records[self._facts] == records[first]).all(1)]
        weights = [1 + 2 * bool(self._readings[name]) for name in self._names[mates].tolist()]
        count = self.rng.choices((1, 2, 3, 4), (42, 44, 10, 4))[0]
        picks = self.rng.choices(mates.tolist(), weights, k=count)
        picks = list({self._paths[pick].tobytes(): pick for pick in picks}.values())
        values = [self._under(list(filter(None, self._paths[pick].tolist()))) for pick in picks]
        if max(map(len, values)) > _MOST_VALUES:
            return None
        slots, record = np.unique(np.concatenate(values)), records[first].tolist()
        needed = [self._needed(pick) for pick in picks]
        subject = self._subject(
            list(dict.fromkeys(text for texts in needed for text in texts if text in record)),
            mates[~np.isin(self._names[mates], self._names[picks])],
        )
        fields = [
            list(dict.fromkeys([int(self._names[pick]), *(t for t in texts if t not in record)]))
            for pick, texts in zip(picks, needed, strict=True)
        ]
        return self._question(subject, fields), [Program(Operation.LOOKUP, slots)]

    def _subject(self, headers: list[int], others: Ints) -> str:
        """Name a record by its headers. A form is named vaguely, or by another of its values."""
        speaker, labels = self.speaker, self.view.texts.labels
        noun = attributes.noun(speaker.language, self.rng)
        if headers and self.rng.random() < 0.7:
            return self._phrase(headers)
        if others.size and self.rng.random() < (0.9 if headers else 0.6):
            other, texts = self.rng.choice(others.tolist()), self.view.links[..., 0].ravel()
            value, field = labels[texts[other]], labels[self._names[other]]
            if len(value) < _SHORT and (texts[self._facts] == texts[other]).sum() == 1:
                headers = []  # the value tells the record apart
            if len(value) < _SHORT and (self._is_number[other] or self.rng.random() < 0.3):
                noun = speaker.write("whose", s=noun, f=speaker.say(field), v=value)
            elif len(value) < _SHORT:
                noun = speaker.say(value)
        return speaker.phrase([noun, self._phrase(headers)])

    def _question(self, subject: str, fields: list[list[int]]) -> str:
        speaker = self.speaker
        if len(fields) > 1 and self.rng.random() < (0.4 if len(fields) == 2 else 0.75):
            listed = speaker.listing([self._phrase(field) for field in fields])
            return speaker.write("several", x=speaker.phrase([listed, subject]))
        parts = [self._part(subject * (at == 0), field) for at, field in enumerate(fields)]
        return reduce(lambda a, b: speaker.write("two", a=a, b=b), parts)

    def _part(self, subject: str, field: list[int]) -> str:
        speaker, readings = self.speaker, self._readings[field[0]]
        if not readings or self.rng.random() < 0.2:
            return speaker.write("lookup text", x=speaker.phrase([self._phrase(field), subject]))
        reading = self.rng.choice(readings)
        if speaker.stranger is not None:  # the question is to have no answer
            absent = attributes.any_reading(speaker.language, self.rng)
            is_new = all(absent.attribute != other.attribute for other in self._every_reading)
            if is_new and not any(map(speaker.shares_a_word, absent.attribute.names)):
                reading, speaker.stranger = absent, None
        subject = speaker.phrase([self._phrase(field[1:]), subject]) or speaker.write("pronoun")
        return reading.ask(subject, self.rng)
