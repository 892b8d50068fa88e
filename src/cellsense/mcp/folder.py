"""The files that an agent may read, and the documents already read from them."""

import os
from collections import OrderedDict
from difflib import get_close_matches
from pathlib import Path

from cellsense.core.folders import is_passed_over
from cellsense.document import Document, read
from cellsense.errors import CellsenseError, ReadError

_SUFFIXES = {".xlsx", ".xlsm", ".xltx", ".xltm", ".xlsb", ".xls", ".ods", ".csv", ".tsv", ".txt"}
_SUFFIXES |= {".html", ".htm", ".xhtml", ".md", ".markdown", ".docx", ".pdf", ""}
_MOST_CELLS, _MOST_FILES = 8_000_000, 1000  # kept in memory


class Folder:
    """A folder, outside which nothing can be reached."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._read: OrderedDict[Path, tuple[tuple[int, ...], Document | ReadError]] = OrderedDict()

    def files(self) -> dict[str, int]:
        """Give the size of each file that may hold tables, by its path from the folder."""
        found = {}
        for parent, folders, names in os.walk(self._root):
            folders[:] = [name for name in folders if not is_passed_over(name)]
            for path in (Path(parent, name) for name in names):
                if path.suffix.lower() in _SUFFIXES and (target := self._target(path)):
                    found[path.relative_to(self._root).as_posix()] = target.stat().st_size
        return dict(sorted(found.items()))

    def document(self, file: str) -> Document:
        """Read a file, unless it is as it was when last read."""
        if not (path := self._target(self._root / file)):
            near = get_close_matches(file, self.files(), 1, 0.5)
            raise ReadError(
                f"there is no file {file!r} inside the folder; "
                + (f"did you mean {near[0]!r}?" if near else "list_files names them")
            )
        status = path.stat()
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        if path not in self._read or self._read[path][0] != stamp:
            self._read.pop(path, None)
            self._make_room()
            try:
                self._read[path] = stamp, read(path)
            except CellsenseError as error:
                self._read[path] = stamp, ReadError(str(error))
        self._read.move_to_end(path)
        if isinstance(found := self._read[path][1], ReadError):
            raise found.with_traceback(None)
        return found

    def _target(self, path: Path) -> Path | None:
        """Follow links and "..". Give what they lead to if that is a visible file of the folder."""
        try:
            target = path.resolve(strict=True)
            parts = (*target.relative_to(self._root).parts, path.name)
            return target if target.is_file() and not is_passed_over(*parts) else None
        except (OSError, ValueError, RuntimeError):  # missing, outside, or a loop of links
            return None

    def _make_room(self) -> None:
        """Forget the documents used longest ago."""
        documents = (found for _, found in self._read.values())
        sizes = [sum(map(len, d.sheets)) if isinstance(d, Document) else 0 for d in documents]
        while len(sizes) >= _MOST_FILES or sum(sizes) > _MOST_CELLS:
            self._read.popitem(last=False)
            del sizes[0]
