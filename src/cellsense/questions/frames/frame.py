"""A table as plans see it: rows by columns, with the fields that group either."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.cells import Value
from cellsense.core.sheet import Kind
from cellsense.questions.frames.labels import LabelIndex
from cellsense.questions.frames.timeline import Interval, Timeline
from cellsense.structure.layout import Layout
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue, cues_of
from cellsense.text.lexicon import is_han
from cellsense.text.measures import Measure
from cellsense.text.vocabulary import load_vocabulary

ROWS, COLUMNS = 0, 1
_MOST_TOTALLED = 200  # among more members than this, totals are known by the structure alone
_LEDGER_ROWS = 6
_SAMPLED = 20


class Cells:
    """Numbers the cells of several tables in one run. Cell -1 is a blank."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.layouts = layouts
        self._starts = np.cumsum([0, *(len(layout.sheet) for layout in layouts)])

    def number(self, table: int, cells: Ints) -> Ints:
        """Turn cells of one table's sheet into cells of the run."""
        return np.where(cells >= 0, cells + self._starts[table], -1).astype(np.int32)

    def by_table(self, cells: Ints) -> Iterator[tuple[Layout, Ints, Ints]]:
        """Give each table that holds some of the cells, their places, and its own numbers."""
        if len(self.layouts) == 1:
            places = np.flatnonzero(cells >= 0)
            yield self.layouts[0], places, cells[places]
            return
        tables = self._starts.searchsorted(cells, "right") - 1
        for table in np.flatnonzero(np.bincount(tables + 1)[1:]).tolist():
            places = np.flatnonzero(tables == table)
            yield self.layouts[table], places, cells[places] - self._starts[table]

    def values(self, cells: Ints) -> list[Value]:
        """Give typed values, and a header as its label."""
        found: list[Value] = [None] * len(cells)
        for layout, places, own in self.by_table(cells):
            is_header = layout.roles[layout.slots(own)].tolist()
            for place, cell, header in zip(places.tolist(), own.tolist(), is_header, strict=True):
                value = layout.values.value(cell)
                found[place] = (
                    layout.values.label(cell) if header and isinstance(value, str) else value
                )
        return found

    def texts(self, cells: Ints) -> list[str]:
        """Give cells as their sheets show them."""
        found = [""] * len(cells)
        for layout, places, own in self.by_table(cells):
            for place, text in zip(places.tolist(), layout.values.texts(own), strict=True):
                found[place] = text.strip()
        return found

    def members(self, cells: Ints) -> tuple[Ints, list[str], Ints]:
        """Give each cell's code, and by code a label and its first cell, in order of appearance."""
        codes = np.full(len(cells), -1, np.int32)
        numbers: dict[str, int] = {}
        firsts: list[int] = []
        for layout, places, own in self.by_table(cells):
            keys = label_keys(layout.values, own)
            _, starts, groups = np.unique(keys, return_index=True, return_inverse=True)
            order, local = starts.argsort(), np.empty(len(starts), np.int32)
            labels = layout.values.labels(own[starts[order]])
            local[order] = [numbers.setdefault(label, len(numbers)) for label in labels]
            is_new = local[order] >= len(firsts)
            fresh = np.unique(local[order][is_new], return_index=True)[1]
            firsts += cells[places[starts[order]]][is_new][fresh].tolist()
            codes[places] = local[groups]
        return codes, list(numbers), np.array(firsts, np.int32)


class Column(NamedTuple):
    """A column of the body, or one level of the row headers."""

    path: tuple[str, ...]  # its headers by level; empty where it has none
    header_cells: tuple[int, ...]
    kind: Kind  # of most of its cells
    is_stub: bool
    measure: str  # shared by the columns that the tidy table stacks into one
    nature: Measure
    is_joined: bool = False  # looked up in another table, through a key

    @property
    def name(self) -> str:
        """Its headers as one text."""
        return " ".join(dict.fromkeys(filter(None, self.path)))


