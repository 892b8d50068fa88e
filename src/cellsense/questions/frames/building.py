"""Builds the frames of a document: stacks tables of one layout, and joins through shared keys."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.sheet import Kind
from cellsense.flatten.counting import is_repeat, what_counts
from cellsense.questions.frames.frame import COLUMNS, ROWS, Cells, Column, Field, Frame, Lines
from cellsense.questions.frames.labels import keys_of
from cellsense.questions.frames.timeline import Timeline
from cellsense.structure.layout import Block, Layout
from cellsense.structure.wording import label_cues
from cellsense.text.cues import Cue, cues_of
from cellsense.text.lexicon import NUMERAL
from cellsense.text.measures import Measure, measure_of
from cellsense.text.periods import FIRST_YEAR, LAST_YEAR, Grain, Period, find_periods, parse_periods

_LEADING_NUMBER = re.compile(
    rf"[~≈$€£¥]?\s?([-−+]?{NUMERAL})\s?([^\d\s/-][^\d/-]{{0,7}}|[±+(].*)?", re.DOTALL
)
_MOST_READ = 3000  # distinct texts of a column that are tried as numbers or periods
_SAMPLE = 30  # rows
_MOST_JOINED = 12  # tables of a document
_JOINS_ABOVE = 0.8  # the share of a column's values that the other table's key must hold
_NUMBERED = {
    Grain.MONTH: (re.compile(r"\b(?:month|mth)\b|^月份?$"), range(1, 13)),
    Grain.QUARTER: (re.compile(r"\b(?:quarters?|qtr)\b|季度$"), range(1, 5)),
    Grain.YEAR: (re.compile(r"year|\b(?:yr|fy)\b|年[份度]?$"), range(FIRST_YEAR, LAST_YEAR + 1)),
}
_SAYS_TOTAL = Cue.TOTAL_ALONE | Cue.ALL


class _Piece(NamedTuple):
    """One block of one table. Arrays are [columns, rows], the levels of the row headers first."""

    table: int
    block: Block
    cells: Ints
    headers: Ints  # [columns, levels]
    paths: tuple[tuple[str, ...], ...]


def build_frames(source: Cells, file_name: str) -> list[Frame]:
    """Make one frame of all the blocks that have the same headers."""
    groups = defaultdict(list)
    for table, layout in enumerate(source.layouts):
        for block in (half for whole in layout.blocks for half in _halves(layout, whole)):
            if len(block.rows) and len(block.columns):
                piece = _piece(table, layout, block)
                if (is_headed := any(map(any, piece.paths))) or layout.is_regular:
                    groups[piece.paths, len(block.stubs), is_headed or table].append(piece)
    counting = _Counting(source.layouts)
    # In "orders.xlsx", only the sheet "Orders" holds orders.
    if len(groups) > 1 and any(
        keys_of(one.sheet.name) & keys_of(file_name.rpartition(".")[0]) for one in source.layouts
    ):
        file_name = ""
    frames = [_frame(source, pieces, counting, file_name) for pieces in groups.values()]
    frames = [frame for frame in frames if frame.height > 1 or frame.layouts[0].is_regular]
    return [_joined(frame, frames) for frame in frames] if len(frames) <= _MOST_JOINED else frames


def context_of(layouts: Sequence[Layout], file_name: str) -> str:
    """Join what is said of all of some tables: titles, units, and the names of sheet and file."""
    said = [(layout.title, layout.unit, layout.sheet.name) for layout in layouts]
    shared = [texts[0] for texts in zip(*said, strict=True) if len(set(texts)) == 1]
    return "\n".join(filter(None, [*shared, file_name.rpartition(".")[0]]))


def second_stub(layout: Layout, block: Block) -> int | None:
    """Find where a second table starts beside the first: texts, then the same header again."""
    if len(block.columns) < 3 or not len(block.rows):
        return None
    paths, sample = layout.column_paths, layout.grid[np.ix_(block.rows[:_SAMPLE], block.columns)]
    headers = layout.values.label_rows(paths.cells[paths.ids[block.rows[0], block.columns]])
    kinds = np.where(sample >= 0, layout.values.kinds[sample], Kind.MISSING.value)
    is_text = (kinds == Kind.TEXT.value).sum(0) > (kinds == Kind.NUMBER.value).sum(0)
    for at in range(1, len(headers) - 1):
        if (
            is_text[at]
            and not is_text[at + 1]
            and any(headers[at + 1])
            and headers[at + 1] in headers[:at]
        ):
            return int(block.columns[at])
    return None


def _halves(layout: Layout, block: Block) -> list[Block]:
    if (stub := second_stub(layout, block)) is None:
        return [block]
    is_left = block.columns < stub
    return [
        block._replace(columns=block.columns[is_left]),
        Block(block.rows, block.columns[~is_left], ()),
    ]


def _piece(table: int, layout: Layout, block: Block) -> _Piece:
    rows, columns = layout.row_paths, layout.column_paths
    labels = rows.cells[rows.ids[block.rows, block.columns[0]], : len(block.stubs)]
    is_used = np.asarray((labels >= 0).any(0))
    stubs = tuple(stub for stub, used in zip(block.stubs, is_used, strict=False) if used)
    headers = columns.cells[columns.ids[block.rows[0], [*stubs, *block.columns.tolist()]]]
    headers[: len(stubs)][np.array(stubs, int) < 0] = -1
    headers[: len(stubs)][np.isin(headers[: len(stubs)], labels[0])] = -1
    where = np.ix_(block.rows, block.columns)
    body = np.where(layout.is_data[where], layout.grid[where], -1)
    paths = tuple(map(tuple, layout.values.label_rows(headers)))
    cells = np.concatenate([labels.T[is_used], body.T])
    return _Piece(table, block._replace(stubs=stubs), cells, headers, paths)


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


def _frame(source: Cells, pieces: list[_Piece], counting: _Counting, file_name: str) -> Frame:
    first, layouts = pieces[0], [source.layouts[piece.table] for piece in pieces]
    cells = np.concatenate([source.number(piece.table, piece.cells) for piece in pieces], 1)
    typed = [_typed(layout, piece.cells) for layout, piece in zip(layouts, pieces, strict=True)]
    kinds, numbers = (np.concatenate(arrays, 1) for arrays in zip(*typed, strict=True))
    is_once = np.concatenate([counting.of(piece.table)[1][piece.cells] for piece in pieces], 1)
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
        (lines, _column_lines(layouts[0], first, counting.of(first.table)[0])),
        context_of(layouts, file_name),
    )
    for column in range(len(cells)):
        _read_column(frame, column, kinds[column], first.block.stubs)
    frame.fields += _header_levels(frame)
    if len(layouts) > 1:
        frame.fields += _table_names(frame, pieces)
    frame.timelines = _timelines(frame)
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


def _rows(layout: Layout, piece: _Piece, is_counted: Bools) -> Lines:
    labels, body = np.split(piece.cells, [len(piece.block.stubs)])
    is_total = layout.is_total[np.ix_(piece.block.rows, piece.block.columns)].all(1)
    leaves = labels.max(0, initial=-1)
    is_parent = np.isin(leaves, labels[:-1][(labels[:-1] >= 0) & (labels[:-1] != leaves)])
    is_parent &= layout.slots(leaves)[0] == piece.block.rows
    totals = (label_cues(layout.values, labels) & _SAYS_TOTAL > 0).sum(0)
    depth = (labels >= 0).sum(0) - np.maximum(totals, is_total & ~is_parent)
    counts = np.where((body >= 0).any(0), is_counted[body].any(0), ~is_total)
    return Lines(counts, is_total | is_parent | (totals > 0), depth)


def _column_lines(layout: Layout, piece: _Piece, is_counted: Bools) -> Lines:
    sums = [total.line for total in layout.totals if total.axis == COLUMNS]
    is_sum = np.isin([-1] * len(piece.block.stubs) + piece.block.columns.tolist(), sums)
    totals = np.array([sum(cues_of(t) & _SAYS_TOTAL > 0 for t in path) for path in piece.paths])
    depth = np.array([len(set(path) - {""}) for path in piece.paths]) - np.maximum(totals, is_sum)
    is_general = is_sum | (totals > 0)
    return Lines(is_counted[piece.cells].any(1) & ~is_general, is_general, depth)


def _columns(source: Cells, piece: _Piece, kinds: Ints, counting: _Counting) -> list[Column]:
    _, _, measure_of_cell, names = counting.of(piece.table)
    filled = piece.cells[np.arange(len(kinds)), (piece.cells >= 0).argmax(1)]
    measures = [names[number] for number in measure_of_cell[filled].tolist()]
    if any(
        len(set(found) - {-1}) > 1 for found in measure_of_cell[piece.cells[:, :_SAMPLE]].tolist()
    ):
        measures = [name and "value" for name in measures]  # its rows are the measures
    texts = source.layouts[piece.table].values.texts(filled)
    columns = []
    for at, (path, measure) in enumerate(zip(piece.paths, measures, strict=True)):
        counts = np.bincount(kinds[at], minlength=len(Kind))[: Kind.ERROR.value]
        name = " ".join(filter(None, path))
        if measures.count(measure) == 1:
            measure = _without_periods(name) if measure else name
        nature = Measure.RATE if "%" in texts[at] else measure_of(_without_periods(name))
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


def _table_names(frame: Frame, pieces: list[_Piece]) -> Iterator[Field]:
    """Sort the rows of stacked tables by their sheets' names, and by their titles."""
    layouts = [frame.source.layouts[piece.table] for piece in pieces]
    heights = [piece.cells.shape[1] for piece in pieces]
    sheets, titles = [a.sheet.name for a in layouts], [a.title or "" for a in layouts]
    for name, texts in ("sheet", sheets), ("title", titles):
        if len(labels := list(dict.fromkeys(texts))) > 1:
            codes = np.repeat(list(map(labels.index, texts)), heights)
            yield Field(ROWS, name, codes, labels, np.full(len(labels), -1))


