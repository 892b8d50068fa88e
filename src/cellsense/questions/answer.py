"""An answer, with how its question was read and the cells that prove it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cellsense.core.arrays import Ints, indices, is_new
from cellsense.core.cells import Cell, Value, json_value
from cellsense.core.ranges import Range
from cellsense.readers.page_numbers import name_pages
from cellsense.render import answer_html
from cellsense.structure.layout import Layout

FORMAT_VERSION = 1
CELLS_LISTED = 100  # in JSON; past this, and past as many ranges, an answer is cited more loosely
_VALUES_SHOWN = 20


class Proof(NamedTuple):
    """Some cells of one table, each as ``row * width + column``."""

    layout: Layout
    slots: Ints

    def _positions(self, limit: int | None) -> list[tuple[int, int]]:
        return [divmod(slot, self.layout.grid.shape[1]) for slot in self.slots[:limit].tolist()]

    def cells(self, limit: int | None = None) -> list[Cell]:
        """Describe the first cells."""
        return [self.layout.cell(*slot) for slot in self._positions(limit)]

    def texts(self, limit: int) -> list[str]:
        """Give the first cells as the sheet shows them."""
        texts = self.layout.values.texts(self.layout.grid.flat[self.slots[:limit]])
        return [text.strip() or "(blank)" for text in texts]

    def headers(self, limit: int | None = None) -> list[tuple[str, ...]]:
        """Give the row path, then the column path, of each of the first cells."""
        layout = self.layout
        return [
            (*layout.labels(layout.row_paths, *slot), *layout.labels(layout.column_paths, *slot))
            for slot in self._positions(limit)
        ]

    def ranges(self) -> list[str]:
        """Cite the runs of cells down each column; if there are many, one range a column."""
        layout = self.layout
        rows, columns = np.divmod(self.slots, layout.grid.shape[1])
        step = len(layout.grid) + 1
        columns, rows = np.divmod(np.unique(columns * step + rows), step)
        starts = indices(is_new(columns * step + rows - np.arange(len(rows))))
        starts = starts if len(starts) <= CELLS_LISTED else indices(is_new(columns))
        rows, columns = rows + layout.range.top, columns + layout.range.left
        ends = zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=False)
        areas = (
            Range(*map(int, (rows[a], columns[a], rows[b - 1] + 1, columns[a] + 1)))
            for a, b in ends
        )
        texts = (":".join(dict.fromkeys(str(area).split(":"))) for area in areas)
        return [f"{layout.sheet.name}!{text}" for text in texts]


class Finding(NamedTuple):
    """What a plan, or the cell network, found."""

    values: list[Value]
    operation: str
    reading: str
    proofs: Sequence[Proof]  # by table: the cells selected, or computed from
    compared: Sequence[Proof] = ()
    name: Callable[[], list[tuple[str, ...]]] | None = None  # gives the labels
    texts: Sequence[str] | None = None  # of the first values, where those are cells
    is_percent: bool = False  # the numbers are fractions, to be shown in percent
    is_grouped: bool = False  # the values mean little without their labels


@dataclass(frozen=True, eq=False)
class Answer:
    """The best guess at a question's answer. Check `is_sure` before relying on it."""

    question: str
    finding: Finding = field(repr=False)
    confidence: float
    is_sure: bool
    model: str
    unmatched: list[str] = field(default_factory=list)  # nothing in the table accounts for these
    unused: list[str] = field(default_factory=list)  # the table has these, but the reading does not

    @property
    def values(self) -> list[Value]:
        """Typed values: one for each group; ``[True]`` or ``[False]`` for yes or no."""
        return self.finding.values

    @cached_property
    def labels(self) -> list[tuple[str, ...]]:
        """Beside each value, the texts that name it."""
        return self.finding.name() if self.finding.name else [()] * len(self.values)

    @property
    def operation(self) -> str:
        """Such as "lookup", "sum" or "count"."""
        return self.finding.operation

    @property
    def reading(self) -> str:
        """How the question was understood."""
        return self.finding.reading

    @property
    def layout(self) -> Layout:
        """The table that answers; the first, if several do."""
        return self.finding.proofs[0].layout

    @property
    def slots(self) -> Ints:
        """The cells of that table, each as ``row * width + column``."""
        return self.finding.proofs[0].slots

    @property
    def sheet(self) -> str:
        """The name of that table's sheet."""
        return self.layout.sheet.name

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells selected, or computed from."""
        return [cell for proof in self.finding.proofs for cell in proof.cells()]

    @property
    def cell_count(self) -> int:
        """How many those are."""
        return sum(len(proof.slots) for proof in self.finding.proofs)

    @cached_property
    def ranges(self) -> list[str]:
        """Where they are, such as ``Orders!E2:E91``; for scattered rows, their bounds."""
        return [text for proof in self.finding.proofs for text in proof.ranges()]

    @cached_property
    def pages(self) -> list[int]:
        """The pages of a PDF that they are on."""
        found: set[int] = set()
        for layout, slots in self.finding.proofs:
            if places := layout.sheet.places:
                found.update(places.pages[layout.range.top + slots // layout.range.width].tolist())
        return sorted(found)

    @cached_property
    def compared(self) -> list[Cell]:
        """The values that were ranked or tested, where the answer is the labels of some."""
        return [cell for proof in self.finding.compared for cell in proof.cells()]

    @property
    def text(self) -> str:
        """The first values as a person writes them: cells as shown, a share of 0.33 as 33.0%."""
        finding, values = self.finding, self.values[:_VALUES_SHOWN]
        texts = list(finding.texts or (_spelled(value, finding.is_percent) for value in values))
        if finding.is_grouped:
            texts = [
                f"{', '.join(names)}: {t}" for names, t in zip(self.labels, texts, strict=False)
            ]
        return "; ".join(texts[:_VALUES_SHOWN] + ["…"] * (len(self.values) > _VALUES_SHOWN))

    @property
    def method(self) -> str:
        """How the values were computed, such as "sum of 5 cells"; empty for a lookup."""
        count = sum(len(proof.slots) for proof in self.finding.compared) or self.cell_count
        method = f"{self.operation.replace('_', ' ')} of {count:,} cell{'s' * (count != 1)}"
        return "" if self.operation == "lookup" else method

    @property
    def verdict(self) -> str:
        """Its text if it is sure, and otherwise why it is not."""
        if self.is_sure:
            return self.text
        words = " or ".join(map(repr, self.unmatched or self.unused))
        cause = "nothing here matches" if self.unmatched else "the best reading leaves out"
        return "No confident answer" + f": {cause} {words}" * bool(words)

    def headers(self, limit: int | None = None) -> list[tuple[str, ...]]:
        """Give the row path, then the column path, of each of the first `limit` cells."""
        return [path for proof in self.finding.proofs for path in proof.headers(limit)][:limit]

    def cited(self, limit: int) -> Iterator[tuple[str, Cell, tuple[str, ...]]]:
        """Give the first cells, each with its sheet's name and its headers."""
        found = (
            (proof.layout.sheet.name, cell, path)
            for proof in self.finding.proofs
            for cell, path in zip(proof.cells(limit), proof.headers(limit), strict=True)
        )
        return islice(found, limit)

    def detail(self) -> str:
        """Say in one line how the question was read, and where the answer comes from."""
        parts = [f"Best guess: {self.text or 'none'}" * (not self.is_sure), self.reading]
        parts += [
            *self.ranges[:3],
            "…" * (len(self.ranges) > 3),
            name_pages(self.pages),
            f"confidence {self.confidence:.0%}",
        ]
        return " · ".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        """Give the answer as `cellsense ask --json` prints it."""
        compared = (cell for proof in self.finding.compared for cell in proof.cells(CELLS_LISTED))
        return {
            "format_version": FORMAT_VERSION,
            "question": self.question,
            "values": list(map(json_value, self.values)),
            "labels": list(map(list, self.labels)),
            "text": self.text,
            "reading": self.reading,
            "unmatched": self.unmatched,
            "unused": self.unused,
            "operation": self.operation,
            "confidence": self.confidence,
            "is_sure": self.is_sure,
            "model": self.model,
            "sheet": self.sheet,
            "range": str(self.layout.range),
            "ranges": self.ranges,
            "cell_count": self.cell_count,
            "cells": [
                {"ref": cell.ref, "text": cell.text, "headers": list(path)}
                | ({} if sheet == self.sheet else {"sheet": sheet})
                | ({"page": cell.page, "box": list(cell.box)} if cell.box else {})
                for sheet, cell, path in self.cited(CELLS_LISTED)
            ],
            "compared": [cell.ref for cell in islice(compared, CELLS_LISTED)],
        }

    def __repr__(self) -> str:
        return f"<Answer {self.verdict!r}: {self.reading}>"

    def _repr_html_(self) -> str:
        return answer_html(self)


def _spelled(value: Value, is_percent: bool) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if not isinstance(value, int | float):
        return "(blank)" if value is None else str(value)
    if is_percent:
        return f"{value:,.1%}" if abs(value) >= 0.001 or not value else f"{100 * value:.2g}%"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"
