"""Generates questions, with their programs, over any table whose structure is known."""

from __future__ import annotations

import random
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from cellsense.core.cells import TableKind
from cellsense.questions.network.programs import Program, execute
from cellsense.questions.network.view import View
from cellsense.text import lexicon
from cellsense.training.answers.batches import unanswerable
from cellsense.training.answers.field_questions import FieldQuestions
from cellsense.training.answers.header_questions import HeaderQuestions
from cellsense.training.answers.phrasing import Speaker
from cellsense.training.answers.record_questions import RecordQuestions
from cellsense.training.sources.imtqa import Language

_OTHER_LANGUAGE = 0.08  # the share of tables that are asked about in the language they are not in
_UNANSWERABLE = 0.06
_TITLED = 0.15  # the share of tables that are given a title, as the public sets have none
_TRIES = 6  # for each question wanted


class Generated(NamedTuple):
    """A question, the programs that answer it, and the title that it takes the table to have."""

    text: str
    answers: list[Program]
    title: str = ""


class Background(NamedTuple):
    """What the other tables of a source lend to the questions on one."""

    strangers: Sequence[str]  # row headers, to ask for what a table does not have
    words: Container[str]  # which keep paraphrases to the language: the vectors are multilingual


def language_of(view: View) -> Language:
    """Tell a Chinese table from an English one."""
    return "zh" if any(map(lexicon.is_han, "".join(view.texts.labels))) else "en"


def generate_questions(
    view: View, count: int, background: Background, rng: random.Random
) -> Iterator[Generated]:
    """Write up to `count` questions. A few name a stranger, and so have no answer."""
    labels = view.texts.labels
    is_chinese = language_of(view) == "zh"
    language: Language = "zh" if is_chinese != (rng.random() < _OTHER_LANGUAGE) else "en"
    strangers = [
        t for t in rng.choices(background.strangers, k=40) if lexicon.is_han(t) == is_chinese
    ]
    speaker = Speaker(labels, language, background.words, rng)
    title = ""
    if strangers and rng.random() < _TITLED and not speaker.shares_a_word(strangers[0]):
        title = rng.choice((strangers[0], str(rng.randrange(2030, 2040)), speaker.write("company")))
    by_header, by_record = HeaderQuestions(view, speaker), RecordQuestions(view, speaker)
    listed = 2.5 if by_record.is_list else 0.25
    is_figures = view.layout.is_regular and view.layout.kind != TableKind.HORIZONTAL
    kinds = {
        by_header.lookup: 26,
        FieldQuestions(view, speaker).fields: 12 if is_figures else 60,
        by_header.two_lookups: 3 if view.layout.is_regular else 8,
        by_header.crossed: 5,
        by_header.elided: 22,
        by_header.several: 12,
        by_header.whole_line: 7,
        by_header.rank: 11,
        by_header.compare: 9,
        by_header.share: 7,
        by_header.fall: 3,
        by_header.header_of_value: 2,
        by_header.parts: 6,
        by_record.select: 10 * listed,
        by_record.which: 6 * listed,
        by_record.kinds: 1.2 * listed,
        by_record.at_end: 0.5 * listed,
        by_record.aggregate: 10 * listed,
        by_record.count_records: 6 * listed,
        by_record.count_values: 4 * listed,
        by_record.rank: 6 * listed,
    }
    for ask in rng.choices(list(kinds), list(kinds.values()), k=count * _TRIES):
        stranger = rng.choice(strangers or [""])
        is_spoilt = rng.random() < _UNANSWERABLE and not speaker.shares_a_word(stranger)
        speaker.stranger = stranger if is_spoilt else None
        if count and (asked := ask()):
            text, answers = asked
            answers = [p for p in answers if p.slots.size and execute(p, view.quantities)]
            if answers:
                count -= 1
                is_spoilt &= speaker.stranger is None
                answers = unanswerable() if is_spoilt else answers
                yield Generated(speaker.finish(text, title), answers, title)
