"""Files that a user has checked, as labelled sheets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cellsense.core.cells import NOTE, OUTSIDE, TITLE
from cellsense.core.folders import CORRECTIONS_SUFFIX, is_passed_over
from cellsense.core.sheet import Sheet
from cellsense.corrections import Corrections, CorrectionsError, hints_for
from cellsense.errors import CellsenseError, LimitError
from cellsense.readers import read_workbook
from cellsense.structure import StructureModel, analyse
from cellsense.structure.layout import Layout
from cellsense.training.example import UNKNOWN, Example

_MOST_SLOTS = 50_000_000


def find_corrected(paths: Iterable[Path], corrections: Path | None = None) -> dict[Path, Path]:
    """Pair files with their corrections: ``NAME.corrections.json`` beside each, or `corrections`.

    A folder stands for the files in it and below it that have corrections.
    """
    pairs = {}
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            own = file.with_name(file.stem + CORRECTIONS_SUFFIX)
            if (
                file.is_dir()
                or is_passed_over(*file.relative_to(path).parts or [file.name])
                or file == corrections
            ):
                continue
            if found := own if own.is_file() else corrections:
                pairs[file.resolve()] = found
            elif file == path:
                raise CorrectionsError(f"{file} has no corrections: {own} is missing")
    if not pairs:
        raise CorrectionsError(f"found no file with a NAME{CORRECTIONS_SUFFIX} beside it")
    return pairs


def load_corrected(pairs: Mapping[Path, Path], model: StructureModel) -> list[Example]:
    """Label files with what `model` finds in them once their corrections are applied.

    Only the corrected sheets count. Corrections that name no table vouch for every sheet.
    """
    examples: list[Example] = []
    for file, corrections in pairs.items():
        try:
            examples += _examples(file, Corrections.load(corrections), model)
        except CellsenseError as error:
            raise type(error)(f"{file.name}: {error}") from error
    if not examples:
        raise CellsenseError("the files hold no sheet with cells")
    return examples


def _examples(file: Path, corrections: Corrections, model: StructureModel) -> Iterator[Example]:
    sheets = read_workbook(file).sheets
    for sheet, hints in zip(sheets, hints_for(corrections, sheets), strict=True):
        if len(sheet) and not sheet.is_prose and (hints or not corrections.tables):
            yield as_example(str(file), sheet, analyse(sheet, model, hints))


def as_example(name: str, sheet: Sheet, layouts: Sequence[Layout]) -> Example:
    """Restate a sheet's tables as labels: those that a user sees on the page."""
    shape = np.max([sheet.bounds, *(layout.range for layout in layouts)], axis=0)[2:].tolist()
    if shape[0] * shape[1] > _MOST_SLOTS:
        raise LimitError(f"sheet {sheet.name!r} spans more than {_MOST_SLOTS:,} cells")
    zones = np.full(shape, UNKNOWN, np.int8)
    zones[sheet.rows, sheet.columns] = OUTSIDE
    totals = np.zeros((2, *shape), np.int8)
    for layout in layouts:
        top, left, bottom, right = layout.range
        zones[top:bottom, left:right] = layout.roles
        titles, notes = [*layout.title_cells, *layout.unit_cells], list(layout.note_cells)
        for cells, zone in ((titles, TITLE), (notes, NOTE)):
            cells = [c for c in cells if not layout.range.holds(sheet.rows[c], sheet.columns[c])]
            zones[sheet.rows[cells], sheet.columns[cells]] = zone
        for total in layout.totals:
            marks = totals[total.axis, top:bottom, left:right]
            marks.swapaxes(0, total.axis)[total.line] = 1
    ranges = tuple(layout.range for layout in layouts)
    return Example(
        "corrected",
        name,
        sheet,
        ranges,
        zones,
        total_rows=totals[0],
        total_columns=totals[1],
        layouts=tuple(layouts),
    )
