"""Writing files so that a failure or a kill leaves none half written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STAGE_PREFIX = ".cellsense-"  # readers of datasets pass over names that begin with a dot


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Give an empty folder, whose files replace their namesakes in `folder` if the block ends well.

    Each file appears whole or not at all, and none appears before all are written.
    """
    with tempfile.TemporaryDirectory(prefix=STAGE_PREFIX, dir=folder) as stage:
        yield Path(stage)
        drafts = sorted(Path(stage).iterdir())
        for draft in drafts:
            if (old := folder / draft.name).exists():
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())  # or a power cut could take both versions
                draft.chmod(old.stat().st_mode)  # a private file stays private
        for draft in drafts:
            draft.replace(folder / draft.name)
