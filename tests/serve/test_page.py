"""The page, in headless Chromium."""

import csv
import shutil
import threading
from pathlib import Path

import pytest

import cellsense

pytest.importorskip("flask")
playwright = pytest.importorskip("playwright.sync_api")
from cellsense.serve import listen

expect = playwright.expect
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CAR_SALES = Path(__file__).parents[2] / "examples" / "car-sales.xlsx"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


@pytest.fixture(scope="module")
def address():
    server, address = listen()
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    yield address
    server.shutdown()
    thread.join()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.goto(address)
    yield page
    page.context.close()
    assert faults == []


def cell(page, text):
    return page.locator("#sheet").get_by_text(text, exact=True)


def download(page, button):
    with page.expect_download() as waiting:
        button.click()
    return Path(waiting.value.path())


def test_a_user_uploads_corrects_asks_and_downloads(page):
    page.set_input_files("#file", CAR_SALES)
    cell(page, "Make").click()
    cell(page, "138,900").click(modifiers=["Shift"])
    page.keyboard.press("Shift+ArrowRight")
    page.get_by_role("button", name="Table range").click()
    expect(page.locator("#tables")).to_have_text("Sales · A4:E11")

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

    page.get_by_role("button", name="Download").click()
    table = download(page, page.locator("#table-formats").get_by_text("csv"))
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["Brand"], rows[0]["Units"]) == (12, "Arden", "48210")
    corrections = download(page, page.get_by_role("button", name="Save corrections"))
    (table,) = cellsense.read(CAR_SALES, corrections=corrections).tables
    assert table.to_arrow().column_names == list(rows[0])


def test_a_long_sheet_draws_only_what_is_in_view_and_markup_stays_text(page):
    lines = "".join(f"<i>item {number}</i>,{number}\n" for number in range(100_000))
    upload = {"name": "long.csv", "mimeType": "text/csv", "buffer": f"Item,Units\n{lines}".encode()}
    page.set_input_files("#file", upload)
    expect(cell(page, "<i>item 0</i>")).to_be_visible()
    expect(page.locator("#sheet")).to_be_focused()
    page.keyboard.press("Control+End")
    for pane in ("#sheet", "#tidy"):
        expect(page.locator(pane).get_by_text("<i>item 99999</i>")).to_be_in_viewport()
    assert page.locator("tr").count() < 400


def test_a_bad_file_gets_a_message(page):
    page.set_input_files("#file", {"name": "none.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("none.csv")
    expect(page.get_by_role("button", name="Choose a file")).to_be_visible()
