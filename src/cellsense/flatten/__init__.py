"""Turns a layout into a database table."""

from typing import Literal, TypeAlias, get_args

from cellsense.flatten.flat import Flat
from cellsense.flatten.long import long_shape
from cellsense.flatten.records import record_shape
from cellsense.layout import Layout

__all__ = ["Flat", "Shape", "flatten"]

Shape: TypeAlias = Literal["tidy", "long", "wide"]


def flatten(layout: Layout, shape: Shape = "tidy") -> Flat:
    """Flatten a table.

    `tidy` gives each index set a column and each value name a measure column, `long` has one row a
    fact, and `wide` keeps the layout under one row of joined headers.
    """
    if shape not in get_args(Shape):
        raise ValueError(f"shape is {shape!r}, not one of {', '.join(get_args(Shape))}")
    return long_shape(layout) if shape == "long" else record_shape(layout, tidy=shape == "tidy")
