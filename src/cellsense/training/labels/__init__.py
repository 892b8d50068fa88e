"""TabularNet's five roles on real training tables, model-labelled by the paper's definitions.

Only addresses and labels are kept here; the tables stay with their sources. A table is named as
its source names it:

- ``hitab``: the stem of its file, ``imtqa``: its ``table_id``, ``tatqa``: the table's ``uid``;
- ``wtq``: the path of its ``.tsv`` in the archive, without the extension;
- ``aggrecol`` and ``saus``: the ``file_name``, with addresses in the ``table_array``;
- ``statsheets`` and ``tablesense``: ``file#sheet``, as in their indexes.
"""

import json
from importlib.resources import files
from typing import NamedTuple

from cellsense.core.cells import FieldRole
from cellsense.core.ranges import Range


class LabelledArea(NamedTuple):
    """The part of a table that was read. Cells in it that no range names are `FieldRole.OTHER`."""

    area: Range
    roles: list[tuple[Range, FieldRole]]  # a merged cell is named by its top left


def load_field_roles() -> dict[tuple[str, str], LabelledArea]:
    """Give the labels by source and name of table."""
    lines = (files(__package__) / "field_roles.jsonl").read_text("utf-8").splitlines()
    return {
        (table["source"], table["name"]): LabelledArea(
            Range.parse(table["area"]),
            [
                (Range.parse(text), FieldRole(role))
                for role, texts in table["roles"].items()
                for text in texts.split()
            ],
        )
        for table in map(json.loads, lines)
    }