@dataclass(frozen=True, eq=False)
class Field:
    """Sorts the rows or the columns into members. Code -1 is no member."""

    axis: int
    name: str
    codes: Ints
    labels: Sequence[str]
    cells: Ints  # by member: a cell that names it, or -1
    column: int = -1  # that it is read from
    is_nested: bool = False  # a level of a hierarchy
    grain: str = ""  # of its members, if they are periods
    is_named: bool = False  # the question names its members

    @cached_property
    def is_total(self) -> Bools:
        """By member, and last for none: whether its label says that it is a total."""
        is_total = np.zeros(len(self.labels) + 1, bool)
        if len(self.labels) <= _MOST_TOTALLED and not self.is_named:
            texts = self.texts(np.arange(len(self.labels)))
            is_total[:-1] = [cues_of(text) & Cue.TOTAL_ALONE > 0 for text in texts]
        return is_total

    @cached_property
    def vectors(self) -> Floats:
        """The meanings of its first members."""
        return load_vocabulary().embed(self.texts(np.arange(min(len(self.labels), _SAMPLED))))

    def texts(self, members: Ints) -> list[str]:
        """Give the labels of some members."""
        if isinstance(self.labels, _Texts):
            return self.labels.at(members)
        return [self.labels[member] for member in members.tolist()]

    @cached_property
    def index(self) -> LabelIndex:
        """Finds its members by their words."""
        return LabelIndex(self.labels)

    @cached_property
    def is_key(self) -> bool:
        """Whether nearly every line has a member of its own."""
        return len(self.labels) > 0.9 * int(np.count_nonzero(self.codes >= 0))

    def holding(self, members: Sequence[int]) -> Bools:
        """Mark the lines of some members."""
        if len(members) == 1:
            is_member: Bools = self.codes == members[0]
            return is_member
        is_chosen = np.zeros(len(self.labels) + 1, bool)
        is_chosen[list(members)] = True
        return is_chosen[self.codes]


class Lines(NamedTuple):
    """How the rows, or the columns, stand to one another."""

    is_counted: Bools  # by a sum; no two such lines overlap
    is_general: Bools  # a total or a parent, which may stand for others
    depth: Ints  # how many of its headers narrow it down


