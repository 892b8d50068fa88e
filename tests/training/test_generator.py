import re
from collections import Counter
from importlib.resources import files
from itertools import combinations, product

import numpy as np
import pytest

from cellsense.core.cells import (
    COLUMN_HEADER,
    DATA,
    FIELD_ROLES,
    HEADER_TYPES,
    OUTSIDE,
    ROLES,
    ROW_HEADER,
    TableKind,
)
from cellsense.core.ranges import Range, parse_ref
from cellsense.core.sheet import Kind
from cellsense.structure.hints import Caption, LabelKind, RunOn
from cellsense.training.generator import generate
from cellsense.training.generator.author import Author
from cellsense.training.generator.exports import draw_export
from cellsense.training.generator.forms import draw_ruled_form
from cellsense.training.generator.lexicon import load_lexicon
from cellsense.training.generator.render import render
from cellsense.training.generator.templates import Habits, Statement, load_templates


@pytest.fixture(scope="module")
def sheets():
    return [generate(seed) for seed in range(400)]


def test_a_seed_always_gives_the_same_sheet(sheets):
    for seed in range(20):
        again = generate(seed)
        assert again.tables == sheets[seed].tables
        assert again.example.sheet.styles == sheets[seed].example.sheet.styles
        assert np.array_equal(again.example.zones, sheets[seed].example.zones)


def test_a_slot_has_a_role_exactly_when_one_table_holds_it(sheets):
    for example in (generated.example for generated in sheets):
        holders = np.zeros(example.zones.shape, int)
        for top, left, bottom, right in example.ranges:
            holders[top:bottom, left:right] += 1
        assert np.array_equal(holders, example.zones < len(ROLES)), example.name


def test_no_table_has_a_blank_edge(sheets):
    for example in (generated.example for generated in sheets):
        for area in example.ranges:
            filled = example.sheet.grid(area) >= 0
            edges = filled[0], filled[-1], filled[:, 0], filled[:, -1]
            assert all(edge.any() for edge in edges), example.name


def test_the_facts_are_the_data_cells(sheets):
    for generated in sheets:
        sheet, zones = generated.example.sheet, generated.example.zones
        data = np.flatnonzero(zones[sheet.rows, sheet.columns] == DATA)
        refs = {fact.ref for table in generated.tables for fact in table.facts}
        assert refs == set(map(sheet.ref, data)), generated.example.name


def test_a_total_is_the_sum_that_its_formula_states(sheets):
    checked = 0
    for sheet in (generated.example.sheet for generated in sheets):
        for cell, formula in sheet.formulas.items():
            if re.search(r"[*/]|AVERAGE|MIN|MAX|STDEV|MEDIAN|COUNT|SUBTOTAL", formula):
                continue
            terms = re.findall(r"(-?)([A-Z]+\d+(?::[A-Z]+\d+)?)", formula)
            grids = [sheet.grid(Range.parse(area)).ravel() for _, area in terms]
            parts = np.concatenate(grids)
            signs = np.repeat([-1 if sign else 1 for sign, _ in terms], list(map(len, grids)))
            if (parts >= 0).all() and (sheet.kinds[parts] == Kind.NUMBER).all():
                error = signs @ sheet.numbers[parts] - sheet.numbers[cell]
                assert abs(error) <= len(parts) / 2 + 0.5, formula
                checked += 1
    assert checked > 200


def test_a_hint_gives_each_value_the_role_of_data_and_each_key_a_header_role(sheets):
    for generated in sheets:
        sheet, zones = generated.example.sheet, generated.example.zones
        for hint in generated.hints:
            stated = np.full(zones.shape, DATA)
            for (top, left, bottom, right), role in hint.roles:
                stated[top:bottom, left:right] = ROLES.index(role)
            cells = sheet.cells_in(hint.range)
            true, said = (a[sheet.rows[cells], sheet.columns[cells]] for a in (zones, stated))
            assert (said[true == DATA] == DATA).all(), generated.example.name
            assert (said[true == COLUMN_HEADER] == COLUMN_HEADER).all(), generated.example.name
            # Only the labels of closing lines stand among the values.
            assert (said[true == ROW_HEADER] == DATA).sum() <= 6, generated.example.name


