"""Choose among the sheets that a file lists."""

from collections.abc import Sequence
from typing import NamedTuple

from cellsense.errors import ReadError


class Tab(NamedTuple):
    """A worksheet, as its workbook lists it."""

    name: str
    hidden: bool


def choose_tabs(
    tabs: Sequence[Tab], sheet: str | int | None, include_hidden: bool
) -> tuple[list[int], tuple[str, ...]]:
    """Pick sheets, and name those left out for being hidden. One asked for by name is not."""
    offered = [index for index, tab in enumerate(tabs) if include_hidden or not tab.hidden]
    if sheet is None:
        return offered, tuple(tab.name for tab in tabs if tab.hidden and not include_hidden)
    if isinstance(sheet, int):
        found = [offered[sheet]] if -len(offered) <= sheet < len(offered) else []
    else:
        found = [index for index, tab in enumerate(tabs) if tab.name == sheet] or [
            index
            for index, tab in enumerate(tabs)
            if tab.name.strip().casefold() == sheet.strip().casefold()
        ]
    if not found:
        names = ", ".join(repr(tabs[index].name) for index in offered)
        raise ReadError(f"there is no sheet {sheet!r}; the sheets are: {names or 'none'}")
    return found[:1], ()
