import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellsense

EXAMPLE = Path(__file__).parents[1] / "examples" / "car-sales.xlsx"
CELLS = st.sampled_from(
    [None, None, "Total", "North", "  of which", "..", 2024, 2025, 1, 2, 3.5, "合计"]
)


def test_the_example_is_read_with_its_title_and_note():
    document = cellsense.read(EXAMPLE)
    (table,) = document.tables
    assert str(table.range) == "A4:E11"
    assert table.title.startswith("New car registrations")
    assert table.notes[0].startswith("Source")
    assert not table.is_doubtful
    assert not document.loose_text


def test_a_merged_cell_stands_once():
    cells = {cell.ref: cell for cell in cellsense.read(EXAMPLE).tables[0].cells}
    assert (cells["B4"].value, cells["B4"].column_span, cells["B4"].role) == (
        2025,
        2,
        "column_header",
    )
    assert "C4" not in cells


def test_frames_equal_the_arrow_table():
    table = cellsense.read(EXAMPLE).tables[0]
    rows = table.to_arrow().to_pylist()
    assert table.to_pandas().to_dict("records") == table.to_polars().to_dicts() == rows


def test_the_structure_is_json_under_a_version():
    described = json.loads(json.dumps(cellsense.read(EXAMPLE).to_dict()))
    assert described["schema_version"] == 1
    assert described["tables"][0]["totals"][0]["line"] == "11"


def test_overrides_beat_the_model():
    table = cellsense.read(EXAMPLE, range="A5:C8", header_rows=1, header_columns=0).tables[0]
    assert table.to_arrow().shape == (3, 3)


def test_an_error_names_the_file(tmp_path):
    with pytest.raises(cellsense.CellsenseError, match=r"^absent\.xlsx: "):
        cellsense.read(tmp_path / "absent.xlsx")


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(CELLS, max_size=6), max_size=8), st.sampled_from([(), ["A1:B1"], ["A2:A4"]])
)
def test_any_grid_flattens_with_every_fact_in_every_shape(rows, merges):
    from cellsense.flatten import flatten

    for table in cellsense.from_grid(rows, merges).tables:
        layout = table.layout
        facts = set(layout.grid[layout.is_fact].tolist())
        for shape in ("tidy", "long", "wide"):
            flat = flatten(layout, shape)
            assert facts <= {cell for name in flat.measures for cell in flat.sources[name].tolist()}


def test_rows_given_as_dicts_are_refused_and_not_read_as_their_keys():
    with pytest.raises(cellsense.CellsenseError, match="row 1 of the grid"):
        cellsense.from_grid([{"Fruit": "Figs", "Crates": 3}, {"Fruit": "Plums", "Crates": 4}])
