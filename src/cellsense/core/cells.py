"""The cells and facts that users get, and the labels that they carry."""

import datetime
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

Value: TypeAlias = (
    str | int | float | bool | datetime.date | datetime.time | datetime.timedelta | None
)
# Left, top, right and bottom, in points from the top left of a page as viewers show it.
PageBox: TypeAlias = tuple[float, float, float, float]


class Role(StrEnum):
    """The part of its table that a cell belongs to."""

    DATA = "data"
    COLUMN_HEADER = "column_header"
    ROW_HEADER = "row_header"
    SECTION = "section"


class HeaderType(StrEnum):
    """IM-TQA's cell types: an attribute only describes cells, an index is a datum as well."""

    DATA = "data"
    COLUMN_ATTRIBUTE = "column_attribute"
    ROW_ATTRIBUTE = "row_attribute"
    COLUMN_INDEX = "column_index"
    ROW_INDEX = "row_index"


class FieldRole(StrEnum):
    """TabularNet's cell roles, which decide the tidy shape."""

    OTHER = "other"
    INDEX = "index"
    INDEX_NAME = "index_name"
    VALUE_NAME = "value_name"
    AGGREGATION = "aggregation"


class TableKind(StrEnum):
    """IM-TQA's table types."""

    VERTICAL = "vertical"
    HORIZONTAL = "horizontal"
    HIERARCHICAL = "hierarchical"
    COMPLEX = "complex"


# In arrays, a label is its position in its enum.
ROLES, HEADER_TYPES, FIELD_ROLES = tuple(Role), tuple(HeaderType), tuple(FieldRole)
DATA, COLUMN_HEADER, ROW_HEADER, SECTION = range(len(ROLES))
TITLE, NOTE, OUTSIDE = range(len(ROLES), len(ROLES) + 3)  # zones: the roles, then these
OTHER, INDEX, INDEX_NAME, VALUE_NAME, AGGREGATION = range(len(FIELD_ROLES))


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell of a table. A merged cell stands once, at its top left."""

    ref: str
    text: str  # as the sheet shows it
    value: Value
    role: Role
    header_type: HeaderType
    field_role: FieldRole
    confidence: float  # in `role`
    row_span: int = 1
    column_span: int = 1
    hidden: bool = False
    page: int | None = None  # in a PDF, from 1
    box: PageBox | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    """One value with the headers that describe it, outermost first."""

    ref: str
    value: Value
    row_path: tuple[str, ...]
    column_path: tuple[str, ...]
    is_total: bool
    text: str  # as the sheet shows it, so the mark of a missing value stays reachable


def json_value(value: Value) -> str | int | float | bool | None:
    """Give a value in JSON's types: a date or time in ISO form, a duration in seconds."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, datetime.timedelta) else value
