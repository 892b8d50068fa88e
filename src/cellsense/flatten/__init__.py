"""Turns a layout into a database table."""

from typing import Literal, TypeAlias, get_args

from cellsense.flatten.blocks import BlockReader
from cellsense.flatten.fields import form_fields, is_form
from cellsense.flatten.flat import Flat
from cellsense.flatten.long import long_shape
from cellsense.flatten.naming import Namer
from cellsense.flatten.records import stack
from cellsense.flatten.units import with_units
from cellsense.structure.layout import Layout

__all__ = ["Flat", "Shape", "flatten"]

Shape: TypeAlias = Literal["tidy", "long", "wide"]


def flatten(layout: Layout, shape: Shape = "tidy") -> Flat:
    """Flatten a table.

    `tidy` gives each index set a column and each value name a measure column, `long` has one row a
    fact, and `wide` keeps the layout under one row of joined headers.
    """
    if shape not in get_args(Shape):
        raise ValueError(f"shape is {shape!r}, not one of {', '.join(get_args(Shape))}")
    if shape == "long":
        return with_units(layout, long_shape(layout))
    namer = Namer(layout)
    reader, forms, parts = BlockReader(layout, namer), [], []
    for block in [block for block in layout.blocks if len(block.rows)] or layout.blocks[:1]:
        if shape == "wide":
            parts.append(reader.wide(block))
        elif is_form(layout, block):
            forms.append(block)
        else:
            parts.append(reader.tidy(block))
    return with_units(layout, stack(layout, parts, form_fields(layout, forms, namer)))
