import pytest
from text_formats import by_column, texts

from cellsense.errors import LimitError, ReadError
from cellsense.readers.delimited import read_delimited


def read(text, **options):
    (sheet,) = read_delimited(text.encode(), **options).sheets
    return sheet


@pytest.mark.parametrize(
    "text",
    [
        'Name,Code\n"Lee, Ann",007\n',
        '\ufeffName,Code\r\n"Lee, Ann",007',
        '"Name","Code"\r"Lee, Ann","007"\r',
        "Name;Code;\nLee, Ann;007;\n;;\n\n",
        "Name\tCode\nLee, Ann\t007\n",
        "Name;Code\nLee, Ann;007\0\n" + "\n" * 200,
        "sep=:\nName:Code\nLee, Ann:007\n",
        'Name,Code\n"Lee, Ann",="007"\n',
        'Name,Code\n"Lee, Ann",007\0\n' + "\n" * 200,
    ],
)
def test_every_dialect_gives_the_same_cells(text):
    assert texts(read(text)) == {"A1": "Name", "B1": "Code", "A2": "Lee, Ann", "B2": "007"}


def test_a_title_and_ragged_rows_keep_their_places():
    sheet = read("Sales, by shop\n\nShop;2023;2024\n  North;1,5;1.234,5\nSouth;2,5\nEast;;3;late\n")
    values = by_column(sheet, header_rows=3)
    assert {sheet.ref(cell): values.value(cell) for cell in range(len(sheet))} == {
        **{"A1": "Sales, by shop", "A3": "Shop", "B3": 2023, "C3": 2024},
        **{"A4": "North", "B4": 1.5, "C4": 1234.5, "A5": "South", "B5": 2.5},
        **{"A6": "East", "C6": 3, "D6": "late"},
    }
    assert texts(sheet)["A4"] == "  North"


def test_quotes_hold_line_breaks_and_a_stray_one_is_text():
    assert texts(read('"a\r\n""b""",5" pipe\nc,d')) == {
        "A1": 'a\n"b"',
        "B1": '5" pipe',
        "A2": "c",
        "B2": "d",
    }


def test_quotes_may_be_escaped_by_backslashes_or_be_plain_text():
    assert texts(read('a,b\n"say \\"hi\\", ok",2\n'))["A2"] == 'say "hi", ok'
    assert texts(read('t\tn\n"Weird" Al\t1\nHeroes\t2\n'))["A2"] == '"Weird" Al'


def test_a_space_may_precede_a_quote():
    assert texts(read('1, "Lee, Ann"\n')) == {"A1": "1", "B1": "Lee, Ann"}


def test_a_named_delimiter_is_used():
    assert texts(read("a,b~c", delimiter="~")) == {"A1": "a,b", "B1": "c"}
    with pytest.raises(ReadError, match="one character"):
        read("a,b", delimiter="::")


def test_rows_keep_their_numbers_across_batches():
    sheet = read("".join(f"{row},,x\n" for row in range(3000)))
    assert by_column(sheet).numbers[sheet.columns == 0].tolist() == list(range(3000))
    assert sheet.ref(len(sheet) - 1) == "C3000"


def test_a_long_field_is_read():
    assert len(texts(read("a," + "b" * 200_000))["B1"]) == 200_000


def test_an_open_quote_is_refused_rather_than_swallowing_the_rest():
    with pytest.raises(ReadError, match="row 2 and is never closed"):
        read('a,b\n"c,1\nd,2\n')


def test_too_many_columns_are_refused():
    with pytest.raises(LimitError, match="columns"):
        read("," * 200_000)


def with_row(row):
    lines = ["Name,City,Kind,Amount", "Ada,Leeds,In,12", "Ben,York,Out,7.50", row, "Dev,Hull,In,9"]
    workbook = read_delimited("\n".join(lines).encode())
    fields = [text for ref, text in texts(workbook.sheets[0]).items() if ref.endswith("4")]
    return fields, workbook.warnings


@pytest.mark.parametrize(
    "fields", [["Lee, Ann", "Bath", "In", "3"], ["Cleo", "Bath, Avon, UK", "Out", "3"]]
)
def test_a_field_split_by_an_unquoted_comma_is_rejoined_and_reported(fields):
    found, [warning] = with_row(",".join(fields))
    assert found == fields
    assert warning.startswith("row 4 has more fields than the usual 4")


def test_a_long_row_that_fits_as_it_is_stays_and_is_reported():
    found, [warning] = with_row("Cleo,Bath,In,1,200")
    assert (len(found), "out of line" in warning) == (5, True)


def test_a_long_row_that_can_be_mended_in_several_ways_is_refused():
    with pytest.raises(ReadError, match=r"row 4 .* unquoted comma"):
        with_row("Lee,Ann,Bath,In,3")


def test_an_empty_field_too_many_is_harmless():
    assert with_row("Cleo,Bath,In,3,") == (["Cleo", "Bath", "In", "3"], ())


@pytest.mark.parametrize("cells", [["1.200,50 €", "-3,5 €", "n/a"], ["1,200", "15", "2,000,000"]])
def test_the_commas_of_a_single_column_of_numbers_are_no_delimiters(cells):
    assert list(texts(read("\n".join(["Price", *cells]))).values())[1:] == cells


def test_split_signs_rejoin_their_figures_but_a_named_column_stays():
    statement = read(',,2025,\nFees,$,"2,105",\nLoss,,(3.1,)%\nCosts,,(77,)(1)')
    assert list(texts(statement).values())[2::2] == ["$2,105", "(3.1)", "Costs"]
    assert texts(statement)["C4"] == "(77)⁽¹⁾"
    assert texts(read("Item,Currency,Price\nDesk,$,120"))["B2"] == "$"
