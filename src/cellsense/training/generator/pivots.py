"""A spreadsheet's pivot tables, in their compact, outline and tabular forms."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.cells import AGGREGATION, INDEX_NAME, TITLE
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas
from cellsense.training.generator.captions import add_line
from cellsense.training.generator.figures import Written, draw_measure
from cellsense.training.generator.grid import Grid, field_headings
from cellsense.training.generator.headings import Heading, categories, index_set, leaves


class _Node(NamedTuple):
    """A member of a row field, with its amounts and the members under it."""

    text: str
    amounts: Floats
    below: list[_Node]


class Pivot:
    """One pivot table, under its filters."""

    def __init__(self, author: Author, content: Author) -> None:
        self._author, self._content = author, content
        self._random = np.random.default_rng(content.random.getrandbits(32))
        self._form = author.choose(compact=5, tabular=4, outline=1.5)
        depth = author.pick((1, 2, 2, 2, 3))
        self._levels = [
            categories(content, content.between(2, 9 // depth + 1)) for _ in range(depth)
        ]
        self._grid = Grid(author, 1 if self._form == "compact" else depth)
        self._measure = draw_measure(author, author.pick(("count", "money")))
        self._gaps, self._repeats = author.pick((0, 0.15, 0.4)), author.chance(0.2)
        self._has_subtotals = author.chance(0.85)
        self._named_total, self._grand, self._blank, row_labels, column_labels = author.cells(
            "pivot_words", name="{name}"
        )
        is_compact = self._form == "compact"
        corner = [
            Heading(text, INDEX_NAME)
            for text in ([row_labels] if is_compact else [level.name for level in self._levels])
        ]
        self._sums: list[list[int]] = []  # for each column, the drawn columns that it adds
        headings = self._plan_columns(column_labels * is_compact)
        if headings[0].children:
            corner[0] = Heading(self._value_name(), INDEX_NAME, [corner[0]])
        self._grid.add_header(corner, headings, spanners="first")

    def _value_name(self) -> str:
        return self._author.say("pivot_value", name=draw_measure(self._author, "money").name)

    def _plan_columns(self, label: str) -> list[Heading]:
        author = self._author
        if author.chance(0.35):
            headings = field_headings([self._value_name() for _ in range(author.size(1, 4))])
            self._sums = [[at] for at in range(len(headings))]
            return headings
        name, members, _ = index_set(author, author.between(2, 6), time=0.5)
        members += [Heading(self._blank)] * author.chance(0.2)
        inner = categories(author, 2).headings if len(members) < 5 and author.chance(0.2) else []
        headings, count = [], 0
        for member in members:
            member.children = [Heading(heading.text) for heading in inner]
            own = list(range(count, count := count + len(leaves([member]))))
            self._sums += [[at] for at in own] + [own] * bool(inner)
            total = Heading(self._named_total.format(name=member.text), AGGREGATION, total=1)
            headings += [member, total][: 1 + bool(inner)]
        if author.chance(0.9):
            self._sums.append(list(range(count)))
            headings.append(Heading(self._grand, AGGREGATION, total=1))
        return [Heading(label or name, INDEX_NAME, headings)]

    def _values(self, amounts: Floats) -> dict[int, Written | str]:
        sums = (float(amounts[parts].sum()) for parts in self._sums)
        write = self._grid.notation.number
        return {
            at: write(self._measure, amount)
            for at, amount in enumerate(sums, self._grid.keys)
            if amount
        }

    def _draw_tree(self, level: int) -> tuple[Floats, list[_Node]]:
        """Draw the amounts under one member of the level above, and their sum."""
        if level == len(self._levels):
            count = max(map(max, self._sums)) + 1
            amounts = (self._measure.scale * self._random.lognormal(0, 0.9, count) + 1).round(
                self._measure.decimals
            )
            amounts[(self._random.random(count) < self._gaps) & (amounts < amounts.max())] = 0
            return amounts, []
        members = [heading.text for heading in self._levels[level].headings]
        members = self._content.some(
            members, len(members) - (level > 0 and len(members) > 1 and self._content.chance(0.4))
        )
        nodes = [
            _Node(text, *self._draw_tree(level + 1))
            for text in members + [self._blank] * self._content.chance(0.08)
        ]
        return np.sum([node.amounts for node in nodes], axis=0), nodes

    def _add_nested(self, nodes: list[_Node], level: int, parent: int | None) -> None:
        is_compact, styled = self._form == "compact", self._author.styled
        for text, amounts, below in nodes:
            has_values = self._has_subtotals or not below
            cells = self._values(amounts) if has_values else {}
            row = self._grid.add(
                cells
                | {
                    level * (not is_compact): "  "
                    * level
                    * (is_compact and not styled and self._repeats)
                    + text
                },
                parent,
                "data" if has_values else "section",
                total=bool(below) and has_values,
                indent=level * (is_compact and styled),
                bold=bool(below) and styled,
            )
            self._add_nested(below, level + 1, row)

    def _add_tabular(self, nodes: list[_Node], above: list[str]) -> None:
        grid, level = self._grid, len(above)
        for text, amounts, below in nodes:
            first = grid.block.height
            if below:
                self._add_tabular(below, [*above, text])
            else:
                grid.add(self._values(amounts) | dict(enumerate([*above, text])))
            if not self._repeats:
                above = [""] * level
                grid.extend(first, level)
            if below and self._has_subtotals:
                labels = dict(enumerate([*above, self._named_total.format(name=text)]))
                grid.add(self._values(amounts) | labels, look="total", total=True)

    def draw(self) -> Canvas:
        """Draw the filters and the table."""
        author, block = self._author, Canvas(subject="")
        amounts, nodes = self._draw_tree(0)
        if self._form == "tabular":
            self._add_tabular(nodes, [])
        else:
            self._add_nested(nodes, 0, None)
        if author.chance(0.92):
            self._grid.add(self._values(amounts) | {0: self._grand}, look="total", total=True)
        for _ in range(author.pick((0, 0, 1, 1, 2, 3))):
            name, members, _ = categories(author, 2)
            add_line(
                block, [name, author.pick((author.say("pivot_all"), members[0].text))], TITLE, "key"
            )
        block.append(self._grid.finish("", "pivot table", self._form), gap=block.height > 0)
        block.claim_captions()
        return block
