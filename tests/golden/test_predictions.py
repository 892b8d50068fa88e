"""What the shipped models make of invented tables, stored so that any change shows in a diff.

predictions.txt records what they do, right or wrong. After a change, run
``pytest tests/golden --regenerate`` and read the diff. It holds decisions and no probabilities,
whose last digits differ between CPUs.
"""

import difflib
import re
from pathlib import Path

import cellsense

FOLDER = Path(__file__).parent
STORED = FOLDER / "predictions.txt"
ROWS_SHOWN, CELLS_SHOWN = 20, 8


def cases():
    text = (FOLDER / "inputs.txt").read_text("utf-8")
    for case in re.split(r"^== ", text, flags=re.MULTILINE)[1:]:
        name, *lines = case.rstrip().splitlines()
        rows = "\n".join(line for line in lines if not line.startswith("? "))
        questions = [line.removeprefix("? ") for line in lines if line.startswith("? ")]
        if rows:
            yield name, cellsense.read(rows.encode(), encoding="utf-8", delimiter="|"), questions
        else:
            yield name, cellsense.read(FOLDER.parents[1] / name), questions


def shown(values):
    return " | ".join(
        f"{value:.8g}" if isinstance(value, float) else "" if value is None else str(value)
        for value in values
    ).rstrip()


def table_lines(table):
    yield f"table {table.range}, {table.kind}" + ", doubtful" * table.is_doubtful
    for name, text in [("title", table.title), ("unit", table.unit)]:
        if text:
            yield f"  {name}: {text}"
    yield from (f"  note: {note}" for note in table.notes)
    tidy = table.to_arrow()
    records = [shown(record.values()) for record in tidy.to_pylist()]
    if len(records) > ROWS_SHOWN:
        left_out = len(records) - ROWS_SHOWN
        records[ROWS_SHOWN - 2 : -2] = [f"({left_out} more)"]
    yield from (f"    {line}" for line in [shown(tidy.column_names), *records])


def answer_line(answer):
    refs = " ".join(cell.ref for cell in answer.cells[:CELLS_SHOWN])
    cells = refs if len(answer.cells) <= CELLS_SHOWN else f"{len(answer.cells)} cells"
    sureness = "sure" if answer.is_sure else "unsure"
    return f"    {sureness}: {shown(answer.values[:CELLS_SHOWN])} ({answer.operation} of {cells})"


def predictions():
    for name, document, questions in cases():
        yield f"== {name}"
        for table in document.tables:
            yield from table_lines(table)
        yield from (f"loose {loose.ref}: {loose.text}" for loose in document.loose_text)
        for question in questions:
            yield f"? {question}"
            yield answer_line(document.ask(question))
        yield ""


def test_the_predictions_are_the_stored_ones(pytestconfig):
    text = "\n".join(predictions())
    if pytestconfig.getoption("regenerate"):
        STORED.write_text(text, "utf-8", newline="\n")
    sides = STORED.read_text("utf-8").splitlines(), text.splitlines()
    changes = "\n".join(difflib.unified_diff(*sides, "stored", "now", lineterm=""))
    assert not changes, f"if this is meant, run pytest tests/golden --regenerate\n{changes}"
