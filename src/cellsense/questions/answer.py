"""An answer, with the cells that prove it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cellsense.core.arrays import Ints
from cellsense.core.cells import Cell, Value, json_value
from cellsense.structure.layout import Layout

FORMAT_VERSION = 1
_VALUES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Answer:
    """The best guess at a question's answer. Check `is_sure` before relying on it."""

    question: str
    values: list[Value]
    operation: str  # "lookup", "sum", "count", ...
    confidence: float
    is_sure: bool
    model: str
    layout: Layout = field(repr=False)  # the table that answers
    slots: Ints = field(repr=False)  # of `cells`, each as row * width + column
    compared_slots: Ints = field(repr=False)

    @property
    def sheet(self) -> str:
        """The name of the sheet that holds the cells."""
        return self.layout.sheet.name

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells selected, or computed from."""
        return [self.layout.cell(*slot) for slot in self._positions(self.slots)]

    @cached_property
    def compared(self) -> list[Cell]:
        """The values that were ranked, where the answer is the label of the highest or lowest."""
        return [self.layout.cell(*slot) for slot in self._positions(self.compared_slots)]

    @property
    def text(self) -> str:
        """The first values as a person reads them: cells as shown, a change of 0.185 as 18.50%."""
        if self.operation == "lookup":
            cells = self.layout.grid.ravel()[self.slots[: _VALUES_SHOWN + 1]]
            texts = [text.strip() or "(blank)" for text in self.layout.values.texts(cells)]
            texts = texts[:1] if len(self.values) == 1 else texts
        else:
            is_percent = self.operation.startswith("percent")
            texts = [f"{v:.2%}" if is_percent else str(v) for v in self.values[: _VALUES_SHOWN + 1]]
        return "; ".join(texts[:_VALUES_SHOWN] + ["…"] * (len(texts) > _VALUES_SHOWN))

    @property
    def method(self) -> str:
        """How the values were computed, such as "sum of 5 cells"; empty for a lookup."""
        count = len(self.compared_slots) or len(self.slots)
        method = f"{self.operation.replace('_', ' ')} of {count:,} cell{'s' * (count != 1)}"
        return "" if self.operation == "lookup" else method

    def headers(self, limit: int | None = None) -> list[tuple[str, ...]]:
        """Give the row path, then the column path, of each of the first `limit` cells."""
        layout = self.layout
        return [
            (*layout.labels(layout.row_paths, *slot), *layout.labels(layout.column_paths, *slot))
            for slot in self._positions(self.slots[:limit])
        ]

    def to_dict(self) -> dict[str, Any]:
        """Give the answer as `cellsense ask --json` prints it."""
        cells = zip(self.cells, self.headers(), strict=True)
        return {
            "format_version": FORMAT_VERSION,
            "question": self.question,
            "values": list(map(json_value, self.values)),
            "operation": self.operation,
            "confidence": self.confidence,
            "is_sure": self.is_sure,
            "model": self.model,
            "sheet": self.sheet,
            "range": str(self.layout.range),
            "cells": [
                {"ref": c.ref, "text": c.text, "headers": list(path)}
                | ({"page": c.page, "box": list(c.box)} if c.box else {})
                for c, path in cells
            ],
            "compared": [cell.ref for cell in self.compared],
        }

    def _repr_html_(self) -> str:
        from cellsense.render import answer_html

        return answer_html(self)

    def _positions(self, slots: Ints) -> list[tuple[int, int]]:
        return [divmod(slot, self.layout.grid.shape[1]) for slot in slots.tolist()]
