import pytest
from text_formats import merges, texts

from cellsense.errors import LimitError, ReadError
from cellsense.readers.html import parse_html

TABLE = "<table><tr><td>a<td>b<tr><td>1<td>2</table>"
CELLS = ["a", "b", "1", "2"]


def contents(markup):
    return {sheet.name: list(texts(sheet).values()) for sheet in parse_html(markup).sheets}


def test_titles_and_notes_join_their_table_and_other_text_stays_loose():
    markup = (
        f"<p>Welcome.<h2>Sales</h2><p>(in tonnes){TABLE}<p>Source: shops<p><sup>1</sup> Net"
        f"<h2>Costs</h2><p>They rose.{TABLE}<p>Goodbye."
    )
    assert contents(markup) == {
        "Table 1": ["Sales", "(in tonnes)", *CELLS, "Source: shops", "¹ Net"],
        "Table 2": ["Costs", *CELLS],
        "Text": ["Welcome.", "They rose.", "Goodbye."],
    }
    assert [sheet.is_prose for sheet in parse_html(markup).sheets] == [False, False, True]


def test_captions_that_follow_their_tables_stay_with_them():
    assert contents(f"{TABLE}<p>Table 1: Sales</p>{TABLE}<p>Table 2: Costs") == {
        "Table 1": ["Table 1: Sales", *CELLS],
        "Table 2": ["Table 2: Costs", *CELLS],
    }


def test_a_layout_table_is_dissolved():
    markup = f"<table><tr><td colspan=2>Our site.<tr><td>Go home.<td>{TABLE}</table>"
    assert contents(markup) == {"Table 1": CELLS, "Text": ["Our site.", "Go home."]}


def test_a_table_in_a_cell_of_data_follows_it_unless_it_only_holds_text():
    flag = "<table><tr><td>Peru<td>(PE)</table>"
    markup = f"<table><tr><td>k<td>v<tr><td>land<td>{flag}<tr><td>more<td>{TABLE}</table>"
    assert contents(markup) == {
        "Table 1": ["k", "v", "land", "Peru\n(PE)", "more"],
        "Table 2": CELLS,
    }


def test_signs_in_columns_of_their_own_rejoin_their_figures():
    (sheet,) = parse_html(
        "<table><tr><td><td colspan=3>2024<tr><td>Sales<td>$<td>5,813<td>"
        "<tr><td>Loss<td colspan=2>(12<td>)<tr><td>Margin<td><td>3.1<td>%</table>"
    ).sheets
    assert [texts(sheet)[f"B{row}"] for row in (1, 2, 3, 4)] == ["2024", "$5,813", "(12)", "3.1%"]
    assert merges(sheet) == []


def test_a_column_of_units_with_a_header_stays():
    markup = "<table><tr><td>Value<td>Unit<tr><td>3.1<td>%</table>"
    assert contents(markup) == {"Table 1": ["Value", "Unit", "3.1", "%"]}


def test_a_document_without_a_table_is_refused():
    with pytest.raises(ReadError, match="no table"):
        parse_html("<p>Nothing here.")


def test_tables_nest_up_to_the_limit():
    assert CELLS in [cells[-4:] for cells in contents("<table><tr><td>a<td>" * 99 + TABLE).values()]
    with pytest.raises(LimitError, match="nesting"):
        parse_html("<table><tr><td>" * 101)
