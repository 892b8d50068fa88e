import datetime as dt
import io

import openpyxl
import pytest
from workbook_files import formulas_of, only_sheet, texts_of, values_of, written, xlsx_of_rows

from cellsense.readers import limits, read_workbook
from cellsense.readers.workbooks import shortcuts


def saved(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def test_results_of_every_kind_are_computed():
    data = saved([2, "007", "=A1*3", '=B1&"x"', "=C1>5", "=1/0", '=IF(A1=2,"","no")'])
    workbook = read_workbook(data)
    texts = list(texts_of(workbook.sheets[0]).values())
    assert (texts, workbook.warnings) == (["2", "007", "6", "007x", "TRUE", "#DIV/0!"], ())
    assert formulas_of(workbook.sheets[0])["C1"] == "A1*3"


def test_the_zeros_that_stand_in_for_results_are_replaced():
    def fill(book, sheet):
        sheet.write_row("A1", [4, 5, "=A1+B1", "=A1-A1", '=""'])
        sheet.write_formula("F1", "=A1*B1", None, 21)

    assert values_of(only_sheet(written(fill))) == {"A1": 4, "B1": 5, "C1": 9, "D1": 0, "F1": 21}


def test_a_stored_zero_is_trusted_otherwise():
    assert values_of(only_sheet(xlsx_of_rows("<row><c><f>1+1</f><v>0</v></c></row>"))) == {"A1": 0}


def test_formulas_reach_hidden_sheets_and_defined_names():
    def fill(book, sheet):
        rates = book.add_worksheet("Tax rates")
        rates.write_row("A1", [0.1, "=A1*2"])
        rates.hide()
        book.define_name("rate", "='Tax rates'!$B$1")
        sheet.write_row("A1", ["=100*rate", "='TAX rates'!A1*10"])

    assert values_of(only_sheet(written(fill))) == {"A1": 20, "B1": 1}


def test_the_formulas_of_a_table_are_computed():
    def fill(book, sheet):
        twice = {"header": "Twice", "formula": "=Table1[@[Units]]*2", "total_function": "sum"}
        columns = [{"header": "Units"}, twice]
        sheet.add_table("A1:B4", {"data": [[1], [2]], "columns": columns, "total_row": True})

    values = values_of(only_sheet(written(fill)))
    assert [values[ref] for ref in ("B2", "B3", "B4")] == [2, 4, 6]


def test_an_array_formula_fills_its_area():
    def fill(book, sheet):
        sheet.write_column("A1", [1, 2])
        sheet.write_array_formula("B1:B2", "{=A1:A2*10}")

    assert values_of(only_sheet(written(fill))) == {"A1": 1, "B1": 10, "A2": 2, "B2": 20}


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_are_computed_in_either_system(from_1904):
    def fill(book, sheet):
        date = book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row("A1", [dt.date(2024, 2, 28), "=A1+1", "=DATE(2025,1,5)"], date)
        sheet.write("D1", "=YEAR(A1)")

    values = list(values_of(only_sheet(written(fill, date_1904=from_1904))).values())
    assert values[1:] == [dt.date(2024, 2, 29), dt.date(2025, 1, 5), 2024]


@pytest.mark.parametrize(
    "formula",
    ["=MYMACRO(1)", "=IFERROR(MYMACRO(1),0)", "=[1]Other!A1", "=B1", f"={'(' * 999}1{')' * 999}"],
    ids=["unknown function", "masked", "another file", "circular", "too deep"],
)
def test_what_cannot_be_computed_is_marked_and_reported(formula):
    workbook = read_workbook(saved([formula, "=A1+1", "=2+3"]))
    assert list(texts_of(workbook.sheets[0]).values()) == ["#NOT_COMPUTED", "#NOT_COMPUTED", "5"]
    assert "could not be computed in A1, B1" in workbook.warnings[0]


def test_a_calculation_that_runs_too_long_is_reported(monkeypatch):
    monkeypatch.setattr(limits, "FORMULA_SECONDS", 1e-6)
    workbook = read_workbook(saved([1, "=SUMPRODUCT(SEQUENCE(500000)*A1)"]))
    assert texts_of(workbook.sheets[0]) == {"A1": "1", "B1": "#NOT_COMPUTED"}
    assert "B1" in workbook.warnings[0]


@pytest.mark.parametrize(
    "unknown",
    ["'[1]Van hire'!A1", "Gone!A1", "Levy", "SUM(Sheet:Sheet!D1)", "Sales[Price]", "MYMACRO(1)"],
)
def test_no_fallback_stands_in_for_what_cannot_be_computed(unknown):
    row = [f"=IFERROR({unknown},-1)", "=IFERROR(A1,0)", "=COUNT(A1:B1)", "=IFERROR(1/0,7)"]
    assert list(texts_of(only_sheet(saved(row))).values()) == ["#NOT_COMPUTED"] * 3 + ["7"]


def test_names_may_stand_for_constants_formulas_and_other_names():
    def fill(book, sheet):
        book.define_name("Levy", "=0.2")
        book.define_name("Gross", "=1+Levy")
        book.define_name("Data!Levy", "=0.5")
        sheet.write_row("A1", ["=IFERROR(10*gross,0)", '="Levy"', "=LET(x,2,x*Levy)", "=1E+2"])

    assert list(values_of(only_sheet(written(fill))).values()) == [15, "Levy", 1, 100]


def test_shortcuts_give_what_the_engine_gives(monkeypatch):
    calls = [
        *("SUM($B$1:B{0})", "AVERAGE(B$1:B{0})", "B{0}/SUM(B:B)", "MAX(B$1:B{0})", "SUM(B{0}:B99)"),
        *("COUNTIF(A$1:A{0},A{0})", "SUMIF(A1:A90,C{0},B1:B90)", 'COUNTIFS(B$1:B{0},">5")'),
        *("VLOOKUP(C{0},A1:B200,2,FALSE)", "MATCH(C{0},$A$2:$A$90,0)", "MATCH(B{0},B1:B90,0)"),
        *('_xlfn.XLOOKUP(C{0},A1:A90,B1:B90,"none")', "SUM(B$1:B{0},5)", "MATCH(9,D1:D90,0)"),
    ]
    wanted = ["K3", "k1*", None, 7, "absent", "k12"]
    rows = [
        [
            f"k{row % 13}",
            row % 7 * 1.5 or None,
            wanted[row % 6],
            *(f"={call.format(row)}" for call in calls),
        ]
        for row in range(1, 91)
    ]
    data = saved(*rows)
    shortened = texts_of(only_sheet(data))
    monkeypatch.setattr(shortcuts, "_LONG", 10**9)
    assert shortened == texts_of(only_sheet(data))
    assert "#NOT_COMPUTED" not in shortened.values()
