"""One table of a document, as users see it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from cellsense.core.cells import Cell, Fact, TableKind
from cellsense.core.frames import as_pandas, as_polars
from cellsense.core.ranges import Range
from cellsense.flatten import Flat, Shape, flatten
from cellsense.flatten.checks import Assessment, assess
from cellsense.flatten.periods import with_periods
from cellsense.flatten.units import in_stated_scale, table_unit
from cellsense.model_choice import choose_answer_model
from cellsense.outputs.chunks import MAX_CHARACTERS, Chunk, chunk_layout
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd
    import polars as pl

    from cellsense.questions import Answer, Answerer


class Table:
    """A table and its structure.

    >>> from cellsense import from_grid
    >>> table = from_grid([["Fruit", 2024, 2025], ["Figs", 7, 9], ["Plums", 4, 6]]).tables[0]
    >>> table.facts()[0].column_path
    ('2024',)
    """

    def __init__(
        self, layout: Layout, name: str, model: Path | None = None, file: str = ""
    ) -> None:
        self.layout = in_stated_scale(layout)
        self.file = file  # the name of its document
        self.name = name  # unique in its document
        self._model = model

    @property
    def sheet(self) -> str:
        """The name of its sheet."""
        return self.layout.sheet.name

    @property
    def range(self) -> Range:
        """Its headers and body, without title and notes. ``str()`` gives the A1 form."""
        return self.layout.stated_range

    @property
    def kind(self) -> TableKind:
        """Vertical, horizontal, hierarchical or complex."""
        return self.layout.kind

    @property
    def title(self) -> str | None:
        """The lines of its title, joined by spaces."""
        return self.layout.title

    @property
    def unit(self) -> str | None:
        """A line such as "Unit: tonnes" above it, or the unit in its title, corner or notes."""
        unit = table_unit(self.layout)
        return self.layout.unit or (unit.text if unit else None)

    @property
    def notes(self) -> tuple[str, ...]:
        """Its footnotes and source lines."""
        return tuple(self.layout.values.text(cell).strip() for cell in self.layout.note_cells)

    @property
    def confidence(self) -> float:
        """From 0 to 1: the chance that its tidy table is right."""
        return self._assessment.confidence

    @property
    def is_doubtful(self) -> bool:
        """Whether its structure deserves a look."""
        return self._assessment.is_doubtful

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why it is doubtful, in short sentences with addresses; empty if it is not."""
        return self._assessment.doubts if self.is_doubtful else ()

    @cached_property
    def _assessment(self) -> Assessment:
        return assess(self.layout, self._tidy)

    @cached_property
    def _tidy(self) -> Flat:
        return flatten(self.layout)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Stated totals that their parts do not add up to."""
        return self.layout.warnings

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """Its cells in reading order: blank ones too, and a merged one once."""
        return tuple(self.layout.cells())

    def facts(self) -> list[Fact]:
        """List each non-blank data cell with its headers; a merged one, for each of its rows."""
        return self.layout.facts(*np.nonzero(self.layout.is_fact))

    def to_arrow(
        self,
        shape: Shape = "tidy",
        *,
        sources: bool = False,
        periods: bool = False,
        fiscal_start: int | None = None,
    ) -> pa.Table:
        """Flatten it.

        Args:
            shape: "tidy", "long" or "wide".
            sources: Add a column with each value's address.
            periods: Add `period_start` and `period_end`: dates, both inclusive.
            fiscal_start: The month in which fiscal years start, from 1. It implies `periods`.
        """
        flat = self._tidy if shape == "tidy" else flatten(self.layout, shape)
        if periods or fiscal_start is not None:
            flat = with_periods(self.layout, flat, fiscal_start=fiscal_start, file=self.file)
        return flat.with_sources() if sources else flat.table

    def to_pandas(self, shape: Shape = "tidy", **options: Any) -> pd.DataFrame:
        """Flatten it to a pandas frame, as `to_arrow` does. Units are in ``attrs["units"]``."""
        return as_pandas(self.to_arrow(shape, **options))

    def to_polars(self, shape: Shape = "tidy", **options: Any) -> pl.DataFrame:
        """Flatten it to a Polars frame, as `to_arrow` does."""
        return as_polars(self.to_arrow(shape, **options))

    def chunks(self, *, max_characters: int = MAX_CHARACTERS) -> list[Chunk]:
        """Cut it into pieces for retrieval, each with its title and headers."""
        return chunk_layout(self.layout, max_characters=max_characters)

    def ask(self, question: str) -> Answer:
        """Answer a question in English or Chinese, with the cells that prove it."""
        return self._answerer.ask(question)

    @cached_property
    def _answerer(self) -> Answerer:
        from cellsense.questions import Answerer

        return Answerer([self.layout], model=choose_answer_model(self._model), file_name=self.file)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """Hand the tidy shape to any library that reads Arrow."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the answerer, whose network does not pickle. It is made again on first use."""
        return {name: value for name, value in vars(self).items() if name != "_answerer"}

    def _repr_html_(self) -> str:
        from cellsense.render import layout_html

        return layout_html(self.layout)

    def __repr__(self) -> str:
        return f"<Table {self.name!r} at {self.sheet}!{self.range}, {self.kind}>"
