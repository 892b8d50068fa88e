"""Asks the cell network, and holds each of its guesses to the words of the question."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.questions.accounting import CUES_OF, SOFT_CUES, is_wrong_type, spelled
from cellsense.questions.answer import Finding, Proof
from cellsense.questions.candidates import (
    CELLS_COMPARED,
    FEW,
    Candidate,
    Doubts,
    key_of,
    value_tags,
)
from cellsense.questions.frames.building import context_of
from cellsense.questions.frames.frame import Cells
from cellsense.questions.frames.pieces import second_stub
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.context import Context
from cellsense.questions.linking.link import Link, Linking, best_linkings, plain_phrases
from cellsense.questions.linking.parse import Parse
from cellsense.questions.model import CellPicker
from cellsense.questions.network.decoding import Guess
from cellsense.questions.network.evidence import Grounds, grounds
from cellsense.questions.network.features import Match
from cellsense.questions.network.index import Index, rank_tables
from cellsense.questions.network.programs import RANKINGS, Operation
from cellsense.questions.network.question import Question
from cellsense.questions.network.shortlist import Shortlister
from cellsense.questions.network.view import View
from cellsense.questions.network.words import senses
from cellsense.structure.layout import Layout
from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import is_han

_TABLES_READ, _LEAST_WEIGHT = 4, 0.01  # for one question
_GUESSES_KEPT, _LEAST_CHANCE = 3, 0.02  # for one table
_QUALIFIERS = frozenset(
    "男女净毛税新旧退一二三四五六七八九十月"
)  # characters that matter on their own
_HEADERS_READ, _CELLS_NAMED = 100, 3


class _Table:
    """What is kept of one table between questions."""

    def __init__(self, layout: Layout, file_name: str) -> None:
        self.layout, self.index, self._file_name = layout, Index(layout), file_name
        self.shortlisters = Shortlister(self.index, 0), Shortlister(self.index, 1)
        self.whole_view: View | None = None

    @cached_property
    def context(self) -> Context:
        layout = self.layout
        roles, grid = layout.roles[:_HEADERS_READ], layout.grid[:_HEADERS_READ]
        across, down = (
            layout.values.labels(grid[roles == role][:_HEADERS_READ])
            for role in (COLUMN_HEADER, ROW_HEADER)
        )
        return Context(context_of([layout], self._file_name), across[1:], across[:1] + down)

    @cached_property
    def second_stub(self) -> int | None:
        """The column at which a second table starts beside the first, if one does."""
        blocks = [block for block in self.layout.blocks if len(block.rows) and len(block.columns)]
        if len(blocks) == 2 and blocks[0].columns[-1] < max(blocks[1].stubs, default=-1):
            return int(blocks[0].columns[-1]) + 1
        return second_stub(self.layout, blocks[0]) if len(blocks) == 1 else None


class Guesser:
    """Gives the network's guesses over some tables."""

    def __init__(self, source: Cells, file_name: str, model: CellPicker) -> None:
        self._source, self._model = source, model
        self._tables = [_Table(layout, file_name) for layout in source.layouts]

    def candidates(self, parse: Parse, shaky: frozenset[int]) -> Iterator[Candidate]:
        """Read the likeliest tables. `shaky` are the places of words that were mended in doubt."""
        question = Question(parse.mended)
        weights = rank_tables([table.index for table in self._tables], question)
        read = [
            t
            for t in np.argsort(-weights, stable=True)[:_TABLES_READ]
            if weights[t] >= _LEAST_WEIGHT
        ]
        found = [self._guess(question, self._tables[table]) for table in read]
        support = weights[read] * [1.001 - unanswerable for _, _, unanswerable in found]
        for table, share, (match, guesses, unanswerable) in zip(
            read, support / support.sum(), found, strict=True
        ):
            guesses = guesses[:1] + [
                g for g in guesses[1:_GUESSES_KEPT] if g.probability > _LEAST_CHANCE
            ]
            layout, context = match.view.layout, self._tables[table].context
            phrases = [*plain_phrases(parse), *context.phrases(parse)]
            linking = best_linkings(parse, phrases)[0]
            asked = tuple(f"cue {cue}" for phrase in linking.phrases for cue in phrase.cues)
            is_content = np.array(
                [p.link is Link.NOTHING for p in linking.phrases for _ in range(p.start, p.end)]
            )
            about = {
                "unanswerable": unanswerable,
                "table share": float(share),
                "units": len(parse),
                "structure": layout.role_confidence,
                "form": not layout.is_regular,
            }
            for guess, ground in zip(
                guesses,
                grounds(match, parse, [g.result for g in guesses], self._tables[table].second_stub),
                strict=True,
            ):
                values, slots, compared = guess.result
                cells = layout.grid.flat[(compared if len(compared) else slots)[:CELLS_COMPARED]]
                yield Candidate(
                    key_of(values) if len(values) <= FEW else object(),
                    False,
                    _doubts(parse, linking, guess, ground, shaky, context.has_places),
                    asked,
                    (guess.public_name, *value_tags(values if len(values) <= FEW else [])),
                    about
                    | ground.measures
                    | {"words left": float((~ground.is_explained & is_content).sum())},
                    guess.public_name,
                    frozenset(self._source.number(table, cells).tolist()),
                    partial(_finding, layout, guess),
                    max(guess.probability * float(share), 1e-9),
                )

    def _guess(self, question: Question, table: _Table) -> tuple[Match, list[Guess], float]:
        rows, columns = shortlists = [lines.shortlist(question) for lines in table.shortlisters]
        view = table.whole_view or View(table.index.quantities, rows.lines, columns.lines)
        if rows.classes is None and columns.classes is None:
            table.whole_view = view
        match = Match(question, view)
        return match, *self._model.guesses(match, shortlists)


