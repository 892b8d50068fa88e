"""Answers, and whether the product knows when it has none."""

from collections.abc import Mapping
from typing import Any

from cellsense.document import Document
from cellsense.evaluation.matching import letters, mentions, same_answer, same_answers
from cellsense.evaluation.results import Result
from cellsense.questions import Answer


def score_question(result: Result, question: Mapping[str, Any], document: Document | None) -> None:
    """Ask one question. A sure answer to one that has none counts against `accuracy_when_sure`."""
    has_answer = bool(question.get("cells") or question.get("values"))
    is_right = is_sure = False
    found: dict[str, object] = {}
    try:
        if document is not None:
            answer = document.ask(question["text"])
            is_sure, is_right = answer.is_sure, has_answer and _is_right(answer, question)
            refs = [cell.ref for cell in answer.cells]
            found = {"found": refs if "cells" in question else answer.values}
    except Exception as error:  # whatever the product raises, its answer is wrong
        found = {"raised": repr(error)}
    if has_answer:
        result.add("accuracy", is_right, group=question.get("group"))
        result.add("sure_share", is_sure)
    else:
        result.add("unanswerable_unsure", not is_sure)
    result.add("not_misled", is_right or not is_sure)
    if is_sure:
        result.add("accuracy_when_sure", is_right)
    result.note(**question, **found, is_right=is_right, is_sure=is_sure)


def _is_right(answer: Answer, question: Mapping[str, Any]) -> bool:
    if "cells" in question:
        return {cell.ref for cell in answer.cells} == set(question["cells"])
    if "labels" in question:
        return _has_each_group(answer, question)
    is_lookup = answer.operation == "lookup"
    shown = [cell.text for cell in answer.cells] if is_lookup else answer.values
    golds = [question["values"], *question.get("also", ())]
    return any(same_answers(side, gold) for side in (answer.values, shown) for gold in golds)


def _has_each_group(answer: Answer, question: Mapping[str, Any]) -> bool:
    """Say whether each gold value stands beside its label, and no other value is given."""
    groups = list(zip(answer.labels, answer.values, strict=False))
    return len(answer.values) == len(question["values"]) and all(
        any(
            same_answer(value, gold) and any(_names(name, label) for name in names)
            for names, value in groups
        )
        for label, gold in zip(question["labels"], question["values"], strict=True)
    )


def _names(name: str, label: object) -> bool:
    return mentions(name, str(label)) or (len(letters(name)) > 2 and mentions(label, name))
