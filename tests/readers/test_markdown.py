import pytest
from text_formats import merges, styles, texts

from cellsense.readers import read_workbook
from cellsense.readers.markdown import has_table, read_markdown


def sheets(text):
    return read_markdown(text.encode()).sheets


def test_escaped_pipes_and_emphasis_are_read_and_prose_stays_out():
    table, prose = sheets(
        "## Stock\n\nPort | n\n:-- | --:\nA \\| B | 1\n**Total** | 1\n\nYes | no."
    )
    assert list(texts(table).values()) == ["Stock", "Port", "n", "A | B", "1", "Total", "1"]
    assert (styles(table)["A5"].bold, styles(table)["B4"].alignment) == (True, "right")
    assert texts(prose) == {"A1": "Yes | no."}


@pytest.mark.parametrize("rule", ["|-|-|", "|-|", "-|-|-|-"])
def test_cells_beyond_the_header_are_kept(rule):
    (sheet,) = sheets(f"|a|b|\n{rule}\n|1|2|3|\n|4|\n")
    assert texts(sheet) == {"A1": "a", "B1": "b", "A2": "1", "B2": "2", "C2": "3", "A3": "4"}


def test_a_row_of_dashes_is_data():
    (sheet,) = sheets("|a|b|\n|-|-|\n|1|2|\n|-|-|\n|3|4|5|\n")
    assert list(texts(sheet).values()) == ["a", "b", "1", "2", "-", "-", "3", "4", "5"]


def test_angle_brackets_stay_text_unless_they_format():
    (sheet,) = sheets("a|b|c|d\n-|-|-|-\n<NA>|List<int>|x<br>y|7[^1]")
    assert list(texts(sheet).values())[4:] == ["<NA>", "List<int>", "x\ny", "7¹"]


def test_an_html_table_is_read_and_one_in_a_code_block_is_not():
    table, prose = sheets("<table><tr><td colspan=2>a<tr><td>1<td>2</table>\n\n```\nx|y\n-|-\n```")
    assert (merges(table), prose.is_prose) == (["A1:B1"], True)


def test_only_a_rule_under_a_header_makes_a_table():
    assert has_table("a | b\r:-: | ---\r1 | 2")
    assert not has_table("a|b\n1|2\n---\n")
    assert not has_table("a|b\n1|2\n-|-\n")  # a row of missing values in delimited text


def test_a_table_is_recognised_whatever_bytes_its_header_has():
    (sheet,) = read_workbook("| 公司 | ✅ |\n|---|---|\n| a | 1 |\n".encode()).sheets
    assert texts(sheet) == {"A1": "公司", "B1": "✅", "A2": "a", "B2": "1"}


def test_every_plain_row_keeps_its_texts_and_its_alignment():
    rows = "| a  b | 1 |\n|  | 2 |\n| **c** | 3 |\n| d | 4 |\n|  e \t f |5\n|\n| g |\n"
    (sheet,) = sheets(f"<sup>\n\n| k | n |\n|---|--:|\n{rows}\n</sup>")
    assert texts(sheet) == {
        **{"A1": "k", "B1": "n", "A2": "a b", "B2": "1", "B3": "2", "A4": "c", "B4": "3"},
        **{"A5": "d", "B5": "4", "A6": "e f", "B6": "5", "A8": "g"},
    }
    assert {styles(sheet)[f"B{row}"].alignment for row in range(2, 7)} == {"right"}


def test_rows_after_a_stray_end_tag_are_not_lost():
    _, prose = sheets("a|b\n-|-\nc|d</table>\ne|f\ng|h\n")
    assert "g" in texts(prose)["A1"]