def _timelines(frame: Frame) -> list[Timeline]:
    """Find the columns of dates, and the fields whose members are periods."""
    found = [
        Timeline.of_dates(column.name, at, frame.numbers[at], frame.cells[at])
        for at, column in enumerate(frame.columns)
        if column.kind is Kind.DATE
    ]
    years = [
        frame.field_of(at)
        for at, column in enumerate(frame.columns)
        if column.kind is Kind.NUMBER
        and not column.is_stub
        and all(_numbered_periods(column.name, frame.source.texts(frame.cells[at, :3])))
    ]
    for axis in ROWS, COLUMNS:
        spanner = " ".join(frame.header_names[:8]) * axis
        labelled = [
            t for f in (*years, *frame.fields) if f.axis == axis and (t := _timeline(f, spanner))
        ]
        # Fields of one grain are rivals, such as two years; of different grains, parts of one date.
        by_step = {timeline.step: timeline for timeline in reversed(labelled)}
        is_nested = axis == COLUMNS or any(f.is_nested for f in frame.fields)
        parts = labelled if is_nested else list(by_step.values())
        found += [reduce(Timeline.refined, parts)] if parts else []
        found += [timeline for timeline in labelled if timeline not in parts and timeline.columns]
    named = {p.year for _, _, p in find_periods(frame.context) if p.year and not p.fiscal}
    if len(named) == 1 and not any(
        timeline.has_years and not timeline.is_dates for timeline in found
    ):
        found = [t if t.has_years else t.in_year(*named) for t in found]
    return found


