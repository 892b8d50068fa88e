import pytest
from text_formats import docx, merges, paragraph, run, styles, texts, word_cell, word_table

from cellsense.errors import LimitError, ReadError
from cellsense.readers.docx import read_docx


def sheet(body, **parts):
    return read_docx(docx(body, **parts)).sheets[0]


def test_spans_vertical_merges_and_skipped_columns_place_the_cells():
    table = sheet(
        word_table(
            [
                word_cell("a", '<w:vMerge w:val="restart"/>'),
                word_cell("b", '<w:gridSpan w:val="2"/>'),
            ],
            [word_cell("", "<w:vMerge/>"), "c", "d"],
            [
                '<w:trPr><w:gridBefore w:val="1"/></w:trPr>',
                word_cell("1", '<w:hMerge w:val="restart"/>'),
                word_cell("", "<w:hMerge/>"),
            ],
            ["e", "2", word_cell("3", "<w:vMerge/>")],
        )
    )
    assert texts(table) == {
        **{"A1": "a", "B1": "b", "B2": "c", "C2": "d"},
        **{"B3": "1", "A4": "e", "B4": "2", "C4": "3"},
    }
    assert merges(table) == ["A1:A2", "B1:C1", "B3:C3"]


def test_tracked_changes_are_accepted_and_hidden_text_is_left_out():
    changed = f"<w:del>{run('old')}</w:del><w:ins>{run('new')}</w:ins>{run('!', '<w:vanish/>')}"
    control = f"<w:sdt><w:sdtContent>{word_cell('typed')}</w:sdtContent></w:sdt>"
    table = sheet(word_table([changed, control], ["<w:trPr><w:del/></w:trPr>", "gone", "too"]))
    assert texts(table) == {"A1": "new", "B1": "typed"}


def test_named_styles_give_the_title_and_the_formatting():
    named = (
        '<w:style w:styleId="1"><w:name w:val="heading 1"/><w:rPr><w:b/></w:rPr></w:style>'
        '<w:style w:styleId="2"><w:basedOn w:val="1"/></w:style>'
    )
    heading = paragraph("Sales.", '<w:pStyle w:val="2"/>')
    indented = paragraph(run("a", '<w:b w:val="0"/>'), '<w:ind w:left="360"/>')
    table = sheet(heading + word_table([indented, run("b", "<w:b/>")]), styles=named)
    assert texts(table) == {"A1": "Sales.", "A3": "a", "B3": "b"}
    assert [(s.bold, s.indent) for s in styles(table).values()] == [
        (True, 0),
        (False, 2),
        (True, 0),
    ]


def test_a_footnote_marks_its_cell_and_follows_the_table():
    cited = run("12.5") + '<w:r><w:footnoteReference w:id="7"/></w:r>'
    squared = run("m") + run("2", '<w:vertAlign w:val="superscript"/>')
    note = f'<w:footnote w:id="7">{paragraph(" Estimate.")}</w:footnote>'
    table = sheet(word_table([cited, squared]), footnotes=note)
    assert texts(table) == {"A1": "12.5¹", "B1": "m²", "A3": "¹ Estimate."}


def test_cells_that_repeat_their_markup_keep_their_own_text_and_look():
    bold, hidden = "<w:b/>", "<w:vanish/>"
    rows = [[run(text, bold), text, run(text, hidden)] for text in ("", "a", "R&amp;D")]
    table = sheet(word_table(*rows))
    assert texts(table) == {"A2": "a", "B2": "a", "A3": "R&D", "B3": "R&D"}
    assert [style.bold for style in styles(table).values()] == [True, False, True, False]


def test_a_table_in_a_text_box_is_read_once():
    box = f"<w:txbxContent>{word_table(['a', 'b'])}</w:txbxContent>"
    drawing = (
        f"<w:r><w:Both><w:Choice>{box}</w:Choice><w:Fallback>{box}</w:Fallback></w:Both></w:r>"
    )
    (table,) = read_docx(docx(paragraph(drawing))).sheets
    assert texts(table) == {"A1": "a", "B1": "b"}


