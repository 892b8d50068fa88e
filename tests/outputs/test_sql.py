import pickle
import re
from datetime import timedelta

import pyarrow as pa
import pytest
from stated_tables import document_of, stated_layout

import cellsense
from cellsense.exports import write_tables
from cellsense.outputs.sql import QueryError, left_out

FRUIT = [["Fruit", "Crates"], ["Figs", 17], ["Plums", 21], ["Limes", 34], ["Total", 72]]
SUPPRESSED = [*FRUIT[:3], ["Limes", ".."], ["Total", 72]]
OF_WHICH = [FRUIT[0], ["Figs", 17], ["  of which dried", 5], *FRUIT[2:]]
TWO_BREAKDOWNS = [FRUIT[0], ["Total", 7200], ["By fruit"], ["Figs", 1710], ["Plums", 2130]]
TWO_BREAKDOWNS += [["Limes", 3360], ["By origin"], ["Home", 4150], ["Abroad", 3050]]


def query(sql, rows=FRUIT, merges=(), **options):
    result = document_of(stated_layout(rows, merges, **options)).sql(sql)
    return [tuple(row.values()) for row in result.to_pylist()]


def test_a_total_is_not_added_to_its_parts_but_is_one_name_away():
    assert query("SELECT SUM(Crates), COUNT(*) FROM t") == [(72, 3)]
    assert query("SELECT Fruit, Crates FROM t_all WHERE is_total") == [("Total", 72)]


def notes(sql, rows=FRUIT, merges=()):
    return left_out(document_of(stated_layout(rows, merges)).sql(sql))


def test_parts_that_fall_short_give_their_own_sum_and_a_note_of_the_stated_one():
    sql = "SELECT SUM(crates), AVG(Crates), MAX(Crates), COUNT(Crates) FROM t"
    assert query(sql, SUPPRESSED) == [(38, 19, 21, 2)]
    assert query("SELECT SUM(Crates) FROM t WHERE Fruit = 'Figs'", SUPPRESSED) == [(17,)]
    (note,) = notes(sql, SUPPRESSED)
    assert "72 in B5, for parts of 38" in note
    assert notes(sql) == notes("FROM t", SUPPRESSED) == []


@pytest.mark.parametrize("rows", [FRUIT, SUPPRESSED, OF_WHICH, TWO_BREAKDOWNS])
def test_the_rows_of_t_are_the_same_whatever_the_query_and_t_all_has_each_value_once(rows):
    crates = [value for (value,) in query("SELECT Crates FROM t", rows)]
    assert query("SELECT list(Crates), SUM(Crates) FROM t", rows) == [
        (crates, sum(filter(None, crates)))
    ]
    assert len(crates) == 3 and not query("FROM t WHERE is_total", rows)
    numbers = [(row[1],) for row in rows if len(row) > 1 and isinstance(row[1], int)]
    assert query("SELECT Crates FROM t_all WHERE Crates > 0", rows) == numbers


def test_a_query_for_a_row_that_t_lacks_is_told_where_it_is():
    (note,) = notes("SELECT Crates FROM t WHERE Fruit = 'Total'")
    assert "'Total'" in note and "t_all" in note
    assert "of which dried" in notes("FROM t WHERE \"Fruit level 2\" LIKE '%dried%'", OF_WHICH)[0]
    assert not notes("SELECT Crates FROM t WHERE Fruit = 'Figs'", OF_WHICH)


@pytest.mark.parametrize("table", ["t_all", "t_wide"])
def test_a_sum_over_rows_that_overlap_gets_a_note(table):
    assert "twice" in notes(f"SELECT '果',\u3000Sum /* all */ (Crates) FROM {table}")[0]
    assert not notes(f"SELECT SUM(Crates) FROM {table} WHERE NOT is_total")
    assert not notes(f"SELECT Crates AS sum FROM {table} -- sum(Crates)")


def test_t_wide_has_the_sheets_own_columns():
    rows = [["Item", 2024, 2025, "Total"], ["Figs", 170, 105, 275], ["Plums", 210, 404, 614]]
    rows += [["Total revenue", 380, 509, 889]]
    assert query('SELECT "2025" - "2024", Total FROM t_wide WHERE is_total', rows) == [(129, 889)]


def test_a_query_changes_nothing_for_the_next_and_flattens_only_the_tables_that_it_names():
    document = document_of(stated_layout(FRUIT), stated_layout(FRUIT, name="Other"))
    assert document.sql("DROP VIEW t1; CREATE TABLE t1 AS SELECT 1; FROM t1").num_rows == 1
    assert document.sql("FROM t1").num_rows == 3
    assert ["counted" in vars(source) for source in document.database.sources] == [True, False]
    assert document.sql("SHOW TABLES").num_rows == 12


