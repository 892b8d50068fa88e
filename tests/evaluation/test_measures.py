from types import SimpleNamespace

import pytest

from cellsense import from_grid
from cellsense.evaluation.answers import score_question
from cellsense.evaluation.matching import mentions, same_answers
from cellsense.evaluation.results import Result, figures_of
from cellsense.evaluation.suites import score_item
from cellsense.evaluation.targets import same_table

ROWS = [["Fruit", "Colour", "Price"], ["Figs", "Purple", 7], ["Plums", "Red", 4]]
TEXTS = [list(map(str, row)) for row in ROWS]


def percents(*results):
    return {name: figure.percent for name, figure in figures_of(results).items()}


def scored(**gold):
    return percents(score_item({"id": "fruit", "rows": ROWS, **gold}, None))


@pytest.mark.parametrize(
    ("found", "gold", "is_same"),
    [
        ([0.185], ["18.5%"], True),
        ([2.346], ["2.35"], True),
        ([2.34], ["2.35"], False),
        ([100_001], [100_000], False),
        (["Plums", "figs"], ["Figs, Plums"], True),
        (["Figs", "Figs"], ["Figs", "Plums"], False),
        ([7, 4], [7], False),
    ],
)
def test_answers_match_as_a_reader_would_judge(found, gold, is_same):
    assert same_answers(found, gold) == is_same


def test_a_label_is_mentioned_only_from_the_start_of_a_word():
    assert mentions("Sales in March", "Mar")
    assert not mentions("Denmark", "Mar")
    assert not mentions("Q12", "Q1")


def test_tables_are_equal_in_any_order_but_only_with_whole_records():
    gold = [["a", "1,000"], ["b", "2"]]
    assert same_table([[2, "b"], [1000, "a"]], gold)
    assert not same_table([[2, "a"], [1000, "b"]], gold)


@pytest.mark.parametrize(
    ("change", "is_right"),
    [
        ({}, True),
        ({"value": 8}, False),
        ({"labels": ["Plums"]}, False),
        ({"not": ["Purple"]}, False),
        ({"total": True}, False),
        ({"ref": "F9"}, False),
    ],
)
def test_a_probe_finds_each_kind_of_fault(change, is_right):
    probe = {"ref": "C2", "value": 7, "labels": ["Figs", "Price"], "total": False} | change
    assert scored(probes=[probe])["sheets_right"] == 100 * is_right


def test_pairs_of_cells_belong_together_or_apart():
    assert scored(probes=[], together=[["C2", "C3"]])["sheets_right"] == 100
    assert scored(probes=[], apart=[["C2", "C3"]])["sheets_right"] == 0


def test_a_value_needs_exactly_its_headers():
    (table,) = from_grid(ROWS).tables
    labels = {fact.ref: [fact.row_path, fact.column_path] for fact in table.facts()}
    assert scored(labels=labels)["tables_fully_labelled"] == 100
    assert scored(labels=labels | {"C2": [["Price"]]})["tables_fully_labelled"] == 0


def test_adjacency_counts_the_relations_of_a_row_too_many():
    figures = scored(tables=[{"rows": TEXTS[:2], "merges": []}])
    assert (figures["adjacency_precision"], figures["adjacency_recall"]) == (58.3, 100)  # 7 of 12
    assert (figures["adjacency_f1"], figures["tables_exact"]) == (73.7, 0)


def test_macro_f1_is_the_mean_over_classes_of_all_items_pooled():
    first, second = Result("first"), Result("second")
    first.add_f1("role:a", {1, 2, 3}, {1, 2, 3})
    second.add_f1("role:a", {1}, {2})
    second.add_f1("role:b", {2}, {1})
    assert percents(first, second) == {"role:a": 75, "role:b": 0, "role_macro_f1": 37.5}


def test_a_sure_answer_where_there_is_none_misleads():
    answer = SimpleNamespace(is_sure=True, values=[7], cells=[], operation="sum")
    document, result = SimpleNamespace(ask=lambda _: answer), Result("fruit")
    score_question(result, {"text": "Figs?", "values": [7]}, document)
    score_question(result, {"text": "Pears?", "values": []}, document)
    assert percents(result) == {
        "accuracy": 100,
        "accuracy_when_sure": 50,
        "not_misled": 50,
        "sure_share": 100,
        "unanswerable_unsure": 0,
    }


def test_a_file_that_cannot_be_read_counts_as_wrong(tmp_path):
    (file := tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    item = {
        "id": "a",
        "file": file,
        "ranges": ["A1:B2"],
        "questions": [{"text": "?", "values": [1]}],
    }
    figures = percents(score_item(item, None))
    assert (figures["opened"], figures["range_f1"], figures["accuracy"]) == (0, 0, 0)
