"""Which files an export writes, and which it leaves alone."""

import shutil
import sqlite3
from contextlib import closing

import duckdb
import openpyxl
import pyarrow as pa
import pytest

from cellsense import exports
from cellsense.errors import WriteError
from cellsense.exports import FORMATS, write_tables

TABLE = pa.table({"a": [1]})
ONE = {"t": TABLE}


def test_several_tables_become_files_named_after_them_in_the_same_folder(tmp_path):
    names = ["Sales 2024", "../up", "sales/2024", "产量", "?", "x" * 300]
    paths = write_tables(dict.fromkeys(names, TABLE), tmp_path / "out.csv")
    stems = ["Sales-2024", "up", "sales-2024-2", "产量", "table", "x" * 40]
    assert paths == [tmp_path / f"out-{stem}.csv" for stem in stems]
    assert set(tmp_path.iterdir()) == set(paths)


def test_several_tables_share_a_workbook_a_database_or_a_page(tmp_path):
    names = ["a/b", "sqlite_x", "n" * 40, "n" * 41]
    for extension in ("xlsx", "db", "md"):
        write_tables(dict.fromkeys(names, TABLE), tmp_path / f"out.{extension}")
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames
    assert sheets == ["a b", "sqlite_x", "n" * 26, "n" * 26 + " 2"]
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        found = database.execute("SELECT name FROM sqlite_master").fetchall()
    assert [name for (name,) in found] == ["a/b", "_sqlite_x", *names[2:]]
    assert (tmp_path / "out.md").read_text().count("## ") == 4


def test_a_workbook_may_have_more_sheets_than_a_process_may_open_files(tmp_path):
    resource = pytest.importorskip("resource")
    tables = {f"t{number}": pa.table({"a": ["<r>&</r>"]}) for number in range(260)}
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        write_tables(tables, tmp_path / "out.xlsx")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["t259"]["A2"].value == "<r>&</r>"


@pytest.mark.parametrize("extension", FORMATS)
def test_an_existing_file_is_replaced_only_when_asked(tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    path.write_bytes(b"mine")
    path.chmod(0o600)
    with pytest.raises(WriteError, match="exists"):
        write_tables(ONE, path)
    assert path.read_bytes() == b"mine"
    write_tables(ONE, path, overwrite=True)
    assert path.read_bytes() != b"mine"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_no_file_of_several_is_written_if_one_exists(tmp_path):
    (tmp_path / "out-b.csv").touch()
    with pytest.raises(WriteError, match=r"out-b\.csv exists"):
        write_tables({"a": TABLE, "b": TABLE}, tmp_path / "out.csv")
    assert not (tmp_path / "out-a.csv").exists()


def test_the_input_is_never_replaced_even_through_a_link(tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.csv"
    source.write_text("mine")
    link.symlink_to(source)
    with pytest.raises(WriteError, match="is the input"):
        write_tables(ONE, link, overwrite=True, never_replace=[source])
    assert source.read_text() == "mine"


def test_a_write_that_fails_half_way_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(table, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(FORMATS, "csv", exports.Format(fill_the_disk))
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(WriteError, match="No space left"):
        write_tables(ONE, path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.doc", "'doc' is no format; the formats are csv"),
        ("out", "no extension"),
        ("missing/out.csv", "there is no folder"),
        ("folder.csv", "is a folder"),
    ],
)
def test_a_bad_destination_is_named(tmp_path, name, cause):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(WriteError, match=cause):
        write_tables(ONE, tmp_path / name, overwrite=True)


def test_an_emoji_counts_twice_in_the_length_of_a_sheets_name(tmp_path):
    names = [f"📊 Quarterly parcels by region {n}" for n in (1, 2)] + ["n" * 30 + "📊"]
    write_tables(dict.fromkeys(names, TABLE), tmp_path / "out.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames
    assert sheets == ["📊 Quarterly parcels by re", "📊 Quarterly parcels by re 2", "n" * 26]


@pytest.mark.parametrize(
    ("module", "setting"),
    [(sqlite3, "PRAGMA journal_mode = WAL"), (duckdb, "PRAGMA disable_checkpoint_on_shutdown")],
)
def test_a_replaced_database_does_not_replay_the_journal_of_the_old_one(tmp_path, module, setting):
    live, left = tmp_path / "live", tmp_path / "left"
    live.mkdir()
    name = f"out.{module.__name__}"
    with closing(module.connect(live / name)) as database:
        database.execute(setting)
        database.execute("CREATE TABLE t AS SELECT 99 AS a")
        shutil.copytree(live, left)  # as a crash would leave it
    assert len(list(left.iterdir())) > 1
    write_tables(ONE, left / name, overwrite=True)
    assert list(left.iterdir()) == [left / name]
    with closing(module.connect(left / name)) as database:
        assert database.execute("SELECT a FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("rows", [1, 3000])
def test_a_disk_that_takes_no_more_gives_an_error_and_keeps_the_old_file(tmp_path, format, rows):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / f"out.{format}", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("old")
    table = pa.table({"a": ["text" * 300] * rows})
    write_tables({"t": table[:1]}, path.with_stem("imported"))[0].unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(WriteError, match="cannot write"):
            write_tables({"t": table}, path, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
