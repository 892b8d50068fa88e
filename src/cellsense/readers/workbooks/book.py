"""What every workbook format shares: the choice of sheets, and formulas that have no result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from cellsense.core.sheet import Workbook
from cellsense.readers import limits
from cellsense.readers.listing import listed
from cellsense.readers.tabs import Tab, choose_tabs
from cellsense.readers.workbooks.draft import Draft
from cellsense.readers.workbooks.references import DefinedTable


class DefinedName(NamedTuple):
    """A name that formulas may use."""

    name: str
    formula: str
    sheet: str | None = None  # the only sheet where it holds


class Book(ABC):
    """An open workbook. Chart sheets are not among its tabs."""

    tabs: Sequence[Tab]
    from_1904 = False

    @abstractmethod
    def draft(self, tab: int) -> Draft:
        """Read one sheet."""

    def defined_names(self) -> Sequence[DefinedName]:
        """List the names that formulas may use."""
        return ()

    def defined_tables(self) -> Sequence[DefinedTable]:
        """List the tables whose columns formulas may name."""
        return ()

    def read(self, sheet: str | int | None, include_hidden: bool) -> Workbook:
        """Read the sheets that were asked for."""
        chosen, left_out = choose_tabs(self.tabs, sheet, include_hidden)
        draft_of = cache(self.draft)
        count = 0
        for tab in chosen:
            count += draft_of(tab).count
            limits.CELLS.check(count)
        warnings: list[str] = []
        if pending := [tab for tab in chosen if draft_of(tab).cells.is_pending.any()]:
            from cellsense.readers.workbooks.calculation import calculate

            warnings = calculate(self, draft_of, pending)
        sheets = tuple(
            draft_of(tab).finish(name, hidden=hidden, from_1904=self.from_1904)
            for tab in chosen
            for name, hidden in [self.tabs[tab]]
        )
        warnings += [
            f"sheet {self.tabs[tab].name!r}: merged cells hide other values in {listed(refs)}, "
            "which were left out as a spreadsheet does not show them"
            for tab in chosen
            if (refs := draft_of(tab).covered)
        ]
        return Workbook(sheets, left_out, tuple(warnings))
