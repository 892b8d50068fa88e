"""Stacks as the tables of an SQL query."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import pyarrow as pa

from cellsense.core.names import unique_names
from cellsense.outputs.sql.database import connected, readable
from cellsense.outputs.sql.relations import View, listed_tables, relation_names
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.words import words_of
from cellsense.stacking import Stack


def query_stacks(stacks: Sequence[Stack], query: str, **options: Any) -> pa.Table:
    """Run a query in which stacks are named as a document's tables are: ``t``, ``t1_all``, ..."""
    names, words = unique_names(stack.name for stack in stacks), words_of(query)
    counted = cache(lambda place: stacks[place].counted(**options))
    wide = cache(lambda place: stacks[place].to_arrow("wide", **options))
    tables = {
        name: wide(place) if view is View.WIDE else counted(place)[view is View.ALL]
        for name, (place, view) in readable(relation_names(names), words).items()
    }
    with connected(tables, listed_tables(names), words) as connection:
        return first_rows(connection, query, None)
