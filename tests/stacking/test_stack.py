import csv
import random
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import pytest
from click.testing import CliRunner
from stated_tables import document_of, stated_layout

import cellsense
from cellsense.cli import main
from cellsense.flatten import flatten
from cellsense.stacking import Stack
from cellsense.stacking.members import Member

HEADER = ["Product", "Crates", "Revenue"]
ROWS = [["Figs", 31, 412], ["Plums", 17, 96], ["Pears", 8, 150]]


def save(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def stacks_of(**sheets):
    layouts = (stated_layout(rows, name=name) for name, rows in sheets.items())
    return cellsense.stack(document_of(*layouts))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_columns_are_matched_by_their_headers_and_a_new_one_is_reported():
    south = [["PRODUCT", "Revenue ", "Crates", "Returns"], ["Figs", 20.5, 2, 1], ["Kiwis", 9, 7, 0]]
    [stack] = stacks_of(North=[HEADER, *ROWS], South=south)
    rows = stack.to_arrow(sources=True).to_pylist()
    assert stack.to_arrow().column_names == ["sheet", *HEADER, "Returns"]
    assert [rows[3][name] for name in ("Crates", "Crates_ref", "Revenue")] == [2, "C2", 20.5]
    assert [row["Returns"] for row in rows] == [None, None, None, 1, 0]
    assert stack.warnings == ("the column 'Returns' is missing from 'North', and is null there",)


def test_other_layouts_make_other_stacks_and_the_largest_is_first():
    stacks = stacks_of(
        Staff=[["Product", "Buyer", "Shelf"], ["Figs", "Ann", 4], ["Plums", "Bo", 9]],
        Regions=[["Region", *HEADER[1:]], *ROWS],
        North=[HEADER, *ROWS],
        South=[HEADER, *ROWS],
    )
    names = [[table.name for table in stack.tables] for stack in stacks]
    assert names == [["North", "South"], ["Regions"], ["Staff"]]


def test_a_cross_table_that_goes_on_in_another_sheet_is_one_stack():
    halves = {"A": ["0-9", "10-19", "20-29"], "B": ["30-39", "40-49", "50-59"]}
    body = [[*row, 5 * row[1]] for row in ROWS]
    [stack] = stacks_of(**{name: [["Product", *own], *body] for name, own in halves.items()})
    assert (stack.to_arrow().num_rows, stack.warnings) == (18, ())


def test_a_period_in_each_header_becomes_a_column():
    sheets = {f"S{y}": [["Product", f"Sales {y}", "Stock"], *ROWS] for y in (2023, 2024)}
    table = stacks_of(**sheets)[0].to_arrow(periods=True)
    assert table["Sales"].to_pylist() == [31, 17, 8] * 2
    assert table["period_end"][3].as_py() == date(2024, 12, 31)


def test_a_column_that_is_text_in_one_table_loses_nothing():
    words = [HEADER, ["Figs", "many", 1], ["Kiwis", "few", 2]]
    [stack] = stacks_of(North=[HEADER, *ROWS], South=words)
    assert stack.to_arrow()["Crates"].to_pylist() == ["31", "17", "8", "many", "few"]
    assert "'Crates' is text" in stack.warnings[0]


def test_hours_that_pass_a_day_in_only_some_tables_stay_durations():
    def hours(*counts):
        return [["Name", "Hours"], *zip("AB", (timedelta(hours=n) for n in counts), strict=True)]

    [stack] = stacks_of(May=hours(8, 9.5), June=hours(30, 9))
    assert stack.to_arrow()["Hours"].to_pylist() == [timedelta(hours=n) for n in (8, 9.5, 30, 9)]


def test_values_that_join_a_column_of_text_are_spelled_in_full():
    [stack] = stacks_of(
        North=[HEADER, ["Figs", 20_000_000_000.5, 1], ["Plums", None, 2], ["Pears", 3, 2]],
        South=[HEADER, ["Figs", "many", 1], ["Kiwis", "few", 2]],
    )
    assert stack.to_arrow()["Crates"].to_pylist() == ["20000000000.5", None, "3", "many", "few"]


def test_unlike_units_never_share_a_column():
    sheets = {
        unit: [[f"Product ({unit} tonnes)", "Crates"], *(r[:2] for r in ROWS)]
        for unit in ("thousand", "million")
    }
    frame = stacks_of(**sheets)[0].to_pandas()
    assert frame.attrs["units"] == {
        "Crates (thousand tonnes)": "thousand tonnes",
        "Crates (million tonnes)": "million tonnes",
    }


def test_a_table_that_was_left_wide_is_pivoted_like_the_rest():
    def table(year):
        rows = [["Product", f"Jan {year}", f"Feb {year}"], *ROWS]
        return document_of(stated_layout(rows, name=str(year))).tables[0]

    tidy, wide = table(2023), table(2024)
    members = [Member(tidy, flatten(tidy.layout)), Member(wide, flatten(wide.layout, "wide"))]
    stack = Stack(members, "")
    assert stack.warnings == ()
    assert list(stack.to_arrow().to_pylist()[7].values()) == ["2024", "Figs", "Feb 2024", 412]


def test_rows_that_are_the_same_are_nested_alike():
    rows = [["Product", "Crates"], ["Fruit", None], ["  Figs", 3], ["  Plums", 9], ["Nuts", None]]
    rows += [["  Pecans", 4], ["  Almonds", 7]]
    tables = document_of(*(stated_layout(rows, name=name) for name in "ABC")).tables
    members = [Member(table, flatten(table.layout)) for table in tables]
    flat, name = members[0].flat, members[0].flat.table.column_names[0]
    sources = {other: cells for other, cells in flat.sources.items() if other != name}
    members[0] = Member(
        tables[0], replace(flat, table=flat.table.drop_columns(name), sources=sources)
    )
    assert Stack(members, "").to_arrow()[name].to_pylist() == ["Fruit", "Fruit", "Nuts", "Nuts"] * 3


@pytest.fixture
def reports(tmp_path):
    (tmp_path / "in").mkdir()
    for number, (month, town) in enumerate([("May", "Leeds"), ("June", "York")]):
        above = [[f"Table 1. Fruit sold in {town}"], [f"Period: {month} 2024"], []]
        rows = [*above, HEADER, *ROWS, ["Total", 56, 658]]
        save(tmp_path / "in" / f"report {9 + number}.xlsx", {"Sales": rows})
    return tmp_path / "in"


def test_what_differs_between_files_becomes_columns(reports):
    [stack] = cellsense.stack(reports)
    row = stack.to_arrow(periods=True).to_pylist()[4]
    assert list(row.values())[:3] == ["report 10.xlsx", "June 2024", "York"]
    assert (stack.name, row["period_end"]) == ("Sales", date(2024, 6, 30))


def test_the_command_stacks_a_folder_and_never_replaces_an_input(reports):
    out = reports / "all.csv"
    assert "Wrote 8 rows" in run("flatten", reports, "--stack", "--periods", "-o", out).stderr
    assert "2024-06-01" in out.read_text()
    first, second = sorted(reports.glob("*.xlsx"))
    refused = run("flatten", first, second, "--stack", "-o", second, "--force")
    assert "it is the input" in refused.stderr


def test_without_stack_each_table_of_each_file_is_written(reports):
    assert "# report 10 Sales" in run("flatten", reports).stdout


def test_what_lies_beside_the_workbooks_of_a_folder_is_passed_over(reports):
    (reports / "report 10.corrections.json").write_text('{"format": "cellsense-corrections"}')
    for name in ("Thumbs.db", "~$report 10.xlsx", ".DS_Store"):
        (reports / name).touch()
    assert [len(stack.tables) for stack in cellsense.stack(reports)] == [2]


def test_a_file_that_cannot_be_read_is_named(reports):
    (reports / "empty.xlsx").touch()
    with pytest.raises(cellsense.CellsenseError, match=r"^empty\.xlsx"):
        cellsense.stack(reports)


def test_sql_offers_a_stack_whose_rows_do_not_overlap(reports):
    query = "SELECT SUM(Crates), MAX(period_end), (SELECT COUNT(*) FROM Sales_all) FROM t"
    result = run("sql", *reports.iterdir(), query, "--periods")
    assert result.stdout.splitlines()[1] == "112,2024-06-30,8"


def test_a_stack_keeps_its_own_name_where_that_is_the_number_of_another(tmp_path):
    other = [["Shop", "Staff"], ["Quay", 4], ["Mill", 6]]
    book = save(tmp_path / "book.xlsx", {"t2": [HEADER, *ROWS], "t1": other})
    for name in ("t2", "t2_all", "t2_wide", "table1"):
        assert "Figs" in run("sql", book, "--stack", f"FROM {name}").stdout


REGIONS, YEARS = ["North", "South", "East"], [2021, 2022, 2023]
PRODUCTS = ["Figs", "Plums", "Pears", "Quinces", "Cherries"]


def as_lists_in_any_order(facts, folder, rng):
    names, records = ["Region", "Product", "Year", "Crates"], [[*k, v] for k, v in facts.items()]
    cuts = [0, *sorted(rng.sample(range(5, len(records) - 4, 5), 3)), None]
    for number in range(4):
        order = rng.sample(range(4), 4)
        with (folder / f"{number}.csv").open("w", newline="") as file:
            rows = [names, *records[cuts[number] : cuts[number + 1]]]
            csv.writer(file).writerows([row[place] for place in order] for row in rows)


def as_a_file_a_year_and_a_sheet_a_region(facts, folder, rng):
    for year in YEARS:
        sheets = {
            r: [["Product", "Crates"], *([p, facts[r, p, year]] for p in rng.sample(PRODUCTS, 5))]
            for r in REGIONS
        }
        save(folder / f"harvest {year}.xlsx", sheets)


def as_cross_tables_under_titles(facts, folder, rng):
    for number, region in enumerate(REGIONS):
        cut = rng.choice([1, 2])
        sheets = {
            f"Sheet{len(years)}": [
                [f"Table 1. Harvest in the {region}"],
                [],
                ["Product", *years],
                *([p, *(facts[region, p, year] for year in years)] for p in PRODUCTS),
            ]
            for years in (YEARS[:cut], YEARS[cut:])
        }
        save(folder / f"{number}.xlsx", sheets)


def as_reports_under_stated_lines(facts, folder, rng):
    parts = rng.sample([(region, year) for region in REGIONS for year in YEARS], 9)
    sheets = {
        f"Sheet{number}": [
            *(["Region:", region], [f"Period: {year}"], []),
            ["Product", "Crates"],
            *([p, facts[region, p, year]] for p in PRODUCTS),
        ]
        for number, (region, year) in enumerate(parts)
    }
    save(folder / "reports.xlsx", sheets)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "cut",
    [
        as_lists_in_any_order,
        as_a_file_a_year_and_a_sheet_a_region,
        as_cross_tables_under_titles,
        as_reports_under_stated_lines,
    ],
)
def test_a_table_that_is_cut_up_stacks_back_to_the_same_rows(cut, seed, tmp_path):
    rng = random.Random(seed)
    keys = [(r, p, y) for r in REGIONS for p in PRODUCTS for y in YEARS]
    facts = dict(zip(keys, rng.sample(range(3000, 90000), len(keys)), strict=True))
    cut(facts, tmp_path, rng)
    stacks = [s for s in cellsense.stack(tmp_path) if "Product" in s.to_arrow().column_names]
    assert [stack.warnings for stack in stacks] == [()]
    found = Counter(
        (
            *(
                next(cell for cell in row.values() if cell in known)
                for known in (REGIONS, PRODUCTS)
            ),
            row["period_start"].year,
            *(cell for cell in row.values() if cell in facts.values()),
        )
        for row in stacks[0].to_arrow(periods=True).to_pylist()
    )
    assert found == Counter((*key, value) for key, value in facts.items())
