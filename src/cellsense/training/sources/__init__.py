"""Loaders of the public labelled data. Each takes the folder that holds its source."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def hash_sources(data: Path, sources: Iterable[str]) -> str:
    """Give the SHA-256 of all the files in the named folders of `data`, for a model's config."""
    digest = hashlib.sha256()
    for source in sources:
        for path in sorted(filter(Path.is_file, (data / source).rglob("*"))):
            digest.update(path.read_bytes())
    return digest.hexdigest()
