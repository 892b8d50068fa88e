"""What every workbook format shares: the choice of sheets, and formulas that have no result."""

from functools import cache

from cellsense.core.sheet import Workbook
from cellsense.readers import limits
from cellsense.readers.listing import listed
from cellsense.readers.tabs import choose_tabs
from cellsense.readers.workbooks.book import Book


def read_sheets(book: Book, sheet: str | int | None, include_hidden: bool) -> Workbook:
    """Read the sheets that were asked for."""
    chosen, left_out = choose_tabs(book.tabs, sheet, include_hidden)
    draft_of = cache(book.draft)
    count = 0
    for tab in chosen:
        count += draft_of(tab).count
        limits.CELLS.check(count)
    warnings: list[str] = []
    if pending := [tab for tab in chosen if draft_of(tab).cells.is_pending.any()]:
        from cellsense.readers.workbooks.calculation import calculate

        warnings = calculate(book, draft_of, pending)
    sheets = tuple(
        draft_of(tab).finish(name, hidden=hidden, from_1904=book.from_1904)
        for tab in chosen
        for name, hidden in [book.tabs[tab]]
    )
    warnings += [
        f"sheet {book.tabs[tab].name!r}: merged cells hide other values in {listed(refs)}, "
        "which were left out as a spreadsheet does not show them"
        for tab in chosen
        if (refs := draft_of(tab).covered)
    ]
    return Workbook(sheets, left_out, tuple(warnings))
