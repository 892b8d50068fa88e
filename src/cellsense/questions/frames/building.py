"""Builds the frames of a document: stacks tables of one layout, and joins through shared keys."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.sheet import Kind
from cellsense.flatten.counting import is_repeat, what_counts
from cellsense.questions.frames.dating import find_timelines
from cellsense.questions.frames.frame import COLUMNS, ROWS, Cells, Column, Field, Frame, Lines
from cellsense.questions.frames.labels import keys_of
from cellsense.questions.frames.pieces import SAMPLE, Piece, stacks_of
from cellsense.questions.frames.widening import joined, with_amount
from cellsense.structure.layout import Layout
from cellsense.structure.wording import label_cues
from cellsense.text.cues import Cue, cues_of
from cellsense.text.lexicon import NUMERAL
from cellsense.text.measures import Measure, measure_of
from cellsense.text.periods import find_periods, parse_periods

_LEADING_NUMBER = re.compile(
    rf"[~≈$€£¥]?\s?([-−+]?{NUMERAL})\s?([^\d\s/-][^\d/-]{{0,7}}|[±+(].*)?", re.DOTALL
)
_MOST_READ = 3000  # distinct texts of a column that are tried as numbers
_MOST_JOINED = 12  # tables of a document
_SAYS_TOTAL = Cue.TOTAL_ALONE | Cue.ALL


def build_frames(source: Cells, file_name: str) -> list[Frame]:
    """Make one frame of all the blocks that have the same headers."""
    stacks, counting = stacks_of(source.layouts), _Counting(source.layouts)
    # In "orders.xlsx", only the sheet "Orders" holds orders.
    if len(stacks) > 1 and any(
        keys_of(one.sheet.name) & keys_of(file_name.rpartition(".")[0]) for one in source.layouts
    ):
        file_name = ""
    frames = [_frame(source, pieces, counting, file_name) for pieces in stacks]
    frames = [frame for frame in frames if frame.height > 1 or frame.layouts[0].is_regular]
    others = frames if len(frames) <= _MOST_JOINED else []
    return [with_amount(joined(frame, others)) for frame in frames]


def context_of(layouts: Sequence[Layout], file_name: str) -> str:
    """Join what is said of all of some tables: titles, units, and the names of sheet and file."""
    said = [(layout.title, layout.unit, layout.sheet.name) for layout in layouts]
    shared = [texts[0] for texts in zip(*said, strict=True) if len(set(texts)) == 1]
    return "\n".join(filter(None, [*shared, file_name.rpartition(".")[0]]))


class _Counting:
    """What the tidy table makes of each cell, by table. The last entry is for a blank."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self._layouts = layouts
        self._known: dict[int, tuple[Bools, Bools, Ints, list[str]]] = {}

    def of(self, table: int) -> tuple[Bools, Bools, Ints, list[str]]:
        """Say which cells count, which count once, and which of the measures each belongs to."""
        if table not in self._known:
            counted, size = what_counts(self._layouts[table]), len(self._layouts[table].sheet) + 1
            is_counted, is_once = np.zeros((2, size), bool)
            measures = np.full(size, -1, np.int32)
            for number, name in enumerate(counted.whole.measures):
                cells = counted.whole.sources[name]
                measures[cells], is_counted[cells[counted.is_counted]] = number, True
                is_once[counted.once.get(name, cells[:0])] = True
            is_counted[-1], measures[-1] = False, -1
            self._known[table] = is_counted, is_once, measures, [*counted.whole.measures, ""]
        return self._known[table]


