from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stated_tables import document_of, stated_layout

from cellsense.core.cells import Role, TableKind
from cellsense.core.ranges import Range
from cellsense.errors import CellsenseError
from cellsense.outputs.chunks import chunk_layout


def texts(layout, **options):
    return [chunk.text for chunk in chunk_layout(layout, **options)]


def harvest(farms):
    rows = [["Harvest"], ["Unit: tonnes"], ["Farm", 2025], [None, "Figs", "Plums"]]
    rows += [[f"Farm {n}", n * n + 1000, 5000 - n * 7] for n in range(farms)]
    layout = stated_layout(
        [*rows, ["Source: invented"]], ["B3:C3"], header_rows=2, range=Range(2, 0, len(rows), 3)
    )
    note = len(layout.sheet) - 1
    return replace(
        layout, kind=TableKind.VERTICAL, title_cells=(0,), unit_cells=(1,), note_cells=(note,)
    )


def test_each_chunk_has_the_title_the_unit_full_headers_and_whole_rows():
    chunks = chunk_layout(harvest(22), max_characters=200)
    head = ["Harvest", "Unit: tonnes", "| Farm | 2025 > Figs | 2025 > Plums |"]
    assert len(chunks) > 2
    assert all(chunk.text.splitlines()[:3] == head for chunk in chunks)
    body = [line for chunk in chunks for line in chunk.text.splitlines()[3:]]
    rows = [f"| Farm {n} | {n * n + 1000} | {5000 - n * 7} |" for n in range(22)]
    assert body == [*rows, "Source: invented"]


def test_a_chunk_cites_the_rows_that_it_holds():
    first, second, *_ = chunk_layout(harvest(22), max_characters=200)
    assert first.metadata == {"sheet": "Sheet1", "range": "A5:C9", "title": "Harvest"}
    assert second.text.splitlines()[3].startswith("| Farm 5 |")
    assert str(second.range) == "A10:C14"


def test_a_row_keeps_its_section():
    rows = [["Crop", "Tonnes"], ["Fruit"], ["Figs", 3], ["Plums", 9], ["Grain"], ["Oats", 40]]
    sections = tuple((Range.parse(area), Role.SECTION) for area in ("A2:B2", "A5:B5"))
    (text,) = texts(stated_layout(rows, roles=sections))
    assert text.splitlines()[2:] == ["| Fruit > Plums | 9 |", "| Grain > Oats | 40 |"]


def test_a_form_reads_as_keys_and_values_and_keeps_its_empty_fields():
    rows = [["Name", "Ada", "Room", "4B"], ["Phone", None, "Team", "Maps"]]
    roles = (("A1:A2", Role.ROW_HEADER), ("C1:C2", Role.ROW_HEADER))
    layout = stated_layout(
        rows, header_rows=0, name="Visitor", roles=tuple((Range.parse(a), r) for a, r in roles)
    )
    (text,) = texts(layout)
    assert text.splitlines() == ["Sheet: Visitor", "Name: Ada", "Room: 4B", "Team: Maps", "Phone"]


def test_a_horizontal_table_is_turned_upright():
    rows = [["Name", "Ada", "Bo"], ["Town", "Oslo", "Pisa"], ["Age", 36, 41]]
    layout = replace(stated_layout(rows, header_rows=0), kind=TableKind.HORIZONTAL)
    assert texts(layout) == ["| Name | Town | Age |\n| Ada | Oslo | 36 |\n| Bo | Pisa | 41 |"]


def test_a_row_too_long_for_a_chunk_repeats_its_key_above_each_part():
    rows = [["Town", *(f"Question {n}" for n in range(30))], ["Oslo", *range(100, 130)]]
    parts = [text.splitlines() for text in texts(stated_layout(rows), max_characters=100)]
    assert {part[0] for part in parts} == {"Town: Oslo"}
    assert [line for part in parts for line in part[1:]] == [
        f"Question {n}: {100 + n}" for n in range(30)
    ]


def test_a_cell_cannot_break_its_row():
    layout = stated_layout([["Key", "Text"], ["a", "x | y\nz"], ["b", "w"]])
    assert r"| a | x \| y z |" in texts(layout)[0].splitlines()


def test_loose_text_is_chunked_too():
    rows = [["Key", "N"], ["a", 1], ["b", 5], [], [None, None, None, "Call the auditor"]]
    layout = stated_layout(rows, range=Range.parse("A1:B3"))
    last = document_of(replace(layout, note_cells=())).chunks()[-1]
    assert (last.text, str(last.range)) == ("Call the auditor", "D5:D5")


def test_a_useless_budget_is_refused():
    with pytest.raises(CellsenseError, match="at least 50"):
        chunk_layout(harvest(2), max_characters=5)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from([0, 1, 1, 3, 40]), min_size=4, max_size=4), min_size=4),
    st.integers(0, 2),
    st.integers(0, 2),
    st.sampled_from(TableKind),
    st.integers(50, 400),
)
def test_every_word_is_in_a_chunk_and_no_chunk_is_over_budget(sizes, top, left, kind, budget):
    sizes[0][0] = sizes[-1][-1] = 1
    rows = [
        [" ".join(f"r{r}c{c}w{w}x" for w in range(size)) for c, size in enumerate(row)]
        for r, row in enumerate(sizes)
    ]
    layout = replace(stated_layout(rows, header_rows=top, header_columns=left), kind=kind)
    chunks = texts(layout, max_characters=budget)
    assert max(map(len, chunks)) <= budget
    joined = "".join(chunks)
    assert [word for row in rows for word in " ".join(row).split() if word not in joined] == []
