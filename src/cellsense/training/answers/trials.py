"""Asks questions whose answers are known, and keeps every candidate with whether it is right."""

from __future__ import annotations

import json
import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cellsense.core.atomic import staged
from cellsense.core.sheet import Workbook
from cellsense.document import Document, from_grid
from cellsense.errors import CellsenseError
from cellsense.evaluation.matching import same_answers
from cellsense.questions.answer import Finding
from cellsense.questions.answerer import Answerer
from cellsense.questions.candidates import FEW, Candidate
from cellsense.questions.model import CellPicker
from cellsense.questions.network.words import checksum
from cellsense.questions.ranker import is_beyond_doubt, is_settled
from cellsense.structure import analyse_table, load_model
from cellsense.training.answers.sets import SOURCES, Gold, load_questions
from cellsense.training.answers.workbooks import load_workbooks
from cellsense.training.sources.imtqa import Split

_SHORT = 16  # rows of a ledger, few enough that the network is asked too
# One in so many tables of each train split is planned on. Every second of IM-TQA's is turned.
_TRAINING_STEPS = {"imtqa": 4, "hitab": 3, "wtq": 6, "tatqa": 1}
HELD_OUT = 4  # one in so many of HCT-QA's tables is never trained on


class Trial(NamedTuple):
    """One question's candidates."""

    source: str
    table: int  # questions on one table stay in one fold
    gold: Gold
    plans: list[Candidate]
    guesses: list[Candidate]  # none where the network was trained on the question
    right: set[Candidate]
    suits_the_network: bool

    def candidates(self) -> list[Candidate]:
        """Give those that `Answerer.ask` would weigh, once the plans are ranked."""
        if self.suits_the_network and is_beyond_doubt(self.guesses):
            return self.guesses
        return self.plans if is_settled(self.plans) else self.plans + self.guesses


def is_held_out(table_id: str) -> bool:
    """Say whether one of HCT-QA's tables is kept for scoring."""
    return checksum(table_id) % HELD_OUT == 0


def collect(network: CellPicker, data: Path, hctqa: Path, work: Path) -> Iterator[Trial]:
    """Try the questions that the network has not seen, and plans alone on some that it has.

    Each set's trials are kept in `work`, and read back from there by a later run.
    """
    sets = {
        "office": try_out("office", load_workbooks(), network),
        "office-short": try_out("office", load_workbooks(most_rows=_SHORT), network),
        "hctqa": try_out("hctqa", load_hctqa(hctqa), network),
        **{name: try_out(name, load_public(name, data, "dev"), network) for name in SOURCES},
        **{
            f"{name}-train": try_out(
                f"{name}-train", load_public(name, data, "train", step), network, guesses=False
            )
            for name, step in _TRAINING_STEPS.items()
        },
    }
    for name, trials in sets.items():
        path = work / f"trials-{name}.pickle"
        if not path.exists():
            with staged(work) as stage:
                (stage / path.name).write_bytes(pickle.dumps(list(trials)))
        yield from pickle.loads(path.read_bytes())


def load_hctqa(path: Path) -> Iterator[tuple[Document, list[Gold]]]:
    """Read the tables that are not held out, from a file in the format of the suites."""
    for item in map(json.loads, path.read_bytes().splitlines()):
        if not is_held_out(item["id"]):
            golds = [Gold(asked["text"], tuple(asked["values"])) for asked in item["questions"]]
            yield from_grid(item["rows"], item["merges"]), golds


def load_public(
    source: str, data: Path, split: Split, step: int = 1
) -> Iterator[tuple[Document, list[Gold]]]:
    """Read every `step`th table of a public set, with its predicted structure."""
    for table in islice(load_questions(source, data, split), 0, None, step):
        if table.questions and len(table.sheet.cells_in(table.area)):
            layout = analyse_table(table.sheet, table.area, load_model())
            golds = [
                Gold(
                    posed.text,
                    tuple(
                        text.rstrip("%") + "%" if posed.is_percent else text
                        for text in posed.answers
                    ),
                )
                if posed.answers
                else Gold(posed.text, refs=frozenset(layout.cell(*at).ref for at in posed.cells))
                for posed in table.questions
            ]
            yield Document("", Workbook((table.sheet,)), [layout]), golds


def try_out(
    source: str,
    tables: Iterable[tuple[Document, list[Gold]]],
    network: CellPicker,
    guesses: bool = True,
) -> Iterator[Trial]:
    """Gather and judge the candidates of each question."""
    for document, golds in tables:
        if not document.tables:
            continue
        # A translation has the same shape, and so has another table made from the same template.
        shape = document.tables[0].layout.grid.shape
        number = checksum(document.name if source == "office" else str(shape))
        answerer = Answerer(
            [t.layout for t in document.tables], model=network, file_name=document.name
        )
        for gold in golds:
            try:
                parsed = answerer.parse(gold.text)
            except CellsenseError:
                continue
            plans, guessed = answerer.plans(*parsed), answerer.guesses(*parsed) if guesses else []
            verdicts: dict[object, bool] = {}
            right = set()
            for candidate in plans + guessed if gold.has_answer else ():
                key = candidate if gold.refs else candidate.key
                if key not in verdicts:
                    may_fit = (
                        "size large" not in candidate.tags or len(gold.values or gold.refs) > FEW
                    )
                    verdicts[key] = may_fit and is_right(candidate.find(), gold)
                right.update([candidate] * verdicts[key])
            for candidate in plans + guessed:
                del candidate.find  # which holds on to the whole table
            yield Trial(source, number, gold, plans, guessed, right, answerer.suits_the_network)


def is_right(finding: Finding, gold: Gold) -> bool:
    """Compare the cells where the gold answer gives cells, and otherwise the values."""
    if gold.refs:
        return {cell.ref for proof in finding.proofs for cell in proof.cells(FEW)} == gold.refs
    return same_answers(finding.values, gold.values) or same_answers(
        finding.texts or (), gold.values
    )
