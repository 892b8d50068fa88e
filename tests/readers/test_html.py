import pytest
from text_formats import by_column, merges, styles, texts

from cellsense.errors import LimitError, ReadError
from cellsense.readers import read_workbook
from cellsense.readers.html import parse_html, read_html


def table(rows, before=""):
    return parse_html(f"{before}<table>{rows}</table>").sheets[0]


def test_spans_push_later_cells_aside_and_end_with_their_row_group():
    sheet = table(
        "<tfoot><tr><td>f<thead><tr><th rowspan=9>a<th colspan='2px'>b<tr><th>c<th colspan=x>d"
        "<tbody><tr><td rowspan=0>e<td>1<tr><td>2"
    )
    assert list(texts(sheet).items()) == [
        *(("A1", "a"), ("B1", "b"), ("B2", "c"), ("C2", "d")),
        *(("A3", "e"), ("B3", "1"), ("B4", "2"), ("A5", "f")),
    ]
    assert merges(sheet) == ["A1:A2", "A3:A4", "B1:C1"]


def test_a_caption_stands_above_its_table():
    assert texts(table("<caption>Sales</caption><tr><td>a<td>b")) == {
        "A1": "Sales",
        "A3": "a",
        "B3": "b",
    }


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("\n Net <b> sales</b>\n", "Net sales"),
        ("&nbsp;&nbsp;Wheat", "\xa0\xa0Wheat"),
        ("a <br>b<p>c</p>d", "a\nb\nc\nd"),
        ("12.5<sup><a href='#n'>1</a></sup>", "12.5¹"),
        ("<span style='display: none'>0007</span>7<!-- 8 --><script>9</script>", "7"),
        ("<input value=Ann><input type=hidden value=key>", "Ann"),
        ("<select><option>a<option selected>b</select>", "b"),
        ("<b title='a > <td>b</td>'>R&amp;D \t lab</b>", "R&D lab"),
        ("kept</td><!-- <td>old</td> -->", "kept"),
        ("<b title='1 > 0'>yes</b>", "yes"),
        ("new<!-- <td>old -->", "new"),
        ("<s>$12</s> $9", "$9"),
        ("<span style='text-decoration: line-through'>12</span><b>9</b>", "9"),
        ("<del>12</del>", "12"),
        ("<img alt=Flag> France", "France"),
        ("<i class=tick title=Yes></i>", "Yes"),
        ("<svg aria-label=No><path/></svg>", "No"),
        ("<div style='display:flex;flex-direction:column'><b>4</b><b>9</b></div>", "4\n9"),
        ("<font face=Symbol>-</font>4 <span style='font-family:Wingdings'>ü</span>", "−4 ✓"),
        ("<font>" * 2000 + "deep", "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_cell_holds_what_a_browser_shows(content, text):
    assert texts(table(f"<tr><td>k<td>{content}")) == {"A1": "k", "B1": text}


def test_formatting_comes_from_tags_attributes_and_classes():
    css = "@media print { .x {} .in {display: none} } /* } */ td.in {padding-left: 18pt}"
    found = styles(
        table(
            "<tr><th>a<td><strong>b</strong><td><b>c</b> d<td style='FONT-WEIGHT: 700'>e"
            "<tr bgcolor='#ffee00'><td class=in>f<td align=right><i>g</i>",
            f"<style>{css}</style>",
        )
    )
    assert [found[ref].bold for ref in ("A1", "B1", "C1", "D1")] == [True, True, False, True]
    assert (found["A2"].indent, found["A2"].fill_color) == (2, 0xFFEE00)
    assert (found["B2"].alignment, found["B2"].italic) == ("right", True)


def test_a_hidden_row_is_kept_and_marked():
    sheet = table("<tr><td>a<td>b<tr hidden><td>1<td>2")
    assert (texts(sheet)["B2"], sheet.row_lines.hidden) == ("2", {1})


def test_a_hidden_table_is_left_out_unless_asked_for():
    rows = "<table><tr><td>a<td>b</table>"
    page = f"<html>{rows}<div style='display:none'>{rows}</div>".encode()
    workbook = read_workbook(page)
    assert (len(workbook.sheets), workbook.hidden_sheets) == (1, ("Table 2",))
    assert len(read_workbook(page, include_hidden=True).sheets) == 2


def test_the_declared_encoding_is_used():
    page = "<meta charset=gb2312><table><tr><td>仓库<td>吨</table>".encode("gbk")
    assert texts(read_html(page).sheets[0]) == {"A1": "仓库", "B1": "吨"}


def test_spans_past_the_limit_are_refused():
    with pytest.raises(LimitError, match="columns"):
        table("<tr>" + "<td colspan=99999999>a" * 101)


def test_cells_that_repeat_their_tags_keep_their_own_text_look_and_span():
    row = "<tr><td rowspan=2 id={0}>\n <p><b>{0}</b></p> <td>{0}<sup>1</sup><td>{0}<br><tr><td>x"
    sheet = table(row.format("a") + row.format("b") + "<tr><td rowspan=2>c<td>d")
    assert list(texts(sheet).items()) == [
        *(("A1", "a"), ("B1", "a¹"), ("C1", "a"), ("B2", "x")),
        *(("A3", "b"), ("B3", "b¹"), ("C3", "b"), ("B4", "x"), ("A5", "c"), ("B5", "d")),
    ]
    assert merges(sheet) == ["A1:A2", "A3:A4"]
    assert [styles(sheet)[ref].bold for ref in ("A1", "A3", "A5")] == [True, True, False]


def test_undrawn_cells_take_no_column_unless_they_make_a_whole_one():
    assert texts(table("<tr><td rowspan=2>a<td>1<tr><td hidden>a<td>2"))["B2"] == "2"
    whole = table(
        "<tr><th class=x>id<th>n<tr><td class=x>7<td>1", "<style>.x{display:none}</style>"
    )
    assert list(texts(whole).values()) == ["id", "n", "7", "1"]


def test_a_number_stated_beside_its_text_is_the_value():
    sheet = table(
        '<tr><td sdval="0.185">19%<td x:num="417">00417<td x:num="2.5"><b>$3</b>¹<td x:num>4'
    )
    values = by_column(sheet)
    assert [values.value(cell) for cell in range(4)] == [0.185, "00417", 2.5, 4]
    assert values.text(0) == "19%"


@pytest.mark.parametrize("end", ["<td>56", '<td class="n', "<td><b>5</b>"])
def test_a_page_that_stops_inside_a_cell_is_refused(end):
    with pytest.raises(ReadError, match="truncated"):
        read_html(f"<table><tr><td>Ada</td><td>1200</td></tr><tr><td>Ben</td>{end}".encode())


def test_a_page_that_stops_between_rows_is_reported():
    [warning] = read_html(b"<table><tr><td>Ada</td><td>1200</td></tr>").warnings
    assert "truncated" in warning


@pytest.mark.parametrize(
    ("head", "encoding", "text"),
    [
        ('<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">', "koi8-r", "Юг"),
        ("<meta charset=iso-8859-2>", "iso-8859-2", "Łódź"),
        ("<meta charset=iso-8859-1>", "cp1252", "5 € – net"),
        ("<meta charset=iso-8859-1>", "utf-8", "Zürich"),
        ("<meta charset=utf-8>", "cp1252", "Zürich und Genève"),
        ("<meta charset=euc-jp>", "euc-jp", "東京"),
        ('<script src="a.js"/>', "utf-8", "a"),
    ],
)
def test_the_head_of_a_page_does_not_spoil_its_text(head, encoding, text):
    page = f"<html><head>{head}</head><table><tr><td>{text}<td>1</table>"
    assert texts(read_html(page.encode(encoding)).sheets[0])["A1"] == text
