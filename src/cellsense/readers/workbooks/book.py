"""What the reader of every workbook format offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from cellsense.readers.tabs import Tab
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
