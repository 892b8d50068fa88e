"""Generates questions, with their programs, over any table whose structure is known."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from copy import copy

from cellsense.questions import words
from cellsense.questions.programs import Program, execute
from cellsense.questions.view import View
from cellsense.training.answers.header_questions import HeaderQuestions
from cellsense.training.answers.lessons import unanswerable
from cellsense.training.answers.record_questions import RecordQuestions
from cellsense.training.answers.speaker import Speaker
from cellsense.training.sources.imtqa import Language

_OTHER_LANGUAGE = 0.12  # the share of tables that are asked about in the language they are not in
_UNANSWERABLE = 0.06
_TITLED = 0.15  # the share of tables that are given a title, as the public sets have none
_TRIES = 6  # for each question wanted


def generate_questions(
    view: View, count: int, strangers: Sequence[str], rng: random.Random
) -> Iterator[tuple[str, View, list[Program]]]:
    """Write up to `count` questions. A few name one of `strangers`, and so have no answer."""
    labels = view.texts.labels
    is_chinese = any(map(words.is_han, "".join(labels)))
    language: Language = "zh" if is_chinese != (rng.random() < _OTHER_LANGUAGE) else "en"
    strangers = [text for text in rng.choices(strangers, k=40) if words.is_han(text) == is_chinese]
    speaker = Speaker(labels, language, rng)
    title = ""
    if strangers and rng.random() < _TITLED and not speaker.shares_a_word(strangers[0]):
        title = rng.choice((strangers[0], str(rng.randrange(2030, 2040)), speaker.write("company")))
        view = copy(view)
        view.title_stems = frozenset(map(words.stem, words.split(title)))
    by_header, by_record = HeaderQuestions(view, speaker), RecordQuestions(view, speaker)
    listed = 2.5 if by_record.is_list else 0.25
    kinds = {
        by_header.lookup: 26,
        by_header.two_lookups: 2 if view.layout.is_regular else 8,
        by_header.several: 12,
        by_header.whole_line: 5,
        by_header.rank: 11,
        by_header.compare: 9,
        by_header.share: 7,
        by_header.fall: 3,
        by_header.header_of_value: 2,
        by_header.parts: 6,
        by_record.select: 10 * listed,
        by_record.which: 6 * listed,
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
                yield speaker.finish(text, title), view, unanswerable() if is_spoilt else answers