def _frame(source: Cells, pieces: list[Piece], counting: _Counting, file_name: str) -> Frame:
    first = max(pieces, key=lambda piece: len(piece.paths))
    layouts = [source.layouts[piece.table] for piece in pieces]
    aligned = [(piece.table, piece.cells_like(first)) for piece in pieces]
    cells = np.concatenate([source.number(table, own) for table, own in aligned], 1)
    typed = [_typed(source.layouts[table], own) for table, own in aligned]
    kinds, numbers = (np.concatenate(arrays, 1) for arrays in zip(*typed, strict=True))
    is_once = np.concatenate([counting.of(table)[1][own] for table, own in aligned], 1)
    rows = [
        _rows(layout, p, counting.of(p.table)[0]) for layout, p in zip(layouts, pieces, strict=True)
    ]
    lines = Lines(*map(np.concatenate, zip(*rows, strict=True)))
    layouts = list(dict.fromkeys(layouts))
    frame = Frame(
        source,
        layouts,
        _columns(source, first, kinds, counting),
        cells,
        numbers,
        _repeats(cells, is_once, lines.is_counted),
        (lines, _column_lines(source.layouts[first.table], first, counting.of(first.table)[0])),
        context_of(layouts, file_name),
    )
    for column in range(len(cells)):
        _read_column(frame, column, kinds[column], first.block.stubs)
    frame.fields += _header_levels(frame)
    if len(layouts) > 1:
        frame.fields += _table_names(frame, pieces)
    frame.timelines = find_timelines(frame)
    return frame


def _typed(layout: Layout, cells: Ints) -> tuple[Ints, Floats]:
    kinds = np.where(cells >= 0, layout.values.kinds[cells], Kind.MISSING.value)
    return kinds, np.where(kinds < Kind.BOOLEAN.value, layout.values.numbers[cells], np.nan)


def _repeats(cells: Ints, is_once: Bools, is_counted: Bools) -> Bools | None:
    if not is_once.any():
        return None
    repeats: Bools = is_once & np.array(
        [is_repeat(np.where(is_counted, column, -1)) for column in cells]
    )
    return repeats


def _rows(layout: Layout, piece: Piece, is_counted: Bools) -> Lines:
    labels, body = np.split(piece.cells, [len(piece.block.stubs)])
    is_total = layout.is_total[np.ix_(piece.block.rows, piece.block.columns)].all(1)
    leaves = labels.max(0, initial=-1)
    is_parent = np.isin(leaves, labels[:-1][(labels[:-1] >= 0) & (labels[:-1] != leaves)])
    is_parent &= layout.slots(leaves)[0] == piece.block.rows
    totals = (label_cues(layout.values, labels) & _SAYS_TOTAL > 0).sum(0)
    depth = (labels >= 0).sum(0) - np.maximum(totals, is_total & ~is_parent)
    counts = np.where((body >= 0).any(0), is_counted[body].any(0), ~is_total)
    return Lines(counts, is_total | is_parent | (totals > 0), depth)


def _column_lines(layout: Layout, piece: Piece, is_counted: Bools) -> Lines:
    sums = [total.line for total in layout.totals if total.axis == COLUMNS]
    is_sum = np.isin([-1] * len(piece.block.stubs) + piece.block.columns.tolist(), sums)
    totals = np.array([sum(cues_of(t) & _SAYS_TOTAL > 0 for t in path) for path in piece.paths])
    depth = np.array([len(set(path) - {""}) for path in piece.paths]) - np.maximum(totals, is_sum)
    is_general = is_sum | (totals > 0)
    return Lines(is_counted[piece.cells].any(1) & ~is_general, is_general, depth)


def _columns(source: Cells, piece: Piece, kinds: Ints, counting: _Counting) -> list[Column]:
    _, _, measure_of_cell, names = counting.of(piece.table)
    filled = piece.cells[np.arange(len(kinds)), (piece.cells >= 0).argmax(1)]
    measures = [names[number] for number in measure_of_cell[filled].tolist()]
    if any(
        len(set(found) - {-1}) > 1 for found in measure_of_cell[piece.cells[:, :SAMPLE]].tolist()
    ):
        measures = [name and "value" for name in measures]  # its rows are the measures
    texts = source.layouts[piece.table].values.texts(filled)
    columns = []
    for at, (path, measure) in enumerate(zip(piece.paths, measures, strict=True)):
        counts = np.bincount(kinds[at], minlength=len(Kind))[: Kind.ERROR.value]
        name = " ".join(filter(None, path))
        is_stacked = bool(measure) and measures.count(measure) > 1
        if measures.count(measure) == 1:
            measure = _without_periods(name) if measure else name
        nature = Measure.RATE if "%" in texts[at] else measure_of(_without_periods(name))
        if is_stacked and nature is Measure.TRAIT:  # a "no." under each year identifies nothing
            nature = Measure.UNKNOWN
        cells = tuple(source.number(piece.table, piece.headers[at]).tolist())
        is_stub = at < len(piece.block.stubs)
        columns.append(Column(path, cells, Kind(int(counts.argmax())), is_stub, measure, nature))
    return columns


