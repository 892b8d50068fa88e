"""The fields of records, as lists and forms show them."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cellsense.training.generator.author import Author
from cellsense.training.generator.figures import (
    BLANK,
    Measure,
    Notation,
    Written,
    draw_date,
    draw_measure,
)
from cellsense.training.generator.headings import categories, index_set, measure_heading


class Field(NamedTuple):
    """A named run of values, one for each record."""

    name: str
    values: list[Written]
    measure: Measure | None = None
    is_serial: bool = False
    is_index: bool = False  # crossed with the other keys, as in tidy data
    is_total: bool = False

    def sum(self, records: range) -> float:
        """Add up some of the numbers."""
        values = (self.values[record].value for record in records)
        return sum(value for value in values if isinstance(value, int | float))


def texts(name: str, values: Sequence[str]) -> Field:
    """Make a field of text."""
    return Field(name, [Written(text, text) for text in values])


class Fields:
    """Invents the fields of `count` records. `author` names them, and `content` fills them."""

    def __init__(self, author: Author, content: Author, count: int) -> None:
        self._author, self._content, self._count = author, content, count
        self.notation = Notation(author)

    def any(self, numeric: float = 0.35) -> Field:
        """Draw a field, which is a measure with at least the probability `numeric`."""
        author = self._author
        if author.chance(numeric):
            heading = measure_heading(author, with_unit=author.chance(0.25))
            return self.numbers(heading.text, heading.measure or draw_measure(author))
        if author.chance(0.15):
            return self.category()
        names, phrases = author.pick(author.words.fields)
        name, kind = author.pick(names), phrases[0].removeprefix("=")
        if kind == phrases[0]:
            return self.phrases(name, phrases)
        if kind == "date":
            return self.dates(name)
        return self.numbers(name, draw_measure(author, kind))

    def phrases(self, name: str, phrases: Sequence[str]) -> Field:
        """Draw texts; those that are all digits may be stored as numbers."""
        content = self._content
        if all("{" in phrase or "#" in phrase for phrase in phrases):
            phrases = [self._author.pick(phrases)]
        drawn = (content.fill(content.pick(phrases)) for _ in range(self._count))
        return Field(name, [self.notation.label(text) for text in drawn])

    def key(self) -> Field:
        """Draw a field that names each record."""
        names, phrases = self._author.pick(self._author.words.keys)
        return self.phrases(self._author.pick(names), phrases)

    def category(self, *, grouped: bool = False) -> Field:
        """Draw members of a classification, in runs if `grouped`."""
        name, headings, _ = categories(self._author, self._author.size(2, 5))
        drawn = [self._content.pick(headings) for _ in range(self._count)]
        if grouped:
            drawn.sort(key=headings.index)
        return texts(name, [heading.text for heading in drawn])

    def crossed(self, count: int) -> list[Field]:
        """Draw keys that run through their combinations, the last one fastest."""
        fields, stride = [], 1
        for at in range(count):
            size = -(-self._count // stride) if at == count - 1 else self._author.between(2, 4)
            name, headings, _ = index_set(self._author, size, time=0.3)
            drawn = (headings[n // stride % len(headings)].text for n in range(self._count))
            fields.append(Field(name, list(map(self.notation.label, drawn)), is_index=True))
            stride *= len(headings)
        return fields[::-1]

    def readings(self, count: int) -> list[Field]:
        """Draw what an instrument logs: a steadily rising quantity, then others."""
        author = self._author
        names = author.distinct(author.words.phrases["symbol"], count)
        fields = [self.numbers(name, draw_measure(author, "rate")) for name in names]
        step, rising = (
            author.pick((0.001, 0.01, 0.05, 0.1, 0.25, 2.5)),
            draw_measure(author, "rate"),
        )
        steps = (
            self.notation.number(replace(rising, decimals=3), step * n) for n in range(self._count)
        )
        return [Field(author.say("scale_name"), list(steps)), *fields]

    def parts_and_total(self) -> list[Field]:
        """Draw a few measures, and then their sum."""
        author = self._author
        measure = draw_measure(author, author.pick(("count", "money")))
        names = author.distinct(
            author.words.phrases[f"measure_{measure.kind}"], author.between(3, 4)
        )
        parts = [self.numbers(name, measure) for name in names]
        sums = (sum(part.sum(range(n, n + 1)) for part in parts) for n in range(self._count))
        values = [self.notation.number(measure, amount) for amount in sums]
        return [*parts, Field(author.say("total", name=""), values, measure, is_total=True)]

    def serial(self) -> Field:
        """Number the records."""
        pattern = self._author.pick(("{}",) * 8 + ("{}.", "{:02}"))
        numbers = (self.notation.label(pattern.format(n + 1)) for n in range(self._count))
        return Field(self._author.say("serial_name"), list(numbers), is_serial=True)

    def code(self) -> Field:
        """Draw an identifier for each record."""
        pattern = self._author.pick(self._author.words.phrases["code"])
        return self.phrases(self._author.say("code_name"), [pattern])

    def dates(self, name: str, *, ordered: bool = False) -> Field:
        """Draw days, in order if asked."""
        start, span = draw_date(self._content), self._author.pick((30, 400, 4000))
        offsets = [self._content.between(0, span) for _ in range(self._count)]
        days = (start + datetime.timedelta(n) for n in (sorted(offsets) if ordered else offsets))
        return Field(name, [self.notation.date(day) for day in days])

    def numbers(self, name: str, measure: Measure) -> Field:
        """Draw the amounts of a measure."""
        gauss, spread = self._content.random.gauss, self._author.random.uniform(0.05, 0.5)
        if measure.kind == "change":
            factors = [gauss(0.1, 0.5) for _ in range(self._count)]
        else:
            factors = [10 ** gauss(-0.2, spread) for _ in range(self._count)]
        values = [self.notation.number(measure, measure.scale * factor) for factor in factors]
        return Field(name, values, measure)

    def thinned(self, field: Field) -> Field:
        """Leave some of a field's values blank, or mark them as missing."""
        share = self._author.pick((0.1, 0.3, 0.6, 0.9, 1))
        gap = self.notation.missing if field.measure and self._author.chance(0.3) else BLANK
        values = [gap if self._content.chance(share) else value for value in field.values]
        return field._replace(values=values)
