"""Tables written to files, in the format that the extension names."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa

from cellsense.core.arrow import string_array
from cellsense.core.atomic import staged
from cellsense.core.names import unique_names
from cellsense.document import Document
from cellsense.errors import WriteError
from cellsense.exports.databases import write_duckdb, write_sqlite
from cellsense.exports.streams import (
    write_csv,
    write_json,
    write_json_lines,
    write_markdown,
    write_parquet,
)
from cellsense.exports.workbook import write_xlsx
from cellsense.flatten import Shape
from cellsense.outputs.chunks import Chunk
from cellsense.stacking import Stack
from cellsense.table import Table

Tables: TypeAlias = Mapping[str, pa.Table]


@dataclass(frozen=True)
class Format:
    """How to write a format: one table to a stream, several to one file, or either."""

    stream: Callable[[pa.Table, BinaryIO], None] | None = None
    container: Callable[[Tables, Path], None] | None = None
    # The endings of the files that a database would replay into its successor.
    journals: tuple[str, ...] = ()


def _write_markdown_file(tables: Tables, path: Path) -> None:
    with path.open("wb") as file:
        for position, (name, table) in enumerate(tables.items()):
            file.write(b"\n" * (position > 0))
            write_markdown(table, file, name=name if len(tables) > 1 else None)


FORMATS: Mapping[str, Format] = {
    "csv": Format(write_csv),
    "tsv": Format(partial(write_csv, delimiter="\t")),
    "parquet": Format(write_parquet),
    "jsonl": Format(write_json_lines),
    "json": Format(write_json),
    "md": Format(write_markdown, _write_markdown_file),
    "xlsx": Format(container=write_xlsx),
    "sqlite": Format(container=write_sqlite, journals=("-wal", "-shm", "-journal")),
    "duckdb": Format(container=write_duckdb, journals=(".wal",)),
}
_OTHER_EXTENSIONS = {"db": "sqlite", "sqlite3": "sqlite", "ndjson": "jsonl", "markdown": "md"}
_FILE_NAME_CHARACTERS = 40  # of a table's name; a character may take four of a name's 255 bytes


def export(
    source: Document | Table | Stack | Iterable[Table | Stack],
    path: str | os.PathLike[str],
    *,
    shape: Shape = "tidy",
    sources: bool = False,
    periods: bool = False,
    fiscal_start: int | None = None,
    format: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write tables to `path`, and list the files written.

    In a format that holds one table, several become ``out-NAME.csv``, a file each. `sources`,
    `periods` and `fiscal_start` are as in `Table.to_arrow`. An existing file raises `WriteError`,
    unless `overwrite` is set.
    """
    if isinstance(source, Document):
        source = source.tables
    tables = [source] if isinstance(source, Table | Stack) else source
    flat = flattened(tables, shape, sources, periods=periods, fiscal_start=fiscal_start)
    return write_tables(flat, Path(path), format=format, overwrite=overwrite)


def flattened(
    tables: Iterable[Table | Stack], shape: Shape, sources: bool, **options: Any
) -> Tables:
    """Give each table in a shape, under a name of its own. `options` go to `to_arrow`."""
    tables = list(tables)
    named = zip(unique_names(table.name for table in tables), tables, strict=True)
    return {name: table.to_arrow(shape, sources=sources, **options) for name, table in named}


def chunk_table(chunks: Iterable[Chunk], file: str) -> pa.Table:
    """Give a row for each chunk of a file: its text, and what to cite."""
    rows = [{"text": chunk.text, "file": file, **chunk.metadata} for chunk in chunks]
    names = ["text", "file", "sheet", "range", "title"]
    names += ["pages"] * any("pages" in row for row in rows)
    return pa.Table.from_arrays([string_array(row[name] for row in rows) for name in names], names)


def format_of(path: Path, format: str | None = None) -> Format:
    """Find the format of this name, or else the one that the extension names."""
    name = (format or path.suffix[1:]).lower()
    try:
        return FORMATS[_OTHER_EXTENSIONS.get(name, name)]
    except KeyError:
        raise WriteError(
            f"cannot write {path}: {f'{name!r} is no format' if name else 'it has no extension'}; "
            f"the formats are {', '.join(FORMATS)}"
        ) from None


def write_tables(
    tables: Tables,
    path: Path,
    *,
    format: str | None = None,
    overwrite: bool = False,
    never_replace: Collection[Path] = (),
) -> list[Path]:
    """Write Arrow tables as `export` does. `never_replace` are the files that they are from."""
    writer = format_of(path, format)
    if not tables:
        raise WriteError(f"cannot write {path}: no table was found")
    target = path.resolve() if path.is_symlink() else path
    paths = [target] if writer.container or len(tables) == 1 else _paths_for(tables, target)
    journals = [target.with_name(target.name + ending) for ending in writer.journals]
    for each in paths + journals:
        check_free(each, overwrite, never_replace)
    try:
        with staged(target.parent, journals) as stage:
            if writer.container:
                writer.container(tables, stage / target.name)
            elif writer.stream:
                for table, each in zip(tables.values(), paths, strict=True):
                    with (stage / each.name).open("wb") as file:
                        writer.stream(table, file)
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error
    return paths


def _paths_for(names: Iterable[str], path: Path) -> list[Path]:
    words = (re.sub(r"\W+", "-", name)[:_FILE_NAME_CHARACTERS].strip("-") for name in names)
    unique = unique_names((word or "table" for word in words), "{}-{}")
    return [path.with_stem(f"{path.stem}-{word}") for word in unique]


def check_free(path: Path, overwrite: bool, never_replace: Collection[Path]) -> None:
    """Refuse a destination that cannot be written, or must not be replaced."""
    if not path.parent.is_dir():
        raise WriteError(f"cannot write {path}: there is no folder {path.parent}")
    if not path.exists():
        return
    if not path.is_file():
        raise WriteError(f"cannot write {path}: it is a folder or a device")
    if any(map(path.samefile, never_replace)):
        raise WriteError(f"cannot write {path}: it is the input; choose another name")
    if not overwrite:
        raise WriteError(f"{path} exists; --force (overwrite=True in Python) replaces it")
