"""What a user has said about a table, which overrides the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cellsense.core.cells import Role
from cellsense.core.ranges import Range


@dataclass(frozen=True)
class Hint:
    """Overrides for one table. Ranges are in the sheet's coordinates; later entries win."""

    range: Range  # the table is exactly this, and replaces any found table that it overlaps
    header_rows: int | None = None
    header_columns: int | None = None
    roles: tuple[tuple[Range, Role], ...] = ()
    totals: tuple[tuple[Range, bool], ...] = ()  # a row, or a column if higher than wide
    column_names: Mapping[str, str] = field(default_factory=dict)
