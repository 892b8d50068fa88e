"""Times work inside a running process. Each public function gives the lines to print."""

import io
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import cellsense
from cellsense.cli import main
from cellsense.training.sources.imtqa import LabelledTable, load_imtqa

_BERT_SAMPLE = 8  # tables, evenly spread
_COMMANDS = {
    "flatten": "flatten -o flat.parquet",
    "chunks": "chunks -o chunks.jsonl",
    "xlsx export": "flatten -o flat.xlsx",
    "`inspect --html`": "inspect --html page.html",
    "`describe`": "describe",
    "`--stack`": "flatten --stack -o stack.parquet",
}


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@cache
def _bert() -> Any:
    """BERT-base as for Chinese. Its weights are random, which changes nothing in its cost."""
    import torch
    from transformers import BertConfig, BertModel

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    return BertModel(BertConfig(vocab_size=21128)).eval()


def _bert_seconds(texts: Sequence[str]) -> float:
    """Encode texts at a token a character, in batches of equal length so that none is padded."""
    import torch

    model, lengths = _bert(), [min(len(text) + 2, 512) for text in texts]
    batches = [torch.ones(lengths.count(length), length, dtype=int) for length in set(lengths)]
    return _seconds(lambda: [model(batch) for batch in batches])


def _pairs(table: LabelledTable, question: str) -> list[str]:
    """RCI reads the question with each row, and with each column."""
    lines = [*table.cell_ids, *table.cell_ids.T]
    return [question + "|" + "|".join(table.texts[cell] for cell in line) for line in lines]


