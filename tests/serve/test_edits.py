"""Each of the page's corrections: it has its effect, and keeps it once saved and read again."""

from pathlib import Path

import pytest

import cellsense
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections
from cellsense.structure import load_model

pytest.importorskip("flask")
from cellsense.serve.editor import Editor

FILES = Path(__file__).parents[1] / "corrections" / "files"
COSTS = "Item,Plan,Spent\nStaff,,\nWages,50,61\nTraining,7,4\nRent,20,23\nPower,9,14\n"
SHOPS = "Shop,Sales,Staff\nNorth,510,12\nSouth,720,24\nEast,430,9\n"


class Session:
    def __init__(self, source, *steps):
        self.source = source.encode() if isinstance(source, str) else source
        self.editor = Editor(cellsense.read(self.source), load_model(), "")
        self.edit(*steps)

    def edit(self, *steps):
        for action, area in map(str.split, steps):
            self.editor.edit(0, action, Range.parse(area))
        return self

    @property
    def tables(self):
        """The tables, which the saved corrections must give too."""
        saved = Corrections.from_json(self.editor.corrections().to_json())
        tables, again = self.editor.document.tables, cellsense.read(self.source, corrections=saved)
        assert list(map(outcome, again.tables)) == list(map(outcome, tables))
        return tables

    @property
    def table(self):
        (table,) = self.tables
        return table

    def paths(self, side="row_path"):
        return [" > ".join(p) for p in dict.fromkeys(getattr(f, side) for f in self.table.facts())]


def outcome(table):
    return table.range, table.title, table.unit, table.notes, table.to_arrow().to_pylist()


def plain(text, *steps, header="A1:Z1", first=2):
    body = f"data B{first}:Z30", f"row_header A{first}:A30"
    return Session(text, "table A1:Z30", f"column_header {header}", *body, *steps)


def test_a_group_has_exactly_the_rows_selected_and_rows_can_move_out():
    session = plain(COSTS, "group A2:A6")
    assert session.paths() == ["Staff > Wages", "Staff > Training", "Staff > Rent", "Staff > Power"]
    session.edit("group A2:A4")
    assert session.paths() == ["Staff > Wages", "Staff > Training", "Rent", "Power"]
    session.edit("group A5:A6", "group A2:A6")
    assert session.paths()[2:] == ["Staff > Rent", "Staff > Rent > Power"]
    session.edit("ungroup A5")
    assert session.paths()[2:] == ["Rent", "Rent > Power"]


def test_a_label_typed_over_two_rows_is_joined_and_parted():
    session = plain(COSTS, "group A2:A3", "joins_below A2")
    assert session.paths()[0] == "Staff Wages"
    assert "Staff Wages" not in session.edit("joins_below A2").paths()


def test_a_header_covers_exactly_the_columns_selected():
    text = "Shop,Spring,,\n,Sales,Costs,Staff\nNorth,510,300,12\nSouth,720,410,24\n"
    session = plain(text, "span B1:D1", header="A1:D2", first=3)
    assert session.paths("column_path")[1:] == ["Spring > Costs", "Spring > Staff"]
    assert session.edit("span B1:C1").paths("column_path")[1:] == ["Spring > Costs", "Staff"]
    assert session.edit("no_span C1").paths("column_path") == ["Spring > Sales", "Costs", "Staff"]


def test_a_label_is_filled_down_or_not():
    text = "Area,Shop,Sales\nInland,North,5\n,South,7\nCoast,West,9\n"
    session = plain(text, "row_header B2:B4", "span A2:A3")
    assert session.paths()[1] == "Inland > South"


def test_columns_are_unpivoted_kept_wide_or_turned():
    session = plain(SHOPS, "records A2", "unpivot B1:C1")
    assert session.table.to_arrow().shape == (6, 3)
    assert session.edit("keep_wide B3:C3").table.to_arrow().column_names == [
        "Shop",
        "Sales",
        "Staff",
    ]
    assert session.edit("fields A2").table.to_arrow().column_names[1:] == ["North", "South", "East"]


def test_headers_can_be_split_or_name_a_dimension_or_a_unit():
    text = "Shop,2024 Sales,2024 Cost,2025 Sales,2025 Cost\nNorth,5,3,6,4\nSouth,7,4,9,5\n"
    table = plain(text, "compound B1:E1").table
    assert table.to_arrow().column_names == ["Shop", "Year", "Sales", "Cost"]
    text = ",Blend,\nShop,Mild,Dark\n,kg,kg\n,(1),(2)\nNorth,5,3\nSouth,7,4\n"
    steps = "span B1:C1", "dimension B1", "unpivot B2:C2", "unit B3:C3", "ignored B4:C4"
    table = plain(text, *steps, header="A1:C4", first=5).table
    assert table.to_arrow().column_names == ["Shop", "Blend", "Value"]
    assert table.to_arrow().schema.field("Value").metadata == {b"unit": b"kg"}


def test_a_summary_row_is_flagged_but_is_no_sum():
    session = plain(SHOPS + "Usual,555,15\n", "summary_row B5")
    assert [(t.line, t.is_sum) for t in session.table.layout.totals] == [(4, False)]
    assert [t.is_sum for t in session.edit("total_row B5").table.layout.totals] == [True]


def test_rows_at_a_tables_ends_become_its_title_unit_and_note():
    text = f"Our shops,,\nCrates,,\n{SHOPS}As counted,,\n"
    session = Session(text, "table A1:C7", "title A1", "unit A2", "note A7")
    assert outcome(session.table)[:4] == (
        Range.parse("A3:C6"),
        "Our shops",
        "Crates",
        ("As counted",),
    )
    assert session.edit("loose A1").table.title is None
    with pytest.raises(cellsense.CellsenseError, match="first or last rows"):
        session.edit("note A4")


def test_what_is_no_table_is_loose_text_until_it_is_made_one_again():
    session = plain(SHOPS, "no_table B2")
    assert (session.tables, len(session.editor.document.loose_text)) == ([], 12)
    assert str(session.edit("table A1:C4").table.range) == "A1:C4"


def test_restating_a_cell_or_renaming_a_column_settles_no_doubt():
    session = Session(FILES / "two-lists.xlsx")
    before = [(table.confidence, table.doubts) for table in session.tables]
    session.edit("data C3")
    session.editor.rename(session.tables[0].layout, "wide", "Age", "Years")
    assert [(table.confidence, table.doubts) for table in session.tables] == before


def test_one_cell_marked_as_a_header_is_a_local_change_that_can_be_taken_back():
    session = Session(FILES / "orders-march.xlsx")
    before, facts = outcome(session.table), session.table.facts()
    changed = session.edit("row_header B5").table
    assert changed.layout.is_regular
    assert [(fact.ref, fact.row_path, fact.column_path) for fact in changed.facts()] == [
        (fact.ref, fact.row_path, fact.column_path) for fact in facts if fact.ref != "B5"
    ]
    assert outcome(session.edit("data B5").table) == before


def test_the_rest_of_a_table_that_is_cut_keeps_its_corrections():
    session = Session(
        FILES / "two-lists.xlsx", "table A1:C10", "column_header A6:C6", "total_row B10"
    )
    first, second = session.edit("table A1:C5").tables
    assert (str(first.range), str(second.range)) == ("A1:C5", "A6:C10")
    assert second.to_arrow("wide").column_names == ["Product", "Price", "Stock", "is_total"]
