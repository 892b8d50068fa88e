"""What a user has said about a table, which overrides the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from cellsense.core.cells import Role
from cellsense.core.ranges import Range


class LabelKind(StrEnum):
    """What a header does in the tidy table."""

    MEASURE = "measure"  # names a quantity or a field, which keeps a column of its own
    MEMBER = "member"  # one value of a dimension, such as a year or a region
    DIMENSION = "dimension"  # names the members under it
    UNIT = "unit"
    COMPOUND = "compound"  # a member and a measure in one, such as "Order 1 Quantity"
    IGNORED = "ignored"  # only numbers or underlines the columns


class Caption(StrEnum):
    """What a cell outside a table is to that table."""

    TITLE = "title"
    UNIT = "unit"
    NOTE = "note"
    NONE = "none"


class RunOn(StrEnum):
    """The row that a row's text belongs to, where one text was typed over several rows."""

    NONE = "none"
    ABOVE = "above"
    BELOW = "below"


@dataclass(frozen=True)
class Hint:
    """Overrides for one table. Ranges are in the sheet's coordinates; later entries win."""

    range: Range  # the table is exactly this, and replaces any found table that it overlaps
    header_rows: int | None = None
    header_columns: int | None = None
    roles: tuple[tuple[Range, Role], ...] = ()
    totals: tuple[tuple[Range, bool], ...] = ()  # a row, or a column if higher than wide
    column_names: Mapping[str, str] = field(default_factory=dict)
    summaries: tuple[tuple[Range, bool], ...] = ()  # as `totals`: an average, a maximum, a count
    # The rows of the range have that row of the sheet for their parent, or none. For nested
    # sections, state the outer one first.
    parents: tuple[tuple[Range, int | None], ...] = ()
    # True: each blank header in the range takes the label before it in the range or, if there is
    # none, the one after it: along a row of column headers, and down a column of row headers.
    spans: tuple[tuple[Range, bool], ...] = ()
    labels: tuple[tuple[Range, LabelKind], ...] = ()  # of column headers, or of row headers
    run_ons: tuple[tuple[Range, RunOn], ...] = ()
    captions: tuple[tuple[Range, Caption], ...] = ()
    is_table: bool = True  # False: the range is loose text
    # Nothing is left to the model. What is unsaid is data, with no parent, total, span or caption;
    # column headers are measures and row headers members.
    is_complete: bool = False
    # The user chose the range. Otherwise, one that was found anyway stays as doubtful as it was.
    confirms_range: bool = False


# The fields whose entries each say something about a range inside the table.
STATEMENTS = ("roles", "totals", "summaries", "parents", "spans", "labels", "run_ons")