def _without_periods(name: str) -> str:
    for start, end, _ in reversed(find_periods(name)):
        name = name[:start] + name[end:]
    return name.strip()


def _read_column(frame: Frame, at: int, kinds: Ints, stubs: tuple[int, ...]) -> None:
    """Give a column of texts its field, and read the numbers among them, such as "65 kg"."""
    column = frame.columns[at]
    is_text = kinds == Kind.TEXT.value
    frame.numbers[at, (kinds == Kind.DATE.value) != (column.kind is Kind.DATE)] = np.nan
    if column.kind is Kind.NUMBER and _is_identifier(column, at, frame.numbers[at]):
        frame.columns[at] = column = column._replace(kind=Kind.TEXT, nature=Measure.TRAIT)
    is_label = column.kind in (Kind.TEXT, Kind.BOOLEAN) or column.is_stub
    if not is_label and not is_text.any():
        return
    codes, labels, cells = frame.source.members(np.where(is_label | is_text, frame.cells[at], -1))
    if not column.is_stub and column.kind is not Kind.DATE and 0 < len(labels) <= _MOST_READ:
        matches = [_LEADING_NUMBER.fullmatch(label) for label in labels]
        read = [float(m[1].replace(",", "").replace("−", "-")) if m else np.nan for m in matches]
        numbers = np.where(is_text, np.array([*read, np.nan])[codes], frame.numbers[at])
        units = {m[2] for m in matches if m and m[2] and m[2][0].isalpha()}
        is_amounts = len(units) < 2 and np.count_nonzero(
            ~np.isnan(numbers)
        ) > 0.7 * np.count_nonzero(codes >= 0)
        if not is_label or (
            is_amounts and column.nature is not Measure.TRAIT and not any(parse_periods(labels[:3]))
        ):
            frame.numbers[at] = numbers
            frame.columns[at] = column._replace(kind=Kind.NUMBER) if is_label else column
    if is_label and column.kind is not Kind.DATE and labels:
        is_nested = column.is_stub and (
            stubs[at] < 0 or stubs.count(stubs[at]) > 1 or min(stubs) < 0
        )
        frame.fields.append(Field(ROWS, column.name, codes, labels, cells, at, is_nested))


def _is_identifier(column: Column, at: int, numbers: Floats) -> bool:
    """Say whether a column's numbers only name its rows."""
    numbers = numbers[~np.isnan(numbers)]
    if (numbers != numbers.round()).any() or len(numbers) < 3:
        return False
    is_named = "@identifier" in keys_of(column.name) and column.nature is Measure.TRAIT
    return is_named or (not at and bool((np.diff(numbers) == 1).all()))


def _header_levels(frame: Frame) -> Iterator[Field]:
    """Sort the numeric columns by each level of their headers."""
    is_numeric = frame.is_numeric & [not column.is_stub for column in frame.columns]
    headers = np.array([column.header_cells for column in frame.columns], np.int32)
    for level in np.where(is_numeric[:, None], headers, -1).T:
        codes, labels, cells = frame.source.members(level)
        if labels:
            yield Field(COLUMNS, "", codes, labels, cells)


def _table_names(frame: Frame, pieces: list[Piece]) -> Iterator[Field]:
    """Sort the rows of stacked tables by their sheets' names, and by their titles."""
    layouts = [frame.source.layouts[piece.table] for piece in pieces]
    heights = [piece.cells.shape[1] for piece in pieces]
    sheets, titles = [a.sheet.name for a in layouts], [a.title or "" for a in layouts]
    for name, texts in ("sheet", sheets), ("title", titles):
        if len(labels := list(dict.fromkeys(texts))) > 1:
            codes = np.repeat(list(map(labels.index, texts)), heights)
            yield Field(ROWS, name, codes, labels, np.full(len(labels), -1))
