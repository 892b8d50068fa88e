import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from pdf_files import HARVEST, harvest, paragraph, picture, report, texts
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.platypus import PageBreak, Spacer

import cellsense
from cellsense.cli import main
from cellsense.errors import LimitError, ReadError
from cellsense.readers import limits

REPORT = report(paragraph(), PageBreak(), paragraph(), *harvest())
QUESTION = "How many pears did the South harvest in 2024?"


def test_cells_answers_and_chunks_cite_the_page():
    document = cellsense.read(REPORT)
    assert {cell.page for cell in document.tables[0].cells} == {2}
    (cited,) = document.ask(QUESTION).to_dict()["cells"]
    assert (cited["text"], cited["page"], len(cited["box"])) == ("1,140", 2, 4)
    assert [chunk.metadata["pages"] for chunk in document.chunks()] == ["2", "1,2"]
    assert json.loads(json.dumps(document.to_dict()))["tables"][0]["cells"][0]["page"] == 2


def test_a_cell_of_another_format_has_no_page():
    document = cellsense.from_grid([["Fruit", "Tonnes"], ["Figs", 7]])
    assert {(cell.page, cell.box) for cell in document.tables[0].cells} == {(None, None)}
    assert "page" not in document.to_dict()["tables"][0]["cells"][0]


def test_the_commands_take_pages_and_cite_them():
    asked = CliRunner().invoke(main, ["ask", "-", QUESTION, "--pages", "2"], input=REPORT)
    assert "On page 2" in asked.stdout
    chunks = CliRunner().invoke(main, ["chunks", "-", "--pages", "2-"], input=REPORT)
    assert {json.loads(line)["pages"] for line in chunks.stdout.splitlines()} == {"2"}


def test_only_the_chosen_pages_are_read():
    assert cellsense.read(REPORT, pages=1).tables == []
    with pytest.raises(ReadError, match="no page 3: the pages run from 1 to 2"):
        cellsense.read(REPORT, pages="2-3")


REFUSED = {
    "encrypted": lambda: report(*harvest(), encrypt="secret"),
    "damaged": lambda: REPORT[:300],
    "pages 1-2 cannot be read: scanned": lambda: report(picture(), picture(), furniture=False),
    "blank": lambda: report(Spacer(1, 1), furniture=False),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(cause):
    with pytest.raises(ReadError, match=cause):
        cellsense.read(REFUSED[cause]())


@pytest.mark.parametrize("furniture", [False, True])
def test_a_scanned_page_among_others_is_named(furniture):
    document = cellsense.read(report(*harvest(), PageBreak(), picture(), furniture=furniture))
    assert len(document.tables) == 1
    assert document.warnings[0].startswith("page 2 cannot be read: scanned")


@pytest.mark.parametrize(
    "data",
    [
        report(*harvest(), encrypt=StandardEncryption("", "owner", canModify=0)),
        b"\r\n\r\n" + REPORT,
    ],
    ids=["locked against editing", "bytes before the signature"],
)
def test_a_file_that_viewers_open_is_read(data):
    assert texts(cellsense.read(data).tables[0]) == HARVEST


@pytest.mark.parametrize("name", ["PDF_PAGES", "PDF_CHARACTERS", "PDF_PAGE_CHARACTERS"])
def test_a_file_past_a_limit_is_refused(name, monkeypatch):
    limit = getattr(limits, name)
    monkeypatch.setattr(limits, name, limit._replace(most=1))
    with pytest.raises(LimitError, match=limit.unit):
        cellsense.read(REPORT)


def test_threads_may_read_at_once():
    with ThreadPoolExecutor(4) as pool:
        documents = list(pool.map(cellsense.read, [REPORT] * 8))
    assert [texts(document.tables[0]) for document in documents] == [HARVEST] * 8
