"""Read tables made for people, and flatten, chunk or question them.

>>> import cellsense
>>> table = cellsense.read("examples/car-sales.xlsx").tables[0]
>>> table.to_arrow().column_names
['Make', 'Year', 'Units', 'Share %', 'is_total']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cellsense.batch import run_batch
    from cellsense.core.cells import Cell, Fact, FieldRole, HeaderType, Role, TableKind
    from cellsense.document import Document, from_grid, read
    from cellsense.errors import CellsenseError
    from cellsense.exports import export
    from cellsense.outputs.chunks import Chunk
    from cellsense.questions import Answer
    from cellsense.stacking import Stack, stack
    from cellsense.table import Table

__all__ = [
    "Answer",
    "Cell",
    "CellsenseError",
    "Chunk",
    "Document",
    "Fact",
    "FieldRole",
    "HeaderType",
    "Role",
    "Stack",
    "Table",
    "TableKind",
    "export",
    "from_grid",
    "read",
    "run_batch",
    "stack",
]

# Names load on first use, so that `cellsense --help` imports neither NumPy nor a model.
_MODULES = {
    "batch": ("run_batch",),
    "core.cells": ("Cell", "Fact", "FieldRole", "HeaderType", "Role", "TableKind"),
    "outputs.chunks": ("Chunk",),
    "document": ("Document", "from_grid", "read"),
    "errors": ("CellsenseError",),
    "exports": ("export",),
    "questions": ("Answer",),
    "stacking": ("Stack", "stack"),
    "table": ("Table",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
