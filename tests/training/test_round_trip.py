"""Lay out, flatten, compare. A failure names its seed, which `generate` turns back into a sheet."""

from itertools import combinations

import pytest
from training.round_trip import fact_faults, tidy_faults

from cellsense.core.sheet import Workbook
from cellsense.document import Document
from cellsense.structure import analyse, load_model
from cellsense.structure.pipeline import stated_layouts
from cellsense.training.generator import generate

PLAIN_TRAITS = {
    *("list", "1 keys", "flat rows", "flat stub", "merged spanners"),
    *("index columns", "measures columns", "index_over_measures columns"),
}


def first_faults(generated, layouts):
    """Give each generated table with the first thing wrong with it, or None."""
    found = {layout.range: layout for layout in layouts}
    for truth in generated.tables:
        if layout := found.get(truth.range):
            faults = *fact_faults(layout, truth, generated.example), *tidy_faults(layout, truth)
        else:
            faults = [("range", str(truth.range))]
        yield truth, (generated.example.name, *faults[0]) if faults else None


@pytest.fixture(scope="module")
def decoded():
    """The faults that are left when every label is given."""
    return [
        outcome
        for generated in map(generate, range(120))
        for outcome in first_faults(
            generated, stated_layouts(generated.example.sheet, generated.hints)
        )
    ]


@pytest.fixture(scope="module")
def predicted():
    return [
        (generated, analyse(generated.example.sheet, load_model()))
        for generated in map(generate, range(1000, 1060))
    ]


def test_right_labels_give_plain_tables_back_exactly(decoded):
    plain = [fault for truth, fault in decoded if set(truth.traits) <= PLAIN_TRAITS]
    assert len(plain) > 10
    assert [fault for fault in plain if fault] == []


def test_right_labels_give_most_tables_of_any_layout_back_exactly(decoded):
    # The generator leaves some outer labels out of its paths, and a form has no stated headers.
    faults = [fault for _, fault in decoded if fault]
    assert len(faults) < 0.12 * len(decoded), faults


def test_right_labels_lose_no_value(decoded):
    assert [fault for _, fault in decoded if fault and fault[1] in ("lost", "not in tidy")] == []


def test_the_shipped_model_gives_most_tables_back_exactly(predicted):
    faults = [fault for outcome in predicted for _, fault in first_faults(*outcome)]
    assert faults.count(None) > 0.68 * len(faults), faults


def test_every_cell_is_in_one_table_one_caption_or_the_loose_text(predicted):
    for generated, layouts in predicted:
        sheet = generated.example.sheet
        assert not any(a.range.overlaps(b.range) for a, b in combinations(layouts, 2))
        refs = {text.ref for text in Document("", Workbook((sheet,)), layouts).loose_text}
        placed = [
            cell
            for layout in layouts
            for cells in (layout.title_cells, layout.unit_cells, layout.note_cells)
            for cell in cells
        ]
        placed += [cell for layout in layouts for cell in sheet.cells_in(layout.range)]
        assert refs.isdisjoint(map(sheet.ref, placed)), generated.example.name
        assert len(refs) + len(set(placed)) == len(sheet), generated.example.name
