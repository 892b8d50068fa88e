import gzip
import io
import zipfile
from random import Random

import pytest
from workbook_files import only_sheet, texts_of, written, xlsx_of_rows

from benchmarks.shapes import nested
from benchmarks.writers import WRITERS, Page, relationships, zipped
from cellsense.errors import CellsenseError, LimitError, ReadError
from cellsense.readers import limits, read_workbook

PAGES = [Page("Data", [["Name", "Units"], ["Bolt", 4]])]
TEXTS = {"A1": "Name", "B1": "Units", "A2": "Bolt", "B2": "4"}
XLSX = WRITERS["xlsx"](PAGES)


@pytest.mark.parametrize("kind", WRITERS)
def test_the_content_picks_the_reader(kind, tmp_path):
    path = tmp_path / "export.xls"
    path.write_bytes(WRITERS[kind](PAGES))
    assert texts_of(only_sheet(path)) == TEXTS


@pytest.mark.parametrize("kind", ["csv", "html", "md"])
def test_text_formats_are_told_apart_in_utf_16(kind):
    assert texts_of(only_sheet(WRITERS[kind](PAGES).decode().encode("utf-16"))) == TEXTS


def test_a_csv_that_quotes_html_is_still_a_csv():
    sheet = only_sheet(b'id,body\n1,"Hello\n<table><tr><td>x</td></tr></table>"\n')
    assert list(texts_of(sheet)) == ["A1", "B1", "A2", "B2"]


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, io.BytesIO])
def test_bytes_and_binary_files_are_read(wrap):
    assert texts_of(only_sheet(wrap(XLSX))) == TEXTS


def three_sheets(book, sheet):
    book.add_chartsheet("Chart").set_chart(chart := book.add_chart({"type": "line"}))
    chart.add_series({"values": "=Data!$A$1:$A$2"})
    book.add_worksheet("Salaries").hide()
    book.add_worksheet("Notes")


@pytest.mark.parametrize(
    ("options", "names", "left_out"),
    [
        ({}, ["Data", "Notes"], ("Salaries",)),
        ({"include_hidden": True}, ["Data", "Salaries", "Notes"], ()),
        ({"sheet": "salaries"}, ["Salaries"], ()),
        ({"sheet": 1}, ["Notes"], ()),
    ],
)
def test_hidden_sheets_are_read_only_when_asked_for(options, names, left_out):
    workbook = read_workbook(written(three_sheets), **options)
    assert ([sheet.name for sheet in workbook.sheets], workbook.hidden_sheets) == (names, left_out)


def test_a_sheet_holds_no_text_of_a_hidden_one():
    def fill(book, sheet):
        sheet.write("A1", "public")
        secret = book.add_worksheet()
        secret.write("A1", "secret")
        secret.hide()

    assert only_sheet(written(fill)).strings.to_pylist() == ["public"]


def test_an_unknown_sheet_is_refused_with_the_choices():
    with pytest.raises(ReadError, match="no sheet 'Chart'; the sheets are: 'Data', 'Notes'"):
        read_workbook(written(three_sheets), sheet="Chart")


REFUSED = {
    "empty": b"",
    "truncated": XLSX[:-200],
    "truncated or damaged": WRITERS["xls"](PAGES)[:1500],
    "PDF is damaged": b"%PDF-1.7\n",
    "image": b"\x89PNG\r\n\x1a\n",
    "compressed archive": gzip.compress(b"a,b\n1,2\n"),
    "zip archive": zipped({"data.csv": "a,b"}),
    "PowerPoint": zipped(
        {"_rels/.rels": relationships([("officeDocument", "ppt/presentation.xml")])}
        | {"ppt/presentation.xml": "<presentation/>"}
    ),
    "encrypted": zipped({"content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}),
    "entities": zipped({"xl/workbook.xml": '<!DOCTYPE w [<!ENTITY a "b">]><w>&a;</w>'}),
    "JSON": b'[{"a": 1, "b": 2}]',
    "XML": b'<?xml version="1.0"?><feed/>',
    "text mode": io.StringIO("a,b"),
    "no such file": "nowhere/report.xlsx",
    "folder": ".",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(cause):
    with pytest.raises(ReadError, match=cause):
        read_workbook(REFUSED[cause])


@pytest.mark.parametrize("name", ["FILE_BYTES", "UNPACKED_BYTES", "PART_BYTES", "CELLS", "NESTING"])
def test_a_file_past_a_limit_is_refused(name, monkeypatch):
    limit = getattr(limits, name)
    monkeypatch.setattr(limits, name, limit._replace(most=2))
    with pytest.raises(LimitError, match=limit.unit):
        read_workbook(XLSX)


def test_a_merge_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="spanned"):
        read_workbook(xlsx_of_rows("", '<mergeCells><mergeCell ref="A1:A9999999"/></mergeCells>'))


def damaged(data, random):
    """Change a few bytes. In an archive they are a part's, which its checksum would not let by."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        parts = {name: archive.read(name) for name in archive.namelist()}
        [name] = random.choices(list(parts), [min(len(part), 3000) for part in parts.values()])
        return zipped(parts | {name: damaged(parts[name], random)})
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(data))
        patch = random.choice([b"<", b'"', b"9", b"-", b"\xff", random.randbytes(1)])
        data = data[:at] + patch * random.choice([1, 1, 1, 9]) + data[at + 1 :]
    return data


@pytest.mark.parametrize("kind", ["xlsx", "xlsb", "xls", "ods"])
def test_damaged_content_gives_sheets_or_a_cellsense_error(kind):
    page = nested(1)[0]
    data, random = WRITERS[kind]([page._replace(rows=page.rows[:5])]), Random(0)
    outcomes = set()
    for _ in range(60):
        try:
            outcomes.add(type(read_workbook(damaged(data, random))).__name__)
        except CellsenseError as error:
            outcomes.add(type(error).__name__)
    assert "ReadError" in outcomes
