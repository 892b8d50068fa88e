"""Generates questions that pick records by conditions on any of their fields."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools
from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, SECTION, TableKind
from cellsense.core.sheet import Kind
from cellsense.questions.network.conditions import find_conditions
from cellsense.questions.network.programs import Operation, Program
from cellsense.questions.network.view import View
from cellsense.text import lexicon
from cellsense.text.periods import MONTHS
from cellsense.training.answers.facts import Asked
from cellsense.training.answers.header_questions import ranking
from cellsense.training.answers.phrasing import Speaker

_MONEY = re.compile(r"amount|cost|spen[dt]|expens|paid|sales|金额|费用|支出|销售额", re.IGNORECASE)


class _Filter(NamedTuple):
    text: str
    records: Bools
    fields: tuple[int, ...]


class RecordQuestions:
    """Each public method draws one question, or None if the table does not lend itself to it.

    Arrays are [records, fields], whichever way the table runs.
    """

    def __init__(self, view: View, speaker: Speaker) -> None:
        self.view, self.speaker, self.rng = view, speaker, speaker.rng
        self._axis = axis = int(view.layout.kind == TableKind.HORIZONTAL)
        roles, slots, totals = (
            np.moveaxis(a, axis, 0) for a in (view.roles, view.slots, view.layout.is_total)
        )
        is_header = (roles == (COLUMN_HEADER, ROW_HEADER)[axis]).any(1)
        is_value = (roles == DATA) & (view.cells.ravel()[slots] >= 0)
        is_record = ~is_header & ~(roles == SECTION).any(1) & (is_value & ~totals).any(1)
        self._slots = slots[is_record]
        self._totals = slots[~is_header & ~is_record & (is_value & totals).any(1)]
        self._texts = view.links[..., 0].ravel()[self._slots]
        self._kinds = view.quantities.kinds.ravel()[self._slots]
        heads = view.links[..., 0].ravel()[
            slots[: int(is_record.argmax())][is_header[: is_record.argmax()]]
        ]
        self._names = [
            [text for text in dict.fromkeys(column.tolist()) if text] for column in heads.T[:, ::-1]
        ]
        is_plain = len(self._slots) >= 3 and not is_header[is_record.argmax() :].any()
        self._fields = [
            field
            for field, name in enumerate(self._names)
            if is_plain and name and self._names.count(name) == 1 and self._texts[:, field].any()
        ]

    @property
    def is_list(self) -> bool:
        """Whether records have more to them than one label and some figures."""
        return bool(np.isin(self._kinds, (Kind.TEXT, Kind.DATE)).sum() > 1.5 * len(self._slots))

    def _field(self, *kinds: Kind, besides: tuple[int, ...] = ()) -> int | None:
        fields = [
            field
            for field in self._fields
            if field not in besides
            and (
                not kinds
                or 2 * np.isin(self._kinds[:, field], kinds).sum()
                > (self._kinds[:, field] >= 0).sum()
            )
        ]
        return self.rng.choice(fields) if fields else None

    def _name(self, field: int) -> str:
        name = self._names[field]
        is_clear = sum(other[:1] == name[:1] for other in self._names) == 1
        said = name[:1] if is_clear and self.rng.random() < 0.6 else name
        return self.speaker.phrase(
            [self.speaker.say(self.view.texts.labels[text]) for text in said]
        )

    def _filter(self, *, besides: tuple[int, ...], least: int = 1) -> _Filter | None:
        """Draw one condition, or two that hold together, which `least` records or more meet."""
        for _ in range(4):
            record = self.rng.randrange(len(self._slots))
            first = self._condition(record, besides)
            if first and first.records.sum() > least and self.rng.random() < 0.35:
                second = self._condition(record, besides + first.fields)
                if second and (first.records & second.records).sum() >= least:
                    text = self.speaker.write("both", a=first.text, b=second.text)
                    return _Filter(
                        text, first.records & second.records, first.fields + second.fields
                    )
            if first and first.records.sum() >= least:
                return first
        return None

    def _condition(self, record: int, besides: tuple[int, ...]) -> _Filter | None:
        kinds = self.rng.choice(((Kind.TEXT,), (Kind.TEXT,), (Kind.DATE,), ()))
        field = self._field(*kinds, besides=besides)
        field = self._field(besides=besides) if field is None else field
        if field is None:
            return None
        texts, kind, write = self._texts[:, field], self._kinds[record, field], self.speaker.write
        label, name, chance = (
            self.view.texts.labels[texts[record]],
            self._name(field),
            self.rng.random(),
        )
        if kind == Kind.DATE or (kind == Kind.NUMBER and chance < 0.65):
            return self._range(record, field)
        if not texts[record]:
            return _Filter(write("blank", f=name), texts == 0, (field,))
        units = lexicon.split(label)
        if kind == Kind.TEXT and chance < 0.12 and len(units) > 2:
            start = self.rng.randrange(len(units) - 1)
            part = (
                "".join(units[start : start + 2]) if lexicon.is_han(units[start]) else units[start]
            )
            has_part = np.array(
                [part in lexicon.fold(self.view.texts.labels[text]) for text in texts]
            )
            if len(part) > 3 or lexicon.is_han(part):
                return _Filter(write("contains", f=name, v=part), has_part, (field,))
        if kind == Kind.TEXT and chance > 0.96:
            return _Filter(
                write("is not", f=name, v=self.speaker.say(label)), texts != texts[record], (field,)
            )
        said, records = self.speaker.key(label), texts == texts[record]
        other = texts[self.rng.randrange(len(texts))]
        if kind == Kind.TEXT and chance > 0.86 and other not in (0, texts[record]):
            said = write("any of", a=said, b=self.speaker.key(self.view.texts.labels[other]))
            records |= texts == other
        is_telling = (
            kind == Kind.TEXT
            and len(label) > 1
            and (self._texts == texts[record]).any(0).sum() == 1
        )
        pattern = "bare" if is_telling and self.rng.random() < 0.6 else "is"
        return _Filter(write(pattern, f=name, v=said), records, (field,))

    def _range(self, record: int, field: int) -> _Filter | None:
        """Word a range of numbers or dates, and read back which records it holds."""
        view, write, rng = self.view, self.speaker.write, self.rng
        slots = self._slots[:, field]
        other = slots[rng.randrange(len(slots))]
        if self._kinds[record, field] == Kind.DATE:
            days = sorted(view.quantities.days.ravel()[[slots[record], other]].tolist())
            if np.isnan(days).any():
                return None
            precision = rng.choices(("day", "month", "month alone", "year"), (3, 3, 2, 1))[0]
            relation = rng.choice(("on",) * 6 + ("after", "before", "span"))
            a, b = (self._date(int(day), precision) for day in days)
            pattern, said = "dated", write(relation, v=a, a=a, b=b)
        else:
            numbers = np.sort(view.amounts.ravel()[[slots[record], other]])
            a, b = (self._number(number, slots[record]) for number in numbers.tolist())
            relation = (
                "negative"
                if numbers[0] < 0
                else rng.choice((">", ">", ">", "<", "<", ">=", "<=", "between"))
            )
            pattern, said = "compared", write(relation, v=rng.choice((a, b)), a=a, b=b)
        conditions = find_conditions(lexicon.fold(said))
        if len(conditions) != 1:
            return None
        meets = view.quantities.meet(conditions[0], view.where, view.amounts).ravel()[slots]
        return _Filter(write(pattern, f=self._name(field), v=said), meets, (field,))

    def _number(self, number: float, slot: int) -> str:
        is_percent = "%" in self.view.texts.labels[self.view.links[..., 0].flat[slot]]
        number *= 100 if is_percent else 1
        if not 1800 < number < 2100:
            number = float(f"{number:.{self.rng.choice((1, 2, 2, 6))}g}")
        return f"{number:{self.rng.choice(('', '', ','))}.12g}{'%' * is_percent}"

    def _date(self, number: int, precision: str) -> str:
        year, month, day = number // 10_000, number // 100 % 100, number % 100
        fillers = {"y": str(year), "m": str(month), "d": str(day), "n": MONTHS[month - 1]}
        return self.speaker.write(precision, i=f"{year}-{month:02}-{day:02}", **fillers)

    def _key(self) -> tuple[int, str] | None:
        """Draw a text field and its name, or the field that names records and a noun for them."""
        if (field := self._field(Kind.TEXT)) is None:
            return None
        if self.rng.random() < 0.3 and (subject := self.speaker.subject()):
            is_name = (self._kinds == Kind.TEXT) & np.isnan(self.view.amounts.ravel()[self._slots])
            is_name &= self.view.texts.total(self.view.texts.is_numeral)[self._texts] == 0
            for other in self._fields:
                texts = self._texts[is_name[:, other], other]
                if len(set(texts.tolist())) > 0.7 * len(self._slots):
                    return other, subject
        return field, self._name(field)

    def select(self) -> Asked:
        """Ask for one or two fields of the records that meet a condition."""
        field, least = self._field(), self.rng.choice((1, 1, 2))
        if field is None or not (found := self._filter(besides=(field,), least=least)):
            return None
        write, fields, name = self.speaker.write, [field], self._name(field)
        if found.records.sum() > 6 or not self._texts[found.records, field].all():
            return None
        is_text = self._kinds[found.records, field][0] != Kind.NUMBER
        pattern = "lookup text" if is_text else "several" if found.records.sum() > 1 else "lookup"
        second = self._field(besides=(field, *found.fields))
        if second is not None and found.records.sum() < 3 and self.rng.random() < 0.3:
            fields, pattern = [field, second], "several"
            name = self.speaker.listing([name, self._name(second)])
        elif not is_text:
            name = self.speaker.measured(name)
        text = write(pattern, x=write("filtered", x=name, w=found.text))
        return text, [Program(Operation.LOOKUP, self._slots[found.records][:, fields].ravel())]

    def which(self) -> Asked:
        """Ask which records meet a condition."""
        if not (key := self._key()):
            return None
        found = self._filter(besides=key[:1], least=self.rng.choice((1, 2)))
        if not found or found.records.sum() > 12 or not self._texts[found.records, key[0]].all():
            return None
        text = self.speaker.write("which", k=key[1], w=found.text)
        return text, [Program(Operation.LOOKUP, self._slots[found.records, key[0]])]

    def kinds(self) -> Asked:
        """Ask which values a field takes."""
        if (field := self._field(Kind.TEXT)) is None:
            return None
        records = self._texts[:, field] > 0
        if len(np.unique(self._texts[records, field])) > 10:
            return None
        text = self.speaker.write("list", k=self._name(field))
        return text, [Program(Operation.LOOKUP, self._slots[records, field])]

    def at_end(self) -> Asked:
        """Ask for a field of the first or last record."""
        if (field := self._field()) is None:
            return None
        end, write = self.rng.choice(("first", "last")), self.speaker.write
        slots = self._slots[[0 if end == "first" else -1], field]
        return write("lookup text", x=f"{write(end)} {self._name(field)}"), [
            Program(Operation.LOOKUP, slots)
        ]

    def aggregate(self) -> Asked:
        """Ask for the sum, average, largest or smallest of a field."""
        if (field := self._field(Kind.NUMBER)) is None:
            return None
        operation = self.rng.choice(
            (Operation.SUM,) * 4 + (Operation.AVERAGE, Operation.MAXIMUM, Operation.MINIMUM)
        )
        write, name, records = (
            self.speaker.write,
            self._name(field),
            self._kinds[:, field] == Kind.NUMBER,
        )
        found = self._filter(besides=(field,), least=2) if self.rng.random() < 0.8 else None
        if not found:
            key = self._field(Kind.TEXT)
            text = write(
                operation,
                x=write("all", x=name, k=write("records") if key is None else self._name(key)),
            )
            if operation == Operation.SUM:
                return text, self._whole_sums(field)
        elif operation == Operation.SUM and self._is_the_money(field) and self.rng.random() < 0.4:
            text = write("spent", w=found.text)
        elif operation in (Operation.SUM, Operation.AVERAGE) and self.rng.random() < 0.35:
            text = write(f"{operation} of field", x=name, w=found.text)
        else:
            text = write(operation, x=write("filtered", x=name, w=found.text))
        return text, [
            Program(operation, self._slots[records & found.records if found else records, field])
        ]

    def _is_the_money(self, field: int) -> bool:
        """Say whether a field is the only amount of money, which a question need not name."""
        labels = self.view.texts.labels
        names = {f: " ".join(labels[text] for text in self._names[f]) for f in self._fields}
        return [f for f, name in names.items() if _MONEY.search(name)] == [field]

    def _whole_sums(self, field: int) -> list[Program]:
        """Sum a whole field, or read its one total."""
        kinds, is_counted = (
            self.view.quantities.kinds.ravel(),
            self.view.layout.set_aside[self._axis].ravel(),
        )
        slots, totals = (
            s[kinds[s] == Kind.NUMBER] for s in (self._slots[:, field], self._totals[:, field])
        )
        slots = np.union1d(slots, totals)
        return [Program(Operation.SUM, slots[~is_counted[slots]])] + [
            Program(Operation.LOOKUP, totals)
        ] * (len(totals) == 1)

    def _counting(self, name: str, found: _Filter | None) -> str:
        if found:
            return self.speaker.write("count", k=name, w=found.text)
        return self.speaker.write("count all", k=name)

    def count_records(self) -> Asked:
        """Ask how many records there are, or meet a condition."""
        found = self._filter(besides=()) if self._fields and self.rng.random() < 0.75 else None
        slots = self._slots[found.records] if found else self._slots
        # Any field with a cell for each record will do.
        fields = dict.fromkeys((*(found.fields if found else ()), *self._fields))
        whole = [f for f in fields if len(np.unique(self.view.anchors[slots[:, f]])) == len(slots)]
        name = (self.rng.random() < 0.5 and self.speaker.subject()) or self.speaker.write("records")
        return self._counting(name, found), [
            Program(Operation.COUNT, slots[:, f]) for f in whole[:3]
        ]

    def count_values(self) -> Asked:
        """Ask how many values a field takes."""
        if (field := self._field(Kind.TEXT)) is None:
            return None
        found = self._filter(besides=(field,), least=2) if self.rng.random() < 0.6 else None
        records = (self._texts[:, field] > 0) & (found.records if found else True)
        name, slots = self._name(field), self._slots[records, field]
        answers = [Program(Operation.COUNT_DISTINCT, slots)]
        if self.rng.random() < 0.25:
            name = self.speaker.write("different", k=name)
        elif len(np.unique(self._texts[records, field])) == len(slots):
            answers.append(Program(Operation.COUNT, slots))
        return self._counting(name, found), answers

    def rank(self) -> Asked:
        """Ask which record, or which group of records, is highest or lowest."""
        if (field := self._field(Kind.NUMBER, Kind.DATE)) is None or not (named := self._key()):
            return None
        write, name, (key, kind) = self.speaker.write, self._name(field), named
        found = self._filter(besides=(field, key), least=2) if self.rng.random() < 0.35 else None
        records = np.isin(self._kinds[:, field], (Kind.NUMBER, Kind.DATE))
        records &= found.records if found else True
        slots, labels = self._slots[records, field], self._slots[records, key]
        has_groups = 1 < len(np.unique(self._texts[records, key])) < records.sum()
        end = self.rng.choice(("highest", "highest", "lowest"))
        if (self._kinds[records, field] == Kind.DATE).any():
            most = write("latest" if end == "highest" else "earliest")
            text, program = (
                write("rank", k=kind, x=name, m=most),
                Program(Operation(end), slots, labels),
            )
        elif has_groups and self.rng.random() < 0.2:
            text, program = write("most common", k=kind), Program(Operation.MOST_COMMON, labels)
        elif has_groups and self.rng.random() < 0.5:
            text = write("rank", k=kind, x=write("total of", x=name), m=write(end))
            program = Program(Operation(f"{end}_total"), slots, labels)
        else:
            text, operation, places = ranking(self.speaker, len(slots), k=kind, x=name)
            program = Program(operation, slots, labels, places)
        return write("among", q=text, w=found.text) if found else text, [program]
