"""The files that some paths name."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from cellsense.core.folders import is_passed_over
from cellsense.errors import ReadError


def files_in(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """List each file once. A folder gives its own files, but for those that are no input."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = [path]
        if path.is_dir():
            inside = (file for file in path.iterdir() if not is_passed_over(file.name))
            found = sorted(filter(Path.is_file, inside), key=_natural_order)
            if not found:
                raise ReadError(f"found no files in {path}")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def short_names(files: Sequence[Path]) -> list[str]:
    """Name files without their folders, but for those that tell two of one name apart."""
    if max(Counter(file.name for file in files).values(), default=1) == 1:
        return [file.name for file in files]
    paths = [file.absolute() for file in files]
    depth = max(len(path.parts) for path in paths)
    ends = (["/".join(path.parts[-kept:]) for path in paths] for kept in range(2, depth + 1))
    return next(names for names in ends if len(set(names)) == len(set(paths)))


def _natural_order(file: Path) -> list[str]:
    """Sort "week 9" before "week 10"."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.name)]
