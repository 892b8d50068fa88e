import pytest

from cellsense.readers.builder import SheetBuilder
from cellsense.readers.grid import sheet_from_grid
from cellsense.values import Values


def cell(marked):
    """Read one cell, whose superscript run stands between braces."""
    builder = SheetBuilder("Sheet1")
    runs = [(marked.index("{"), marked.index("}") - 1)] if "{" in marked else []
    builder.add(0, 0, marked.replace("{", "").replace("}", ""), superscripts=runs)
    return Values.guess(builder.build())


@pytest.mark.parametrize(
    ("marked", "value", "text"),
    [
        ("12.5{1}", 12.5, "12.5¹"),
        ("10{2}", 10, "10²"),
        ("2019{r}", 2019, "2019ʳ"),
        ("{a}45", 45, "ᵃ45"),
        ("{123}", 123, "123"),
        ("{(4)}", None, "⁽⁴⁾"),
        ("Canada{1,2}", "Canada", "Canada¹,²"),
        ("Sales{2} (net)", "Sales (net)", "Sales² (net)"),
        ("Germany¹⁾", "Germany", "Germany¹⁾"),
        ("Paris{[note]}", "Paris", "Paris[note]"),
        ("..{3}", None, "..³"),
        ("Area, km{2}", "Area, km²", "Area, km²"),
        ("Volume (m³)⁴", "Volume (m³)", "Volume (m³)⁴"),
        ("σ{2}", "σ²", "σ²"),
        ("Vietnam²", "Vietnam", "Vietnam²"),
        ("kg ha{-1}", "kg ha⁻¹", "kg ha⁻¹"),
        ("3 × 10{6}", 3e6, "3 × 10⁶"),
        ("10⁴t", "10⁴t", "10⁴t"),
        ("$24{.99}", 24.99, "$24.⁹⁹"),
        ("$24{99}", 24.99, "$24⁹⁹"),
        ("24,{50} €", 24.5, "24,⁵⁰ €"),
        ("{$}24", 24, "$24"),
        ("24{12}", 24, "24¹²"),
        ("$1,234{12}", 1234, "$1,234¹²"),
        ("Table 10{1}", "Table 10", "Table 10¹"),
        ("1{st} quarter", "1st quarter", "1st quarter"),
        ("1{ Excludes returns}", "1 Excludes returns", "1 Excludes returns"),
        ("{1} Excludes returns", "¹ Excludes returns", "¹ Excludes returns"),
    ],
)
def test_a_footnote_mark_is_shown_but_is_no_part_of_the_value(marked, value, text):
    values = cell(marked)
    assert (values.value(0), values.text(0), values.texts([0])) == (value, text, [text])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("  Net\n sales\xa0", "Net sales"),
        ("Alabama . . . . .", "Alabama"),
        ("..Under 5 years……", "Under 5 years"),
        ("Population [note 2]", "Population"),
        ("arr[1]", "arr[1]"),
        ("Mass [g]", "Mass [g]"),
        ("U.S.", "U.S."),
        (".NET", ".NET"),
        ("..", ".."),
        ("Cafe\u0301", "Café"),
    ],
)
def test_a_label_is_the_words_alone(text, label):
    assert (cell(text).label(0), cell(text).labels([0])) == (label, [label])


def test_a_square_stays_beside_its_root_unless_the_sheet_has_footnotes():
    rows = [["Age"], ["Age²"], ["Dose³"]]
    assert Values.guess(sheet_from_grid(rows)).labels([0, 1, 2]) == ["Age", "Age²", "Dose"]
    assert Values.guess(sheet_from_grid([*rows, ["Sex¹"]])).label(1) == "Age"


def test_a_mark_in_brackets_goes_only_if_a_note_opens_with_it():
    values = Values.guess(sheet_from_grid([["Wales [1]"], ["Length [m]"], ["[1] Estimated"]]))
    assert values.labels([0, 1]) == ["Wales", "Length [m]"]
