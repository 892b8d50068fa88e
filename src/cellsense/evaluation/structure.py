"""Table ranges, each value's headers, and both papers' classes of cell."""

from collections.abc import Mapping, Sequence

from cellsense.core.cells import FieldRole, HeaderType
from cellsense.evaluation.matching import in_order, letters
from cellsense.evaluation.results import Item, Result
from cellsense.table import Table


def score_ranges(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Count a table only with its exact range."""
    found, gold = {str(table.range) for table in tables}, set(item["ranges"])
    result.add_f1("range_f1", found, gold)
    if found != gold:
        result.note(found=sorted(found), gold=sorted(gold))


def score_labels(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Compare each value's headers. The marks of missing values have none in the gold."""
    chains = item["labels"]
    paths = {
        fact.ref: (fact.row_path, fact.column_path)
        for table in tables
        for fact in table.facts()
        if fact.value is not None or fact.ref in chains
    }
    found, gold = _header_sets(paths), _header_sets(chains)
    pairs = [{(ref, text) for ref in side for text in side[ref]} for side in (found, gold)]
    result.add_f1("label_pair_f1", *pairs)
    wrong = [
        ref
        for ref in gold
        if found.get(ref) != gold[ref]
        or not all(any(in_order(chain, path) for path in paths[ref]) for chain in chains[ref])
    ]
    result.add("values_fully_labelled", len(gold) - len(wrong), len(gold))
    result.add("tables_fully_labelled", not wrong)
    if wrong:
        result.note(wrong=wrong, first_found=paths.get(wrong[0]), first_gold=chains[wrong[0]])


def score_header_types(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Score IM-TQA's cell types."""
    _score_classes(result, item, tables, "header_type", HeaderType.DATA)


def score_field_roles(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Score TabularNet's cell roles."""
    _score_classes(result, item, tables, "field_role", FieldRole.OTHER)


def _header_sets(paths: Mapping[str, Sequence[Sequence[str]]]) -> dict[str, set[str]]:
    return {ref: {letters(text) for path in paths[ref] for text in path} for ref in paths}


def _score_classes(
    result: Result, item: Item, tables: Sequence[Table], task: str, outside: str
) -> None:
    """Give each class an F1. A cell that is in no table has the class `outside`."""
    gold = item[f"{task}s"]
    seen = {cell.ref: getattr(cell, task) for table in tables for cell in table.cells}
    found = {ref: str(seen.get(ref, outside)) for ref in gold}
    for name in [task, f"{task}[{item['group']}]"] if "group" in item else [task]:
        for label in sorted({*gold.values(), *found.values()}):
            sides = ({ref for ref in side if side[ref] == label} for side in (found, gold))
            result.add_f1(f"{name}:{label}", *sides)
    if wrong := {ref: [found[ref], gold[ref]] for ref in gold if found[ref] != gold[ref]}:
        result.note(found_and_gold=wrong)
