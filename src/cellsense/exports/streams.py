"""The formats that hold one table and can be written to a pipe. Text is UTF-8."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrow import joined, string_array, string_bytes, units_of
from cellsense.core.widths import text_width
from cellsense.exports.plain import BATCH_ROWS, as_scalar, as_text, is_numeric, rows_of, spelled
from cellsense.outputs.markdown import escaped, heading

# Text that a spreadsheet would compute. A signed number, or a dash for "none", is left alone.
_FORMULA = re.compile(r"\s*(?:=|@|[+-](?![\d.,% ]*\Z|-+\Z))")
_QUOTED = re.compile('["\r\n]').search
_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_scalar)
_EXPONENT_FROM = 1e10  # as Arrow writes fractions
_ROW_GROUP = 1 << 17  # a writer holds one in memory, and readers share them out among cores
_WIDEST = 60  # one long text does not pad its whole column


def write_csv(table: pa.Table, file: BinaryIO, *, delimiter: str = ",") -> None:
    """Write csv. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    is_alone = table.num_columns == 1  # an empty line would be read as no record

    def field(value: Any) -> str:
        text = _defused(value) if isinstance(value, str) else as_text(value)
        is_plain = not (delimiter in text or _QUOTED(text)) and (text or not is_alone)
        return text if is_plain else '"' + text.replace('"', '""') + '"'

    file.write(f"{delimiter.join(map(field, table.column_names))}\r\n".encode())
    for batch in table.to_batches(BATCH_ROWS):
        fields = [
            column.cast(pa.string()) if _is_cast_in_full(column) else spelled(column, field)
            for column in batch.columns
        ]
        if is_alone:
            fields[0] = fields[0].fill_null(string_array(['""'])[0])
        lines = joined(joined(*fields, between=delimiter, skip_nulls=True), "\r\n")
        file.write(string_bytes(lines)[1].data)


def _is_cast_in_full(column: pa.Array) -> bool:
    """Say whether a column has numbers that Arrow, which is faster, writes in full."""
    if not pa.types.is_floating(column.type):
        return is_numeric(column.type)
    return bool((pc.max(pc.abs(column)).as_py() or 0) < _EXPONENT_FROM)


def _defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def write_parquet(table: pa.Table, file: BinaryIO) -> None:
    """Write Parquet."""
    import pyarrow.parquet as pq

    if units := units_of(table):  # pandas reads a frame's attrs from this key
        attrs = {b"PANDAS_ATTRS": json.dumps({"units": units})}
        table = table.replace_schema_metadata((table.schema.metadata or {}) | attrs)
    # Fractions seldom recur, and looking for those that do is half the cost of writing them.
    coded = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    pq.write_table(table, file, use_dictionary=coded, row_group_size=_ROW_GROUP)


def write_json_lines(table: pa.Table, file: BinaryIO) -> None:
    """Write one JSON object a line."""
    file.writelines(f"{record}\n".encode() for record in _records(table))


def write_json(table: pa.Table, file: BinaryIO) -> None:
    """Write one JSON array of objects."""
    file.write(b"[")
    file.writelines(f"{',' * (i > 0)}\n{r}".encode() for i, r in enumerate(_records(table)))
    file.write(b"\n]\n")


def _records(table: pa.Table) -> Iterator[str]:
    names = table.column_names
    for row in rows_of(table):
        yield _JSON.encode(dict(zip(names, map(_finite, row), strict=True)))


def _finite(value: Any) -> Any:
    """Put null for the numbers that JSON lacks, inside lists and objects too."""
    if isinstance(value, float):
        return as_scalar(value)
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return list(map(_finite, value)) if isinstance(value, list | tuple) else value


def write_markdown(table: pa.Table, file: BinaryIO, *, name: str | None = None) -> None:
    """Write a GitHub-flavoured table, in which a cell's text is never markup."""
    if name:
        file.write(f"{heading(2, name)}\n\n".encode())
    rule = ["--:" if is_numeric(kind) else "---" for kind in table.schema.types]
    body = ([escaped(as_text(value)) for value in row] for row in rows_of(table))
    rows = [list(map(escaped, table.column_names)), rule, *body]
    file.writelines(f"| {' | '.join(row)} |\n".encode() for row in aligned(rows, table.schema))


def aligned(rows: Sequence[Sequence[str]], schema: pa.Schema) -> Iterator[list[str]]:
    """Pad texts so that they line up in a fixed-width font, with numbers to the right."""
    widths = [min(max(map(text_width, column)), _WIDEST) for column in zip(*rows, strict=True)]
    to_right = list(map(is_numeric, schema.types))
    for row in rows:
        pads = (" " * (width - text_width(text)) for text, width in zip(row, widths, strict=True))
        yield [p + t if r else t + p for t, p, r in zip(row, pads, to_right, strict=True)]