@dataclass(eq=False)
class Frame:
    """One table, several of one layout end to end, or one joined to another."""

    source: Cells
    layouts: Sequence[Layout]
    columns: list[Column]
    cells: Ints  # [columns, rows]
    numbers: Floats  # likewise; NaN where a cell has none
    is_repeat: Bools | None  # likewise: amounts that an earlier row has already counted
    lines: tuple[Lines, Lines]
    context: str  # the titles, units and notes, and the names of the sheet and the file
    fields: list[Field] = field(default_factory=list)  # of texts
    timelines: list[Timeline] = field(default_factory=list)
    joined_by: frozenset[int] = frozenset()  # the columns through which others were looked up
    # By column that is a product, and has the cells of its first factor: the column of the second.
    factors: dict[int, int] = field(default_factory=dict)
    _made: dict[object, Field | None] = field(default_factory=dict)
    _decimals: dict[int, int] = field(default_factory=dict)

    @property
    def height(self) -> int:
        """The number of rows."""
        return int(self.cells.shape[1])

    @cached_property
    def is_numeric(self) -> Bools:
        """The columns that can be computed with."""
        return np.array([column.kind in (Kind.NUMBER, Kind.TIME) for column in self.columns])

    @cached_property
    def is_measure(self) -> Bools:
        """The numeric columns that a question may mean without naming them."""
        is_body = self.is_numeric & [not column.is_stub for column in self.columns]
        is_body[[column for timeline in self.timelines for column in timeline.columns]] = False
        return is_body

    @cached_property
    def measure_codes(self) -> Ints:
        """By column: a number shared by the columns of one measure; -1 for any other column."""
        names = [column.measure for column in self.columns]
        return np.where(self.is_measure, list(map(names.index, names)), -1)

    @cached_property
    def is_list(self) -> bool:
        """Whether its rows are records, with no dimension across its columns."""
        codes = self.measure_codes[self.is_measure].tolist()
        return len(set(codes)) == len(codes)

    @cached_property
    def is_label(self) -> Bools:
        """The columns that name or describe the rows, and are not computed with."""
        is_trait = [column.nature is Measure.TRAIT for column in self.columns]
        is_label: Bools = ~self.is_numeric | (~self.is_measure & is_trait)
        is_label[[column for timeline in self.timelines for column in timeline.columns]] = True
        return is_label

    @cached_property
    def header_names(self) -> list[str]:
        """The distinct column headers."""
        return list(dict.fromkeys(filter(None, (text for c in self.columns for text in c.path))))

    @cached_property
    def headers(self) -> tuple[LabelIndex, Bools]:
        """An index of those, and [headers, columns] which columns lie under each."""
        labels = self.header_names
        under = np.array([[label in c.path for c in self.columns] for label in labels], bool)
        return LabelIndex(labels), under.reshape(len(labels), len(self.columns))

    @cached_property
    def is_ledger(self) -> bool:
        """Whether it is a list of records that have fields of their own, beside their numbers."""
        fields = [f for f in self.fields if f.axis == ROWS and not f.is_nested]
        is_described = len(fields) + self.is_dated.sum() > 1 and len(self.columns) > 2
        return bool(self.is_list and is_described and self.height >= _LEDGER_ROWS)

    @cached_property
    def is_dated(self) -> Bools:
        """The columns of dates."""
        return np.array([column.kind is Kind.DATE for column in self.columns])

    @cached_property
    def has_number(self) -> Bools:
        """[columns, rows]: the cells with a number or a date."""
        return ~np.isnan(self.numbers)

    def decimals(self, column: int) -> int:
        """Give the most decimals that a column's numbers have, up to 9."""
        if column not in self._decimals:
            numbers = np.nan_to_num(self.numbers[column])
            exact = (d for d in range(9) if np.abs(numbers.round(d) - numbers).max() < 1e-9)
            self._decimals[column] = next(exact, 9)
        return self._decimals[column]

    def labels_of(self, cells: Ints) -> list[tuple[str, ...]]:
        """Name cells by the headers of their rows, then of their columns."""
        found: list[tuple[str, ...]] = [()] * len(cells)
        for layout, places, own in self.source.by_table(cells):
            for place, fact in zip(places.tolist(), layout.facts(*layout.slots(own)), strict=True):
                found[place] = (*fact.row_path, *fact.column_path)
        return found

    @cached_property
    def typical(self) -> Floats:
        """By column: the median size of its numbers, other than zeros."""
        sizes = np.abs(self.numbers[:, :: self.height // 500 + 1])
        return np.array([np.median(row[row > 0]) if (row > 0).any() else 0 for row in sizes])

    @cached_property
    def key(self) -> Field | None:
        """The field that best tells the rows apart; the leftmost, if several do."""
        own = [f for f in self.fields if f.column >= 0 and not self.columns[f.column].is_joined]
        return next((f for f in own if f.is_key), None)

    @cached_property
    def refers_to_itself(self) -> bool:
        """Whether a column names other rows, as that of the managers does in a list of staff."""
        names = set(self.key.labels) if self.key else set()
        others = (f for f in self.fields if f.column >= 0 and f is not self.key)
        return any(not names.isdisjoint(f.labels) for f in others if not f.is_nested)

    def each(self, axis: int) -> Field:
        """Make every row, or every column, a member of its own."""
        if (made := self._made.get(axis)) is None:
            stubs = [at for at, column in enumerate(self.columns) if column.is_stub]
            if axis == COLUMNS:
                cells = np.array([max(column.header_cells, default=-1) for column in self.columns])
            elif self.key is not None and not self.key.is_nested:
                cells = self.cells[self.key.column]
            else:
                cells = self.cells[stubs or [0]].max(0)
            made = Field(
                axis,
                ("row", "column")[axis],
                np.arange(len(cells)),
                _Texts(self.source, cells),
                cells,
            )
            self._made[axis] = made
        return made

    def field_of(self, column: int) -> Field:
        """Sort the rows by the values of any column."""
        if (made := self._made.get(("column", column))) is None:
            made = next((f for f in self.fields if f.column == column), None) or Field(
                ROWS, self.columns[column].name, *self.source.members(self.cells[column]), column
            )
            self._made["column", column] = made
        return made

    def by_grain(self, timeline: Timeline, grain: str) -> Field | None:
        """Sort lines by their year, quarter and so on, under the table's own labels if any."""
        if (timeline, grain) not in self._made:
            self._made[timeline, grain] = self._by_grain(timeline, grain)
        return self._made[timeline, grain]

    def _by_grain(self, timeline: Timeline, grain: str) -> Field | None:
        if (grouped := timeline.grouped(grain)) is None:
            return None
        codes, periods = grouped
        spans = np.array([p if isinstance(p, Interval) else (0, 0) for p in (*periods, "")])[codes]
        is_own = (timeline.firsts == spans[:, 0]) & (timeline.lasts == spans[:, 1])
        cells = np.full(len(periods), -1, np.int32)
        cells[codes[is_own][::-1]] = timeline.cells[is_own][::-1]
        texts = self.source.texts(cells)
        if len(set(texts)) < len(texts):  # "Q1" alone does not tell the years apart
            cells[:], texts = -1, [""] * len(texts)
        is_chinese = any(map(is_han, "".join(self.header_names)))
        labels = [t or _period_name(p, is_chinese) for t, p in zip(texts, periods, strict=True)]
        return Field(timeline.axis, grain, codes, labels, cells, grain=grain)


class _Texts(Sequence[str]):
    """The texts of many cells, read when they are wanted."""

    def __init__(self, source: Cells, cells: Ints) -> None:
        self._source, self._cells = source, cells

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, place: int) -> str:  # type: ignore[override]
        return self.at(np.array([place]))[0]

    def at(self, places: Ints) -> list[str]:
        return self._source.texts(self._cells[places])


def _period_name(period: Interval | str, is_chinese: bool) -> str:
    if (
        not is_chinese
        or isinstance(period, str)
        or period.months not in (1, 3)
        or period[0] == period[1]
    ):
        return str(period)
    year, month = divmod(period.first // 100, 100)
    return f"{year}年" * bool(year) + (
        f"{month}月" if period.months == 1 else f"第{'一二三四'[month // 3]}季度"
    )
