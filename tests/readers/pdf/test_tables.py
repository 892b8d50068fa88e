import io

import pypdfium2
import pytest
from pdf_files import (
    CAPTION,
    CELL,
    CHINESE,
    GRID,
    HARVEST,
    PROSE,
    RULINGS,
    harvest,
    paragraph,
    report,
    table,
    texts,
)
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import ListFlowable

import cellsense


@pytest.mark.parametrize("ruling", RULINGS)
def test_a_table_among_prose_is_read_with_its_headers_title_and_note(ruling):
    document = cellsense.read(report(paragraph(), *harvest(ruling), paragraph()))
    (found,) = document.tables
    assert texts(found) == HARVEST
    assert found.title == "Table 1. Fruit harvested, by region"
    assert found.notes == ("Source: Survey of growers.",)
    fact = next(fact for fact in found.facts() if fact.value == 1140)
    assert (fact.row_path, fact.column_path) == (("South",), ("2024", "Pears"))
    assert [line.text for line in document.loose_text].count(PROSE) == 2


@pytest.mark.parametrize("commands", [GRID, []], ids=["grid", "no rules"])
def test_the_lines_of_a_cell_that_wraps_are_joined(commands):
    rows = [
        ["Measure", "What it counts", "Farms"],
        ["Area", "Land under trees that are old enough to bear fruit in the year", "120"],
        [
            "Yield of the orchards in the valley",
            "Fruit picked, less what was lost in storage",
            "85",
        ],
        ["Price", "Paid at the gate", "97"],
    ]
    cells = [rows[0], *([paragraph(a, CELL), paragraph(b, CELL), c] for a, b, c in rows[1:])]
    drawn = table(cells, [*commands, ("VALIGN", (0, 0), (-1, -1), "TOP")], colWidths=[100, 150, 50])
    assert texts(cellsense.read(report(paragraph(), drawn)).tables[0]) == rows


def test_a_table_in_one_of_two_text_columns_takes_nothing_from_the_other():
    prose = [paragraph() for _ in range(11)]
    document = cellsense.read(report(*prose[:2], *harvest("three rules"), *prose[2:], columns=2))
    assert list(map(texts, document.tables)) == [HARVEST]


def test_prose_lists_and_charts_are_no_tables():
    chart, figure = VerticalBarChart(), Drawing(400, 180)
    chart.data, chart.width, chart.height = [(13, 5, 20, 22), (14, 6, 21, 23)], 340, 140
    chart.categoryAxis.categoryNames = ["2021", "2022", "2023", "2024"]
    chart.valueAxis.visibleGrid, chart.barLabelFormat = True, "%d"
    figure.add(chart)
    steps = ListFlowable([paragraph(text) for text in ("Prune", "Spray twice", "Pick", "Store")])
    flow = paragraph(), steps, paragraph("Figure 1. Harvests", CAPTION), figure, paragraph()
    document = cellsense.read(report(*flow))
    assert document.tables == []
    assert PROSE in document.chunks()[0].text


def test_chinese_is_read_with_no_spaces_put_in():
    rows = [
        ["项目", "本期金额", "上期金额"],
        ["营业收入", "12,400.50", "11,020.00"],
        ["计入当期损益的政府补助和其他收益", "310.00", "275.25"],
        ["净利润", "1,905.10", "1,644.80"],
    ]
    cells = [[paragraph(label, CHINESE), *values] for label, *values in rows]
    drawn = table(cells, [*GRID, ("FONTNAME", (0, 0), (-1, -1), "STSong-Light")], colWidths=110)
    prose = (
        "报告期内，公司主营业务保持稳定增长，各项费用得到有效控制，经营活动产生的现金流量充足。" * 3
    )
    flow = paragraph(prose, CHINESE), paragraph("表 1 主要财务数据", CHINESE), drawn
    (found,) = cellsense.read(report(*flow)).tables
    assert (texts(found), found.title) == (rows, "表 1 主要财务数据")


