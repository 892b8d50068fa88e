"""Corrections made on one file, applied to the next edition of it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellsense
from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.core.sheet import LineFormats
from cellsense.corrections import Corrections, CorrectionsError, hints_for, record
from cellsense.corrections.file import TableCorrection
from cellsense.flatten import flatten
from cellsense.readers.grid import sheet_from_grid
from cellsense.structure import Hint, analyse, load_model
from cellsense.structure.hints import Caption, LabelKind
from cellsense.structure.pipeline import stated_layouts
from cellsense.training.generator import FIRST_TRAINING_SEED, generate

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


def stating(area, **statements):
    entries = {
        name: tuple((Range.parse(cells), setting) for cells, setting in own.items())
        for name, own in statements.items()
    }
    return Hint(Range.parse(area), 1, 1, **entries)


def test_a_section_takes_in_new_rows_and_outlasts_its_first():
    rows = [HEAD, ["Inland"], NORTH, SOUTH, ["Coast"], WEST, ALL]
    corrections = saved(rows, stating("A1:C7", parents={"A3:C4": 1, "A6:C6": 4}))
    later = [["Draft"], HEAD, ["Inland"], SOUTH, EAST, ["Hills"], ["Coast"], NORTH, WEST, ALL]
    expected = stating("A2:C10", parents={"A4:C5": 2, "A8:C9": 6})
    assert fitted(corrections, later) == [expected]


def test_captions_are_found_by_their_words():
    captions = {"A1": Caption.UNIT, "A7": Caption.NOTE}
    corrections = saved(MARCH, stating("A3:C6", captions=captions))
    later = [["Sales"], ["Draft"], [], HEAD, NORTH, EAST, SOUTH, ALL, [], NOTE]
    expected = stating("A4:C8", captions={"A1": Caption.UNIT, "A10": Caption.NOTE})
    assert fitted(corrections, later) == [expected]


def months(*names):
    return [["Shop", *names, "Booked"], *([shop, *range(len(names) + 1)] for shop in "PQ")]


@pytest.mark.parametrize(
    ("later", "last", "total"), [("Jan Feb Mar Apr", "E", "F"), ("Jan", "B", "C")]
)
def test_periods_may_be_added_or_dropped(later, last, total):
    def stated(last, total):
        labels = {f"B1:{last}1": LabelKind.MEMBER}
        return stating(f"A1:{total}3", labels=labels, totals={f"{total}1:{total}3": True})

    corrections = saved(months("Jan", "Feb", "Mar"), stated("D", "E"))
    assert fitted(corrections, months(*later.split())) == [stated(last, total)]


def test_a_new_year_repeats_the_columns_and_corrections_of_the_last():
    corrections = saved(
        months("2023", "Share", "2024", "Share"),
        stating("A1:F3", labels={"B1": LabelKind.MEMBER, "D1": LabelKind.MEMBER}),
    )
    (moved,) = fitted(corrections, months("2023", "Share", "2024", "Share", "2025", "Share"))
    assert str(moved.range) == "A1:H3"
    assert {str(area) for area, _ in moved.labels} == {"B1:B1", "D1:D1", "F1:F1"}


def test_a_name_that_tells_its_period_follows_it_and_another_its_place():
    def names(name, *later):
        stated = replace(hint("A1:D3"), column_names={"Feb": name})
        return fitted(saved(months("Jan", "Feb"), stated), months(*later))[0].column_names

    assert names("February", "Feb", "Mar") == {"Feb": "February"}
    assert names("Latest", "Feb", "Mar") == {"Mar": "Latest"}
    with pytest.raises(CorrectionsError, match="unclear which is now 'Latest'"):
        names("Latest", "Jan", "Feb", "Mar")


def test_what_is_no_table_is_followed_and_may_be_gone():
    sheet = sheet_from_grid([["Checked by", "Al"], ["Date", "May"]], name="Sales")
    corrections = record([(sheet, Hint(Range.parse("A1:B2"), is_table=False))])
    (moved,) = fitted(corrections, [[], ["Checked by", "Bo"], ["Date", "June"]])
    assert (str(moved.range), moved.is_table) == ("A2:B3", False)
    assert fitted(corrections, MARCH) == []


def outcome(sheet, hints):
    return [
        (flatten(layout).table.to_pylist(), layout.title_cells, layout.note_cells)
        for layout in stated_layouts(sheet, hints)
    ]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, FIRST_TRAINING_SEED - 1), st.integers(0, 3))
def test_corrections_saved_from_any_generated_sheet_apply_to_it_unchanged(seed, lowered):
    generated = generate(seed)
    sheet, hints = replace(generated.example.sheet, formulas={}), generated.hints
    text = record(zip(stated_layouts(sheet, hints), hints, strict=True)).to_json()
    moves = np.array([lowered, 0, lowered, 0], np.int32)
    outline = {row + lowered: level for row, level in sheet.row_lines.outline.items()}
    later = replace(
        sheet,
        rows=sheet.rows + lowered,
        merges=sheet.merges + moves,
        row_lines=LineFormats(outline=outline),
    )
    (moved,) = hints_for(Corrections.from_json(text), [later])
    assert [hint.range for hint in moved] == [tuple(hint.range + moves) for hint in hints]
    assert outcome(later, moved) == outcome(sheet, hints)