def _doubts(
    parse: Parse,
    linking: Linking,
    guess: Guess,
    ground: Grounds,
    shaky: frozenset[int],
    has_places: bool,
) -> Doubts:
    done = set(CUES_OF.get(guess.public_name, ()))
    values, cues = guess.result.values[:FEW], set[str]()
    if all(isinstance(value, int | float) and abs(value) <= 100 for value in values):
        done |= {"percent", "share"}
    dated = {at for start, end, _ in parse.periods for at in range(start, end)}
    unmatched, unused = set(shaky), set[int]()
    for phrase in linking.phrases:
        left = {at for at in range(phrase.start, phrase.end) if not ground.is_explained[at]}
        cues |= phrase.cues if left else set()
        is_places = guess.operation in RANKINGS and len(values) > 1  # the 3 of "top 3"
        if phrase.link is Link.CUE and dated.isdisjoint(left):
            is_label = parse.is_chinese and 2 * len(left) <= phrase.end - phrase.start
            unused |= left if not (is_label or _is_done(phrase.cues, done)) else set()
        elif phrase.link is Link.NOTHING or (
            phrase.link in (Link.NUMBER, Link.CUE) and not is_places
        ):
            unmatched |= {at for at in left if at in dated or not ground.is_present[at]}
            unused |= {
                at for at in left if ground.is_present[at] and not ground.is_one_record
            } - dated
    if parse.units[0] == "where" and not ground.is_explained[0] and has_places:
        unused.add(0)
    stray = _whole_words(parse, unmatched | unused, ground)
    missing = [run for run in stray if not unmatched.isdisjoint(run)]
    return Doubts(
        spelled(parse, chain(*missing)),
        spelled(parse, chain(*(run for run in stray if run not in missing))),
        is_wrong_type(parse, frozenset(cues), values),
    )


def _is_done(cues: frozenset[str], done: set[str]) -> bool:
    """Say whether a cue is carried out, or asks for nothing."""
    if cues & {*MONTHS_IN, "day"}:
        return "each" not in cues
    return not (cues.isdisjoint(done) and cues.isdisjoint(SOFT_CUES))


def _whole_words(parse: Parse, places: set[int], ground: Grounds) -> list[range]:
    """Widen stray Chinese characters to words. One that makes no word is only a turn of phrase."""
    found, under = [], load_concepts().under
    measures = [
        range(start, end) for start, end, names in parse.concepts if not names.isdisjoint(under)
    ]
    for at in sorted(places):
        found += [span for span in measures if at in span and not ground.is_explained[span].any()]
        pairs = [range(start, start + 2) for start in (at - 1, at) if 0 <= start < len(parse) - 1]
        if (
            not is_han(parse.units[at])
            or parse.units[at] in _QUALIFIERS
            or any(places.issuperset(pair) for pair in pairs)
        ):
            found.append(range(at, at + 1))
        else:
            unexplained = [pair for pair in pairs if not ground.is_explained[pair].any()]
            found += [
                pair
                for pair in unexplained
                if len(set(senses([parse.units[p] for p in pair]))) == 1
            ][:1]
    return found


def _finding(layout: Layout, guess: Guess) -> Finding:
    values, slots, compared = guess.result
    proof, is_lookup = Proof(layout, slots), guess.operation == Operation.LOOKUP
    names = [" > ".join(path) for path in proof.headers(_CELLS_NAMED)]
    if len(compared):
        names = [" > ".join(path) for path in Proof(layout, compared).headers(_CELLS_NAMED)]
    more = len(compared if len(compared) else slots) - len(names)
    listed = "; ".join(names) + f"; and {more:,} more" * (more > 0)
    reading = listed if is_lookup else f"{guess.public_name.replace('_', ' ')} of {listed}"
    is_fraction = all(isinstance(value, float) and abs(value) < 1 for value in values[:1])
    is_as_shown = is_lookup and len(values) in (1, len(slots))
    return Finding(
        values,
        guess.public_name,
        reading,
        (proof,),
        (Proof(layout, compared),),
        lambda: proof.headers()[: len(values)] if is_as_shown else [()] * len(values),
        proof.texts(min(len(values), FEW)) if is_as_shown else None,
        guess.operation in (Operation.PERCENT_CHANGE, Operation.PERCENT_FALL)
        or (guess.operation == Operation.RATIO and is_fraction),
    )
