"""One table of a document, as users see it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from cellsense.core.cells import Cell, Fact, TableKind
from cellsense.core.extras import needs_extra
from cellsense.core.ranges import Range
from cellsense.flatten import Shape, flatten
from cellsense.outputs.chunks import MAX_CHARACTERS, Chunk, chunk_layout
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd
    import polars as pl

    from cellsense.questions import Answer, Answerer

DOUBTFUL_BELOW = 0.9


class Table:
    """A table and its structure.

    >>> from cellsense import from_grid
    >>> table = from_grid([["Fruit", 2024, 2025], ["Figs", 7, 9], ["Plums", 4, 6]]).tables[0]
    >>> table.facts()[0].column_path
    ('2024',)
    """

    def __init__(self, layout: Layout, name: str, model: Path | None = None) -> None:
        self.layout = layout
        self.name = name  # unique in its document
        self._model = model

    @property
    def sheet(self) -> str:
        """The name of its sheet."""
        return self.layout.sheet.name

    @property
    def range(self) -> Range:
        """Its headers and body, without title and notes. ``str()`` gives the A1 form."""
        return self.layout.range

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
        """A line such as "Unit: tonnes" above it."""
        return self.layout.unit

    @property
    def notes(self) -> tuple[str, ...]:
        """Its footnotes and source lines."""
        return tuple(self.layout.values.text(cell).strip() for cell in self.layout.note_cells)

    @property
    def confidence(self) -> float:
        """From 0 to 1: how sure the model is of its bounds, headers and sections together."""
        return self.layout.confidence

    @property
    def is_doubtful(self) -> bool:
        """Whether its structure deserves a look."""
        return self.confidence < DOUBTFUL_BELOW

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

    def to_arrow(self, shape: Shape = "tidy", *, sources: bool = False) -> pa.Table:
        """Flatten it. `sources` adds a column with each value's address."""
        flat = flatten(self.layout, shape)
        return flat.with_sources() if sources else flat.table

    def to_pandas(self, shape: Shape = "tidy", *, sources: bool = False) -> pd.DataFrame:
        """Flatten it to a pandas frame. Whole numbers with gaps stay whole, as ``Int64``."""
        with needs_extra("pandas"):
            import pandas as pd

        table = self.to_arrow(shape, sources=sources)
        frame: pd.DataFrame = table.to_pandas(date_as_object=False)
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count and pa.types.is_integer(column.type):
                frame[name] = pd.Int64Dtype().__from_arrow__(column)
        return frame

    def to_polars(self, shape: Shape = "tidy", *, sources: bool = False) -> pl.DataFrame:
        """Flatten it to a Polars frame."""
        with needs_extra("polars"):
            import polars as pl

        return pl.DataFrame(self.to_arrow(shape, sources=sources))

    def chunks(self, *, max_characters: int = MAX_CHARACTERS) -> list[Chunk]:
        """Cut it into pieces for retrieval, each with its title and headers."""
        return chunk_layout(self.layout, max_characters=max_characters)

    def ask(self, question: str) -> Answer:
        """Answer a question in English or Chinese, with the cells that prove it."""
        return self._answerer.ask(question)

    @cached_property
    def _answerer(self) -> Answerer:
        from cellsense.questions import Answerer

        return Answerer([self.layout], model=self._model)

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