def _numbered_periods(name: str, labels: Sequence[str]) -> list[Period | None]:
    """Read bare numbers as the months, quarters or years that their header says they are."""
    for grain, (pattern, numbers) in _NUMBERED.items():
        if pattern.search(name.lower()):
            found = [
                int(text) if text.isdecimal() and int(text) in numbers else 0 for text in labels
            ]
            if grain is Grain.YEAR:
                return [Period(grain, number) if number else None for number in found]
            return [Period.of_part(grain, number) if number else None for number in found]
    return [None] * len(labels)


def _timeline(field: Field, spanner: str) -> Timeline | None:
    """Read a field's members as periods. `spanner` is what heads them, if they are headers."""
    if len(field.labels) > _MOST_READ:
        return None
    periods = _numbered_periods(field.name or spanner, field.labels)
    if any(map(find_periods, field.labels[:12])):
        periods = [
            read or own for read, own in zip(parse_periods(field.labels), periods, strict=True)
        ]
        if field.axis == COLUMNS or field.column < 0:  # "Revenue 2024", or a title
            inside = [m[0].period if len(m) == 1 else None for m in map(find_periods, field.labels)]
            periods = [whole or part for whole, part in zip(periods, inside, strict=True)]
    count = sum(period is not None and period.grain is not Grain.SPAN for period in periods)
    if not count or (field.axis == ROWS and 2 * count < len(periods)):
        return None
    cells = np.append(field.cells, -1)[field.codes]
    timeline = Timeline.of_periods(field.axis, field.name, periods, field.codes, cells)
    return replace(timeline, columns=frozenset([field.column]) - {-1})


