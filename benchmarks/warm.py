"""Times work inside a running process. Each public function gives the lines to print."""

import io
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import cellsense
from cellsense.cli import main
from cellsense.training.sources.imtqa import LabelledTable, load_imtqa

_BERT_SAMPLE = 8  # tables, evenly spread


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


def flattening(small: str, path: str) -> Iterator[str]:
    """Give the seconds that the command takes on a file, once a small one has warmed it up."""
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.TextIOWrapper(io.BytesIO())):
        commands = [
            ["flatten", file, "-o", f"{folder}/{n}.parquet"] for n, file in enumerate((small, path))
        ]
        seconds = [_seconds(partial(main, command, standalone_mode=False)) for command in commands]
    yield str(seconds[1])


if __name__ == "__main__":
    timings = {work.__name__: work for work in (small_tables, large_question, flattening)}
    print("\n".join(timings[sys.argv[1]](*sys.argv[2:])))
