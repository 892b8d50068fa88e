"""The mixture of sources that the relation network trains on."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet, Style
from cellsense.structure.hints import Hint
from cellsense.structure.pipeline import stated_layouts
from cellsense.training.generator import FIRST_TRAINING_SEED, generate
from cellsense.training.relations.samples import LineSample, make_samples
from cellsense.training.sources import lists
from cellsense.training.sources.labelled import SOURCES as LABELLED_SOURCES
from cellsense.training.sources.labelled import StatedSheet, labelled_sheets
from cellsense.training.sources.sketches import sketched_sheets
from cellsense.training.sources.tables import hitab_trees

SOURCES = (*LABELLED_SOURCES, "plain")
# How often each group's samples are drawn.
SHARES = {"labelled": 42, "sketched": 27, "generated": 18, "plain": 8, "relaid": 4, "hitab": 1}
_VARIATIONS, _GENERATED, _RELAID, _SKETCHED = 2, 4500, 2, 3


def load_group(data: Path, group: str, seed: int) -> list[LineSample]:
    """Compute all the samples of one group."""
    rng = random.Random(f"{seed}/{group}")
    return samples_of(_sheets(data, group, rng))


def samples_of(sheets: Iterable[StatedSheet]) -> list[LineSample]:
    """Compute the samples of some sheets."""
    return [
        sample
        for stated in sheets
        for sample in make_samples(stated_layouts(stated.sheet, stated.hints), stated.known)
    ]


def generated_sheet(rng: random.Random) -> StatedSheet:
    """Draw a generated sheet."""
    generated = generate(rng.randrange(FIRST_TRAINING_SEED, 1 << 40))
    return StatedSheet(
        "generated", generated.example.name, generated.example.sheet, generated.hints
    )


def _sheets(data: Path, group: str, rng: random.Random) -> Iterator[StatedSheet]:
    if group == "labelled":
        for stated in labelled_sheets(data, "train"):
            yield stated
            yield from (varied(stated, rng) for _ in range(_VARIATIONS - 1))
    elif group == "sketched":
        for stated in sketched_sheets("train", _SKETCHED):
            yield varied(stated, rng) if rng.random() < 0.4 else stated
    elif group == "generated":
        for _ in range(_GENERATED):
            stated = generated_sheet(rng)
            yield varied(stated, rng) if rng.random() < 0.2 else stated
    elif group == "hitab":
        for name, sheet, hint in hitab_trees(data):
            if hint.parents and rng.random() < 0.4:
                sheet = _bold_for_indents(sheet, [hint]) if rng.random() < 0.5 else sheet
                yield StatedSheet(group, name, sheet, (hint,), known=("parents",))
    else:
        for name, rows in lists.plain_lists(data):
            if group == "plain":
                yield from (lists.as_list(name, rows, rng) for _ in range(2))
            else:
                yield from filter(None, (lists.laid_out(name, rows, rng) for _ in range(_RELAID)))


def varied(stated: StatedSheet, rng: random.Random) -> StatedSheet:
    """Take from a sheet some of what other formats lack: formulas, emphasis, merges."""
    sheet, hints = stated.sheet, stated.hints
    if rng.random() < 0.8:
        sheet = replace(sheet, formulas={})
    if rng.random() < 0.35:
        sheet = _without_emphasis(sheet)
    elif rng.random() < 0.6:
        sheet = _bold_for_indents(sheet, hints)
    if rng.random() < 0.5:
        merges = list(map(Range._make, sheet.merges.tolist()))
        # Only the first row of a merge keeps its label, or only the first column.
        lines = [area._replace(bottom=area.top + 1) for area in merges if area.width > 1]
        lines += [area._replace(right=area.left + 1) for area in merges if area.height > 1]
        spans = tuple((area, True) for area in lines)
        hints = tuple(replace(hint, spans=hint.spans + spans) for hint in hints)
        sheet = replace(sheet, merges=sheet.merges[:0])
    return replace(stated, sheet=sheet, hints=hints)


def _bold_for_indents(sheet: Sheet, hints: Sequence[Hint]) -> Sheet:
    """Show a hierarchy of two levels by bold parents, in place of any indentation."""
    heads = {row for hint in hints for _, row in hint.parents if row is not None}
    areas = [area for hint in hints for area, row in hint.parents if row is not None]
    if not heads or any(area.top <= row < area.bottom for area in areas for row in heads):
        return sheet
    plain = [replace(style, indent=0) for style in sheet.styles]
    return replace(
        sheet,
        strings=pc.utf8_ltrim_whitespace(sheet.strings),
        superscripts={},
        styles=(*plain, *(replace(style, bold=True) for style in plain)),
        style_ids=sheet.style_ids + len(plain) * np.isin(sheet.rows, list(heads)),
    )


def _without_emphasis(sheet: Sheet) -> Sheet:
    styles = tuple(Style(style.number_format, indent=style.indent) for style in sheet.styles)
    return replace(sheet, styles=styles)
