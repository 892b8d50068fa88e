"""What users stored with release 0.1.0 still opens whole. Never write the folder 0.1.0 anew."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import cellsense
from cellsense.batch.dataset import Dataset
from cellsense.batch.inputs import list_inputs
from cellsense.cli import main

STORED = Path(__file__).parent / "0.1.0"
FILES, TAUGHT = STORED / "files", STORED / "taught-model"
NAMES = ["car-sales", "orders-march", "stock-march", "two-lists"]


def shape_of(content, path=""):
    """List the path of each key in some JSON, with the type of each value that is not null."""
    if isinstance(content, dict):
        for key, value in content.items():
            yield f"{path}.{key}"
            yield from shape_of(value, f"{path}.{key}")
    elif isinstance(content, list):
        for value in content:
            yield from shape_of(value, f"{path}[]")
    elif content is not None:
        yield f"{path}: {type(content).__name__}"


@pytest.fixture
def batch(tmp_path):
    return shutil.copytree(STORED / "batch", tmp_path / "batch")


@pytest.mark.parametrize("name", NAMES)
def test_corrections_give_the_same_wide_tables(name):
    arguments = [FILES / f"{name}.xlsx", "--corrections", FILES / f"{name}.corrections.json"]
    done = CliRunner().invoke(
        main, ["flatten", *map(str, arguments), "--shape", "wide", "--format", "csv"]
    )
    assert done.exit_code == 0, done.output
    assert done.stdout.splitlines() == (FILES / f"{name}.wide.csv").read_text("utf-8").splitlines()


def test_the_taught_model_reads_a_file():
    document = cellsense.read(FILES / "car-sales.xlsx", model=TAUGHT)
    (table,) = document.tables
    assert (document.to_dict()["model"], str(table.range)) == ("taught-model", "A4:E11")
    (fact,) = (fact for fact in table.facts() if fact.ref == "D7")
    assert (fact.row_path, fact.column_path) == (("Borealis",), ("2024", "Units"))
    assert document.ask("How many units did Borealis sell in 2024?").values == [38940]


def test_the_taught_model_loads_to_be_taught_further():
    pytest.importorskip("torch")
    from cellsense.training.structure.train import load_network

    size = json.loads((TAUGHT / "config.json").read_bytes())["size"]
    assert size.items() <= vars(load_network(TAUGHT).size).items()


def test_the_parts_of_the_batch_give_its_manifest_again(batch):
    records = [
        json.loads(pq.read_metadata(part).metadata[b"cellsense.record"])
        for part in (batch / "facts").iterdir()
    ]
    dataset = Dataset(batch)
    dataset.keep_only({record["file"]: record["stamp"] for record in records})
    dataset.write_manifest()
    for name in ("files.parquet", "tables.parquet"):
        stored = pq.read_table(STORED / "batch" / name)
        assert pq.read_table(batch / name, columns=stored.column_names).equals(stored)


def test_the_batch_is_resumed_with_no_fact_lost_or_doubled(batch):
    # A batch belongs to the path of its source, which is another on each machine.
    source, about = str(FILES / "*.xlsx"), json.loads((batch / "batch.json").read_bytes())
    about["source"] = list_inputs(source, batch).source
    (batch / "batch.json").write_text(json.dumps(about))
    report = cellsense.run_batch(source, batch, workers=1)
    assert (report.files, report.failures) == (len(NAMES), {})
    before, after = (pq.read_table(folder / "facts") for folder in (STORED / "batch", batch))
    assert set(before.schema) <= set(after.schema)
    cells = list(zip(*after.select(["file", "ref", "number"]).to_pydict().values(), strict=True))
    numbers = zip(*before.select(["file", "ref", "number"]).to_pydict().values(), strict=True)
    assert len(cells) == len(set(cells)) == report.facts
    assert {cell for cell in numbers if cell[-1] is not None} <= set(cells)


def test_structure_json_keeps_its_version_and_every_key_with_its_type():
    stored = json.loads((STORED / "structure.json").read_bytes())
    current = cellsense.read(FILES / stored["file"]).to_dict()
    assert current["schema_version"] == stored["schema_version"]
    assert set(shape_of(stored)) - set(shape_of(json.loads(json.dumps(current)))) == set()
