"""Small PDF reports, typeset by ReportLab, which shares nothing with the training pages."""

import io

from PIL import Image
from reportlab import platypus
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import cidfonts, pdfmetrics

pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
TEXT = ParagraphStyle("text", fontName="Times-Roman", fontSize=10.5, leading=13, spaceAfter=8)
CAPTION = ParagraphStyle("caption", TEXT, fontName="Helvetica-Bold", spaceBefore=8, spaceAfter=5)
NOTE = ParagraphStyle("note", TEXT, fontSize=8, leading=10, spaceBefore=3, spaceAfter=12)
CELL = ParagraphStyle("cell", fontName="Helvetica", fontSize=10, leading=12)
CHINESE = ParagraphStyle("chinese", TEXT, fontName="STSong-Light", leading=16, wordWrap="CJK")

PROSE = (
    "The harvest was larger than in any of the five years before it, although the spring was cold "
    "and the rains came late. Growers in the north planted 12 per cent more land, and most of them "
    "sold their fruit through the two cooperatives that were founded in 2019. Prices held steady."
)
HARVEST = [
    ["Region", "2023", "", "2024", ""],
    ["", "Apples", "Pears", "Apples", "Pears"],
    ["North", "1,204", "310", "1,377", "295"],
    ["South", "860", "1,022", "915", "1,140"],
    ["East coast", "45", "77", "52", "81"],
    ["West", "530", "208", "498", "260"],
    ["Total", "2,639", "1,617", "2,842", "1,776"],
]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, colors.black)]
RULINGS = {
    "grid": GRID,
    "three rules": [
        ("LINEABOVE", (0, 0), (-1, 0), 1, colors.black),
        ("LINEBELOW", (0, 1), (-1, 1), 0.5, colors.black),
        ("LINEBELOW", (0, -1), (-1, -1), 1, colors.black),
    ],
    "bands": [
        ("BACKGROUND", (0, 0), (-1, 1), colors.lightblue),
        ("ROWBACKGROUNDS", (0, 2), (-1, -1), [colors.white, colors.lightgrey]),
    ],
    "none": [],
}


def paragraph(text=PROSE, style=TEXT):
    return platypus.Paragraph(text, style)


def table(rows, commands=GRID, header_rows=1, **options):
    looks = [
        ("ALIGN", (1, header_rows), (-1, -1), "RIGHT"),
        ("ALIGN", (1, 0), (-1, header_rows - 1), "CENTER"),
        ("FONTNAME", (0, 0), (-1, header_rows - 1), "Helvetica-Bold"),
    ]
    return platypus.Table(rows, style=looks + commands, **options)


def harvest(ruling="grid"):
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0))]
    return [
        paragraph("Table 1. Fruit harvested, by region", CAPTION),
        table(HARVEST, spans + RULINGS[ruling], header_rows=2),
        paragraph("Source: Survey of growers.", NOTE),
    ]


def picture():
    image = io.BytesIO()
    Image.effect_noise((40, 60), 50).save(image, "png")
    return platypus.Image(image, 400, 600)


def report(*flow, columns=1, furniture=True, **options):
    """Typeset paragraphs and tables, with a running head and page numbers."""

    def decorate(canvas, document):
        if furniture:
            canvas.setFont("Helvetica", 8)
            canvas.drawString(60, A4[1] - 40, "Orchard Board annual report")
            canvas.drawCentredString(A4[0] / 2, 35, f"Page {document.page}")

    width = (A4[0] - 100) / columns
    frames = [platypus.Frame(50 + i * width, 60, width, A4[1] - 120) for i in range(columns)]
    file = io.BytesIO()
    template = platypus.PageTemplate(frames=frames, onPage=decorate)
    platypus.BaseDocTemplate(file, pageTemplates=[template], **options).build(list(flow))
    return file.getvalue()


def texts(table):
    """Give a table's cells as rows of text, with a merged cell at its top left."""
    top, left = table.range[:2]
    rows = [[""] * table.range.width for _ in range(table.range.height)]
    sheet = table.layout.sheet
    for cell in sheet.cells_in(table.range).tolist():
        rows[sheet.rows[cell] - top][sheet.columns[cell] - left] = table.layout.values.text(cell)
    return rows
