"""The page, in headless Chromium."""

import csv
import re
import shutil
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest

import cellsense
from cellsense.exports import FORMATS

pytest.importorskip("flask")
playwright = pytest.importorskip("playwright.sync_api")
from cellsense.serve import listen
from cellsense.serve.edits import ACTIONS

expect = playwright.expect
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CAR_SALES = Path(__file__).parents[2] / "examples" / "car-sales.xlsx"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


@contextmanager
def serving(port=0):
    server, address = listen(port=port)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield address
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture(scope="module")
def address():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab, address):
    """The one tab, since opening another takes longer than most tests do."""
    faults, tab.questions = [], []

    def answer(dialog):
        tab.questions.append(dialog.message)
        (dialog.accept if dialog.type == "beforeunload" else dialog.dismiss)()

    handlers = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url),
        "dialog": answer,
    }
    for event, handler in handlers.items():
        tab.on(event, handler)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(address)
    yield tab
    tab.evaluate("localStorage.clear()")
    tab.goto("about:blank")
    for event, handler in handlers.items():
        tab.remove_listener(event, handler)
    assert faults == []


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """A list, empty sheets, a list in Chinese, and far down a table whose total is wrong."""
    book = openpyxl.Workbook()
    book.active.title = "Shops"
    for row in (
        ["Shop", "Sales", "Staff"],
        ["North", 510, 12],
        ["South", 720, 24],
        ["East", 430, 9],
    ):
        book.active.append(row)
    for number in range(12):
        book.create_sheet(f"Working notes {number}")
    book.create_sheet("水果")
    for row in (["水果", "产量"], ["苹果", 31], ["梨", 17], ["桃", 26]):
        book["水果"].append(row)
    costs = book.create_sheet("Costs")
    costs["A70"] = "Running costs"
    costs["A70"].font = openpyxl.styles.Font(bold=True, size=14)
    costs.append([])
    costs.append(["Item", "Spent", "Planned", "Owed"])
    for row in (["Rent", 200, 210, 11], ["Power", 90, 80, 22], ["Water", 35, 30, 14]):
        costs.append(row)
    costs.append(["Total", 999, 320, 47])
    book.save(path := tmp_path_factory.mktemp("book") / "book.xlsx")
    return path


def upload(page, text, name="list.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def opened(page, path):
    page.set_input_files("#file", path)
    expect(page.locator("#tidy td").first).to_be_visible()
    expect(page.locator("#sheet")).to_be_focused()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def names(page):
    return page.locator("#tidy th.name")


def checked(page, group):
    return page.locator(f"{group} label:has(:checked)")


def cell(page, text):
    return page.locator("#sheet").get_by_text(text, exact=True)


def download(page, button):
    with page.expect_download() as waiting:
        button.click()
    return Path(waiting.value.path()), waiting.value.suggested_filename


def exported(page, group, format):
    press(page, "Download")
    return download(page, page.locator(group).get_by_text(format, exact=True))


def test_a_user_uploads_corrects_asks_and_downloads(page):
    page.set_input_files("#file", CAR_SALES)
    cell(page, "Make").click()
    cell(page, "138,900").click(modifiers=["Shift"])
    page.keyboard.press("Shift+ArrowRight")
    page.get_by_role("button", name="Table range").click()
    expect(page.locator("#tables")).to_contain_text("· A4:E11")

    cell(page, "36,475").hover()
    expect(page.locator("#sheet .lit")).to_have_text(["2025", "Units", "Borealis", "36,475"])
    expect(page.locator("#tidy .lit")).to_have_text(["36475"])

    flagged = page.locator("#tidy td", has_text="true")
    expect(flagged).to_have_count(2)
    cell(page, "Elmont").click()
    page.keyboard.press("t")
    expect(flagged).to_have_count(4)
    page.keyboard.press("Control+z")
    expect(flagged).to_have_count(2)

    page.locator("#tidy").focus()
    page.keyboard.press("F2")
    page.keyboard.type("Brand\n")
    expect(page.locator("#tidy th.name").first).to_have_text("Brand")

    page.keyboard.press("/")
    page.keyboard.type("How many units did Corvane sell in 2024?\n")
    expect(page.locator("#answer")).to_contain_text("24,615")
    expect(page.locator("#sheet .answer")).to_have_text(["24,615"])

    table, _ = exported(page, "#table-formats", "csv")
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["Brand"], rows[0]["Units"]) == (12, "Arden", "48210")
    corrections, _ = download(page, page.get_by_role("button", name="Save corrections"))
    (table,) = cellsense.read(CAR_SALES, corrections=corrections).tables
    assert table.to_arrow().column_names == list(rows[0])


