"""Finds a corrected table's header in another file, where it may have more or fewer periods."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cellsense.core.ranges import Range, format_ref
from cellsense.corrections.file import CorrectionsError
from cellsense.corrections.strip import CHANGES, timeless
from cellsense.text.periods import YEAR
from cellsense.values import Values

Texts: TypeAlias = Mapping[tuple[int, int], str | None]
Heading: TypeAlias = tuple[str, ...]  # one column's header, from the top down

_YEAR, _AMOUNT = re.compile(YEAR), re.compile(r"[-+(]?[\d.,]+[%)]?")


def _pattern(text: str) -> str:
    """Reduce a header as `timeless` does, but keep a year, a number and a month apart."""
    return timeless(text) + ("y" if _YEAR.fullmatch(text) else "n" * bool(_AMOUNT.fullmatch(text)))


def _patterns(heading: Heading) -> Heading:
    return tuple(map(_pattern, heading))


@dataclass(frozen=True)
class Columns:
    """Where a table's header stands in the file at hand. Lists count from the table's left."""

    left: int
    shift: int  # the rows by which it has moved down
    before: Sequence[Heading]
    now: Sequence[Heading]
    origins: Sequence[int]  # for each column, the one that it was or, if it is new, is like
    added: frozenset[int]

    @cached_property
    def is_resized(self) -> bool:
        """Whether columns were added or removed."""
        return list(self.origins) != list(range(len(self.before)))

    def alike(self, column: int) -> set[int]:
        """Give the former columns whose header differs from this one's only in its period."""
        own = _patterns(self.before[column - self.left])
        return {self.left + i for i, other in enumerate(self.before) if _patterns(other) == own}

    def covering(self, left: int, right: int) -> list[int]:
        """List the columns that these have become, and the new ones like them."""
        pairs = enumerate(self.origins, self.left)
        return [column for column, origin in pairs if left <= self.left + origin < right]

    def same(self, column: int) -> list[int]:
        """Give the one column that a column has become, or none if it is gone."""
        if not self.is_resized or len(self.alike(column)) == 1:
            return [c for c in self.covering(column, column + 1) if c - self.left not in self.added]
        heading = self.before[column - self.left]
        found = [self.left + i for i, other in enumerate(self.now) if other == heading]
        if len(found) != 1:
            name = " ".join(filter(None, heading))
            raise CorrectionsError(f"columns were added or removed, and {name!r} is not found")
        return found


class Header:
    """The texts that a table's header had. A position that is left out may hold anything."""

    def __init__(self, texts: Texts, table: Range) -> None:
        self.texts, self._table = texts, table
        self.depth = max((row + 1 - table.top for row, _ in texts), default=0)
        self._rows = range(table.top, table.top + max(self.depth, 1))
        self._headings = [
            tuple(texts.get((row, column)) or "" for row in self._rows)
            for column in range(table.left, table.right)
        ]

    @property
    def has_words(self) -> bool:
        """Whether more than numbers and months tell it from the header of another table."""
        return any(char.isalpha() for text in self.texts.values() for char in timeless(text or ""))

    def places(self, values: Values) -> Iterator[Columns]:
        """Find it in a sheet, from the top down.

        Raises:
            CorrectionsError: It is nowhere; the message says what differs.
        """
        problem, is_found = None, False
        for shift in self._shifts(values):
            try:
                yield self._align(values, shift)
                is_found = True
            except CorrectionsError as error:
                problem = problem or error
        if not is_found:
            if problem is None:
                self._align(values, 0)
            raise problem or CorrectionsError("no rows match the header")

    def _shifts(self, values: Values) -> Iterable[int]:
        """List the moves down after which its first column with a header matches."""
        known = {at: _pattern(text) for at, text in self.texts.items() if text}
        if not known:
            return [0]
        sheet, column = values.sheet, min(column for _, column in known)
        cells = np.flatnonzero(sheet.columns == column)
        found = dict(zip(sheet.rows[cells].tolist(), values.labels(cells), strict=True))
        wanted = {row: text for (row, at), text in known.items() if at == column}
        shifts = (row - min(wanted) for row in found)
        return (
            shift
            for shift in shifts
            if shift >= -self._table.top
            and all(_pattern(found.get(row + shift, "")) == text for row, text in wanted.items())
        )

    def _align(self, values: Values, shift: int) -> Columns:
        """Pair the columns off from the left, passing over periods that only one side has."""
        table, sheet = self._table, values.sheet
        cells = sheet.cells_in(Range(self._rows[0] + shift, 0, self._rows.stop + shift, 1 << 30))
        positions = zip(
            (sheet.rows[cells] - shift).tolist(), sheet.columns[cells].tolist(), strict=True
        )
        found = dict(zip(positions, values.labels(cells), strict=True))

        def heading(place: int) -> Heading:
            return tuple(found.get((row, table.left + place), "") for row in self._rows)

        def refuse_if_new(place: int, former: int) -> None:
            for row, text in zip(self._rows, heading(place), strict=True):
                if text and (row, table.left + former) not in self.texts:
                    ref = format_ref(row + shift, table.left + place)
                    raise CorrectionsError(f"{ref} heads a new column, {text!r}")

        before, now = list(map(_patterns, self._headings)), list[Heading]()
        origins, added = list[int](), set[int]()
        has_neighbour = any(column == table.right for _, column in self.texts)
        old, copying, dropping = 0, None, None
        while old < len(before) or (any(heading(len(now))) and not has_neighbour):
            own = _patterns(heading(len(now)))
            if old < len(before) and all(
                a in ("", b) for a, b in zip(before[old], own, strict=True)
            ):
                origins.append(old)
                now.append(own)
                old, copying, dropping = old + 1, None, None
            elif (copying := _repeated(now, own, copying)) is not None:
                added.add(len(now))
                origins.append(origins[copying])
                now.append(own)
            elif old == len(before):
                break
            elif (dropping := _repeated(before[:old], before[old], dropping)) is not None:
                old += 1
            else:
                raise self._mismatch(old, heading(len(now)), shift, table.left + len(now))
        refuse_if_new(-1, -1)
        refuse_if_new(len(now), len(before))
        headings = list(map(heading, range(len(now))))
        return Columns(table.left, shift, self._headings, headings, origins, frozenset(added))

    def _mismatch(self, old: int, found: Heading, shift: int, column: int) -> CorrectionsError:
        row, was, text = next(
            (row, was, text)
            for row, was, text in zip(self._rows, self._headings[old], found, strict=True)
            if was and _pattern(was) != _pattern(text)
        )
        holds = f"holds {text!r}" if text else "is blank"
        ref = format_ref(row + shift, column)
        return CorrectionsError(f"no rows match the header: {ref} {holds}, not {was!r}")


def _repeated(earlier: Sequence[Heading], heading: Heading, previous: int | None) -> int | None:
    """Find the column that a further period repeats; `previous` is that of the column before."""
    if previous is not None and list(earlier[previous + 1 : previous + 2]) == [heading]:
        return previous + 1
    if not any(CHANGES in text for text in heading):
        return None
    return next((i for i in reversed(range(len(earlier))) if earlier[i] == heading), None)
