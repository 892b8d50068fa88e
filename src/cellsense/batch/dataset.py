"""A batch's output folder.

Each input gives one Parquet file, its *part*, whose footer also holds its rows of the manifest. So
one rename commits an input, and there is no log that a kill could leave at odds with the facts.
"""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from cellsense.batch.inputs import digest
from cellsense.batch.records import FACTS, FILES, TABLES, Record, Status
from cellsense.core.atomic import STAGE_PREFIX, staged
from cellsense.errors import WriteError

FORMAT_VERSION = 1
_ABOUT, _LOCK, _FACTS = "batch.json", ".lock", "facts"
_FILES, _TABLES = "files.parquet", "tables.parquet"
_RECORD_KEY = b"cellsense.record"


def encode_part(record: Record, facts: Iterable[pa.Table] = ()) -> bytes:
    """Give the bytes of one input's part."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, FACTS, compression="zstd") as writer:
        for table in facts:
            writer.write_table(table)
        writer.add_key_value_metadata({_RECORD_KEY: json.dumps(asdict(record))})
    return bytes(sink.getvalue())


class Dataset:
    """An output folder that this process alone is writing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records: dict[str, Record] = {}

    def keep_only(self, stamps: Mapping[str, str]) -> None:
        """Keep the parts of files that were read well and have not changed; delete the others."""
        for manifest in (_FILES, _TABLES):  # so a manifest is never that of other facts
            (self.folder / manifest).unlink(missing_ok=True)
        for part in (self.folder / _FACTS).glob(_part_name("*")):
            record = _record_in(part)
            if record and record.status == Status.OK and stamps.get(record.file) == record.stamp:
                self.records[record.file] = record
            else:
                part.unlink()

    def add(self, record: Record, part: bytes) -> None:
        """Commit one input."""
        with staged(self.folder / _FACTS) as stage:
            (stage / _part_name(digest(record.file))).write_bytes(part)
        self.records[record.file] = record

    def write_manifest(self) -> None:
        """Write the tables of files and of tables, which marks the dataset as complete."""
        records = [self.records[file] for file in sorted(self.records)]
        files = [vars(r) | {"tables": len(r.tables), "facts": r.facts} for r in records]
        tables = [table for record in records for table in record.tables]
        with staged(self.folder) as stage:
            pq.write_table(pa.Table.from_pylist(files, FILES), stage / _FILES)
            pq.write_table(pa.Table.from_pylist(tables, TABLES), stage / _TABLES)


@contextmanager
def open_dataset(folder: Path, source: str) -> Iterator[Dataset]:
    """Start a dataset in an empty folder, or go on with the one of the same source."""
    about = {"format_version": FORMAT_VERSION, "source": source}
    if folder.is_file():
        raise WriteError(f"{folder} is a file; a batch writes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    _check_ours(folder, about)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise WriteError(f"another batch is writing to {folder}") from None
    with lock:
        for parent in (folder, folder / _FACTS):
            for stage in parent.glob(f"{STAGE_PREFIX}*"):  # left by a run that was killed
                shutil.rmtree(stage)
        with staged(folder) as stage:
            (stage / _ABOUT).write_text(json.dumps(about) + "\n", "utf-8")
        (folder / _FACTS).mkdir(exist_ok=True)
        yield Dataset(folder)


def _check_ours(folder: Path, about: Mapping[str, object]) -> None:
    if not any(folder.glob("[!.]*")):
        return
    try:
        found = dict(json.loads((folder / _ABOUT).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        raise WriteError(f"{folder} holds other files; choose a new or empty folder") from None
    if found.get("format_version") != FORMAT_VERSION:
        raise WriteError(f"{folder} is not a batch of format version {FORMAT_VERSION}")
    if found != about:
        raise WriteError(f"{folder} holds the batch of another source; choose another folder")


def _part_name(key: str) -> str:
    return f"part-{key}.parquet"


def _record_in(part: Path) -> Record | None:
    try:
        return Record(**json.loads(pq.read_metadata(part).metadata[_RECORD_KEY]))
    except (pa.ArrowInvalid, OSError, KeyError):
        return None
