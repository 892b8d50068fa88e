"""Pages as people name them: ``1-3, 7, 12-``."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from numbers import Integral
from typing import TypeAlias

from cellsense.errors import ReadError

Pages: TypeAlias = str | int | Iterable[int]
_SPAN = re.compile(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{0,9})\s*)?")


def choose_pages(pages: Pages | None, count: int) -> list[int]:
    """List the chosen pages of a file that has `count`, from 1 and in order."""
    if pages is None:
        spans: Iterable[tuple[int, int]] = [(1, count)]
    elif isinstance(pages, str):
        spans = (_span(text, count) for text in re.split("[,，]", pages))
    else:
        spans = ((page, page) for page in (pages if isinstance(pages, Iterable) else [pages]))
    chosen: set[int] = set()
    for first, last in spans:
        if not isinstance(first, Integral):
            raise ReadError(f"{first!r} is not a page number")
        for page in (first, last):
            if not 1 <= page <= count:
                raise ReadError(f"there is no page {page}: the pages run from 1 to {count}")
        chosen.update(range(first, last + 1))
    if not chosen:
        raise ReadError("no page was chosen")
    return sorted(chosen)


def _span(text: str, count: int) -> tuple[int, int]:
    match = _SPAN.fullmatch(text)
    if not match or (match[3] and int(match[3]) < int(match[1])):
        raise ReadError(f"{text.strip()!r} is not a page or a range of pages, as in '1-3,7,12-'")
    return int(match[1]), int(match[3] or count) if match[2] else int(match[1])


def name_pages(numbers: Sequence[int]) -> str:
    """Name some pages, given in order.

    >>> name_pages([2, 3, 4, 9])
    'pages 2-4, 9'
    """
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda n: n[1] - n[0])]
    names = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(names)}" if numbers else ""
