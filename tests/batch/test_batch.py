import json
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pdf_files
import psutil
import pyarrow.parquet as pq
import pytest
from reportlab import platypus

import cellsense
from cellsense.batch import run_batch
from cellsense.batch.dataset import open_dataset
from cellsense.errors import CellsenseError, ReadError, WriteError

STATED = {"header_rows": 1, "header_columns": 1, "range": "A1:C5"}


def stock(figs):
    return (
        f"Fruit,Crates,Picked\nFigs,{figs},2024-03-01\nPlums,21,2024-04-15\n"
        f"Limes,34,2024-05-20\nTotal,{figs + 55},\n"
    )


def contents(folder):
    names = ("facts", "files.parquet", "tables.parquet")
    return [pq.read_table(folder / name).to_pylist() for name in names]


def wait_for_a_part(folder, is_running):
    while not any(folder.glob("facts/part-*")):
        assert is_running()
        time.sleep(0.005)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in" / "old").mkdir(parents=True)
    (tmp_path / "in" / "a.csv").write_text(stock(10))
    (tmp_path / "in" / "old" / "b").write_text(stock(20))
    return tmp_path / "in"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A folder of files, and what a run that nothing disturbs makes of it."""
    source, output = tmp_path_factory.mktemp("corpus"), tmp_path_factory.mktemp("dataset")
    for number in range(24):
        (source / f"{number}.csv").write_text(stock(number + 1))
    run_batch(source, output, workers=1, **STATED)
    return source, contents(output)


def test_the_dataset_holds_each_fact_and_records_a_bad_file(source):
    (source / "bad.xlsx").write_bytes(b"PK\x03\x04 cut short")
    (source / ".hidden.csv").write_text(stock(1))
    (source / "~$a.xlsx").write_text("lock")
    (source / "a.corrections.json").write_text('{"format": "cellsense-corrections"}')
    output = source / "out"
    report = run_batch(source, output, workers=2, **STATED)
    assert (report.files, report.tables, list(report.failures)) == (3, 2, ["bad.xlsx"])

    facts, files, tables = contents(output)
    assert [(f["file"], f["status"], f["facts"]) for f in files] == [
        ("a.csv", "ok", 7),
        ("bad.xlsx", "refused", 0),
        ("old/b", "ok", 7),
    ]
    table = cellsense.read(source / "a.csv", **STATED).tables[0]
    assert (tables[0]["range"], tables[0]["confidence"]) == ("A1:C5", table.confidence)
    assert [
        (f["ref"], f["number"] or f["date"].date(), f["row_path"], f["column_path"], f["is_total"])
        for f in facts
        if f["file"] == "a.csv"
    ] == [(f.ref, f.value, [*f.row_path], [*f.column_path], f.is_total) for f in table.facts()]
    sums = f"SELECT SUM(number) FROM '{output}/facts/*.parquet' WHERE NOT is_redundant"
    assert duckdb.sql(sums).fetchall() == [(65 + 75,)]


def test_a_link_is_read_and_a_broken_one_is_recorded(source, tmp_path):
    (source / "old" / "b").unlink()
    (source / "old" / "link").symlink_to(source / "a.csv")
    (source / "old" / "broken").symlink_to(source / "gone.csv")
    report = run_batch(source / "old", tmp_path / "out", workers=1, **STATED)
    assert (report.facts, report.failures) == (7, {"broken": "there is no such file"})


def test_a_second_run_reads_only_what_has_changed(source):
    output = source / "out"  # inside the source, where it must not be taken for input
    (source / "gone.csv").write_text(stock(30))
    run_batch(source, output, workers=1, **STATED)
    assert run_batch(source, output, **STATED).unchanged == 3

    (source / "gone.csv").unlink()
    (source / "a.csv").write_text(stock(11))
    report = run_batch(source, output, workers=1, **STATED)
    assert (report.files, report.unchanged) == (2, 1)
    figs = {f["file"]: f["number"] for f in contents(output)[0] if f["ref"] == "B2"}
    assert figs == {"a.csv": 11, "old/b": 20}
    assert run_batch(source, output, workers=1, **STATED | {"range": "A1:B5"}).unchanged == 0


def test_a_file_that_runs_out_of_time_is_recorded_and_tried_again(tmp_path):
    (tmp_path / "slow.csv").write_text(stock(1) * 200_000)
    report = run_batch(tmp_path / "*.csv", tmp_path / "out", timeout=0.01)
    assert report.failures == {"slow.csv": "it took over 0.01 seconds"}
    assert contents(tmp_path / "out")[1][0]["status"] == "timeout"
    assert run_batch(tmp_path / "*.csv", tmp_path / "out", timeout=0.01).unchanged == 0


def test_a_url_is_read_through_fsspec(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("2024/a.csv", stock(10))
        archive.writestr("2024/readme.txt", "not wanted")
    url = f"zip://*/*.csv::{tmp_path / 'all.zip'}"
    assert run_batch(url, tmp_path / "out", **STATED).facts == 7
    assert contents(tmp_path / "out")[1][0]["file"] == "2024/a.csv"
    assert run_batch(url, tmp_path / "out", **STATED).unchanged == 1


def test_after_a_kill_a_restart_gives_the_same_dataset(corpus, tmp_path):
    source, expected = corpus
    options = [f"--{name.replace('_', '-')}={value}" for name, value in STATED.items()]
    command = [sys.executable, "-m", "cellsense", "batch", source, "-o", tmp_path, "-j1", *options]
    with subprocess.Popen(command) as run:
        wait_for_a_part(tmp_path, lambda: run.poll() is None)
        run.kill()
    assert not (tmp_path / "files.parquet").exists()
    assert 0 < run_batch(source, tmp_path, workers=1, **STATED).unchanged < 24
    assert contents(tmp_path) == expected


def test_a_cluster_that_loses_a_worker_gives_the_same_dataset(corpus, tmp_path):
    distributed = pytest.importorskip("distributed")
    source, expected = corpus
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        ThreadPoolExecutor() as threads,
    ):
        run = threads.submit(
            run_batch, source, tmp_path, scheduler=cluster.scheduler_address, **STATED
        )
        wait_for_a_part(tmp_path, lambda: not run.done())
        busiest = max(cluster.scheduler.workers.values(), key=lambda w: len(w.processing))
        assert busiest.processing
        psutil.Process(cluster.workers[busiest.name].pid).kill()
        assert run.result(timeout=300).failures == {}
        assert busiest.address not in cluster.scheduler.workers
    assert contents(tmp_path) == expected


def test_a_folder_that_is_not_this_batch_s_own_is_left_alone(source, tmp_path):
    with pytest.raises(WriteError, match="holds other files"):
        run_batch(source, source / "old")
    with pytest.raises(WriteError, match="holds the source"):
        run_batch(source, tmp_path)
    with open_dataset(tmp_path / "out", "another"):
        with pytest.raises(WriteError, match="another source"):
            run_batch(source, tmp_path / "out")
        with (
            pytest.raises(WriteError, match="another batch"),
            open_dataset(tmp_path / "out", "another"),
        ):
            pass
    (tmp_path / "out" / "batch.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(WriteError, match="format version 1"):
        run_batch(source, tmp_path / "out")


@pytest.mark.parametrize("name", ["missing", "*.ods"])
def test_a_source_without_files_is_an_error(source, name):
    with pytest.raises(ReadError, match="found no files"):
        run_batch(source / name, source / "out")


@pytest.mark.parametrize("option", ["range", "model", "corrections"])
def test_a_bad_option_stops_the_batch_before_it_writes(source, option):
    with pytest.raises(CellsenseError, match="nonsense"):
        run_batch(source, source / "out", **{option: "nonsense"})
    assert not (source / "out").exists()


def test_a_fact_of_a_pdf_has_its_page(source, tmp_path):
    cover = pdf_files.paragraph(), platypus.PageBreak()
    (source / "c.pdf").write_bytes(pdf_files.report(*cover, *pdf_files.harvest()))
    run_batch(source, tmp_path / "out", workers=1)
    pages = {(fact["file"], fact["page"]) for fact in contents(tmp_path / "out")[0]}
    assert pages == {("a.csv", None), ("old/b", None), ("c.pdf", 2)}
