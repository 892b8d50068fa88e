"""The server as a client meets it: a real process, over standard input and output."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import xlsxwriter

mcp = pytest.importorskip("mcp")
from anyio.from_thread import start_blocking_portal

EXAMPLES = Path(__file__).parents[2] / "examples"
SECRET = "swordfish"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, *, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        assert result.is_error == fails, content.text
        return content.text


@contextmanager
def connected(folder, *options):
    arguments = ["-m", "cellsense", "mcp", str(folder), *options]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(server)) as client,
    ):
        yield Agent(portal, client)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    folder = outside / "reports"
    (folder / "2025").mkdir(parents=True)
    shutil.copy(EXAMPLES / "car-sales.xlsx", folder / "2025")
    lines = "".join(f"A-{n},{'West' if n % 4 else 'East'},{n * 7 % 501}\n" for n in range(400))
    (folder / "orders.csv").write_text(f"Order,Region,Paid\n{lines}")
    (folder / "broken.xlsx").write_bytes(b"PK\3\4 cut short")
    with xlsxwriter.Workbook(folder / "staff.xlsx") as book:
        for name, last in (("Teams", "Blue"), ("Salaries", SECRET)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate([["Team", "People"], ["Red", 4], [last, 9]]):
                sheet.write_row(row, 0, cells)
        sheet.hide()
    for path in (outside / "private.csv", folder / ".private.csv"):
        path.write_text(f"Key,Value\n{SECRET},1\nother,2\n")
    (folder / "link.csv").symlink_to(outside / "private.csv")
    (folder / "up").symlink_to(outside)
    (folder / "alias.csv").symlink_to(folder / "orders.csv")
    return folder


@pytest.fixture(scope="module")
def agent(folder):
    with connected(folder, "--max-memory", "900") as agent:
        yield agent


SALES = {"file": "2025/car-sales.xlsx"}


def test_every_tool_is_read_only_and_explained(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    names = {"list_files", "describe", "search", "sql", "ask", "read_range"}
    assert {tool.name for tool in tools} == names
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)


def test_the_files_listed_are_the_visible_ones_inside_the_folder(agent):
    names = [line.partition(" (")[0] for line in agent("list_files").splitlines()]
    assert names == ["2025/car-sales.xlsx", "alias.csv", "broken.xlsx", "orders.csv", "staff.xlsx"]
    assert agent("list_files", pattern="2025/*").count("\n") == 0


def test_a_description_then_a_query_gives_rows_with_their_cells(agent):
    assert '"Units" integer' in agent("describe", **SALES)
    query = "SELECT Year, SUM(Units) AS n FROM t GROUP BY ALL ORDER BY Year"
    assert agent("sql", **SALES, query=query).splitlines() == [
        "Year | n | cells of Sales",
        "2024 | 138900 | D6:D10",
        "2025 | 146100 | B6:B10",
    ]


@pytest.mark.parametrize(
    ("query", "last_line"),
    [
        ("SELECT Make, Units FROM t AS s ORDER BY 2 LIMIT 1;", "Elmont | 9855 | D10"),
        ("FROM t_all WHERE is_total AND Year = 2025", "| true | B11:C11"),
        ("SELECT Make FROM t WHERE Units = (SELECT max(Units) FROM t) -- top", "Arden | A6"),
        ("SELECT count(*) FROM t WHERE Units > 40000", "2 | B6:E6"),
        ("SELECT count(*) FROM t a JOIN t b USING (Make)", "From Sales!A4:E11."),
    ],
)
def test_rows_are_traced_where_a_query_selects_from_one_table(agent, query, last_line):
    assert agent("sql", **SALES, query=query).endswith(last_line)


def test_a_long_result_comes_in_pages_that_together_are_the_whole(agent):
    orders, offset = [], 0
    while offset is not None:
        page = agent("sql", file="orders.csv", query="FROM t", offset=offset)
        assert len(page) < 7000 and "of 400 rows" in page
        orders += re.findall(r"^A-(\d+) .* C(\d+)$", page, re.MULTILINE)
        offset = int(more[1]) if (more := re.search(r"offset=(\d+)", page)) else None
    assert orders == [(str(n), str(n + 2)) for n in range(400)]


def test_an_endless_or_a_wide_result_is_cut_and_says_so(agent):
    assert "over 10,000 rows" in agent("sql", **SALES, query="FROM range(1000000000000)")
    page = agent("sql", **SALES, query="SELECT repeat('x', 100000)")
    assert len(page) < 7000 and "marks a cut" in page


def test_a_search_covers_the_folder_and_says_how_to_query_each_hit(agent):
    assert '# 2025/car-sales.xlsx\nSales!A7 Borealis | t."Make"' in agent("search", text="boreal")
    total = 'Sales!B11 146,100 | t_all."Units" | Total > 2025 > Units'
    assert agent("search", text="146100", **SALES) == total
    assert "+99 more in the column" in agent("search", text="EAST", file="orders.csv")
    assert "offset=" in agent("search", text="A-", file="orders.csv")
    assert "broken.xlsx was not searched" in agent("search", text="(a*")


def test_a_range_is_shown_with_its_merges_and_in_pages(agent):
    page = agent("read_range", **SALES, range="Sales!C4:D6")
    assert page.splitlines()[1:] == [
        "B4:C4 2025 | D4:E4 2024",
        "C5 Share % | D5 Units",
        "C6 33.0 | D6 45,120",
    ]
    pages = [agent("read_range", file="orders.csv")]
    while more := re.search(r"read (\S+)\.$", pages[-1]):
        pages.append(agent("read_range", file="orders.csv", range=more[1]))
    assert len(pages) > 1 and re.findall(r"A-(\d+)", "".join(pages)) == list(map(str, range(400)))


def test_an_answer_comes_with_its_cells(agent):
    answer = agent("ask", **SALES, question="How many units did Borealis sell in 2024?")
    assert answer.startswith("38,940") and "Sales!D7" in answer


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("sql", {**SALES, "query": "SELECT Unit FROM t"}, 'did you mean "Units"'),
        ("sql", {**SALES, "query": "FROM cars"}, 'the tables are t ("Sales")'),
        ("describe", {"file": "car-sales.xlsx"}, "did you mean '2025/car-sales.xlsx'"),
        ("describe", {"file": "broken.xlsx"}, "damaged"),
        ("read_range", {**SALES, "range": "Costs!A1"}, "the sheets are 'Sales'"),
        ("read_range", {**SALES, "range": "A:B"}, "such as 'B4'"),
        ("search", {"text": " "}, "give a word"),
    ],
)
def test_an_error_says_how_to_mend_the_call(agent, tool, arguments, advice):
    assert advice in agent(tool, fails=True, **arguments)


@pytest.mark.parametrize(
    "file",
    ["../private.csv", "{}/private.csv", "link.csv", "up/private.csv", ".private.csv", "2025"],
)
def test_no_tool_reaches_outside_the_folder(agent, folder, file):
    file = file.format(folder.parent)
    calls = {"describe": {}, "read_range": {}, "search": {"text": "s"}}
    calls |= {"sql": {"query": "FROM t"}, "ask": {"question": "Which key?"}}
    for tool, arguments in calls.items():
        assert "there is no file" in agent(tool, fails=True, file=file, **arguments)


def test_a_query_reads_and_writes_no_file(agent, folder):
    before = sorted(folder.iterdir())
    for query in (f"FROM '{folder.parent}/private.csv'", f"COPY t TO '{folder}/new.csv'"):
        assert "no file" in agent("sql", fails=True, **SALES, query=query)
    assert sorted(folder.iterdir()) == before


def test_hidden_sheets_stay_out(agent):
    staff = {"file": "staff.xlsx"}
    texts = [
        agent("describe", **staff),
        agent("search", text="sword"),
        agent("sql", **staff, query="SHOW TABLES"),
        agent("read_range", fails=True, **staff, sheet="salaries"),
    ]
    assert not any(SECRET in text or "Salaries" in text for text in texts)


def test_a_file_is_read_again_when_it_changes(agent, folder):
    path = folder / "stock.csv"
    for crates in (17, 45):  # the same size, and the same time of change
        path.write_text(f"Fruit,Crates\nFigs,{crates}\nPlums,21\n")
        os.utime(path, (0, 0))
        result = agent("sql", file="stock.csv", query="SELECT SUM(Crates) FROM t")
        assert f"{crates + 21} | B2:B3" in result
    path.unlink()
    agent("describe", fails=True, file="stock.csv")


def test_a_query_past_its_memory_is_stopped_and_the_server_goes_on(agent):
    swelling = "SELECT len(repeat('x', 1500000000 + Year)) FROM t"
    assert "over 900 MB" in agent("sql", fails=True, **SALES, query=swelling)
    assert "10 |" in agent("sql", **SALES, query="SELECT count(*) FROM t")


def test_a_query_past_its_time_is_stopped(folder):
    endless = "SELECT sum(hash(range)) FROM range(1000000000000)"
    with connected(folder, "--timeout", "0.5") as agent:
        assert "over 0.5 seconds" in agent("sql", fails=True, **SALES, query=endless)


def test_a_query_changes_nothing_for_the_next(agent):
    agent(
        "sql", **SALES, query="CREATE MACRO sum(x) AS 0; CREATE TABLE kept AS SELECT 1; FROM kept"
    )
    assert "285000" in agent("sql", **SALES, query="SELECT sum(Units) FROM t")
    agent("sql", fails=True, **SALES, query="FROM kept")
