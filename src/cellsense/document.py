"""Reading a file into a document: the library's front door."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.names import unique_names
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet, Workbook
from cellsense.errors import ReadError
from cellsense.model_choice import Folder, choose_answer_model, choose_structure_model
from cellsense.outputs.chunks import MAX_CHARACTERS, Chunk, chunk_text
from cellsense.readers import Pages, Source, read_workbook
from cellsense.readers.grid import rows_of_grid, sheet_from_grid
from cellsense.structure import analyse, analyse_table
from cellsense.structure.layout import Layout
from cellsense.table import Table
from cellsense.values import Values

if TYPE_CHECKING:
    from cellsense.corrections import CorrectionsSource
    from cellsense.corrections.pivots import Headers
    from cellsense.outputs.sql import Database
    from cellsense.questions import Answer, Answerer

_MOST_LOOSE_NUMBERS = 8


@dataclass(frozen=True, slots=True)
class LooseText:
    """A cell that is in no table, title or note."""

    sheet: str
    ref: str
    text: str


class Document:
    """The tables of one file, with everything else that the file holds."""

    def __init__(
        self, name: str, workbook: Workbook, layouts: Sequence[Layout], model: Folder | None = None
    ) -> None:
        self.name = name
        self.workbook = workbook
        self.model = None if model is None else Path(model)  # None is the shipped one
        self.tables = [
            Table(layout, name, self.model, self.name)
            for layout, name in zip(layouts, _table_names(layouts), strict=True)
        ]

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        """The sheets that were read."""
        return self.workbook.sheets

    @property
    def hidden_sheets(self) -> tuple[str, ...]:
        """The names of the hidden sheets, which were left out."""
        return self.workbook.hidden_sheets

    @cached_property
    def loose_text(self) -> tuple[LooseText, ...]:
        """Every non-blank cell that belongs to no table."""
        return tuple(
            LooseText(values.sheet.name, values.sheet.ref(cell), text.strip())
            for values, cells in self._loose
            for cell, text in zip(cells.tolist(), values.texts(cells), strict=True)
        )

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What was ambiguous or did not add up, each with its sheet and cell."""
        found = list(self.workbook.warnings)
        for table in self.tables:
            found += table.layout.values.warnings + table.warnings
        for values, cells in self._loose:
            numbers = cells[values.kinds[cells] == Kind.NUMBER.value]
            if len(numbers) > _MOST_LOOSE_NUMBERS:
                found.append(
                    f"{values.sheet.name}!{values.sheet.ref(numbers[0])}: {len(numbers):,} numbers "
                    "are in no table, and were kept as loose text"
                )
        return tuple(dict.fromkeys(found))

    def ask(self, question: str) -> Answer:
        """Answer a question from whichever table holds the answer."""
        return self._answerer.ask(question)

    def chunks(self, *, max_characters: int = MAX_CHARACTERS) -> list[Chunk]:
        """Cut the tables, then the loose text, into pieces for retrieval."""
        chunks = [c for table in self.tables for c in table.chunks(max_characters=max_characters)]
        for values, cells in self._loose:
            texts = values.texts(cells)
            chunks += chunk_text(values.sheet, cells.tolist(), texts, max_characters=max_characters)
        return chunks

    def sql(self, query: str) -> pa.Table:
        """Query the tidy tables with DuckDB, by their names or as ``t1``, ``t2``, ..."""
        return self.database.query(query)

    def describe(self, max_characters: int = 4000, *, table: str | None = None) -> str:
        """Describe the tables for a prompt, or the one of a SQL name: all that a query needs."""
        from cellsense.outputs.describe import describe

        return describe(self, max_characters, table)

    def to_markdown(self) -> str:
        """Give the whole file as Markdown, each table under one row of full headers."""
        from cellsense.outputs.markdown import to_markdown

        return to_markdown(self)

    def to_dict(self) -> dict[str, Any]:
        """Describe the whole structure in JSON's types, under a schema version."""
        from cellsense.outputs.structure_json import describe_document

        return describe_document(self)

    @cached_property
    def database(self) -> Database:
        """The tables under their SQL names, each flattened once."""
        from cellsense.outputs.sql import Database

        return Database({table.name: table.layout for table in self.tables})

    @cached_property
    def _answerer(self) -> Answerer:
        from cellsense.questions import Answerer

        layouts = [table.layout for table in self.tables]
        return Answerer(layouts, model=choose_answer_model(self.model), file_name=self.name)

    @cached_property
    def _loose(self) -> list[tuple[Values, Ints]]:
        layouts = defaultdict(list)
        for table in self.tables:
            layouts[table.layout.sheet].append(table.layout)
        loose: list[tuple[Values, Ints]] = []
        for sheet in self.sheets:
            is_loose = np.ones(len(sheet), bool)
            for layout in layouts[sheet]:
                is_loose[sheet.cells_in(layout.range)] = False
                is_loose[[*layout.title_cells, *layout.unit_cells, *layout.note_cells]] = False
                is_loose[list(layout.empty_headers)] = False
            if is_loose.any():
                values = layouts[sheet][0].values if layouts[sheet] else Values.guess(sheet)
                loose.append((values, np.flatnonzero(is_loose)))
        return loose

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is made again on first use: an answerer's network does not pickle."""
        return {k: v for k, v in vars(self).items() if k not in ("_answerer", "database")}

    def _repr_html_(self) -> str:
        from cellsense.render import document_html

        return document_html(self.sheets, [table.layout for table in self.tables])

    def __repr__(self) -> str:
        return f"<Document {self.name!r}: {len(self.tables)} tables on {len(self.sheets)} sheets>"