def test_a_long_sheet_draws_only_what_is_in_view_and_markup_stays_text(page):
    lines = "".join(f"<i>item {number}</i>,{number}\n" for number in range(100_000))
    upload(page, f"Item,Units\n{lines}")
    expect(cell(page, "<i>item 0</i>")).to_be_visible()
    expect(page.locator("#sheet")).to_be_focused()
    page.keyboard.press("Control+End")
    for pane in ("#sheet", "#tidy"):
        expect(page.locator(pane).get_by_text("<i>item 99999</i>")).to_be_in_viewport()
    assert page.locator("tr").count() < 400


def test_a_bad_file_gets_a_message(page):
    upload(page, "", "none.csv")
    expect(page.get_by_role("alert")).to_contain_text("none.csv")
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()


def test_unsaved_corrections_outlast_a_reload_and_a_restart_and_saved_ones_are_forgotten(page):
    flagged = page.locator("#tidy td", has_text="true")
    with serving() as address:
        page.goto(address)
        opened(page, CAR_SALES)
        cell(page, "Elmont").click()
        page.keyboard.press("t")
        expect(flagged).to_have_count(4)
        page.reload()
        expect(flagged).to_have_count(4)
        upload(page, "a,b\n1,2\n")
        expect(page.locator("#file-name")).to_have_text("car-sales.xlsx")
        assert "not saved" in page.questions[-1]
    with serving(int(address.rpartition(":")[2].strip("/"))):
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("corrections to car-sales.xlsx are kept")
        opened(page, CAR_SALES)
        expect(page.locator("#notice")).to_contain_text("are back")
        expect(flagged).to_have_count(4)
        download(page, page.locator("#save"))
        expect(page.locator("#save")).not_to_have_class("unsaved")
        assert page.evaluate("localStorage.length") == 0


def test_reload_and_back_return_to_the_sheet_table_shape_and_question(page, book):
    opened(page, book)
    page.fill("#question", "What was spent on Power?")
    press(page, "Ask")
    expect(checked(page, "#sheets")).to_have_text("Costs")
    page.get_by_role("radio", name="long").check()
    expect(names(page).first).to_have_text("row_1")
    page.reload()
    expect(page.locator("#sheet .answer")).to_have_text("90")
    expect(page.locator("#question")).to_have_value("What was spent on Power?")
    expect(page.locator("#tidy")).to_contain_text("Power")
    expect(checked(page, "#shapes")).to_have_text("long")
    page.go_back()
    expect(checked(page, "#shapes")).to_have_text("tidy")
    page.go_back()
    expect(names(page)).to_have_text(["Shop", "Sales", "Staff"])
    expect(checked(page, "#sheets")).to_have_text("Shops")
    expect(page.locator("#answer")).to_be_hidden()


def test_the_panes_the_toolbar_and_download_mean_the_same_table_and_cell(page, book):
    opened(page, book)
    cell(page, "North").click()
    page.locator("#tidy").get_by_text("430").click()
    press(page, "Total row")
    expect(page.locator("#tidy tr", has_text="true")).to_contain_text(["East"])
    expect(page.locator("#tidy td", has_text="true")).to_have_count(1)

    page.fill("#question", "What was spent on Power?")
    press(page, "Ask")
    expect(page.locator("#tidy .lit")).to_have_text("90")
    table, name = exported(page, "#table-formats", "csv")
    assert (name, table.read_text().splitlines()[1][:8]) == ("book-Costs.csv", "Rent,200")

    page.get_by_role("radio", name="Working notes 11").check()
    expect(page.locator("#tidy")).to_be_hidden()
    press(page, "Total row")
    expect(page.get_by_role("alert")).to_contain_text("Select cells first")


def test_tables_are_listed_by_title_and_their_remarks_lead_to_their_cells(page, book, monkeypatch):
    monkeypatch.setattr("cellsense.flatten.checks.DOUBTFUL_BELOW", 2)
    opened(page, book)
    expect(page.locator("#warnings .warning")).to_have_count(0)
    last = page.locator("#tables option").last
    expect(last).to_have_text(re.compile(r"Running costs · A7\d:D7\d · \d doubts? · 1 warning"))
    page.select_option("#tables", last.get_attribute("value"))
    expect(cell(page, "Water")).to_be_in_viewport()
    expect(checked(page, "#sheets")).to_be_in_viewport()
    page.locator("#sheet").evaluate("pane => pane.scrollTo(0, 0)")
    page.locator("#warnings .warning button").click()
    expect(page.locator("#inspector b")).to_have_text("999")
    expect(cell(page, "999")).to_be_in_viewport()
    doubt = page.locator("#warnings .doubt button").last
    doubt.click()
    ref = re.search(r"[A-D]7\d", doubt.inner_text())[0]
    expect(page.locator("#inspector span").first).to_have_text(ref)


