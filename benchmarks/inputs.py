"""Writes inputs: `python -m benchmarks.inputs FOLDER/SHAPE-CELLS.FORMAT ...`."""

import sys
from functools import lru_cache
from pathlib import Path

from benchmarks.shapes import SHAPES
from benchmarks.writers import WRITERS, Page
from cellsense.core.atomic import staged


@lru_cache(maxsize=1)
def _pages(stem: str) -> list[Page]:
    shape, cells = stem.split("-")
    return SHAPES[shape](int(cells))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        with staged(path.parent) as stage:
            (stage / path.name).write_bytes(WRITERS[path.suffix[1:]](_pages(path.stem)))
