"""The structure of a document as JSON: what ``cellsense inspect --json`` prints."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from cellsense.core.cells import json_value
from cellsense.core.ranges import column_letters

if TYPE_CHECKING:
    from cellsense.document import Document
    from cellsense.table import Table

SCHEMA_VERSION = 1


def describe_document(document: Document) -> dict[str, Any]:
    """Describe a document in JSON's types."""
    return {
        "schema_version": SCHEMA_VERSION,
        "file": document.name,
        "model": document.model.name if document.model else "shipped",
        "sheets": [sheet.name for sheet in document.sheets],
        "hidden_sheets": list(document.hidden_sheets),
        "warnings": list(document.warnings),
        "tables": list(map(_table, document.tables)),
        "loose_text": list(map(asdict, document.loose_text)),
    }


def _table(table: Table) -> dict[str, Any]:
    def line_name(axis: int, line: int) -> str:
        place = table.range[axis] + line
        return column_letters(place) if axis else str(place + 1)

    return {
        "name": table.name,
        "sheet": table.sheet,
        "range": str(table.range),
        "kind": str(table.kind),
        "confidence": table.confidence,
        "doubts": list(table.doubts),
        "title": table.title,
        "unit": table.unit,
        "notes": list(table.notes),
        "totals": [
            {
                "axis": ("row", "column")[total.axis],
                "line": line_name(total.axis, total.line),
                "parts": [line_name(total.axis, part) for part in total.parts.tolist()],
                "adds_up": total.adds_up,
                "is_sum": total.is_sum,
            }
            for total in table.layout.totals
        ],
        "cells": list(map(_record, table.cells)),
        "facts": list(map(_record, table.facts())),
    }


def _record(item: Any) -> dict[str, Any]:
    fields = {name: getattr(item, name) for name in item.__slots__}
    if fields.get("page", 0) is None:  # only a PDF has them
        del fields["page"], fields["box"]
    return {name: list(v) if isinstance(v, tuple) else json_value(v) for name, v in fields.items()}