def test_damage_and_huge_spans_are_refused():
    with pytest.raises(ReadError, match="damaged"):
        sheet("<w:tbl>")
    with pytest.raises(LimitError, match="columns"):
        sheet(word_table(["a", word_cell("b", '<w:gridSpan w:val="999999999"/>')]))


def test_a_text_split_into_runs_is_one_and_mixed_runs_keep_their_own_texts():
    raised = '<w:vertAlign w:val="superscript"/>'
    rows = [[run(a) + run(b), run(a) + run(b, raised), "<w:p></w:p>", a] for a, b in ("12", "34")]
    assert texts(sheet(word_table(*rows))) == {
        **{"A1": "12", "B1": "1²", "D1": "1"},
        **{"A2": "34", "B2": "3⁴", "D2": "3"},
    }


def test_a_block_merged_both_ways_is_one_cell():
    top = [
        word_cell("a", '<w:hMerge w:val="restart"/><w:vMerge w:val="restart"/>'),
        word_cell("", '<w:hMerge/><w:vMerge w:val="restart"/>'),
    ]
    below = [
        word_cell("", '<w:hMerge w:val="restart"/><w:vMerge/>'),
        word_cell("", "<w:hMerge/><w:vMerge/>"),
    ]
    table = sheet(word_table([*top, "1"], [*below, "2"], [*below, "3"]))
    assert (merges(table), texts(table)["C3"]) == (["A1:B3"], "3")


@pytest.mark.parametrize(
    ("tag", "spelling"),
    [("<w:tc>", '\n <w:tc w:id="1">'), ("<w:tr>", '\n<w:tr w:rsidR="0A">'), ("<w:t>", "<w:t >")],
)
def test_the_spelling_of_the_xml_plays_no_part(tag, spelling):
    table = sheet(word_table(["a", "&#128;"], ["c", "&#128;"]).replace(tag, spelling))
    assert texts(table) == {"A1": "a", "B1": "\x80", "A2": "c", "B2": "\x80"}


@pytest.mark.parametrize(("half_points", "text"), [(8, "60.0¹"), (1, "60.01"), (-8, "60.01")])
def test_text_that_is_moved_well_up_is_a_superscript(half_points, text):
    marked = run("60.0") + run("1", f'<w:position w:val="{half_points}"/>')
    assert texts(sheet(word_table(["a", marked])))["B1"] == text


def math(tag, *parts):
    inner = (part if part.startswith("<") else f"<m:r><m:t>{part}</m:t></m:r>" for part in parts)
    return f"<m:{tag}>{''.join(inner)}</m:{tag}>"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (run("-", '<w:rFonts w:ascii="Symbol"/>') + run("4.2"), "−4.2"),
        (run("\uf0fc", '<w:rFonts w:ascii="Wingdings"/>'), "✓"),
        (run("5") + '<w:r><w:sym w:font="Symbol" w:char="006D"/></w:r>' + run("g"), "5μg"),
        (run("12", "<w:dstrike/>") + run(" 9", '<w:strike w:val="0"/>'), "9"),
        (run("1") + math("oMath", math("f", math("num", "1"), math("den", "2"))), "1 1/2"),
        (math("oMath", math("f", math("num", "a+b"), math("den", "2"))), "(a+b)/2"),
        (math("oMath", math("sSup", math("e", "10"), math("sup", "3"))), "10^3"),
        (math("oMath", "2", math("rad", math("deg"), math("e", "3"))), "2√(3)"),
        (
            "<w:r><w:fldChar><w:ffData><w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>"
            "</w:ffData></w:fldChar></w:r>",
            "☑",
        ),
    ],
)
def test_a_cell_holds_what_word_shows(content, text):
    assert texts(sheet(word_table(["k", f"<w:tc><w:p>{content}</w:p></w:tc>"])))["B1"] == text
