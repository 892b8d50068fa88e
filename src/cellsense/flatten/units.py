"""The unit of each measure, and values that agree with it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import is_number
from cellsense.core.cells import DATA
from cellsense.core.sheet import Kind
from cellsense.flatten.flat import Flat
from cellsense.structure.layout import Layout, Paths
from cellsense.text.periods import parse_period
from cellsense.text.units import Unit, as_unit, unit_around_number, unit_in
from cellsense.values.formats import literal_text, shown_scale

FRACTION = Unit("fraction")  # of a column headed "%" whose 12% is the value 0.12
_PERCENT = Unit("%", kinds=frozenset({"percent"}))
# Columns that a unit given for the whole table is not about.
_UNITLESS = re.compile(
    r"%|\b(?:year|id|code|no|rank|rate|ratio|share|percent(?:age)?|index)\b"
    r"|年份|序号|[编代]号|[编代]码|排名|位次|[率比]$|比重|指数",
    re.IGNORECASE,
)
_SPEAKS_FOR_ALL = re.compile(
    r"\W*(?:notes?\W+)?(?:units? ?[:：]|(?:all )?(?:amounts|figures|values) |.{0,4}单位)", re.I
)
_FIGURES = re.compile(r"\d(?:[\d.,' \xa0]*\d)?")
_SAMPLE = 32


def table_unit(layout: Layout) -> Unit | None:
    """Find the unit that is stated for a whole table: in a line, a title, its corner or a note."""
    values = layout.values
    if layout.unit_cells:
        cells = np.array(layout.unit_cells)
        units = [as_unit(label) for label in values.labels(cells)]
        is_inside = layout.sheet.rows[cells] >= layout.range.top + _header_rows(layout)
        # Lines inside the body each speak for a part of it; those above are translations.
        return _sole(units) if is_inside.any() else units[0]
    corner = layout.grid[: _header_rows(layout), 0] if layout.roles[-1, 0] != DATA else ()
    if unit := _first(reversed(values.labels(layout.title_cells))):
        return unit
    # "Depth (m)" over a column of depths is the unit of those labels.
    if (unit := _first(values.labels(corner))) and (unit.scale > 1 or _has_words(layout)):
        return None if unit.kinds == {"weak"} and unit.scale == 1 else unit
    return _first(filter(_SPEAKS_FOR_ALL.match, values.labels(layout.note_cells[:_SAMPLE])))


def with_units(layout: Layout, flat: Flat) -> Flat:
    """Give each measure its unit, in `units` and in the metadata of its field."""
    if not flat.table.num_rows or not layout.roles.size:
        return flat
    reader, fields, units = _Reader(layout), list(flat.table.schema), {}
    for place, field in enumerate(fields):
        unit = as_unit(flat.units[field.name]) if field.name in flat.units else None
        if is_number(field.type) and field.name in flat.measures:
            unit = reader.unit(field.name, flat.sources[field.name], unit)
        if unit:
            units[field.name] = unit.text
            scale = {"scale": f"{unit.scale:.0f}"} if unit.scale > 1 else {}
            fields[place] = field.with_metadata({"unit": unit.text, **scale})
    if not units:
        return flat
    table = pa.Table.from_arrays(flat.table.columns, schema=pa.schema(fields))
    return replace(flat, table=table, units=units)


def in_stated_scale(layout: Layout) -> Layout:
    """Scale the numbers that a format scales for show, where the sheet's unit is for those shown.

    Under "thousand tonnes", a stored 14,866,478 that is shown as 14,866 becomes 14,866.478.
    """
    sheet, values = layout.sheet, layout.values
    scales = [shown_scale(style.number_format) for style in sheet.styles]
    if max(scales) == 1:
        return layout
    rows, columns = np.nonzero(layout.is_data)
    cells = layout.grid[rows, columns]
    is_scaled = np.array(scales)[sheet.style_ids[cells]] > 1
    is_scaled &= sheet.kinds[cells] == Kind.NUMBER.value
    reader, numbers = _Reader(layout), values.numbers.copy()
    slots = zip(*(array[is_scaled].tolist() for array in (rows, columns, cells)), strict=True)
    for row, column, cell in slots:
        style = sheet.style_ids.item(cell)
        unit = reader.stated_at(row, column)
        is_named = re.search(r"[^\W\d]", literal_text(sheet.styles[style].number_format))
        # 14.9M says its own scale, so a plain "$" or "tonnes" above it is for the stored number.
        if unit and (unit.scale == scales[style] or not (is_named or _is_bare_money(unit))):
            numbers[cell] = sheet.numbers[cell] / scales[style]
    return replace(layout, values=replace(values, numbers=numbers))


class _Reader:
    """Reads the units of one table's measures."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._table_unit = layout, table_unit(layout)
        self._by_path: dict[tuple[Paths, int], Unit | None] = {}

    def stated_at(self, row: int, column: int) -> Unit | None:
        """Give the unit that headers or titles state for one slot."""
        above, left = self._layout.column_paths, self._layout.row_paths
        own = self._of_path(above, above.ids.item(row, column))
        return self._scaled(own or self._of_path(left, left.ids.item(row, column)))

    def unit(self, name: str, cells: Ints, own: Unit | None) -> Unit | None:
        """Give the unit of one measure. `own` is a header that was left out of its name."""
        layout, sample = self._layout, cells[:: len(cells) // _SAMPLE + 1]
        sample = sample[sample >= 0]
        if not len(sample) and not len(sample := cells[cells >= 0][:_SAMPLE]):
            return own
        slots = layout.slots(sample)
        if own is None:
            stated = self._of_paths(layout.column_paths, slots)
            if not any(stated) and (self._table_unit or slots[0][0] == slots[0][-1]):
                stated = self._of_paths(layout.row_paths, slots)
                stated = stated if 2 * sum(map(bool, stated)) > len(stated) else []
            if any(stated) and (own := _sole(stated)) is None:
                return None  # its headers disagree
        shown = self._shown(sample)
        if shown is _PERCENT:
            said = own or self._table_unit
            return FRACTION if said and "percent" in said.kinds else None
        if own is None and self._table_unit and not self._is_about(name, self._table_unit, shown):
            return shown
        return self._scaled(own or (shown if self._is_scale_alone else None)) or shown

    @property
    def _is_scale_alone(self) -> bool:
        return bool(self._table_unit and self._table_unit.scale > 1 and not self._table_unit.kinds)

    def _is_about(self, name: str, unit: Unit, shown: Unit | None) -> bool:
        if shown and unit.kinds - {"weak"} and not unit.kinds & shown.kinds:
            return False
        return "percent" in unit.kinds or not _UNITLESS.search(name)

    def _scaled(self, own: Unit | None) -> Unit | None:
        """Join "$" in a header to "in thousands" in the title."""
        whole = self._table_unit
        if own and whole and self._is_scale_alone and _is_bare_money(own):
            return Unit(f"{own.text} {whole.text}", whole.scale, own.kinds)
        return own or whole

    def _of_paths(self, paths: Paths, slots: tuple[Ints, Ints]) -> list[Unit | None]:
        return [self._of_path(paths, path) for path in set(paths.ids[slots].tolist())]

    def _of_path(self, paths: Paths, path: int) -> Unit | None:
        if (paths, path) not in self._by_path:
            cells = [cell for cell in paths.cells[path].tolist() if cell >= 0]
            self._by_path[paths, path] = _first(map(self._layout.values.label, reversed(cells)))
        return self._by_path[paths, path]

    def _shown(self, cells: Ints) -> Unit | None:
        """Find the unit that is written around all the numbers, without a scale that they lack."""
        sheet, values = self._layout.sheet, self._layout.values
        cells = cells[values.kinds[cells] == Kind.NUMBER.value]
        written = cells[sheet.string_ids[cells] >= 0]
        styles = set(sheet.style_ids[cells].tolist()) if len(written) < len(cells) else ()
        units = [_of_format(sheet.styles[style].number_format) for style in styles]
        if len(written) and _FIGURES.sub("", values.text(written[0])).strip(" -"):
            affixes = {_FIGURES.sub(" ", text) for text in values.texts(written)}
            units += [_PERCENT if "%" in affix else _unscaled(affix) for affix in affixes]
        unit = _sole(units)
        return unit if unit and values.differing_currencies(cells) is None else None


@lru_cache(maxsize=1024)
def _of_format(code: str) -> Unit | None:
    if re.search(r"[0#] ?%", code):
        return _PERCENT
    return (_unscaled if shown_scale(code) > 1 else unit_around_number)(literal_text(code))


def _unscaled(affix: str) -> Unit | None:
    unit = unit_around_number(affix)
    if unit and (unit.scale > 1 or unit.kinds == {"weak"}):
        return unit_around_number(re.sub(r"\w", "", affix))
    return unit


def _first(labels: Iterable[str]) -> Unit | None:
    return next(filter(None, map(unit_in, labels)), None)


def _sole(units: Iterable[Unit | None]) -> Unit | None:
    """Give the unit that all have, if they have one."""
    first, *rest = set(units) or {None}
    is_shared = first and all(unit and unit.key == first.key for unit in rest)
    return min([first, *rest], key=str) if is_shared else None


def _header_rows(layout: Layout) -> int:
    return int((layout.roles[:_SAMPLE] == DATA).any(1).argmax())


def _has_words(layout: Layout) -> bool:
    """Say whether the first column holds names, and no quantities."""
    cells = layout.grid[_header_rows(layout) :, 0][:_SAMPLE]
    labels = layout.values.labels(cells[cells >= 0])
    return 2 * sum(label[:1].isalpha() or bool(parse_period(label)) for label in labels) > len(
        labels
    )


def _is_bare_money(unit: Unit) -> bool:
    return unit.scale == 1 and unit.kinds == {"money"}
