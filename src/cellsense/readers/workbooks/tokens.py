"""Spells the formulas of xls and xlsb files, which store them as tokens in postfix order.

Both formats have the same tokens, with wider fields in xlsb ([MS-XLS] 2.5.198, [MS-XLSB] 2.5.97).
A formula with a rare token, such as a defined name or a link to another file, is spelled "".
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import column_letters
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.draft import Cells
from cellsense.readers.workbooks.references import sheet_prefix

_BINARY = dict(enumerate([*"+-*/^&<", "<=", "=", ">=", ">", "<>", " ", ",", ":"], 0x03))
_UNARY = {0x12: "+{}", 0x13: "-{}", 0x14: "{}%", 0x15: "({})"}
_SHARED, _MISSING, _TEXT, _ATTRIBUTE = 0x01, 0x16, 0x17, 0x19
_CONSTANTS: dict[int, tuple[str, Callable[[Any], str]]] = {
    0x1C: ("B", excel.ERRORS.__getitem__),
    0x1D: ("?", lambda value: str(value).upper()),
    0x1E: ("H", str),
    0x1F: ("d", lambda value: repr(value).removesuffix(".0")),
}
_CALL, _VARIABLE_CALL = 0x21, 0x22
_HINTS = {0x26: "6x", 0x27: "6x", 0x28: "6x", 0x29: "2x"}  # what follows them is spelled as usual
_CORNERS = {0x24: 1, 0x25: 2, 0x2C: 1, 0x2D: 2, 0x3A: 1, 0x3B: 2}
_OFFSETS, _ON_A_SHEET = (0x2C, 0x2D), (0x3A, 0x3B)

_CELL_RECORD = 0x0006
_SHARED_RECORDS = {0x04BC: 8, 0x0221: 12}  # a shared and an array formula: where the tokens start
FORMULA_RECORDS = (_CELL_RECORD, *_SHARED_RECORDS)
_COMPUTE_ON_LOAD = 2
_EMPTY_TEXT, _ZERO = b"\x03\0\0\0\0\0\xff\xff", bytes(8)  # as stored results


class Dialect(NamedTuple):
    """How one file's tokens are laid out."""

    is_wide: bool
    sheet_name: Callable[[int], str]  # of a reference to another sheet; LookupError if unknown


def spell(tokens: bytes, row: int, column: int, dialect: Dialect) -> str:
    """Spell the formula of the cell at `row` and `column`, or give "" if that cannot be done."""
    try:
        return _Speller(tokens, row, column, dialect).run()
    except (LookupError, ValueError, struct.error):
        return ""


def counted(record: bytes, start: int, width: int) -> bytes:
    """Give the tokens that follow a length of `width` bytes."""
    length = int.from_bytes(record[start : start + width], "little")
    return record[start + width : start + width + length]


def is_shared(tokens: bytes) -> bool:
    """Say whether the tokens only point to a formula that several cells share."""
    return tokens[:1] == bytes([_SHARED])


