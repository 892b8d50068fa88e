"""Financial statements as read from ``words/LANGUAGE.statements.txt``, and worked out.

A statement starts with ``[title|title] flags``. Each line under it is ``kind options > texts``,
where ``|`` parts alternatives and a ``?`` after the kind makes the line optional. Lines nest by
indentation.

=========  ======================================================================================
item       One of the texts. A leading ``-`` makes it negative, and ``~`` either. Lines under it
           are only some of its parts.
items      Some of the texts, as many as the option ``2-6`` says.
empty      A line item without amounts.
group      A caption, then ``> closing texts``; ``_`` is none, and ``_blank`` a row with no label.
subtotal   The sum of the lines since the last subtotal or result, that one included.
result     The same, but no total: a difference or a balance.
balance    The item that makes its statement, or else its group, equal the line that it names.
restart    What follows adds up afresh.
=========  ======================================================================================

Options are a number (the size), a name for ``balance`` to use, and: ``cost`` (is subtracted),
``apart`` (is not added), ``summed`` (the caption holds the sum), ``which`` (starts "of which"),
``hang`` (set in, though under nothing), and ``rate``, ``share`` or ``count`` (is not money).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.training.generator.author import Author
from cellsense.training.generator.lexicon import read_words

_OTHER_UNITS = {"rate": 3.0, "share": 20.0, "count": 9000.0}  # with their usual sizes


class Rule(NamedTuple):
    """One line of a template."""

    kind: str
    options: list[str]
    texts: list[str]
    closings: list[str]
    below: list[Rule]


class Template(NamedTuple):
    """A statement. A flag such as ``by=segments`` has a value."""

    titles: list[str]
    flags: dict[str, str]
    rules: list[Rule]


@cache
def load_templates(language: str, traditional: bool) -> tuple[Template, ...]:
    """Read the statements of a language."""
    templates = []
    for text in read_words(f"{language}.statements.txt", traditional=traditional).split("\n\n"):
        first, *lines = text.strip().splitlines()
        titles, _, flags = first[1:].partition("]")
        levels: list[list[Rule]] = [[]]
        for line in lines:
            head, texts, closings, *_ = [*line.strip().split(" > "), "_", "_"]
            kind, *options = head.split()
            depth = (len(line) - len(line.lstrip())) // 2
            levels[depth].append(Rule(kind, options, texts.split("|"), closings.split("|"), []))
            levels[depth + 1 :] = [levels[depth][-1].below]
        named = {name: value for name, _, value in (f.partition("=") for f in flags.split())}
        templates.append(Template(titles.split("|"), named, levels[0]))
    return tuple(templates)


@dataclass(eq=False)
class Entry:
    """A row of a statement."""

    text: str
    kind: str  # "item", "caption", "total" or "result"
    parent: Entry | None
    amounts: Floats | None = None  # one for each column; NaN is blank
    terms: list[tuple[int, Entry]] = field(default_factory=list)  # with their signs
    unit: str = "money"
    closes: bool = False  # its parent
    hangs: bool = False

    def work_out(self, count: int) -> Floats:
        """Give its amounts, with 0 for blanks."""
        if self.terms:
            self.amounts = _add(self.terms, count)
        return np.zeros(count) if self.amounts is None else np.nan_to_num(self.amounts)


Terms = list[tuple[int, Entry]]


def _add(terms: Terms, count: int) -> Floats:
    return sum((sign * entry.work_out(count) for sign, entry in terms), np.zeros(count))


class Habits(NamedTuple):
    """How one statement is filled in."""

    scale: float
    decimals: int
    summed: bool = False  # captions hold the sums, in place of closing rows
    signed: bool = False  # costs are negative
    unused: float = 0  # the share of line items without amounts
    gaps: float = 0  # the share of blanks in the others


class Statement:
    """The entries of one statement, with amounts in `count` columns."""

    def __init__(self, author: Author, habits: Habits, count: int, given: dict[str, str]) -> None:
        self._author, self._habits, self._count, self._given = author, habits, count, given
        self._random = np.random.default_rng(author.random.getrandbits(32))
        self._trend = np.exp(self._random.normal(0, 0.08, count).cumsum())
        self._closing = author.pick(author.words.phrases["closing"])
        self._style = author.random.random()  # picks the same alternative in like lines
        self._named: dict[str, Terms] = {}
        self._balance: tuple[Entry, str] | None = None
        self.entries: list[Entry] = []

    def add(self, rules: list[Rule], parent: Entry | None = None) -> None:
        """Add the entries of a template."""
        self._settle(self._expand(rules, parent, self._habits.scale, 1)[-1:])
        for entry in self.entries:
            entry.work_out(self._count)

    def sides(self) -> tuple[list[Entry], list[Entry]]:
        """Part a balance sheet into its assets and the rest."""
        cut = self.entries.index(self._named["assets"][-1][1]) + 1
        return self.entries[:cut], self.entries[cut:]

    def _settle(self, terms: Terms) -> None:
        """Set the balancing item, so that `terms` come to the line that it names."""
        if self._balance:
            entry, name = self._balance
            short = _add(self._named[name], self._count) - _add(terms, self._count)
            entry.amounts, self._balance = entry.work_out(self._count) + short, None

    def _word(self, texts: list[str], **given: str) -> str:
        author = self._author
        text = texts[int(self._style * len(texts))] if author.chance(0.8) else author.pick(texts)
        return author.fill(text.replace("{closing}", self._closing), **self._given, **given)

    def _expand(self, rules: list[Rule], parent: Entry | None, scale: float, sign: int) -> Terms:
        terms: Terms = []
        for rule in rules:
            kind = rule.kind.rstrip("?")
            if kind != rule.kind and self._author.chance(0.5):
                continue
            is_cost = "cost" in rule.options
            inner = -sign if is_cost and self._habits.signed else sign
            if kind == "group":
                own = self._group(rule, parent, scale, inner)
            elif kind in ("subtotal", "result"):
                own, terms = self._result(rule, parent, terms), []
            elif kind == "restart":
                own, terms = [], []
            else:
                own = self._items(rule, parent, scale, inner)
            self._named |= dict.fromkeys(rule.options * (kind != "balance"), own)
            if "apart" in rule.options:
                self._settle(own)
            else:
                factor = -1 if is_cost and not self._habits.signed else 1
                terms += [(factor * own_sign, entry) for own_sign, entry in own]
        return terms

    def _group(self, rule: Rule, parent: Entry | None, scale: float, sign: int) -> Terms:
        caption = self._word(rule.texts)
        closing = self._word(rule.closings, name=caption)
        if caption == "_":
            terms = self._expand(rule.below, parent, scale, sign)
            head = None
        else:
            head = Entry(caption, "caption", parent)
            self.entries.append(head)
            terms = self._expand(rule.below, head, scale, sign)
        if head and ("summed" in rule.options or (self._habits.summed and closing != "_")):
            head.kind, head.terms = "total", terms
            return [(1, head)]
        is_named_after_it = not head and "{closing}" in rule.closings
        if closing == "_" or is_named_after_it or (not head and len(terms) < 2):
            return terms
        text = closing.removeprefix("_blank")
        self.entries.append(Entry(text, "total", head or parent, terms=terms, closes=bool(head)))
        return [(1, self.entries[-1])]

    def _result(self, rule: Rule, parent: Entry | None, terms: Terms) -> Terms:
        kind = "result" if rule.kind.startswith("result") else "total"
        entry = Entry(self._word(rule.texts).strip("_"), kind, parent, terms=terms)
        self.entries.append(entry)
        self._add_parts(rule, entry)
        return [(1, entry)]

    def _add_parts(self, rule: Rule, entry: Entry) -> None:
        if rule.below:
            self._expand(rule.below, entry, 0.3 * entry.work_out(self._count).mean(), 1)

    def _items(self, rule: Rule, parent: Entry | None, scale: float, sign: int) -> Terms:
        author, options = self._author, rule.options
        if rule.kind.startswith("items"):
            low, high = map(int, options[0].split("-"))
            count = author.between(low, high) if not self._habits.unused else high
            texts = [self._word([text]) for text in author.some(rule.texts, count)]
        else:
            texts = [self._word(rule.texts)]
        size = next((float(o) for o in options if o.replace(".", "").isdigit()), 1)
        unit = next((option for option in options if option in _OTHER_UNITS), "money")
        terms = []
        for at, text in enumerate(texts):
            entry = Entry(text.lstrip("-~"), "item", parent, unit=unit, hangs="hang" in options)
            if "which" in options and not at:
                entry.text = author.say("which", name=entry.text)
            is_unused = len(texts) > 1 and at > 0 and author.chance(self._habits.unused)
            if not is_unused and not rule.kind.startswith("empty"):
                usual = _OTHER_UNITS.get(unit, sign * scale * size / len(texts))
                entry.amounts = self._draw(
                    usual, text[0], unit, spread=0.8 if len(texts) > 1 else 0.12
                )
            if rule.kind == "balance":
                self._balance = entry, options[0]
            self.entries.append(entry)
            self._add_parts(rule, entry)
            terms += [(1, entry)] * (unit == "money")
        return terms

    def _draw(self, usual: float, mark: str, unit: str, spread: float) -> Floats:
        random, count = self._random, self._count
        amounts = (
            usual
            * self._trend
            * np.exp(random.normal(0, spread) + random.normal(0, spread / 4, count))
        )
        if mark in "-~":
            amounts *= -1 if mark == "-" else random.choice((-1, 1), count)
        elif unit == "money" and count > 3 and self._author.chance(0.15):
            amounts[:] = amounts[0]
        if self._habits.gaps and unit == "money" and spread > 0.5:
            amounts[random.random(count) < self._habits.gaps] = np.nan
        rounded: Floats = amounts.round(self._habits.decimals if unit == "money" else 2)
        return rounded
