"""Makes new labelled sheets from old ones: cut down, respaced, captioned, put together."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, NOTE, OUTSIDE, TITLE
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet, Style
from cellsense.readers.builder import SheetBuilder, finish_sheet
from cellsense.training.example import LABELS, UNKNOWN, Example


def shape_of(example: Example) -> tuple[int, int]:
    """Give the rows and columns that an example's labels cover."""
    labels = (getattr(example, name) for name in LABELS)
    height, width = next(array.shape for array in labels if array is not None)
    return height, width


def rearrange(
    example: Example, kept: Sequence[Ints], places: Sequence[Ints] | None = None
) -> Example:
    """Keep some rows and columns, and move them to `places`, by default side by side from A1."""
    places = places or [np.arange(len(lines)) for lines in kept]
    sheet = example.sheet
    rows, columns = (
        _moved(*axis) for axis in zip((sheet.rows, sheet.columns), kept, places, strict=True)
    )
    moved = replace(
        sheet,
        rows=rows,
        columns=columns,
        kinds=np.where((rows >= 0) & (columns >= 0), sheet.kinds, Kind.NUMBER).astype(np.int8),
        numbers=np.where((rows >= 0) & (columns >= 0), sheet.numbers, np.nan),  # NaN is blank
        merges=_moved_areas(sheet.merges, kept, places),
    )
    labels = {}
    for name in LABELS:
        if (old := getattr(example, name)) is not None:
            labels[name] = np.full((places[0][-1] + 1, places[1][-1] + 1), UNKNOWN, np.int8)
            labels[name][np.ix_(*places)] = old[np.ix_(*kept)]
    areas = _moved_areas(np.array(example.ranges or (), int).reshape(-1, 4), kept, places)
    ranges = None if example.ranges is None else tuple(map(Range._make, areas.tolist()))
    return replace(example, sheet=finish_sheet(moved), ranges=ranges, **labels)  # type: ignore[arg-type]


def _moved(lines: Ints, kept: Ints, places: Ints) -> Ints:
    found = np.minimum(np.searchsorted(kept, lines), len(kept) - 1)
    return np.where(kept[found] == lines, places[found], -1).astype(np.int32)


def _moved_areas(areas: Ints, kept: Sequence[Ints], places: Sequence[Ints]) -> Ints:
    top, left, bottom, right = (np.searchsorted(kept[i % 2], areas[:, i]) for i in range(4))
    seen = (top < bottom) & (left < right)
    starts = places[0][top[seen]], places[1][left[seen]]
    stops = places[0][bottom[seen] - 1] + 1, places[1][right[seen] - 1] + 1
    return np.stack([*starts, *stops], 1).astype(np.int32)


def crop(example: Example, area: Range) -> Example:
    """Keep one area."""
    return rearrange(example, [np.arange(area.top, area.bottom), np.arange(area.left, area.right)])


