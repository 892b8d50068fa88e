"""What each tool answers. These run in a child process, which keeps the documents that it reads."""

import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cellsense.core.lines import count
from cellsense.errors import CellsenseError
from cellsense.mcp.folder import Folder
from cellsense.mcp.pages import PAGE_CHARACTERS, field, page_of
from cellsense.mcp.queries import query_page
from cellsense.mcp.ranges import range_page
from cellsense.mcp.search import hits_in

_CELLS_LISTED, _HITS_A_FILE = 20, 8
_folder = cache(Folder)


class Reply(NamedTuple):
    """A tool's answer, or what went wrong."""

    text: str
    is_error: bool = False


def call(tool: Callable[..., str], root: Path, *arguments: Any) -> Reply:
    """Run one of the tools below. An error leaves the process, and what it has read, in place."""
    try:
        return Reply(tool(_folder(root), *arguments))
    except (CellsenseError, OSError, MemoryError) as error:
        return Reply(field(str(error) or "out of memory", PAGE_CHARACTERS // 2), is_error=True)
    except Exception as error:
        return Reply(field(f"a bug in cellsense: {error!r}"), is_error=True)


def load(folder: Folder, file: str) -> str:
    """Read a file, so that the time which that takes is not a query's."""
    return folder.document(file).name


def list_files(folder: Folder, pattern: str, offset: int) -> str:
    """List the files whose paths fit a pattern, with their sizes."""
    files = _fitting(folder, pattern)
    lines = page_of(
        f"{name} ({size / 1000:,.0f} kB)" for name, size in list(files.items())[offset:]
    )
    if (stop := offset + len(lines)) < len(files):
        lines.append(f"{len(files) - stop:,} more: call again with offset={stop}, or a pattern.")
    return "\n".join(lines) or f"No file fits {pattern!r} at offset {offset}."


def describe(folder: Folder, file: str, table: str | None, max_characters: int) -> str:
    """Describe a file's tables, or one of them."""
    return folder.document(file).describe(max_characters, table=table)


def sql(folder: Folder, file: str, query: str, offset: int) -> str:
    """Run a query over a file's tables."""
    return query_page(folder.document(file).database, query, offset)


def read_range(folder: Folder, file: str, place: str, sheet: str | None) -> str:
    """Show some cells of a sheet."""
    return range_page(folder.document(file), place, sheet)


def ask(folder: Folder, file: str, question: str) -> str:
    """Answer a question, with the cells that prove it."""
    answer = folder.document(file).ask(question)
    guess = field(answer.text, PAGE_CHARACTERS // 4)
    lines = [
        guess if answer.is_sure else f"{field(answer.verdict)}; use sql. A guess: {guess}",
        f"Read as: {field(answer.reading, PAGE_CHARACTERS // 8)}",
    ]
    cells = page_of(
        (
            f"{sheet}!{cell.ref} {field(cell.text)} | {field(' > '.join(headers))}"
            + (f" (page {cell.page})" if cell.page else "")
            for sheet, cell, headers in answer.cited(_CELLS_LISTED)
        ),
        PAGE_CHARACTERS // 2,
    )
    lines += cells
    if more := answer.cell_count - len(cells):
        lines.append(f"and {count(more, 'more cell')}; sql lists them all.")
    return "\n".join(lines)


def search(folder: Folder, text: str, pattern: str, offset: int, seconds: float) -> str:
    """Search one file from its hit number `offset`, or several from that file, for a while."""
    if not text.strip():
        raise CellsenseError("give a word, a number or a date to search for")
    files = list(_fitting(folder, pattern))
    if not files:
        folder.document(pattern)  # which names the nearest file
    if len(files) <= 1:
        hits = hits_in(folder.document(files[0] if files else pattern), text)
        found = list(islice(hits, offset, offset + PAGE_CHARACTERS // 20))
        lines = page_of(found)
        more = [f"For more, call again with offset={offset + len(lines)}."]
        return "\n".join(lines + more * (len(lines) < len(found))) or _no_hit(text)
    deadline, room, lines = time.monotonic() + seconds, PAGE_CHARACTERS, []
    for number, file in enumerate(files[offset:], offset):
        if number > offset and time.monotonic() > deadline:
            break
        found = page_of(_first_hits(folder, file, text))
        if (room := room - sum(len(line) + 1 for line in found)) < 0 and lines:
            break
        lines += found
    else:
        return "\n".join(lines) or _no_hit(text)
    rest = count(len(files) - number, "more file")
    return "\n".join([*lines, f"{rest} to search: call again with offset={number}."])


def _first_hits(folder: Folder, file: str, text: str) -> Iterator[str]:
    try:
        hits = list(islice(hits_in(folder.document(file), text), _HITS_A_FILE + 1))
    except CellsenseError as error:
        yield f"# {file} was not searched: {field(str(error), 120)}"
        return
    if hits:
        yield from (f"# {file}", *hits[:_HITS_A_FILE])
    if len(hits) > _HITS_A_FILE:
        yield "and more: search this file alone."


def _no_hit(text: str) -> str:
    return f"No cell has {text!r}. Try one word, or a part of one."


def _fitting(folder: Folder, pattern: str) -> dict[str, int]:
    files = folder.files()
    if pattern in files:
        return {pattern: files[pattern]}
    return {name: size for name, size in files.items() if fnmatch(name.lower(), pattern.lower())}