def _joined(frame: Frame, frames: Sequence[Frame]) -> Frame:
    """Add the columns of each table that has one row for every value of one of this one's."""
    for other in frames:
        if other is not frame and (join := _join(frame, other)):
            frame = _extended(frame, other, *join)
    return frame


def _join(frame: Frame, other: Frame) -> tuple[int, int, Ints] | None:
    """Give the key column of each table, and the other's row for each of this one's, or -1."""
    for key in _keys(other):
        if len(key.labels) < np.count_nonzero(key.codes >= 0) or len(key.labels) < 2:
            continue
        rows = dict(zip(key.labels, np.flatnonzero(key.codes >= 0).tolist(), strict=True))
        for own in _keys(frame):
            if own.labels[0] in rows or own.labels[-1] in rows:
                found = np.array([*(rows.get(label, -1) for label in own.labels), -1])
                is_alike = frame.columns[own.column].kind is Kind.TEXT or own.name == key.name
                if is_alike and (found[:-1] >= 0).mean() >= _JOINS_ABOVE and len(own.labels) > 1:
                    return own.column, key.column, found[own.codes]
    return None


def _keys(frame: Frame) -> Iterator[Field]:
    dated = {column for timeline in frame.timelines for column in timeline.columns}
    for at, column in enumerate(frame.columns):
        is_code = column.kind is Kind.TEXT or column.nature is Measure.TRAIT
        if is_code and at not in dated and not column.is_joined and frame.field_of(at).labels:
            yield frame.field_of(at)


def _extended(frame: Frame, other: Frame, own: int, key: int, rows: Ints) -> Frame:
    names = {column.name for column in frame.columns}
    taken = [at for at, c in enumerate(other.columns) if at != key and c.name not in names]
    if not other.is_list or not taken:
        return frame
    width, depth, is_found = len(frame.columns), len(frame.columns[0].path), rows >= 0

    def widened(array: np.ndarray, blank: int | bool) -> np.ndarray:
        return np.append(array, np.full(len(taken), blank, array.dtype))

    columns = [
        c._replace(path=(c.name, *[""] * (depth - 1)), is_stub=False, is_joined=True)
        for c in map(other.columns.__getitem__, taken)
    ]
    fields = [f if f.axis == ROWS else replace(f, codes=widened(f.codes, -1)) for f in frame.fields]
    fields += [
        replace(
            f, codes=np.where(is_found, f.codes[rows], -1), column=width + taken.index(f.column)
        )
        for f in other.fields
        if f.column in taken
    ]
    timelines = [
        t
        if t.axis == ROWS
        else replace(
            t, firsts=widened(t.firsts, -1), lasts=widened(t.lasts, -1), cells=widened(t.cells, -1)
        )
        for t in frame.timelines
    ]
    cells = np.where(is_found, other.cells[taken][:, rows], -1)
    across = frame.lines[COLUMNS]
    repeats = frame.is_repeat
    return Frame(
        frame.source,
        frame.layouts,
        frame.columns + columns,
        np.concatenate([frame.cells, cells]),
        np.concatenate([frame.numbers, np.where(is_found, other.numbers[taken][:, rows], np.nan)]),
        None if repeats is None else np.concatenate([repeats, np.zeros(cells.shape, bool)]),
        (frame.lines[ROWS], Lines(*map(widened, across, (True, False, 1)))),
        "\n".join([frame.context, other.layouts[0].sheet.name]),
        fields,
        timelines,
        frame.joined_by | {own},
    )
