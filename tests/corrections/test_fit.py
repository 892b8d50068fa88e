"""Corrections made on one file, applied to the next edition of it."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellsense
from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections, CorrectionsError, hints_for, record
from cellsense.corrections.file import TableCorrection
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure import Hint, analyse, load_model

HEAD = ["Shop", "March 2025", "Staff"]
NORTH, SOUTH, EAST, WEST = ["North", 5, 1], ["South", 7, 2], ["East", 4, 1], ["West", 9, 3]
ALL, NOTE = ["Chain", 99, 9], ["Source: the tills"]
MARCH = [["Sales"], [], HEAD, NORTH, SOUTH, ALL, NOTE]


def hint(area, roles=(), totals=(), **rest):
    roles = tuple((Range.parse(cells), Role(role)) for cells, role in roles)
    totals = tuple((Range.parse(cells), True) for cells in totals)
    return Hint(Range.parse(area), **{"header_rows": 1, **rest}, roles=roles, totals=totals)


def saved(rows, *hints, merges=()):
    layouts = analyse(sheet_from_grid(rows, merges, name="Sales"), load_model(), hints)
    pairs = [(layout, each) for layout in layouts for each in hints if each.range == layout.range]
    return Corrections.from_json(record(pairs).to_json())


def fitted(corrections, rows, name="Sales", merges=()):
    (hints,) = hints_for(corrections, [sheet_from_grid(rows, merges, name=name)])
    return hints


@pytest.fixture(scope="module")
def march():
    return saved(MARCH, hint("A3:C6", [("A4:A6", "row_header")], ["A6:C6"]))


def test_the_table_and_its_corrections_follow_added_rows_and_a_new_month(march):
    april = [["Sales"], ["Draft"], [], ["Shop", "April 2026", "Staff"], EAST, NORTH, SOUTH, WEST]
    assert fitted(march, [*april, ALL, NOTE], "Sales April") == [
        hint("A4:C9", [("A5:A9", "row_header")], ["A9:C9"])
    ]


def test_a_table_may_lose_rows(march):
    expected = hint("A1:C3", [("A2:A3", "row_header")], ["A3:C3"])
    assert fitted(march, [HEAD, SOUTH, ALL]) == [expected]


def test_a_list_takes_in_rows_added_at_its_end_but_no_note_after_a_gap():
    corrections = saved([HEAD, NORTH, SOUTH], hint("A1:C3", totals=["C1:C3"]))
    later = [HEAD, NORTH, SOUTH, EAST, WEST, [], NOTE]
    assert fitted(corrections, later) == [hint("A1:C5", totals=["C1:C5"])]


def test_a_note_may_be_reworded_added_or_dropped(march):
    plain = saved([HEAD, NORTH, ALL], hint("A1:C3"))
    noted = saved([HEAD, NORTH, [], NOTE], hint("A1:C2"))
    for corrections, note in ((march, ["Figures are early"]), (plain, NOTE), (noted, [])):
        assert str(fitted(corrections, [HEAD, NORTH, SOUTH, ALL, note])[0].range) == "A1:C4"


def test_a_blank_row_before_the_last_row_does_not_end_the_table(march):
    assert str(fitted(march, [HEAD, NORTH, SOUTH, [], ALL, NOTE])[0].range) == "A1:C5"


def test_a_run_that_stopped_above_the_total_still_does():
    corrections = saved(MARCH, hint("A3:C6", [("B4:B5", "row_header")]))
    (moved,) = fitted(corrections, [HEAD, NORTH, SOUTH, EAST, ALL, NOTE])
    assert moved == hint("A1:C5", [("B2:B4", "row_header")])


def test_a_label_corrected_everywhere_is_corrected_in_new_groups_too():
    part = ["Together", 1, 1]
    corrections = saved([HEAD, NORTH, part, SOUTH, part], hint("A1:C5", totals=["A3:C3", "A5:C5"]))
    (moved,) = fitted(corrections, [HEAD, NORTH, EAST, part, SOUTH, part, WEST, part])
    assert {str(area) for area, _ in moved.totals} == {"A4:C4", "A6:C6", "A8:C8"}


def test_stacked_tables_with_one_header_are_told_apart():
    corrections = saved([HEAD, NORTH, [], HEAD, SOUTH, ALL], hint("A4:C6", totals=["A6:C6"]))
    later = [HEAD, NORTH, EAST, WEST, [], HEAD, SOUTH, EAST, ALL]
    assert fitted(corrections, later) == [hint("A6:C9", totals=["A9:C9"])]


def test_a_merge_below_the_last_filled_row_stays_inside():
    rows, merges = [HEAD, NORTH, []], ["A2:A3", "B2:B3", "C2:C3"]
    corrections = saved(rows, hint("A1:C3"), merges=merges)
    assert fitted(corrections, rows, merges=merges) == [hint("A1:C3")]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([[], [], ["Shop", "Staff", "March 2025"], NORTH, ALL], "B3 holds 'Staff', not 'March"),
        ([[*HEAD, "Rent"], [*NORTH, 3], ALL, NOTE], "D1 heads a new column, 'Rent'"),
        ([HEAD, NORTH, SOUTH, NOTE], "0 rows are labelled 'Chain'"),
        ([HEAD, NORTH, ALL, ["Check", 0, 0]], "'Source: the tills' used to follow"),
        ([], "A3 is blank"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_cause(march, rows, cause):
    with pytest.raises(CorrectionsError, match=f"do not fit: in sheet 'Sales', .*{cause}"):
        fitted(march, rows)


def test_corrections_to_a_sheet_that_was_not_read_are_passed_over(march):
    other = [sheet_from_grid([["Fruit", "Crates"], ["Figs", 3]], name="Stock")]
    assert hints_for(march, other, partial=True) == [[]]
    with pytest.raises(CorrectionsError, match="do not fit"):
        hints_for(march, other)


def test_without_landmarks_addresses_are_literal():
    corrections = Corrections((TableCorrection("Sales", hint("A3:C5")),))
    assert fitted(corrections, MARCH) == [hint("A3:C5")]
    with pytest.raises(CorrectionsError, match="empty"):
        fitted(corrections, [["x"]])


def test_read_applies_a_saved_file_to_next_months_csv(tmp_path):
    stated = replace(hint("A3:C6", totals=["A6:C6"]), column_names={"Shop": "Branch"})
    (path := tmp_path / "fix.json").write_text(saved(MARCH, stated).to_json(), "utf-8")
    text = "Sales,,\nShop,April 2025,Staff\nNorth,5,1\nEast,4,1\nWest,9,3\nChain,50,7\n"
    (table,) = cellsense.read(text.encode(), corrections=path).tables
    wide = table.to_arrow("wide").to_pydict()
    assert wide["Branch"] == ["North", "East", "West", "Chain"]
    assert wide["is_total"] == [False, False, False, True]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_corrections_fit_their_own_file_exactly(data):
    line = st.sampled_from([HEAD, NORTH, SOUTH, ALL, NOTE, [None, 3, 4], [2024, 1, 2], []])
    rows = [HEAD, *data.draw(st.lists(line, max_size=8)), NORTH]
    filled = st.sampled_from([number for number, row in enumerate(rows, 1) if row])
    top, first, last, bottom = sorted(data.draw(st.tuples(*[filled] * 4)))
    stated = hint(f"A{top}:C{bottom}", totals=[f"A{last}:C{last}"])
    stated = replace(stated, roles=((Range(first - 1, 1, bottom, 2), Role.ROW_HEADER),))
    assert fitted(saved(rows, stated), rows) == [stated]
