"""Stacks as the tables of an SQL query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from cellsense.outputs.sql import Database
from cellsense.outputs.sql.words import words_of
from cellsense.stacking import Stack


def query_stacks(stacks: Sequence[Stack], query: str, **options: Any) -> pa.Table:
    """Run a query in which stacks are named as a document's tables are: ``t``, ``t1_all``, ..."""
    words = words_of(query)
    mentioned = words.names | words.texts
    relations: dict[str, pa.Table] = {}
    for number, stack in enumerate(stacks, 1):
        aliases = [f"t{number}", stack.name, *["t"] * (len(stacks) == 1)]
        views = dict(zip(("", "_all"), stack.counted(**options), strict=True))
        if any(f"{alias}_wide".casefold() in mentioned for alias in aliases):
            views["_wide"] = stack.to_arrow("wide", **options)
        relations |= {alias + end: table for alias in aliases for end, table in views.items()}
    return Database({}, relations).query(query)
