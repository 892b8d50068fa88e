"""Each format, read back by its own library, equals the table that was written."""

import csv
import datetime
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from markdown_it import MarkdownIt

from cellsense.errors import WriteError
from cellsense.exports import write_tables
from cellsense.readers import read_workbook

TABLE = pa.table(
    {
        "名称": ["华北", 'a "b", c', "two\nlines"],
        "code": ["00417", "NA", None],
        'x"); DROP TABLE t; --': [-5, None, 2**40],
        "Share %": [0.185, -1e-7, None],
        "day": [datetime.date(2024, 2, 29), None, datetime.date(1999, 12, 31)],
        "moment": [None, *(datetime.datetime(2024, 1, 2, hour, 30) for hour in (3, 15))],
        "clock": [datetime.time(9, 5), None, datetime.time(23, 59, 59)],
        "is_total": [False, None, True],
    }
)
ROWS = [tuple(row.values()) for row in TABLE.to_pylist()]
CODE = ["=cmd()", "+1+1", "-2+3", "@SUM(A1)", "\t=1", "<r><t>x</t></r>", "{=A1}", "mailto:x"]


@pytest.fixture
def write(tmp_path):
    def write(extension, table=TABLE, name="t"):
        (path,) = write_tables({name: table}, tmp_path / f"out.{extension}")
        return path

    return write


def with_iso_dates(rows):
    moment = datetime.date | datetime.time
    return [tuple(str(v) if isinstance(v, moment) else v for v in row) for row in rows]


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_parquet_reads_back(write):
    assert pyarrow.parquet.read_table(write("parquet")).equals(TABLE)


@pytest.mark.parametrize(("extension", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_csv_reads_back(write, extension, delimiter):
    table = pyarrow.csv.read_csv(
        write(extension),
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=TABLE.schema, null_values=[""], strings_can_be_null=True
        ),
    )
    assert table.equals(TABLE)


def test_json_and_json_lines_read_back(write):
    records = json.loads(write("json").read_bytes())
    assert records == list(map(json.loads, write("jsonl").read_bytes().splitlines()))
    assert list(records[0]) == TABLE.column_names
    assert [tuple(record.values()) for record in records] == with_iso_dates(ROWS)


def test_xlsx_reads_back(write):
    header, *rows = openpyxl.load_workbook(write("xlsx"))["t"].values
    assert list(header) == TABLE.column_names
    assert [(*row[:4], row[4] and row[4].date(), *row[5:]) for row in rows] == ROWS


def test_sqlite_reads_back(write):
    with closing(sqlite3.connect(write("sqlite"))) as database:
        assert database.execute("SELECT * FROM t").fetchall() == with_iso_dates(ROWS)
        names, types = zip(*(c[1:3] for c in database.execute("PRAGMA table_info(t)")), strict=True)
    assert list(names) == TABLE.column_names
    assert types == ("TEXT", "TEXT", "INTEGER", "REAL", "DATE", "TIMESTAMP", "TEXT", "BOOLEAN")


@pytest.mark.parametrize("name", ["t", "source", 'a"; DROP x', "out.b"])
def test_duckdb_reads_back(write, name):
    with duckdb.connect(write("duckdb", name=name)) as database:
        assert database.sql("SHOW TABLES").fetchall() == [(name,)]
        quoted = name.replace('"', '""')
        assert database.sql(f'FROM "{quoted}"').to_arrow_table().equals(TABLE)


def test_markdown_reads_back_as_text_and_never_as_markup(write):
    texts = ["a|b", "<script>x</script>", "*a* _b_ `c`", "[x](y)", "&amp; R&D", "a\\|b", "is_total"]
    path = write("md", pa.table({"<b>": texts, "n": [-1.5] * len(texts)}))
    tokens = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    shown = ["".join(part.content for part in cell) for cell in cells]
    assert shown[::2] == ["<b>", *texts]
    assert set(shown[3::2]) == {"-1.5"}


def test_text_is_no_formula_in_xlsx(write):
    sheet = openpyxl.load_workbook(write("xlsx", pa.table({"=A1": CODE})))["t"]
    cells = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]]
    assert cells == [(text, "s", None) for text in ["=A1", *CODE]]


def test_any_text_comes_back_from_xlsx(write):
    texts = [" a ", "a\r\nb", "bell\x07", "_x0041_", "]]>&amp;", "📊"]
    (sheet,) = read_workbook(write("xlsx", pa.table({"<r>&</r>": texts}))).sheets
    assert sheet.strings.take(sheet.string_ids).to_pylist() == ["<r>&</r>", *texts]


def test_a_blank_record_of_one_field_keeps_its_line_in_csv(write):
    assert csv_rows(write("csv", pa.table({"a": [None, 1]}))) == [["a"], [""], ["1"]]


def test_text_is_no_formula_in_csv_but_numbers_and_dashes_are_untouched(write):
    formulas, harmless = CODE[:5], ["-5", "+3.5%", "-", "--", "a=b"]
    rows = csv_rows(write("csv", pa.table({"=A1": formulas, "b": harmless, "n": [-5] * 5})))
    assert rows[0] == ["'=A1", "b", "n"]
    assert rows[1:] == [[f"'{f}", h, "-5"] for f, h in zip(formulas, harmless, strict=True)]


def test_large_amounts_have_no_exponent_in_csv(write):
    table = pa.table({"a": [-12_345_678_901.25, 2e10, None], "b": [0.5, 2.0, None]})
    assert csv_rows(write("csv", table))[1:] == [
        ["-12345678901.25", "0.5"],
        ["20000000000", "2"],
        ["", ""],
    ]


def test_durations_are_written_in_hours(write):
    spans = [datetime.timedelta(hours=36, minutes=5), datetime.timedelta(minutes=-90)]
    assert csv_rows(write("csv", pa.table({"d": spans}))) == [["d"], ["36:05:00"], ["-01:30:00"]]


def test_what_only_a_query_gives_is_written_too(write):
    table = pa.table({"d": [Decimal("1.50")], "l": [["a", "b"]], "nan": [float("nan")]})
    assert json.loads(write("jsonl", table).read_bytes()) == {
        "d": 1.5,
        "l": ["a", "b"],
        "nan": None,
    }
    sheet = openpyxl.load_workbook(write("xlsx", table))["t"]
    assert [cell.value for cell in sheet[2]] == [1.5, '["a", "b"]', None]


def test_what_excel_would_alter_is_kept_as_text(write):
    table = pa.table({"id": [10**17 + 1], "day": [datetime.date(1850, 1, 2)]})
    sheet = openpyxl.load_workbook(write("xlsx", table))["t"]
    assert [cell.value for cell in sheet[2]] == ["100000000000000001", "1850-01-02"]


@pytest.mark.parametrize("column", [pa.nulls(1_048_576), ["x" * 40_000]], ids=["rows", "text"])
def test_what_xlsx_cannot_hold_is_refused_and_not_cut(write, tmp_path, column):
    with pytest.raises(WriteError, match="too many for an xlsx"):
        write("xlsx", pa.table({"a": column}))
    assert list(tmp_path.iterdir()) == []
