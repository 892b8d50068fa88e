"""Turns a drawn page into a sheet with its labels, and into the truth about its tables."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cellsense.core.cells import OUTSIDE, Fact, TableKind
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import LineFormats, Sheet
from cellsense.readers.builder import SheetBuilder
from cellsense.structure.hints import Hint
from cellsense.training.example import UNKNOWN, Example
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import BODY, Canvas, Frame, Label, Piece
from cellsense.training.generator.hints import state_table
from cellsense.training.generator.theme import Theme


@dataclass(frozen=True)
class TableTruth:
    """What flattening one table should give."""

    range: Range
    kind: TableKind | None
    traits: tuple[str, ...]  # words for its layout, by which to sort failures
    facts: tuple[Fact, ...]  # `text` is the cell's content as a string
    records: tuple[tuple[Fact, ...], ...]  # facts that share a row of the tidy shape
    hint: Hint


def _area(author: Author, row: int, column: int, piece: Piece) -> Range:
    height, width = (piece.height, piece.width) if author.merges else (1, 1)
    return Range(row, column, row + height, column + width)


def _formula(row: int, column: int, piece: Piece) -> str | None:
    offsets = piece.operands
    refs = [format_ref(row + down, column + along) for down, along in offsets]
    if not refs:
        return None
    if piece.formula:
        return piece.formula.format(*refs)
    if sum(offsets[-1]) - sum(offsets[0]) == len(refs) - 1:
        return f"SUM({refs[0]}:{refs[-1]})"
    return "+".join(refs)


def _sheet(author: Author, page: Canvas) -> Sheet:
    builder, theme = SheetBuilder("Sheet1"), Theme(author)
    for (row, column), piece in sorted(page.pieces.items()):
        formula = _formula(row, column, piece)
        builder.add(row, column, piece.written, style=theme.style(piece, row), formula=formula)
        if author.merges and piece.height * piece.width > 1:
            builder.merge(_area(author, row, column, piece))
    return replace(builder.build(), row_lines=LineFormats(outline=page.outline))


def _tight(author: Author, page: Canvas, frame: Frame) -> Range:
    """Shrink a frame to what is written there."""
    areas = (
        _area(author, *at, piece) for at, piece in page.pieces.items() if frame.area.holds(*at)
    )
    top, left, bottom, right = zip(*areas, strict=True)
    return Range(min(top), min(left), max(bottom), max(right))


def _truth(
    author: Author, page: Canvas, frame: Frame, area: Range, zones: NDArray[np.int8]
) -> TableTruth:
    """Collect the facts and the relations of a table."""
    pieces = sorted(item for item in page.pieces.items() if frame.area.holds(*item[0]))
    facts = []
    records: dict[Hashable, list[Fact]] = defaultdict(list)
    for place, piece in pieces:
        for value, row_path, column_path, record in piece.meanings:
            is_total = 1 in (piece.label.total_row, piece.label.total_column)
            text = str(piece.written)
            facts.append(Fact(format_ref(*place), value, row_path, column_path, is_total, text))
            if record is not None:
                records[record].append(facts[-1])
    hint = state_table(page, frame, area, zones, merges=author.merges)
    return TableTruth(
        area, frame.kind, frame.traits, tuple(facts), tuple(map(tuple, records.values())), hint
    )


def render(author: Author, page: Canvas, name: str) -> tuple[Example, tuple[TableTruth, ...]]:
    """Write a page to a sheet."""
    areas = tuple(_tight(author, page, frame) for frame in page.tables)
    labels = np.empty((page.height, page.width, len(BODY)), np.int8)
    inside = np.zeros(labels.shape[:2], bool)
    labels[:] = BODY
    for (top, left, bottom, right), label in page.regions:
        labels[top:bottom, left:right] = label
    for top, left, bottom, right in areas:
        inside[top:bottom, left:right] = True
    labels[~inside] = Label(OUTSIDE, UNKNOWN)
    labels[tuple(zip(*page.pieces, strict=True))] = [piece.label for piece in page.pieces.values()]
    sheet = _sheet(author, page)
    for top, left, bottom, right in sheet.merges.tolist():
        labels[top:bottom, left:right] = labels[top, left]
    zones, header_types, field_roles, total_rows, total_columns = labels.transpose(2, 0, 1).copy()
    tables = tuple(
        _truth(author, page, frame, area, zones)
        for frame, area in zip(page.tables, areas, strict=True)
    )
    example = Example(
        source="generated",
        name=name,
        sheet=sheet,
        ranges=areas,
        zones=zones,
        header_types=header_types,
        field_roles=field_roles,
        total_rows=total_rows,
        total_columns=total_columns,
        kind=tables[0].kind if len(tables) == 1 else None,
    )
    return example, tables