def test_the_sections_of_a_hint_nest_under_their_heads(sheets):
    for hint in (hint for generated in sheets for hint in generated.hints):
        assert all(hint.range.top <= head < rows.top for rows, head in hint.parents)
        for (outer, _), (inner, _) in combinations(hint.parents, 2):
            assert not outer.overlaps(inner) or inner.bottom <= outer.bottom


def test_a_span_holds_one_label_and_a_caption_lies_outside_every_table(sheets):
    for generated in sheets:
        for hint in generated.hints:
            assert all(len(generated.example.sheet.cells_in(area)) == 1 for area, _ in hint.spans)
            for area, _ in hint.captions:
                assert not any(map(area.overlaps, generated.example.ranges))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_statement_can_be_worked_out_and_balance_sheets_balance(language):
    balanced = 0
    for seed, template in product(range(8), load_templates(language, False)):
        author = Author.from_seed(seed).fork(seed, language)
        statement = Statement(author, Habits(1e6, 0), 2, {"y0": "2020", "y1": "2021", "y2": "2022"})
        statement.add(template.rules)
        amounts = {entry.text.lower(): entry.amounts for entry in statement.entries}
        assets = [amounts[text] for text in ("total assets", "资产总计") if text in amounts]
        if assets and re.search("liabilities|负债", statement.entries[-1].text.lower()):
            assert np.allclose(assets[0], statement.entries[-1].amounts)
            balanced += 1
    assert balanced


def test_a_fact_is_a_total_when_its_row_or_column_is(sheets):
    for generated in sheets:
        totals = (generated.example.total_rows == 1) | (generated.example.total_columns == 1)
        for fact in (fact for table in generated.tables for fact in table.facts):
            assert fact.is_total == totals[parse_ref(fact.ref)]


def test_the_lists_of_a_ruled_form_share_no_record():
    for seed in range(60):
        author = Author.from_seed(seed)
        _, (table,) = render(author, draw_ruled_form(author), "")
        rows = [{parse_ref(fact.ref)[0] for fact in record} for record in table.records]
        assert all(len(own) == 1 for own in rows), seed


def test_every_label_and_kind_of_table_occurs(sheets):
    examples = [generated.example for generated in sheets]
    for task, count in [
        ("zones", OUTSIDE + 1),
        ("header_types", len(HEADER_TYPES)),
        ("field_roles", len(FIELD_ROLES)),
    ]:
        seen = {label for example in examples for label in np.unique(getattr(example, task))}
        assert seen >= set(range(count))
    assert {example.kind for example in examples} >= set(TableKind)
    assert Counter(len(example.ranges) for example in examples).keys() >= {0, 1, 2, 3}


@pytest.mark.parametrize(
    "language",
    sorted({path.name[:2] for path in (files("cellsense.training.generator") / "words").iterdir()}),
)
def test_every_placeholder_names_a_phrase(language):
    words = load_lexicon(language)
    texts = [text for texts in words.phrases.values() for text in texts]
    texts += [text for entry in (*words.keys, *words.fields) for text in entry.members]
    given = {"name", "unit", "y", "yy", "nn", "next", "n", "s", "han"}
    assert set(re.findall(r"\{(\w+)\}", " ".join(texts))) - given <= words.phrases.keys()


def test_every_relation_occurs(sheets):
    hints = [hint for generated in sheets for hint in generated.hints]
    assert {kind for hint in hints for _, kind in hint.labels} == set(LabelKind)
    assert {way for hint in hints for _, way in hint.run_ons} == set(RunOn) - {RunOn.NONE}
    assert {kind for hint in hints for _, kind in hint.captions} == set(Caption) - {Caption.NONE}
    for relation in "parents", "spans", "totals", "summaries":
        assert sum(bool(getattr(hint, relation)) for hint in hints) > 10, relation


def test_a_plain_export_has_no_structure_but_its_header():
    for seed in range(80):
        author = Author.from_seed(seed).fork(seed, "en")
        _, (table,) = render(author, draw_export(author, author), "")
        hint = table.hint
        assert not (hint.parents or hint.spans or hint.totals or hint.summaries), seed
        assert {kind for _, kind in hint.labels} <= {LabelKind.MEASURE}, seed
