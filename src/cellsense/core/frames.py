"""Arrow tables as the frames of other libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from cellsense.core.arrow import units_of
from cellsense.core.extras import needs_extra

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def as_pandas(table: pa.Table) -> pd.DataFrame:
    """Convert to pandas, with units in ``attrs``. Whole numbers with gaps stay whole."""
    with needs_extra("pandas"):
        import pandas as pd

    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):
            frame[name] = pd.Int64Dtype().__from_arrow__(column)
    frame.attrs["units"] = units_of(table)
    return frame


def as_polars(table: pa.Table) -> pl.DataFrame:
    """Convert to Polars."""
    with needs_extra("polars"):
        import polars as pl

    return pl.DataFrame(table)