def test_a_currency_sign_at_the_left_of_a_cell_stays_with_its_amount():
    rows = [["", "", "2024", "", "2023"], ["Products", "$", "79,669", "$", "67,306"]]
    rows += [["Services", "", "(412)", "", "5,412"], ["Net sales", "$", "79,257", "$", "72,718"]]
    drawn = table(rows, [], colWidths=[200, 20, 60, 20, 60])
    (found,) = cellsense.read(report(paragraph(), drawn)).tables
    assert [fact.value for fact in found.facts()] == [79669, 67306, -412, 5412, 79257, 72718]


def test_a_wide_list_of_numbers_keeps_its_short_names():
    rows = [["Week", "L", "M", "S", *(f"P{n}" for n in range(5, 75, 5))]]
    rows += [[str(week), *(f"{2 + week / 5 + n / 3:.1f}" for n in range(17))] for week in range(14)]
    looks = [("FONT", (0, 0), (-1, -1), "Helvetica", 6), ("ALIGN", (0, 0), (-1, 0), "LEFT")]
    looks += [("ALIGN", (0, 1), (0, -1), "RIGHT"), ("RIGHTPADDING", (0, 0), (-1, -1), 1)]
    drawn = table(rows, looks, colWidths=27, rowHeights=8)
    assert texts(cellsense.read(report(drawn, furniture=False)).tables[0]) == rows


def test_bold_indentation_and_superscripts_reach_the_sheet():
    rows = [["Item", "2023", "2024"], ["Fruit", "", ""], ["Apples", "12", "14"]]
    rows += [[paragraph("Pears<super>1</super>", CELL), "7", "9"], ["Nuts", "3", "4"]]
    looks = [("LEFTPADDING", (0, 2), (0, 3), 18), ("FONTNAME", (0, 1), (0, 1), "Helvetica-Bold")]
    (found,) = cellsense.read(report(paragraph(), table(rows, GRID + looks, colWidths=80))).tables
    sheet = found.layout.sheet
    styles = [sheet.styles[style] for style in sheet.style_ids[sheet.columns == 0][1:]]
    assert [(s.bold, s.indent) for s in styles] == [(True, 0), (False, 1), (False, 1), (False, 0)]
    assert texts(found)[3][0] == "Pears¹"


def drawn_by_hand(turn=0, rotation=0, watermark=False, leader=""):
    """Draw a table at the middle of a square page, turned anticlockwise by `turn` degrees."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(600, 600))
    canvas.setPageRotation(rotation)
    canvas.translate(300, 300)
    canvas.rotate(turn)
    canvas.setFont("Helvetica", 10)
    for line, (label, *values) in enumerate(HARVEST[1:]):
        canvas.drawString(-200, 100 - 15 * line, label and label + leader)
        for column, value in enumerate(values):
            canvas.drawRightString(60 * column, 100 - 15 * line, value)
    canvas.line(-200, 96, 180, 96)
    if watermark:
        canvas.rotate(30)
        canvas.setFont("Helvetica", 40)
        canvas.drawString(-40, 40, "DRAFT")
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(("turn", "rotation"), [(0, 0), (90, 0), (90, 90), (0, 270), (180, 0)])
def test_a_turned_page_is_read_and_boxes_lie_where_viewers_show_the_text(turn, rotation):
    data = drawn_by_hand(turn, rotation)
    (found,) = cellsense.read(data).tables
    assert texts(found) == HARVEST[1:]
    cell = next(cell for cell in found.cells if cell.text == "1,140")
    shown = pypdfium2.PdfDocument(data)[0].render().to_pil().convert("L")
    left, top, right, bottom = cell.box
    assert shown.crop(cell.box).getextrema()[0] < 100
    assert sorted((right - left, bottom - top)) == pytest.approx([9.5, 25], abs=1)


def test_a_slanted_watermark_stays_out_of_the_cells():
    document = cellsense.read(drawn_by_hand(watermark=True))
    assert texts(document.tables[0]) == HARVEST[1:]
    assert [line.text for line in document.loose_text] == ["DRAFT"]


@pytest.mark.parametrize("leader", ["." * 30, " ." * 15])
def test_dot_leaders_are_left_out(leader):
    assert texts(cellsense.read(drawn_by_hand(leader=leader)).tables[0]) == HARVEST[1:]