def test_a_total_row_and_a_total_column_are_both_left_out_once_years_are_stacked():
    rows = [["Fruit", 2024, 2025, "Total"], ["Figs", 17, 10, 27], ["Plums", 21, 40, 61]]
    rows += [["Limes", 34, 9, 43], ["Total", 72, 59, 131]]
    assert query("SELECT SUM(Value) FROM t", rows) == [(131,)]


def test_a_merged_amount_stands_once_while_merged_text_holds_for_each_row():
    rows = [["Item", "Freight", "Carrier"], ["Figs", 90, "Rail"], ["Plums"], ["Limes", 25, "Road"]]
    merges = ["B2:B3", "C2:C3"]
    sql = "SELECT SUM(Freight), COUNT(Carrier), COUNT(*) FROM t"
    assert query(sql, rows, merges) == query(f"{sql}_all", rows, merges) == [(115, 3, 3)]
    assert "(B2)" in notes(sql, rows, merges)[0]
    assert query("SELECT Freight FROM t_wide WHERE Item = 'Plums'", rows, merges) == [(90,)]


def test_tables_go_by_name_and_by_number_and_their_own_name_wins():
    odd = stated_layout(FRUIT[:2], name='a"; DROP t1; --')
    document = document_of(odd, stated_layout(FRUIT, name="T1_all"))
    names = {'"a""; DROP t1; --"': 1, "t1": 1, "t2": 3, "t2_all": 4, "t1_all": 3}
    assert {name: document.sql(f"FROM {name}").num_rows for name in names} == names


@pytest.mark.parametrize("names", [("Contents", "T1", "T2"), ("T2", "T3", "table1")])
def test_sheets_named_like_the_numbers_of_other_tables_are_not_mixed_up(names):
    layouts = [stated_layout(FRUIT[: rows + 1], name=name) for rows, name in enumerate(names, 1)]
    document = document_of(*layouts)
    aliases = re.findall(r"^# (\w+),", document.describe(), re.M)
    for given in (names, aliases):
        for view in ("", "_all", "_wide"):
            assert [document.sql(f"FROM {name}{view}").num_rows for name in given] == [1, 2, 3]


def test_a_result_has_integer_sums_and_distinct_names():
    result = document_of(stated_layout(FRUIT)).sql("SELECT SUM(Crates) AS n, 1.5::REAL AS n FROM t")
    assert result.schema == pa.schema({"n": pa.int64(), "n 2": pa.float32()})


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT Kilos FROM t", 'no column "Kilos". t has "Fruit", "Crates"'),
        ("SELECT t.Crate FROM t", 'did you mean "Crates"'),
        ("FROM fruit", r'the tables are t \("Sheet1"\)'),
        ("SELECT Fruit::INT FROM t", "Conversion"),
        (" ", "write a SELECT"),
    ],
)
def test_a_bad_query_gets_one_line_with_the_cause(sql, cause):
    with pytest.raises(QueryError, match=cause) as error:
        query(sql)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM '{}/other.csv'",
        "FROM glob('{}/*')",
        "COPY t TO '{}/other.csv'",
        "ATTACH '{}/new.duckdb'",
        "SET enable_external_access = true; FROM '{}/other.csv'",
    ],
)
def test_a_query_cannot_touch_files(tmp_path, sql):
    (tmp_path / "other.csv").write_text("a\n1\n")
    with pytest.raises(QueryError, match=r"no file|locked"):
        query(sql.format(tmp_path))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a\n1\n"]


def test_a_query_cannot_fetch_extensions_or_see_python_variables():
    settings = "enable_external_access|auto.*_known_extensions|python_enable_replacements"
    sql = f"SELECT value FROM duckdb_settings() WHERE name SIMILAR TO '{settings}'"
    assert query(sql) == [("false",)] * 4


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("TIMESTAMP '2025-01-03 12:00' - TIMESTAMP '2025-01-02'", timedelta(hours=36)),
        ("INTERVAL 14 MONTH", "1 year 2 months"),
        ("[INTERVAL 1 DAY]", "[1 day]"),
        ("'infinity'::DATE", "infinity"),
        ("['inf'::DOUBLE]", [float("inf")]),
    ],
)
def test_any_result_can_be_written_in_any_format(tmp_path, expression, value):
    result = document_of(stated_layout(FRUIT)).sql(f"SELECT {expression} AS v")
    assert result.to_pylist() == [{"v": value}]
    for format in ("parquet", "json", "xlsx", "sqlite"):
        assert write_tables({"result": result}, tmp_path / f"out.{format}")[0].stat().st_size


def test_a_document_pickles_after_it_has_been_asked_and_queried():
    document = cellsense.from_grid(FRUIT)
    question, sql = "How many crates of figs?", "SELECT SUM(Crates) FROM t"
    before = document.ask(question).values, document.tables[0].ask(question).values
    result = document.sql(sql)
    copy = pickle.loads(pickle.dumps(document))
    assert (copy.ask(question).values, copy.tables[0].ask(question).values) == before
    assert copy.sql(sql) == result