def read(
    source: Source,
    sheet: str | int | None = None,
    *,
    include_hidden: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    pages: Pages | None = None,
    model: Folder | None = None,
    corrections: CorrectionsSource | None = None,
    range: str | Range | None = None,
    header_rows: int | None = None,
    header_columns: int | None = None,
    unpivot: Headers | None = None,
    keep_wide: Headers | None = None,
) -> Document:
    """Read a file and work out its tables.

    Args:
        source: A path, bytes or a binary file. The content decides the format.
        sheet: The name or zero-based position of one sheet; None reads every visible sheet.
        include_hidden: Read hidden sheets too.
        encoding: Of a text file, in place of the detected one.
        delimiter: Of a csv file, in place of the detected one.
        pages: Of a PDF, counted from 1: ``3``, ``[1, 4]`` or ``"1-3,7,12-"``.
        model: A model folder to use in place of the shipped model.
        corrections: Saved corrections, or the path of their file.
        range: Where the one table of the sheet is, such as ``"A3:F20"``, headers included.
        header_rows: How many rows of each table are column headers.
        header_columns: How many columns of each table are row headers.
        unpivot: Column headers that become one column: texts, or ranges such as ``"Jan:Jun"``,
            ``"B3:G3"`` and ``"B:G"``.
        keep_wide: Column headers that each keep their column, likewise; True keeps all.

    Raises:
        CellsenseError: The file cannot be read, or the overrides do not fit it.
    """
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    name = Path(path).name if isinstance(path, str | os.PathLike) else "<bytes>"
    try:
        workbook = read_workbook(
            source,
            sheet=sheet,
            include_hidden=include_hidden,
            encoding=encoding,
            delimiter=delimiter,
            pages=pages,
        )
    except ReadError as error:
        raise type(error)(f"{name}: {error}") from error
    structure = choose_structure_model(model)
    stated = corrections, range, header_rows, header_columns, unpivot, keep_wide
    if any(override is not None for override in stated):
        from cellsense.corrections.overrides import Overrides

        workbook, layouts = Overrides(*stated).apply(workbook, structure, partial=sheet is not None)
    else:
        layouts = [layout for one in workbook.sheets for layout in analyse(one, structure)]
    return Document(name, workbook, layouts, model)


def from_grid(
    rows: Iterable[Iterable[object]],
    merges: Iterable[str | Range] = (),
    *,
    model: Folder | None = None,
) -> Document:
    """Work out the one table that fills a grid from A1. A merge is given as ``"B1:C1"``."""
    lines = list(rows_of_grid(rows))
    sheet = sheet_from_grid(lines, merges)
    area = Range(0, 0, len(lines), max(map(len, lines), default=0))
    layouts = [analyse_table(sheet, area, choose_structure_model(model))] if len(sheet) else []
    return Document("<grid>", Workbook((sheet,)), layouts, model)


def _table_names(layouts: Sequence[Layout]) -> list[str]:
    """Name a table after its sheet, with a number where the sheet has several."""
    counts, seen = Counter(layout.sheet for layout in layouts), Counter[Sheet]()
    names = []
    for layout in layouts:
        seen[layout.sheet] += 1
        names.append(layout.sheet.name + f" {seen[layout.sheet]}" * (counts[layout.sheet] > 1))
    return unique_names(names)
