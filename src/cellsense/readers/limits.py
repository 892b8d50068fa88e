"""The stated limits. Each lies above what people bring; past one, a file is refused at once."""

from typing import NamedTuple

from cellsense.errors import LimitError


class Limit(NamedTuple):
    """The most that a file may hold of something."""

    most: int
    unit: str

    def check(self, count: float) -> None:
        """Raise a `LimitError` if `count` is past the limit."""
        if count > self.most:
            raise LimitError(f"the file is past the limit of {self.most:,} {self.unit}")


FILE_BYTES = Limit(2_000_000_000, "bytes")
UNPACKED_BYTES = Limit(8_000_000_000, "bytes when unpacked")
PART_BYTES = Limit(128_000_000, "bytes of XML in one row, or in a part that is read whole")
TEXT_BYTES = Limit(2_000_000_000, "bytes of text in a sheet")
CELLS = Limit(50_000_000, "filled cells")
ROWS = Limit(50_000_000, "rows")
COLUMNS = Limit(100_000, "columns")
SPAN = Limit(1_048_576, "rows or columns spanned by one cell")
NESTING = Limit(100, "levels of nesting")
PDF_PAGES = Limit(5_000, "pages read at once; choose some with `pages`")
PDF_CHARACTERS = Limit(20_000_000, "characters read at once; choose fewer pages with `pages`")
PDF_PAGE_CHARACTERS = Limit(100_000, "characters on one page")

# Past these, the formulas that have no stored result are reported instead of computed.
FORMULA_SECONDS = 60  # of processor time
FORMULA_BYTES = 4_000_000_000
