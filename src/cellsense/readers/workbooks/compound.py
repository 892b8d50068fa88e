"""The compound file that holds an xls workbook, or an encrypted file of a newer format."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import olefile

from cellsense.errors import ReadError

_DAMAGED = "the file is truncated or damaged: its container cannot be opened"


class Compound:
    """A compound file. `names` are those of its top-level streams, in lower case."""

    def __init__(self, data: bytes) -> None:
        with _faults():
            self._file = olefile.OleFileIO(io.BytesIO(data))
            self.names = {path[0].lower() for path in self._file.listdir() if len(path) == 1}
        if not self.names:
            raise ReadError(_DAMAGED)
        self._size = len(data)

    def read(self, name: str) -> bytes:
        """Give a stream."""
        with _faults():
            # A chain of sectors may be a loop, which is followed for as long as the size says.
            if max(self._file.get_size(name), self._file.root.size) > self._size:
                raise ReadError(_DAMAGED)
            stream: bytes = self._file.openstream(name).read()
        return stream


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # olefile meets damage with errors of every built-in type
        raise ReadError(_DAMAGED) from error