def test_headers_stay_in_view(page):
    head = ",".join(f"Count of kind {number}" for number in range(40))
    upload(page, f"Place,{head}\n" + "".join(f"Town {n}{f',{n}' * 40}\n" for n in range(300)))
    expect(page.locator("#sheet")).to_be_focused()
    page.keyboard.press("Control+End")
    for text in ("Count of kind 39", "Town 299", "Place"):
        expect(cell(page, text)).to_be_in_viewport(ratio=0.9)
    cell(page, "Count of kind 39").click()
    expect(page.locator("#inspector span").first).to_have_text("AO1")


def test_values_are_whole_and_columns_can_be_widened_and_copied(page):
    opened(page, CAR_SALES)
    upload(page, "Item,Code\nWWWWWWWWWWWWWWWWWWWW,MMMMMMMMMMMMMMM\n=1+1,Figs\nPlums,Pears\n")
    expect(cell(page, "Figs")).to_be_visible()
    expect(page.locator("#tidy")).to_contain_text("Figs")
    cut = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
    assert page.locator("td:not(.spills)").evaluate_all(cut) == 0

    before = cell(page, "Plums").bounding_box()["width"]
    grip = page.locator("#sheet .grip").first.bounding_box()
    page.mouse.move(grip["x"] + 3, grip["y"] + 9)
    page.mouse.down()
    page.mouse.move(grip["x"] + 63, grip["y"] + 9)
    page.mouse.up()
    assert cell(page, "Plums").bounding_box()["width"] == pytest.approx(before + 60, abs=2)

    for pane in ("#sheet", "#tidy"):
        page.evaluate("navigator.clipboard.writeText('')")
        page.locator(pane).get_by_text("=1+1").click()
        page.locator(pane).get_by_text("Pears").click(modifiers=["Shift"])
        page.keyboard.press("Control+c")
        pasted = """async () => {
            for (;;) if ((window.pasted = await navigator.clipboard.readText())) return pasted;
        }"""
        assert page.evaluate(pasted).splitlines() == ["'=1+1\tFigs", "Plums\tPears"]

    page.go_back()
    expect(cell(page, "146,100")).to_be_visible()
    assert page.locator("td:not(.spills)").evaluate_all(cut) == 0


def test_at_640_pixels_everything_fits_and_the_menu_corrects(page):
    page.set_viewport_size({"width": 640, "height": 900})
    opened(page, CAR_SALES)
    assert page.evaluate("document.documentElement.scrollWidth") == 640
    for part in page.locator("#sheet, #tidy, #shapes, header > button, #tools > button").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    cell(page, "2025").click()
    cell(page, "2024").click(modifiers=["Shift"])
    press(page, "More")
    offered = page.locator("[data-edit]").evaluate_all("all => all.map(one => one.dataset.edit)")
    assert sorted(offered) == sorted(ACTIONS)
    expect(page.locator("#more")).to_be_in_viewport(ratio=0.99)
    press(page, "Keep wide")
    expect(names(page).nth(1)).to_have_text("2025 Units")


def test_an_answer_shows_its_reading_and_a_guess_does_not_look_like_one(page):
    opened(page, CAR_SALES)
    page.fill("#question", "How many units did Corvane sell in 2024?")
    press(page, "Ask")
    expect(page.locator("#answer .reading")).to_contain_text("Corvane")
    page.fill("#question", "How many units did Corvane sell in Portugal in 2024?")
    press(page, "Ask")
    expect(page.locator("#answer .headline")).to_contain_text("No confident answer")
    expect(page.locator("#answer .headline")).to_contain_text("Portugal")
    expect(page.locator("#sheet .answer")).to_have_count(0)


def test_all_tables_come_in_every_format_and_chinese_csv_is_marked_for_excel(page, book):
    opened(page, book)
    expect(page.locator("#workbook-formats button")).to_have_text(list(FORMATS))
    path, name = exported(page, "#workbook-formats", "csv")
    with zipfile.ZipFile(path) as archive:
        assert name == "book.csv.zip"
        assert archive.namelist() == ["book-Shops.csv", "book-水果.csv", "book-Costs.csv"]
        assert archive.read("book-水果.csv").startswith("\ufeff水果,产量".encode())


def test_a_pdf_opens_and_its_cells_tell_their_page(page):
    rows = [("Shop", "Sales", "Staff"), ("North", 510, 12), ("South", 720, 24), ("East", 430, 9)]
    cells = "".join("<tr>" + "".join(f"<td>{text}" for text in row) for row in rows)
    address = page.url
    page.goto("about:blank")
    page.set_content(f'<table border=1 cellpadding=8 style="border-collapse: collapse">{cells}')
    file = {"name": "shops.pdf", "mimeType": "application/pdf", "buffer": page.pdf()}
    page.goto(address)
    opened(page, file)
    cell(page, "720").click()
    expect(page.locator("#inspector")).to_contain_text("page 1")
    expect(page.locator("#tidy .lit")).to_have_text("720")
