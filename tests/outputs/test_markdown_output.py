from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from stated_tables import document_of, stated_layout

import cellsense

ROOT = Path(__file__).parents[2]
RENDER = MarkdownIt().enable("table").render


def test_a_table_has_its_title_full_headers_shown_values_and_notes():
    text = cellsense.read(ROOT / "examples/budget.xlsx").to_markdown()
    assert text.startswith("## Spending\n\n### Harbourside Council")
    assert "| Q1 Budget | Q1 Actual | Q2 Budget | Q2 Actual |" in text
    assert "| Culture | Festivals | 40 | .. | 185 | 202 |" in text
    assert "| **Total spending** | **5,580** |" in text
    assert text.endswith("Source: invented data.\n")


@pytest.mark.parametrize(
    "name", ["form-above-line-items.xlsx", "indented-hierarchy.xlsx", "nested-layout-table.html"]
)
def test_every_cell_of_a_file_is_in_its_markdown(name):
    document = cellsense.read(ROOT / "tests/cases" / name)
    page = unescape(RENDER(document.to_markdown()))
    texts = [cell.text for table in document.tables for cell in table.cells]
    texts += [loose.text for loose in document.loose_text]
    assert [text for text in texts if text.strip(": ") not in page] == []


def test_text_is_never_markup():
    rows = [
        ["a|b", "<b>"],
        ["*x*", "[y](z)"],
        ["p", "one\ntwo"],
        [],
        ["# no heading"],
        ["1. no list"],
    ]
    layout = stated_layout(rows, range=stated_layout(rows[:3]).range)
    page = RENDER(document_of(layout).to_markdown())
    assert not any(tag in page for tag in ("<b>", "<em>", "<a ", "<h1", "<ol"))
    assert page.count("<td") == 4 and "# no heading" in page and "1. no list" in page


def test_a_year_opens_no_list_and_a_heading_keeps_its_last_sign():
    rows = [["Fruit", "Crates"], ["Figs", 3], [], ["2024. A dry year"], ["7)"]]
    layout = stated_layout(rows, range=stated_layout(rows[:2]).range, name="Order #")
    page = RENDER(document_of(layout).to_markdown())
    assert page.startswith("<h2>Order #</h2>")
    assert page.endswith("<p>2024. A dry year</p>\n<p>7)</p>\n")
