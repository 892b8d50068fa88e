"""The pictures for files and notebooks."""

from dataclasses import replace

import numpy as np
from selectolax.lexbor import LexborHTMLParser
from stated_tables import document_of, stated_layout

from cellsense.core.ranges import Range
from cellsense.questions.answer import Answer, Finding, Proof
from cellsense.readers.builder import SheetBuilder
from cellsense.render import answer_html, document_html, layout_html, standalone_html

ROWS = [["Make", 2025, None], [None, "Units", "Share"], ["Arden", 6, 0.6], ["Delmar", 4, 0.4]]
MARKUP = '"><img src=x onerror=alert(1)>'


def sales():
    total = ((Range.parse("A5:C5"), True),)
    return stated_layout([*ROWS, ["Total", 10, 1]], ["A1:A2", "B1:C1"], header_rows=2, totals=total)


def texts(html, selector):
    return [node.text() for node in LexborHTMLParser(html).css(selector)]


def test_cells_show_their_merges_roles_totals_and_outline():
    html = layout_html(sales())
    assert texts(html, "td[colspan='2']") == ["2025"]
    assert texts(html, "td[rowspan='2']") == ["Make"]
    assert texts(html, "td.column_header") == ["Make", "2025", "Units", "Share"]
    assert texts(html, "td.row_header") == ["Arden", "Delmar", "Total"]
    assert texts(html, "td.total.data") == ["10", "1"]
    assert texts(html, "td.edge-b.edge-r") == ["1"]
    assert "row header" in texts(html, ".legend span")


def test_a_value_names_its_headers_and_a_doubtful_cell_is_marked():
    layout = sales()
    confidence = np.ones(layout.grid.shape)
    confidence[2, 1] = 0.4
    html = layout_html(replace(layout, cell_confidence=confidence))
    (cell,) = LexborHTMLParser(html).css("td.doubtful")
    assert cell.attributes["title"] == "B3: data, confidence 40%\nArden\n2025 › Units"


def test_a_page_is_self_contained_and_text_stays_text():
    layout = stated_layout([[MARKUP, "Units"], [MARKUP, 3]], name=MARKUP)
    html = standalone_html(MARKUP, [layout.sheet], [layout], [MARKUP])
    assert not LexborHTMLParser(html).css("img, script, link, [src], [href]")
    assert "url(" not in html
    assert texts(html, "title, h2, .warning, td.row_header") == [MARKUP] * 4


def test_a_long_table_shows_its_ends_and_says_so():
    layout = stated_layout([["Item", "Units"], *([f"item {i}", i] for i in range(500))])
    html = document_of(layout)._repr_html_()
    shown = texts(html, "td.row_header")
    assert (shown[0], shown[-1], len(shown)) == ("item 0", "item 499", 59)
    assert "Showing 60 of 501 rows" in html


def test_a_far_stray_cell_costs_one_row_and_one_column():
    builder = SheetBuilder("Sheet1")
    builder.add(0, 0, "near")
    builder.add(1_048_575, 16_383, "far")
    html = document_html([builder.build(), SheetBuilder("Empty").build()], [])
    assert texts(html, "td") == ["near", *[""] * 7, "far"]
    assert texts(html, "th.skip") == ["XFD", "1048576"]


def test_an_answer_deep_in_a_table_is_shown_with_its_cell_marked():
    layout = stated_layout([["Item", "Units"], *([f"item {i}", i] for i in range(500))])
    slots = np.array([251 * 2 + 1])
    finding = Finding([250], "lookup", "Units where Item is item 250", [Proof(layout, slots)])
    answer = Answer(MARKUP, finding, 0.9, True, "test")
    html = answer_html(answer)
    assert texts(html, "td.answer, .result") == ["250", "250"]
    assert "Units where Item is item 250 · Sheet1!B252" in html
    assert "<img" not in html
    assert texts(answer_html(replace(answer, is_sure=False)), ".result") == ["No confident answer"]
