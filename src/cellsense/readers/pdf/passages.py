"""Put the phrases of one cell or paragraph back together."""

import re
from itertools import pairwise
from typing import NamedTuple

from cellsense.core.cells import PageBox
from cellsense.readers.pdf.phrases import Phrases, Runs
from cellsense.readers.pdf.wording import CHINESE

_CHINESE = re.compile(f"[{CHINESE}]")
_BROKEN_WORD = re.compile(r"\w[-–/]$")
_AMOUNT = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_NO_SPACE = 0.08  # in ems


class Passage(NamedTuple):
    """The text of a cell or a paragraph."""

    text: str
    raised: Runs
    box: PageBox  # on the upright page
    start: float  # of its first line
    size: float
    bold: bool
    italic: bool


class Joiner:
    """Joins phrases of one page."""

    def __init__(self, phrases: Phrases) -> None:
        boxes = list(map(tuple, phrases.boxes.tolist()))
        looks = (
            each.tolist()
            for each in (phrases.boxes[:, 0], phrases.sizes, phrases.bold, phrases.italic)
        )
        self._passages = list(map(Passage, phrases.texts, phrases.raised, boxes, *looks))
        self._lines, self._is_turned = phrases.lines.tolist(), phrases.is_turned.tolist()
        self._is_detached = phrases.is_detached.tolist()

    def join(self, phrases: list[int]) -> Passage:
        """Join some phrases, given in any order."""
        if len(phrases) == 1:
            return self._passages[phrases[0]]
        if all(self._is_turned[phrase] for phrase in phrases):
            phrases = sorted(phrases)
        else:
            phrases = sorted(phrases, key=lambda p: (self._lines[p], self._passages[p].start))
        parts = [self._passages[phrase] for phrase in phrases]
        text, raised = parts[0].text, parts[0].raised
        for (before, part), phrase in zip(pairwise(parts), phrases[1:], strict=True):
            text += _between(before, part, is_detached=self._is_detached[phrase])
            raised += tuple((start + len(text), stop + len(text)) for start, stop in part.raised)
            text += part.text
        lefts, tops, rights, bottoms = zip(*(part.box for part in parts), strict=True)
        return parts[0]._replace(
            text=text,
            raised=raised,
            box=(min(lefts), min(tops), max(rights), max(bottoms)),
            bold=all(part.bold for part in parts),
            italic=all(part.italic for part in parts),
        )


def _between(before: Passage, after: Passage, *, is_detached: bool) -> str:
    """Give what stood between two phrases before they were set."""
    chinese = len(_CHINESE.findall(before.text[-1] + after.text[0]))
    if after.box[1] < before.box[3] - before.size / 2:
        touches = abs(after.box[0] - before.box[2]) < _NO_SPACE * after.size
        # Chinese is spread out to fill a line, and set a little apart from digits.
        return "" if touches or chinese == 2 or (chinese and is_detached) else " "
    if after.text[0] == "•":
        return "\n"
    # An amount that is too wide for its cell is broken anywhere.
    is_one_amount = len(before.text) > len(after.text) + 3 and _AMOUNT.fullmatch(
        before.text + after.text
    )
    return "" if chinese or is_one_amount or _BROKEN_WORD.search(before.text) else " "