def small_tables(folder: str) -> Iterator[str]:
    """Time structure and questions on IM-TQA's test split, beside the BERT passes of its paper."""
    tables = load_imtqa(folder, "test")

    first = tables[0]
    cellsense.from_grid(first.rows, first.merges).ask(first.questions[0].text)
    types, facts, asked = _stages(tables)
    bert_cell = bert_question = None
    if find_spec("transformers"):
        sample = tables[:: len(tables) // _BERT_SAMPLE][:_BERT_SAMPLE]
        texts = [text for table in sample for text in table.texts]
        pairs = [pair for table in sample for pair in _pairs(table, table.questions[0].text)]
        bert_cell = _bert_seconds(texts) / len(texts)
        bert_question = _bert_seconds(pairs) / len(sample)
    cells = sum(len(table.texts) for table in tables)
    yield "| Work | cellsense | BERT-base alone | Ratio |\n|---|---|---|---|"
    for work, ours, bert in (
        ("Cell types, per cell", types / cells, bert_cell),
        ("With header paths and totals, per cell", (types + facts) / cells, bert_cell),
        ("A question", asked / sum(len(table.questions) for table in tables), bert_question),
    ):
        peer = f"{bert * 1e3:,.1f} ms | {bert / ours:.0f}" if bert else "- | -"
        yield f"| {work} | {ours * 1e3:.3f} ms | {peer} |"


def _stages(tables: Sequence[LabelledTable]) -> tuple[float, float, float]:
    """Time all the tables' cells, then their facts, then their questions."""
    start = time.process_time()
    found = [cellsense.from_grid(table.rows, table.merges).tables[0] for table in tables]
    assert all(table.cells for table in found)
    types = time.process_time() - start
    facts = _seconds(lambda: [table.facts() for table in found])
    asked = [(ours, q.text) for ours, t in zip(found, tables, strict=True) for q in t.questions]
    return types, facts, _seconds(lambda: [table.ask(question) for table, question in asked])


def large_question(path: str) -> Iterator[str]:
    """Time questions on a long list, beside a search of its text columns in pandas."""
    document = cellsense.read(path)
    frame = document.tables[0].to_pandas()
    columns = [frame[name] for name in frame.select_dtypes(["string", "object"])]
    columns = [column for column in columns if isinstance(column.iloc[0], str)]
    sample = frame.iloc[:: len(frame) // 11]
    kinds = {
        "a lookup": [f"What is the price of {order}?" for order in sample["Order"]],
        "a sum": [f"What is the total units for {product}?" for product in sample["Product"]],
        "a count": [f"How many orders have a price above {price}?" for price in sample["Price"]],
    }

    def search(order: str) -> object:
        return [column.str.contains(order, regex=False) for column in columns]

    first = _seconds(partial(document.ask, "What is the highest price?"))
    yield f"| Work on {len(frame):,} rows | CPU time |\n|---|---|"
    yield f"| cellsense, the first question | {first * 1e3:,.0f} ms |"
    for label, work, inputs in (
        *((f"cellsense, {kind}", document.ask, questions) for kind, questions in kinds.items()),
        (f"pandas, `str.contains` over {len(columns)} text columns", search, sample["Order"]),
    ):
        median = statistics.median(_seconds(partial(work, each)) for each in inputs)
        yield f"| {label} | {median * 1e3:,.1f} ms |"


def _command_seconds(command: str, path: str) -> float:
    """Run a command on a file, with its output in a scratch folder."""
    nowhere = io.TextIOWrapper(io.BytesIO())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # noqa: SIM117
        with redirect_stdout(nowhere), redirect_stderr(nowhere):
            start = time.process_time()
            status = main([*command.split(), path], standalone_mode=False)
            seconds = time.process_time() - start
    if status:
        raise RuntimeError(f"{command} failed on {path}")
    return seconds


def flattening(small: str, path: str) -> Iterator[str]:
    """Give the seconds that the command takes on a file, once a small one has warmed it up."""
    _command_seconds(_COMMANDS["flatten"], small)
    yield str(_command_seconds(_COMMANDS["flatten"], path))


def outputs(small: str, *paths: str) -> Iterator[str]:
    """Time each command, and `facts()`, from the file on, as multiples of `flatten`."""

    def timed(path: str) -> dict[str, float]:
        seconds = {name: _command_seconds(command, path) for name, command in _COMMANDS.items()}
        facts = _seconds(lambda: [table.facts() for table in cellsense.read(path).tables])
        return seconds | {"`facts()`": facts}

    names = list(timed(small))
    yield f"| File | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|"
    for path in paths:
        unit, *others = timed(path).values()
        ratios = " | ".join(f"{seconds / unit:.1f}" for seconds in others)
        yield f"| {Path(path).name} | {unit:.2f} s | {ratios} |"


def workbooks(folder: str, every: str) -> Iterator[str]:
    """Time each workbook once in each tool. One that a tool refuses counts for none."""
    import pandas as pd

    def flattened(path: Path) -> cellsense.Document:
        document = cellsense.read(path, include_hidden=True)  # as pandas does
        for table in document.tables:
            table.to_arrow()
        return document

    load = partial(pd.read_excel, sheet_name=None, header=None)
    tools = flattened, load, partial(load, engine="calamine")
    paths = sorted(Path(folder).rglob("*.xls*"))[:: int(every)]
    warnings.simplefilter("ignore")  # openpyxl's, of what it does not read
    for path in {path.suffix: path for path in paths}.values():
        _in_turn(tools, path)  # for their imports
    files = tables = cells = 0
    seconds = np.zeros(len(tools))
    for path in paths:
        if timed := _in_turn(tools, path):
            (document, *_), spent = timed
            files, tables = files + 1, tables + len(document.tables)
            cells, seconds = cells + sum(map(len, document.sheets)), seconds + spent
    times = " | ".join(f"{each:.1f} s" for each in seconds)
    yield f"| {Path(folder).name} | {files} | {tables:,} | {cells:,} | {times} |"


def _in_turn(
    tools: Sequence[Callable[[Path], Any]], path: Path
) -> tuple[list[Any], list[float]] | None:
    results, seconds = [], []
    for tool in tools:
        start = time.process_time()
        try:
            results.append(tool(path))
        except Exception as error:  # the tools' errors share no narrower base
            print(f"{path.name} is left out: {error}", file=sys.stderr)
            return None
        seconds.append(time.process_time() - start)
    return results, seconds


if __name__ == "__main__":
    timings = small_tables, large_question, flattening, outputs, workbooks
    print("\n".join({work.__name__: work for work in timings}[sys.argv[1]](*sys.argv[2:])))