def shorten(example: Example, limits: tuple[int, int], rng: random.Random) -> Example:
    """Drop runs of lines from the middle of the tables, to come near `limits`."""
    shape, kept = shape_of(example), []
    for axis, (size, limit) in enumerate(zip(shape, limits, strict=True)):
        lines = np.arange(size)
        if size > limit:
            keep = (lines < limit // 2) | (lines >= size - limit // 5)
            for area in example.ranges or ():
                keep[max(area[axis] - 2, 0) : area[axis] + limit // 3] = True
                keep[max(area[axis + 2] - 3, 0) : area[axis + 2] + 3 - 2 * axis] = True
            start = rng.randrange(size)
            keep[start : start + max(limit - keep.sum(), 0)] = True
            lines = lines[keep]
        kept.append(lines)
    return example if tuple(map(len, kept)) == shape else rearrange(example, kept)


def respace(example: Example, rng: random.Random) -> Example:
    """Take out the blank rows around a lone table, or put spacer lines into it."""
    if not example.ranges or len(example.ranges) > 1 or example.zones is None:
        return example
    shape, (area,) = shape_of(example), example.ranges
    kept = [np.arange(size) for size in shape]
    if rng.random() < 0.5:
        return rearrange(example, [np.unique(example.sheet.rows), kept[1]])
    gaps = [np.zeros(size, int) for size in shape]
    is_head = (example.zones[area.top : area.bottom] == COLUMN_HEADER).any(1)
    for row in range(area.top + 1 + int(is_head.argmin()), area.bottom):
        gaps[0][row] = rng.random() < 0.08
    if is_head[0] and not is_head.all():
        gaps[0][area.top + is_head.argmin()] = rng.random() < 0.5
    gaps[0][area.bottom - 1] |= rng.random() < 0.2 and area.height > 3
    for column in range(area.left + 1, area.right):
        gaps[1][column] = rng.random() < 0.06
    return rearrange(example, kept, [k + gap.cumsum() for k, gap in zip(kept, gaps, strict=True)])


def unmerge(example: Example) -> Example:
    """Leave blanks where merges were, as saving to CSV does."""
    return replace(example, sheet=replace(example.sheet, merges=example.sheet.merges[:0]))


def join(parts: Sequence[Example], axis: int, gaps: Sequence[int]) -> Example:
    """Stack examples (axis 0) or set them side by side, each after its gap."""
    shapes = np.array([shape_of(part) for part in parts])
    offsets = np.zeros_like(shapes)
    offsets[:, axis] = np.cumsum(shapes[:, axis] + gaps) - shapes[:, axis]
    labels = {name: np.full((offsets + shapes).max(0), UNKNOWN, np.int8) for name in LABELS}
    ranges: list[Range] = []
    for part, (top, left), (height, width) in zip(parts, offsets.tolist(), shapes, strict=True):
        for name in LABELS:
            if (array := getattr(part, name)) is not None:
                labels[name][top : top + height, left : left + width] = array
        ranges += (Range(t + top, l + left, b + top, r + left) for t, l, b, r in part.ranges or ())  # noqa: E741
    main = next((part for part in parts if part.ranges), parts[0])
    sheet = _join_sheets([part.sheet for part in parts], offsets)
    kind = main.kind if len(ranges) == 1 else None
    return Example(main.source, main.name, sheet, tuple(ranges), kind=kind, **labels)  # type: ignore[arg-type]


def _join_sheets(sheets: Sequence[Sheet], offsets: Ints) -> Sheet:
    columns: list[list[Ints]] = []
    strings = styles = 0
    for sheet, (top, left) in zip(sheets, offsets.tolist(), strict=True):
        string_ids = np.where(sheet.string_ids >= 0, sheet.string_ids + strings, -1)
        merges = sheet.merges + np.array([top, left, top, left], np.int32)
        columns.append(
            [sheet.rows + top, sheet.columns + left, string_ids, sheet.style_ids + styles, merges]
        )
        strings, styles = strings + len(sheet.strings), styles + len(sheet.styles)
    rows, across, string_ids, style_ids, merges = map(np.concatenate, zip(*columns, strict=True))
    joined = Sheet(
        name=sheets[0].name,
        rows=rows,
        columns=across,
        kinds=np.concatenate([sheet.kinds for sheet in sheets]),
        numbers=np.concatenate([sheet.numbers for sheet in sheets]),
        string_ids=string_ids,
        strings=pa.concat_arrays([sheet.strings.cast(pa.string()) for sheet in sheets]),
        style_ids=style_ids,
        styles=tuple(style for sheet in sheets for style in sheet.styles),
        merges=merges,
    )
    return finish_sheet(joined)


def caption(example: Example, texts: dict[int, list[str]], rng: random.Random) -> Example:
    """Put a few of `texts` above a table as its title, and below it as notes."""
    width = shape_of(example)[1]
    title, notes = (
        _lines(rng.sample(texts[zone], rng.choice(counts)), zone, width, rng)
        for zone, counts in ((TITLE, (0, 1, 1, 1, 2, 3)), (NOTE, (0, 0, 1, 1, 2, 4)))
    )
    gaps = [0, *(rng.choice((0, 0, 1, 1, 2)) * bool(len(part.sheet)) for part in (title, notes))]
    return join([title, example, notes], 0, gaps)


def _lines(texts: list[str], zone: int, width: int, rng: random.Random) -> Example:
    builder, zones = SheetBuilder("lines"), np.full((len(texts), width), OUTSIDE, np.int8)
    left = rng.choice((0, 0, 0, 0, 1, width // 2)) * (zone == TITLE and width > 1)
    right = rng.choice((left + 1, left + 1, width if not left else left + 1))
    style = Style(bold=rng.random() < (0.5 if zone == TITLE else 0.05))
    for row, text in enumerate(texts):
        if zone == TITLE and not left and rng.random() < 0.3:  # a short title, or a subtitle
            text = rng.choice(("{}", "{}", "({})")).format(
                " ".join(text.split()[-rng.randint(1, 4) :])
            )
        builder.add(row, left, text, style=style)
        builder.merge(Range(row, left, row + 1, right))
        zones[row, left:right] = zone
    return Example("lines", "", builder.build(), (), zones)
