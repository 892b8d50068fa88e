"""Many files into one Parquet dataset of facts, with a manifest."""

import hashlib
import inspect
import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cellsense.batch.dataset import open_dataset
from cellsense.batch.inputs import digest, list_inputs
from cellsense.batch.isolation import Limits
from cellsense.batch.records import Status
from cellsense.batch.runners import run_locally, run_on_cluster
from cellsense.batch.tasks import Task
from cellsense.core.model_folder import SHIPPED, read_config
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections
from cellsense.document import read


@dataclass(frozen=True)
class BatchReport:
    """What a dataset holds after a run."""

    files: int
    unchanged: int  # of the files, those kept from an earlier run
    tables: int
    doubtful: int  # of the tables
    facts: int
    failures: Mapping[str, str]  # the error, by file


def run_batch(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = 300,
    max_memory: float = 4096,
    progress: bool = False,
    **reading: Any,
) -> BatchReport:
    """Read every file of a folder, a glob or an fsspec URL into the dataset in `output`.

    Run again, it reads only what is new, has changed or failed. Each file gets `timeout` seconds
    and `max_memory` megabytes. There is a worker for each core, unless `workers` or the address of
    a Dask `scheduler` is given. Other options are those of `read`, with a model as its folder.
    """
    listing = list_inputs(os.fspath(source), Path(output))
    reading, settings = _settled(reading)
    stamps = {file.name: digest(file.version, settings) for file in listing.inputs}
    with open_dataset(Path(output), listing.source) as dataset:
        dataset.keep_only(stamps)
        # The largest go first, so that no worker is left alone with one at the end.
        tasks = [
            Task(file, stamps[file.name], reading)
            for file in sorted(listing.inputs, key=lambda file: -file.size)
            if file.name not in dataset.records
        ]
        unchanged, limits = len(dataset.records), Limits(timeout, max_memory)
        if scheduler:
            outcomes = run_on_cluster(tasks, limits, scheduler)
        else:
            outcomes = run_locally(tasks, limits, workers or _cores())
        bar = tqdm(total=len(stamps), initial=unchanged, unit=" files", disable=not progress)
        with bar, closing(outcomes):
            for record, part in outcomes:
                dataset.add(record, part)
                bar.update()
        dataset.write_manifest()
    records = [dataset.records[file] for file in sorted(dataset.records)]
    return BatchReport(
        files=len(records),
        unchanged=unchanged,
        tables=sum(len(record.tables) for record in records),
        doubtful=sum(table["is_doubtful"] for record in records for table in record.tables),
        facts=sum(record.facts for record in records),
        failures={r.file: r.error or "" for r in records if r.status != Status.OK},
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _settled(reading: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """Check the options before any file is read, and digest all else that decides a result."""
    options = {name: v for name, v in sorted(reading.items()) if v is not None and v is not False}
    inspect.signature(read).bind(b"", **options)
    if isinstance(options.get("range"), str):
        Range.parse(options["range"])
    if isinstance(options.get("corrections"), str | os.PathLike):
        options["corrections"] = Corrections.load(options["corrections"])
    if "model" in options:
        options["model"] = Path(options["model"]).resolve()
        read_config(options["model"])
    model_files = sorted(f for f in options.get("model", SHIPPED).rglob("*") if f.is_file())
    weights = [hashlib.sha256(file.read_bytes()).digest() for file in model_files]
    return options, digest(version("cellsense"), options, weights)