class _Speller:
    def __init__(self, tokens: bytes, row: int, column: int, dialect: Dialect) -> None:
        self._tokens, self._row, self._column, self._dialect = tokens, row, column, dialect
        self._at = 0
        self._stack: list[str] = []

    def run(self) -> str:
        while self._at < len(self._tokens):
            [token] = self._read("B")
            self._step(token if token < 0x20 else token & 0x1F | 0x20)  # drop the operand's class
        [formula] = self._stack
        return formula

    def _read(self, layout: str) -> tuple[Any, ...]:
        fields = struct.unpack_from("<" + layout, self._tokens, self._at)
        self._at += struct.calcsize("<" + layout)
        return fields

    def _step(self, token: int) -> None:
        stack = self._stack
        if token in _CORNERS:
            stack.append(self._reference(token))
        elif token in _BINARY:
            stack[-2:] = [stack[-2] + _BINARY[token] + stack[-1]]
        elif token in _UNARY:
            stack[-1] = _UNARY[token].format(stack[-1])
        elif token in _CONSTANTS:
            layout, show = _CONSTANTS[token]
            stack.append(show(*self._read(layout)))
        elif token == _ATTRIBUTE:
            self._attribute()
        elif token in (_CALL, _VARIABLE_CALL):
            from xlrd.formula import func_defs  # most files are read without spelling one

            count, function = (
                self._read("BH") if token == _VARIABLE_CALL else (-1, *self._read("H"))
            )
            name, fixed_count = excel.NEWER_FUNCTIONS.get(function) or func_defs[function][:2]
            arguments = [stack.pop() for _ in range(fixed_count if count < 0 else count)]
            stack.append(f"{name}({','.join(reversed(arguments))})")
        elif token in (_TEXT, _MISSING):
            stack.append(self._text() if token == _TEXT else "")
        else:
            self._read(_HINTS[token])

    def _attribute(self) -> None:
        flags, count = self._read("BH")
        if flags & 0x04:  # CHOOSE's table of jumps
            self._at += 2 * (count + 1)
        if flags & 0x10:
            self._stack[-1] = f"SUM({self._stack[-1]})"

    def _text(self) -> str:
        count, is_wide = (*self._read("H"), 1) if self._dialect.is_wide else self._read("BB")
        text: str = self._read(f"{count << is_wide}s")[0].decode(
            "utf-16le" if is_wide else "latin1"
        )
        return '"' + text.replace('"', '""') + '"'

    def _reference(self, token: int) -> str:
        sheet, count, is_wide = "", _CORNERS[token], self._dialect.is_wide
        if token in _ON_A_SHEET:
            sheet = sheet_prefix(self._dialect.sheet_name(*self._read("H")))
        fields = self._read(f"{count}{'I' if is_wide else 'H'}{count}H")
        last_row, last_column = (excel.LAST_ROW, excel.LAST_COLUMN) if is_wide else (0xFFFF, 0xFF)
        is_offset = token in _OFFSETS
        corners = []
        for row, column in zip(fields[:count], fields[count:], strict=True):
            row_moves, column_moves = column >> 15, column >> 14 & 1
            number = (row + self._row * row_moves * is_offset & last_row) + 1
            letters = column_letters(column + self._column * column_moves * is_offset & last_column)
            corners.append("$" * (1 - column_moves) + letters + "$" * (1 - row_moves) + str(number))
        return sheet + ":".join(corners)


class XlsFormulas:
    """Gathers the formula records of one xls sheet."""

    def __init__(self, dialect: Dialect | None) -> None:
        """Without a dialect, as before Excel 97, formulas are noted but not spelled."""
        self._dialect = dialect
        self._records: list[bytes] = []
        self._shared: dict[bytes, bytes] = {}

    @property
    def places(self) -> Ints:
        """The row and the column of each formula."""
        addresses = b"".join(record[:4] for record in self._records)
        return np.frombuffer(addresses, "<u2").astype(int).reshape(-1, 2)

    def add(self, code: int, record: bytes) -> None:
        """Note a record. A shared formula follows the first cell that uses it."""
        if code == _CELL_RECORD:
            self._records.append(record)
        elif self._records:
            self._shared[self._records[-1][:4]] = counted(record, _SHARED_RECORDS[code], 2)

    def mark(self, cells: Cells, holders: Ints, *, is_indexed: bool = False) -> None:
        """Tell the cells of their formulas.

        Spreadsheet programs index a sheet's rows. A library that does so flags its formulas.
        """
        cells.formula_ids[holders] = np.arange(len(holders))
        if is_indexed and not all(record[14] & _COMPUTE_ON_LOAD for record in self._records):
            return
        # A writer that cannot calculate stores one result for all its formulas. So can Excel, and
        # where that is plausible, the result of a formula that cannot be spelled is trusted.
        if {record[6:14] for record in self._records} in ({_EMPTY_TEXT}, {_ZERO}):
            is_plausible = any(
                record[6:14] == _ZERO or bytes([_TEXT, 0]) in record[22:]
                for record in self._records
            )
            cells.is_pending[holders] = [
                not is_plausible or bool(self.spell(formula, row, column))
                for formula, (row, column) in enumerate(self.places.tolist())
            ]

    def spell(self, formula: int, row: int, column: int) -> str:
        """Spell a formula."""
        if self._dialect is None:
            return ""
        tokens = counted(self._records[formula], 20, 2)
        if is_shared(tokens):
            tokens = self._shared.get(tokens[1:5], b"")
        return spell(tokens, row, column, self._dialect)
