"""How sure the models were of each kind of decision about a table."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats, Ints


class Topic(StrEnum):
    """The kinds of decision."""

    BOUNDS = "bounds"
    HEADER_ROWS = "header_rows"
    HEADER_COLUMNS = "header_columns"
    FORM = "form"
    COLUMN_SPANS = "column_spans"
    ROW_SPANS = "row_spans"
    COLUMN_KINDS = "column_kinds"
    ROW_KINDS = "row_kinds"
    COLUMN_TOTALS = "column_totals"
    ROW_TOTALS = "row_totals"
    RUN_ONS = "run_ons"
    PARENTS = "parents"


class Odds(NamedTuple):
    """The least sure of some decisions, and the slot that it is about."""

    topic: Topic
    chance: float
    row: int = 0
    column: int = 0


def least_sure(topic: Topic, chances: Floats, rows: Ints | int, columns: Ints | int) -> Odds:
    """Pick the least of `chances`. Their rows and columns are broadcast to the same shape."""
    if not chances.size:
        return Odds(topic, 1.0)
    at = int(chances.argmin())
    row, column = (int(np.broadcast_to(lines, chances.shape).flat[at]) for lines in (rows, columns))
    return Odds(topic, float(chances.flat[at]), row, column)
