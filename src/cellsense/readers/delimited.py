"""Read csv and tsv: every field is text, at the row and column where the file has it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import string_array, strings_from_bytes
from cellsense.core.sheet import Workbook
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.builder import finish_sheet, text_sheet
from cellsense.readers.decoding import open_text
from cellsense.readers.long_rows import with_rows_mended
from cellsense.readers.signs import with_signs_joined

_DELIMITERS = ",;\t|"
_GUARDED = re.compile(r'(?<![^\0])="([^"\0]*)"(?=\0)')  # ="007" keeps Excel off the zeros
_NUMBER = re.compile(r"[-+$€£]? ?(?:\d+(?:[. ]\d{3})*,\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?) ?[%€]? *")
_SAMPLE = 16_000  # characters
_BATCH = 20_000  # fields
_END = "\0"  # follows each field of a batch, and makes a last row that proves no quote is open


def read_delimited(
    data: bytes, *, encoding: str | None = None, delimiter: str | None = None
) -> Workbook:
    """Read one sheet. Rows may differ in length."""
    with open_text(data, encoding) as stream:
        records = _records(stream, delimiter)
        rows, columns, strings, widths = _gather(records)
    sheet = replace(
        text_sheet("Sheet1", rows, columns, strings), delimiter=records.dialect.delimiter
    )
    sheet, warnings = with_rows_mended(sheet, widths)
    return Workbook((with_signs_joined(finish_sheet(sheet)),), warnings=tuple(warnings))


def _records(stream: TextIO, delimiter: str | None) -> Any:
    # Arrow's parser is faster, but takes only rows of one length.
    head = stream.readlines(_SAMPLE) or [""]
    head[0] = head[0].lstrip("\ufeff")
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0]):  # Excel's way to name a delimiter
        delimiter = delimiter or declared[1]
        del head[0]
    sample = "".join(head)[: 2 * _SAMPLE].replace(_END, "")
    delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ReadError(f"the delimiter must be one character, such as ';', not {delimiter!r}")
    csv.field_size_limit(max(csv.field_size_limit(), limits.TEXT_BYTES.most))
    return csv.reader(chain(head, stream, [_END]), **_dialect(sample, delimiter))


def _dialect(sample: str, delimiter: str | None) -> dict[str, Any]:
    """Give the options of `csv.reader` for a file that starts with `sample`."""
    candidates = [delimiter] if delimiter else [each for each in _DELIMITERS if each in sample]
    if candidates == [","] and not delimiter and _is_one_column(sample):
        return {"delimiter": ";"}
    edge = re.escape("".join(candidates))
    has_odd_quotes = re.search(rf'\\"|[^{edge}"\n ]"[^{edge}"\n]', sample)
    delimiter, options = (*candidates, ",")[0], dict[str, Any]()
    if len(candidates) > 1 or has_odd_quotes:
        import clevercsv  # takes 0.2 s, so only when there is something to choose

        dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
        if dialect is None and len(candidates) > 1:
            raise ReadError(f"the delimiter may be any of {candidates}: name the one that is meant")
        if dialect is not None:
            delimiter = dialect.delimiter or delimiter
            if has_odd_quotes and delimiter == "\t" and dialect.quotechar != '"':
                options["quoting"] = csv.QUOTE_NONE
            elif has_odd_quotes and dialect.escapechar == "\\":
                options["escapechar"] = "\\"
    # Leading spaces are a row's indentation, unless quotes are padded too.
    is_padded = f'{delimiter} "' in sample and f'{delimiter}"' not in sample
    return {"delimiter": delimiter, "skipinitialspace": is_padded, **options}


def _is_one_column(sample: str) -> bool:
    """Say whether the commas are those of numbers, under a header that has none."""
    header, *lines = sample.strip().split("\n")
    return "," not in header and all(_NUMBER.fullmatch(line) for line in lines if "," in line)


def _gather(records: Iterator[list[str]]) -> tuple[Ints, Ints, pa.Array, Ints]:
    """Give the row, column and text of each field that is not empty, and each row's width."""
    rows, columns, strings = [np.empty(0, np.int32)], [np.empty(0, np.int32)], [string_array(())]
    row_widths = [np.empty(0, np.int32)]
    top = cells = size = 0
    batch = list(islice(records, 1))
    while batch:
        following = list(islice(records, _BATCH // (max(map(len, batch)) + 20) + 1))
        if not following and batch.pop() != [_END]:
            raise ReadError(f'a quote (") opens in row {top + len(batch) + 1} and is never closed')
        widths = np.fromiter(map(len, batch), np.int32, len(batch))
        row_widths.append(widths)
        text = _pack([*chain.from_iterable(batch), ""])
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
        filled = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
        lines = np.repeat(np.arange(len(batch)), widths)[filled]
        rows.append((lines + top).astype(np.int32))
        columns.append((filled - (np.cumsum(widths) - widths)[lines]).astype(np.int32))
        offsets = np.append(0, ends[filled] - filled).astype(np.int32)
        strings.append(strings_from_bytes(offsets, text.replace(b"\0", b"")))
        top, cells, size = top + len(batch), cells + len(filled), size + len(text)
        limits.ROWS.check(top)
        limits.COLUMNS.check(widths.max(initial=0))
        limits.CELLS.check(cells)
        limits.TEXT_BYTES.check(size)
        batch = following
    return (
        np.concatenate(rows),
        np.concatenate(columns),
        pa.concat_arrays(strings),
        np.concatenate(row_widths),
    )


def _pack(fields: list[str]) -> bytes:
    """Join fields with `_END`, as UTF-8."""
    text = _END.join(fields)
    if text.count(_END) >= len(fields):  # fixed-width exports pad with it
        text = _END.join(field.replace(_END, "") for field in fields)
    return (_GUARDED.sub(r"\1", text) if '="' in text else text).encode(errors="replace")
