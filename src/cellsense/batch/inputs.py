"""The files that a folder, a glob or a URL names, and a mark that tells when each has changed."""

import glob
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from cellsense.core.folders import is_passed_over
from cellsense.errors import ReadError, WriteError

_BEFORE_WILDCARD = re.compile(r"[^*?\[]*")


@dataclass(frozen=True)
class Input:
    """One file to read."""

    name: str  # from the source's folder down, with forward slashes
    system: fsspec.AbstractFileSystem
    path: str
    size: int
    version: str


@dataclass(frozen=True)
class Listing:
    """What a source held when the batch began."""

    source: str  # a digest, since a URL may hold a password
    inputs: list[Input]


def digest(*parts: Any) -> str:
    """Hash values by their `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def list_inputs(source: str, output: Path) -> Listing:
    """List a source's files, less those that are no input and the batch's own output."""
    try:
        system, path = fsspec.core.url_to_fs(source)
        is_local = isinstance(system, LocalFileSystem)
        if glob.has_magic(path) and not system.exists(path):
            root = _BEFORE_WILDCARD.findall(path)[0].rpartition("/")[0]
            found = system.glob(path, detail=True)
        else:
            root = path.rpartition("/")[0] if system.isfile(path) else path
            found = system.find(path, withdirs=True, detail=True)
    except (ImportError, OSError, ValueError) as error:
        raise ReadError(f"cannot list the source: {error}") from error
    output = output.resolve()
    if is_local and Path(root).resolve().is_relative_to(output):
        raise WriteError(f"{output} holds the source; choose a new or empty folder")
    inputs = []
    for file, info in found.items():
        name = file.removeprefix(root).lstrip("/")
        is_no_input = is_passed_over(*PurePosixPath(name).parts)
        if is_no_input or (is_local and Path(file).resolve().is_relative_to(output)):
            continue
        is_bare = info.get("size") is None and info.get("type") != "directory"
        if is_bare or (info.get("islink") and system.exists(file)):
            info = system.info(file)  # the listing says too little, or describes a link
        # A broken link, or a folder that cannot be listed, is kept so that it fails on record.
        if info["type"] == "file" or (is_local and not os.access(file, os.R_OK)):
            inputs.append(
                Input(valid_text(name), system, file, info.get("size") or 0, _version(info))
            )
    if not inputs:
        raise ReadError(f"found no files in {path or source}")
    return Listing(digest(path if is_local else source), inputs)


def _version(info: dict[str, Any]) -> str:
    """Hash all that the file system says: sizes and times on a disk, ETags in a store."""
    return digest(sorted(item for item in info.items() if item[0] != "atime"))


def valid_text(name: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
