import pyarrow as pa
import pytest
from stated_tables import document_of, stated_layout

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


def test_a_total_stands_for_parts_that_are_suppressed():
    assert query("FROM t WHERE is_total", SUPPRESSED) == [("Total", 72, True)]


@pytest.mark.parametrize(
    ("rows", "part", "total"),
    [(SUPPRESSED, 17, 72), (OF_WHICH, 5, 72), (TWO_BREAKDOWNS, 4150, 7200)],
)
def test_a_value_that_a_sum_skips_can_be_looked_up(rows, part, total):
    assert query("SELECT SUM(Crates) FROM t", rows) == [(total,)]
    assert query(f"SELECT Crates FROM t WHERE Crates = {part}", rows) == [(part,)]
    counts = (query(f"SELECT COUNT(*){more} FROM t", rows)[0][0] for more in ("", ", SUM(Crates)"))
    assert len(set(counts)) == 1


@pytest.mark.parametrize(
    ("sql", "result"),
    [
        ("SELECT '果', Sum /* all */ (Crates) FROM t", ("果", 72)),
        ("SELECT\u3000sum -- all\n(Crates) FROM t", (72,)),
        ("SELECT Crates.sum() FROM t", (72,)),
        ("SELECT fsum(c) FROM (SELECT Crates AS c FROM t)", (72,)),
        ("SELECT MIN(Crates) AS sum FROM t -- sum(Crates)", (17,)),
        ("SELECT MIN(Crates) AS \"Sum (all)\", 'sum(' FROM t", (17, "sum(")),
    ],
)
def test_only_a_call_of_sum_makes_a_query_one_that_sums(sql, result):
    assert query(sql, SUPPRESSED) == [result]


def test_a_result_names_the_values_that_its_sum_skipped():
    document = document_of(stated_layout(SUPPRESSED, name="果 a"), stated_layout(FRUIT))
    (note,) = left_out(document.sql("SELECT SUM(crates) FROM \"果 a\" WHERE Fruit = 'Figs'"))
    assert "(B2, B3)" in note and "t1_all" in note
    for sql in ("FROM t1", "SELECT SUM(Crates) FROM t1_all", "SELECT SUM(Crates) FROM t2"):
        assert document.sql(sql).schema.metadata is None


def test_each_column_is_settled_on_its_own():
    rows = [["Fruit", "Crates", "Price"], ["Figs", 17, 210], ["Plums", 21, ".."]]
    rows += [["Limes", 34, 450], ["Total", 72, 990]]
    assert query("SELECT SUM(Crates), SUM(Price) FROM t", rows) == [(72, 990)]
    assert query("SELECT MAX(Crates), MIN(Price) FROM t", rows) == [(34, 210)]


def test_a_total_row_and_a_total_column_are_both_left_out_once_years_are_stacked():
    rows = [["Fruit", 2024, 2025, "Total"], ["Figs", 17, 10, 27], ["Plums", 21, 40, 61]]
    rows += [["Limes", 34, 9, 43], ["Total", 72, 59, 131]]
    assert query("SELECT SUM(Value) FROM t", rows) == [(131,)]


def test_a_merged_number_counts_once_while_merged_text_holds_for_each_row():
    rows = [["Item", "Freight", "Carrier"], ["Figs", 90, "Rail"], ["Plums"], ["Limes", 25, "Road"]]
    merges = ["B2:B3", "C2:C3"]
    sql = "SELECT SUM(Freight), COUNT(Carrier), COUNT(*) FROM t"
    assert query(sql, rows, merges) == [(115, 3, 3)]
    assert query("SELECT Freight FROM t WHERE Item = 'Plums'", rows, merges) == [(90,)]


def test_tables_go_by_name_and_by_number_and_their_own_name_wins():
    odd = stated_layout(FRUIT[:2], name='a"; DROP t1; --')
    document = document_of(odd, stated_layout(FRUIT, name="T1_all"))
    names = {'"a""; DROP t1; --"': 1, "t1": 1, "t2": 3, "t2_all": 4, "t1_all": 3}
    assert {name: document.sql(f"FROM {name}").num_rows for name in names} == names


def test_a_result_has_integer_sums_and_distinct_names():
    result = document_of(stated_layout(FRUIT)).sql("SELECT SUM(Crates) AS n, 1.5::REAL AS n FROM t")
    assert result.schema == pa.schema({"n": pa.int64(), "n 2": pa.float32()})


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT Kilos FROM t", "Kilos"),
        ("FROM fruit", r'the tables are t1 \("Sheet1"\)'),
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
