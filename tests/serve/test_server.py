"""The server, as its page talks to it."""

import io
import json
import socket

import pytest
from selectolax.lexbor import LexborHTMLParser

import cellsense
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections
from cellsense.exports import FORMATS

pytest.importorskip("flask")
from cellsense.serve import create_app, listen

CSV = "Shop,Sales,Staff\n<b>North</b>,5,1\nSouth,7,2\nChain,99,9\n"


class Page:
    def __init__(self, client, text=CSV):
        self.client = client
        opened = client.post("/api/files?name=shops.csv", data=text.encode())
        self.root = f"/api/files/{opened.json['id']}"

    def get(self, path, **query):
        return self.client.get(self.root + path, query_string=query)

    def post(self, path, data=None, **query):
        return self.client.post(self.root + path, query_string=query, data=data)

    def edit(self, action, area):
        return self.post(f"/sheets/0/{action}", area=",".join(map(str, Range.parse(area))))

    def wide(self):
        return json.loads(self.get("/export/json", table=0, shape="wide").data)


@pytest.fixture
def client():
    return create_app(max_upload=10_000).test_client()


@pytest.fixture
def page(client):
    page = Page(client)
    for step in ("table A1:H40", "column_header A1:H1", "data B1:C40", "row_header A1:A40"):
        assert page.edit(*step.split()).status_code == 200
    if "is_total" in page.wide()[0]:
        page.edit("total_row", "A4")
    return page


def test_a_total_is_set_and_unset_and_undo_steps_back(page):
    plain = page.wide()
    page.edit("total_row", "B4")
    assert [row["is_total"] for row in page.wide()] == [False, False, True]
    assert page.post("/undo").json["can_redo"]
    assert page.wide() == plain
    page.post("/redo")
    assert page.wide() != plain
    assert not page.edit("total_row", "B4").json["can_redo"]
    assert page.wide() == plain


def test_a_column_can_be_renamed_twice_but_not_to_a_name_in_use(page):
    for old, new in (("Shop", "Branch"), ("Branch", "Store")):
        page.post("/tables/0/rename", old=old, new=new, shape="wide")
    assert list(page.wide()[0]) == ["Store", "Sales", "Staff"]
    refused = page.post("/tables/0/rename", old="Store", new="sales", shape="wide")
    assert refused.json == {"error": "there is already a column 'sales'"}


def test_saved_corrections_give_the_same_table_in_the_library_and_in_another_page(client, page):
    page.edit("total_row", "A4")
    page.post("/tables/0/rename", old="Shop", new="Branch", shape="wide")
    saved = page.get("/corrections.json").data
    (table,) = cellsense.read(CSV.encode(), corrections=Corrections.from_json(saved)).tables
    assert table.to_arrow("wide").to_pylist() == page.wide()
    april = Page(client, CSV.replace("Chain", "East,4,1\nChain"))
    april.post("/corrections", saved)
    assert [row["Branch"] for row in april.wide() if row["is_total"]] == ["Chain"]
    assert "do not fit" in Page(client, "a,b\n1,2\n").post("/corrections", saved).json["error"]


def test_a_value_and_its_place_in_the_tidy_table_point_at_each_other(page):
    cell = page.get("/cell", sheet=0, row=2, column=1, shape="wide").json
    assert (cell["ref"], cell["row_path"], cell["column_path"]) == ("B3", ["South"], ["Sales"])
    assert (cell["headers"], cell["in_tidy"]) == ([[2, 0], [0, 1]], [[1, 1]])
    assert page.get("/cell", table=0, row=1, column=1, shape="wide").json == cell | {
        "record": [2, 1]
    }


@pytest.mark.parametrize("pane", ["/sheets/0", "/tables/0"])
def test_cell_text_stays_text(page, pane):
    for shape in ("tidy", "long", "wide"):
        html = LexborHTMLParser(page.get(f"{pane}/window", area="0,0,9,9", shape=shape).text)
        assert not html.css("b")
        assert "<b>North</b>" in [cell.text() for cell in html.css("td")]


def test_every_download_works(page):
    names = [f"export/{name}" for name in FORMATS]
    for name in (*names, "structure.json", "structure.html", "chunks.jsonl"):
        response = page.get(f"/{name}")
        assert response.status_code == 200
        assert response.headers["Content-Disposition"].startswith(
            "attachment; filename*=UTF-8''shops."
        )
    workbook = cellsense.read(io.BytesIO(page.get("/export/xlsx").data))
    assert "South" in workbook.sheets[0].strings.to_pylist()


def test_mistakes_get_a_message_and_change_nothing(page):
    before = page.wide()
    assert "in no table" in page.edit("section", "F9").json["error"]
    assert "is empty" in page.edit("table", "F9:G12").json["error"]
    assert page.get("/sheets/3/window", area="0,0,1,1").status_code == 404
    assert page.get("/sheets/0/window", area="0,0,999999,999").status_code == 400
    assert page.get("/cell", table=0, row="x", column=0).status_code == 400
    assert page.get("/export/exe").status_code == 404
    assert page.wide() == before


def test_other_hosts_and_origins_are_refused(client):
    assert client.get("/", headers={"Host": "localhost:8000"}).status_code == 200
    assert client.get("/", headers={"Host": "site.example"}).status_code == 400
    for origin in ("http://site.example", "http://localhost:1", "null"):
        assert client.post("/api/files", data=CSV, headers={"Origin": origin}).status_code == 403


def test_a_big_or_empty_upload_is_refused_and_a_name_is_never_opened(client):
    assert "--max-upload" in client.post("/api/files", data="x" * 10_001).json["error"]
    assert "empty" in client.post("/api/files?name=examples/car-sales.xlsx").json["error"]


def test_only_the_latest_files_stay_open(client):
    first, *_, last = (Page(client) for _ in range(5))
    assert "no longer open" in first.get("").json["error"]
    assert last.get("").json["name"] == "shops.csv"


def test_it_listens_on_loopback_and_names_a_port_in_use():
    server, address = listen()
    with server:
        host, port = server.socket.getsockname()
        assert (host, address) == ("127.0.0.1", f"http://127.0.0.1:{port}/")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(cellsense.CellsenseError, match=f"cannot listen on port {port}"):
            listen(port=port)
