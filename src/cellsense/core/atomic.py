"""Writing files so that a failure or a kill leaves none half written."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

STAGE_PREFIX = ".cellsense-"  # readers of datasets pass over names that begin with a dot
_SYNCS_AT_ONCE = 16


@contextmanager
def staged(folder: Path, obsolete: Iterable[Path] = ()) -> Iterator[Path]:
    """Give an empty folder, whose files replace their namesakes in `folder` if the block ends well.

    Each file appears whole or not at all, and none appears before all are written. The `obsolete`
    files are removed just before they do.
    """
    with tempfile.TemporaryDirectory(prefix=STAGE_PREFIX, dir=folder) as stage:
        yield Path(stage)
        drafts = sorted(Path(stage).iterdir(), key=str)
        moves = [(draft, folder / draft.name) for draft in drafts]
        # Syncs that wait side by side share their writes to the disk.
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            syncs = [threads.submit(_prepare, *move) for move in moves if move[1].exists()]
        for sync in syncs:
            sync.result()
        for path in obsolete:
            path.unlink(missing_ok=True)
        for draft, place in moves:
            draft.replace(place)


def _prepare(draft: Path, old: Path) -> None:
    """Make a draft fit to replace a file."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())  # or a power cut could take both versions
    draft.chmod(old.stat().st_mode)  # a private file stays private
