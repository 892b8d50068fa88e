import io

import pytest
from pdf_files import CAPTION, GRID, paragraph, report, table, texts
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak

import cellsense

HEADER = ["Farm", "Trees", "Tonnes"]
FARMS = [[f"Orchard {n}", f"{1000 + 37 * n:,}", f"{n * 1.7:.1f}"] for n in range(1, 101)]


def farms(rows, header=HEADER, commands=GRID, **options):
    return table([header, *rows], commands, colWidths=[120, 70, 70], **options)


@pytest.mark.parametrize("commands", [GRID, []], ids=["grid", "no rules"])
@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_over_three_pages_is_one_table(repeated, commands):
    drawn = farms(FARMS, commands=commands, repeatRows=repeated)
    document = cellsense.read(report(paragraph(), paragraph("Table 2. Farms", CAPTION), drawn))
    (found,) = document.tables
    assert texts(found) == [HEADER, *FARMS]
    assert (found.cells[0].page, found.cells[-1].page) == (1, 3)
    assert [line.text for line in document.loose_text].count("Orchard Board annual report") == 1


def test_a_caption_that_says_continued_joins_a_table_that_ended_early():
    first = paragraph("Table 2. Farms", CAPTION), farms(FARMS[:8])
    second = paragraph("Table 2. Farms (continued)", CAPTION), farms(FARMS[8:15])
    (found,) = cellsense.read(report(*first, PageBreak(), *second)).tables
    assert (texts(found), found.title) == ([HEADER, *FARMS[:15]], "Table 2. Farms")


@pytest.mark.parametrize(
    ("rows", "between", "header"),
    [
        (38, "Table 3. Farms in the south", HEADER),
        (38, None, ["Grower", "Staff", "Wages"]),
        (8, None, HEADER),
    ],
    ids=["another title", "another header", "a page that is not full"],
)
def test_tables_that_only_look_alike_stay_apart(rows, between, header):
    caption = [paragraph(between, CAPTION)] if between else []
    data = report(farms(FARMS[:rows]), PageBreak(), *caption, farms(FARMS[50:60], header))
    assert [found.range.height for found in cellsense.read(data).tables] == [rows + 1, 11]


def test_a_running_head_close_above_a_table_stays_out_of_it():
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(600, 800))
    for top, rows in ((200, [HEADER, *FARMS[:10]]), (765, FARMS[10:20])):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(30, 778, "Printed on Monday")
        for line, row in enumerate(rows):
            for column, text in enumerate(row):
                canvas.drawString(30 + 150 * column, top - 14 * line, text)
        canvas.showPage()
    canvas.save()
    assert list(map(texts, cellsense.read(file.getvalue()).tables)) == [[HEADER, *FARMS[:20]]]


def test_pages_that_are_not_neighbours_are_not_joined():
    data = report(farms(FARMS, repeatRows=1))
    assert len(cellsense.read(data, pages=[1, 3]).tables) == 2
