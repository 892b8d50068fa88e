"""Habits that change how headings are worded, but not what they stand for."""

import re
import string
from collections.abc import Callable, Sequence

from cellsense.core.cells import Value
from cellsense.structure.hints import LabelKind
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas
from cellsense.training.generator.headings import Heading, walk

_ALPHABETS = (
    "абцдефгхийклмнопярстувшжыз",
    "αβψδεφγηιξκλμνοπϊρστθωςχυζ",
    "ابجدهفغحيخكلمنوپقرستعظصشىز",
)


def _words(text: str) -> list[str]:
    return re.findall(r"[\w%]+", text) or [text]


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "snake": lambda text: "_".join(_words(text)).lower(),
    "constant": lambda text: "_".join(_words(text)).upper(),
    "camel": lambda text: "".join(word[:1].upper() + word[1:] for word in _words(text)),
    "spaced": lambda text: "  ".join(text) if len(text) == 2 and text.isalpha() else text,
}


def reword(author: Author, headings: Sequence[Heading], *, technical: bool = False) -> None:
    """Perhaps respell headings, or add footnote marks. `technical` allows a database's names."""
    if author.ideographic:
        way = author.choose(keep=88, spaced=12)
    else:
        names = 6 * technical
        way = author.choose(keep=88, upper=6, lower=3, snake=names, constant=names / 2, camel=names)
    marked = author.chance(0.1)
    marks: dict[str, str] = {}
    for *_, heading in walk(headings):
        if way in _SPELLINGS:
            heading.text = _SPELLINGS[way](heading.text)
        if marked and heading.text and not heading.text[-1].isdigit():
            mark = author.pick(author.words.phrases["mark"]) if author.chance(0.2) else ""
            heading.text += marks.setdefault(heading.text, mark.replace("_", " "))


def wrap(author: Author, headings: list[Heading]) -> None:
    """Break the longer headings over several rows, as if typed on a typewriter."""
    by_word = not author.ideographic and author.chance(0.4)
    for at, heading in enumerate(headings):
        if heading.children:
            wrap(author, heading.children)
        breaks = (
            int(author.chance(0.25)) if heading.children else 3 if by_word else author.size(1, 2)
        )
        for _ in range(breaks):
            text = headings[at].text
            upper, lower = text.rpartition(" ")[::2] if by_word else halves(author, text)
            if upper:
                headings[at].text = lower
                headings[at] = Heading(upper, heading.role, [headings[at]], kind=headings[at].kind)
                if heading.measure and re.fullmatch(r"[(（\[].*[)）\]]", lower):
                    headings[at].children[0].kind = LabelKind.UNIT


def halves(author: Author, text: str) -> tuple[str, str]:
    """Break a text between words; the first half is empty if it has no such place."""
    if author.ideographic:
        cut = max(text.find("（"), text.find("("))
        if cut <= 0:
            cut = 2 * (len(text) > 3 and text.isalpha())
        return text[:cut], text[cut:]
    words = text.split(" ")
    cut = author.between(1, len(words) - 1) if len(words) > 1 else 0
    return " ".join(words[:cut]), " ".join(words[cut:])


def translation(author: Author, heading: Heading) -> str:
    """Give English words to stand beside a heading, as in a yearbook; they need not match."""
    english = author.fork(sum(map(ord, heading.text)), "en")
    if heading.measure:
        return english.say(f"measure_{heading.measure.kind}")
    return english.say("total", name="") if heading.total else english.say("label")


def translate(author: Author, headings: list[Heading], *, stacked: bool) -> None:
    """Add English to the headings, in the same cell or in a row of its own."""
    for at, heading in enumerate(headings):
        translate(author, heading.children, stacked=stacked)
        if not heading.text or any(map(str.isdigit, heading.text)):
            continue
        english = translation(author, heading)
        if stacked and not heading.children:
            headings[at] = Heading(heading.text, heading.role, [heading], kind=heading.kind)
            heading.text = english
        else:
            heading.text += f"\n{english}"


def transliterate(author: Author, page: Canvas) -> None:
    """Write a page in another alphabet, so that only its shape and numbers can be read."""
    letters = author.pick(_ALPHABETS)
    table = str.maketrans(string.ascii_letters, letters + letters.upper())

    def respell(value: Value) -> Value:
        return value.translate(table) if isinstance(value, str) else value

    for piece in page.pieces.values():
        piece.written = respell(piece.written)
        piece.meanings = tuple(
            meaning._replace(
                value=respell(meaning.value),
                row_path=tuple(text.translate(table) for text in meaning.row_path),
                column_path=tuple(text.translate(table) for text in meaning.column_path),
            )
            for meaning in piece.meanings
        )
