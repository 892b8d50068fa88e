"""Reads xlsx and xlsm files, transitional or strict."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from cellsense.core.ranges import Range
from cellsense.core.sheet import Style
from cellsense.errors import CellsenseError
from cellsense.readers.tabs import Tab
from cellsense.readers.workbooks.book import Book, DefinedName
from cellsense.readers.workbooks.draft import Draft, Strings
from cellsense.readers.workbooks.package import Link, Package
from cellsense.readers.workbooks.references import DefinedTable
from cellsense.readers.workbooks.tags import scan
from cellsense.readers.workbooks.xlsx_sheet import SheetReader, rich_texts
from cellsense.readers.workbooks.xlsx_styles import read_styles, theme_colors

_TRUE = ("1", "true")
_IDLE_IN_THEME = b"a:fontScheme", b"a:fmtScheme", b"a:objectDefaults"
_IDLE_IN_STYLES = b"cellStyleXfs", b"cellStyles", b"dxfs"  # often tens of thousands


class OfficeBook(Book):
    """A workbook in an Office Open XML package, whether its parts are XML or binary."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = package.main_part() or ""
        self._links = package.links(self._main)
        self._parts: list[str] = []
        self.tabs: list[Tab] = []

    def _list_sheet(self, name: str, hidden: bool, link_id: str) -> None:
        # A sheet with no id is a macro's. One whose link is lost is refused when it is read.
        link = self._links.get(link_id, Link("worksheet", name))
        if link_id and link.kind == "worksheet":
            self.tabs.append(Tab(name, hidden))
            self._parts.append(link.part)

    def _part(self, kind: str) -> str | None:
        parts = [link.part for link in self._links.values() if link.kind == kind]
        parts.append(self._main.replace("workbook.", f"{kind}."))  # some writers omit the link
        return next((part for part in parts if part in self._package and part != self._main), None)

    def _table_parts(self, tab: int) -> list[str]:
        links = self._package.links(self._parts[tab]).values()
        return [link.part for link in links if link.kind == "table" and link.part in self._package]

    def _theme(self) -> list[int | None]:
        part = self._part("theme")
        return theme_colors(self._package.tree(part, without=_IDLE_IN_THEME) if part else None)


class XlsxBook(OfficeBook):
    """An open xlsx file."""

    def __init__(self, package: Package) -> None:
        super().__init__(package)
        self._root = package.tree(self._main)
        for sheet in self._root.iterfind("sheets/sheet"):
            hidden = sheet.get("state", "visible") in ("hidden", "veryHidden")
            self._list_sheet(sheet.get("name", ""), hidden, sheet.get("id", ""))
        self.from_1904 = self._is_set("workbookPr", "date1904")

    def _is_set(self, element: str, flag: str) -> bool:
        return any(found.get(flag) in _TRUE for found in self._root.iterfind(element))

    @cached_property
    def _styles(self) -> Sequence[Style]:
        part = self._part("styles")
        if not part:
            return (Style(),)
        return read_styles(self._package.tree(part, without=_IDLE_IN_STYLES), self._theme())

    @cached_property
    def _shared_strings(self) -> Strings:
        strings = Strings()
        if part := self._part("sharedStrings"):
            for piece in scan(self._package.blocks(part), "si"):
                strings.extend(*rich_texts(piece, piece.opening("si")))
        return strings

    def draft(self, tab: int) -> Draft:
        """Read one sheet."""
        draft = Draft(self._styles, self._shared_strings)
        # A writer that cannot calculate stores 0 for each result, and asks Excel to calculate.
        reader = SheetReader(draft, zero_is_pending=self._is_set("calcPr", "fullCalcOnLoad"))
        for piece in scan(self._package.blocks(self._parts[tab]), "row"):
            reader.read(piece)
        draft.defined_tables = [table.area for table in self._tables_on(tab)]
        return draft

    def defined_tables(self) -> Sequence[DefinedTable]:
        """List the tables whose columns formulas may name."""
        return [table for tab in range(len(self.tabs)) for table in self._tables_on(tab)]

    def _tables_on(self, tab: int) -> list[DefinedTable]:
        tables = []
        for part in self._table_parts(tab):
            with suppress(CellsenseError):  # the cells are whole without a damaged definition
                table = self._package.tree(part)
                columns = table.iterfind("tableColumns/*")
                tables.append(
                    DefinedTable(
                        name=table.get("displayName") or table.get("name", ""),
                        sheet=self.tabs[tab].name,
                        area=Range.parse(table.get("ref", "")),
                        columns=[column.get("name", "") for column in columns],
                        has_header=table.get("headerRowCount") != "0",
                        has_totals=table.get("totalsRowCount", "0") != "0",
                    )
                )
        return tables

    def defined_names(self) -> Sequence[DefinedName]:
        """List the names that formulas may use."""
        sheets = self._root.iterfind("sheets/sheet")
        scopes = {str(index): sheet.get("name") for index, sheet in enumerate(sheets)}
        return [
            DefinedName(
                entry.get("name", ""), entry.text or "", scopes.get(entry.get("localSheetId", ""))
            )
            for entry in self._root.iterfind("definedNames/definedName")
        ]
