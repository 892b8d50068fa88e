"""Write Word's equations on one line (ECMA-376, part 1, 22.1), so that ½ is not 12."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

_OPENINGS = {"den": "/", "sup": "^", "sub": "_"}
_OPERATORS = {"rad": "√", "nary": "∫"}


def equation_texts(element: Element) -> Iterator[str]:
    """Give the pieces of an equation's text, in order."""
    if element.tag == "t":
        yield element.text or ""
        return
    if element.tag == "d":
        opening, between, closing = (
            _character(element, f"dPr/{name}Chr", usual)
            for name, usual in (("beg", "("), ("sep", "|"), ("end", ")"))
        )
        for index, part in enumerate(element.iterfind("e")):
            yield between if index else opening
            yield from equation_texts(part)
        yield closing
        return
    if element.tag in _OPERATORS:
        yield _character(element, "naryPr/chr", _OPERATORS[element.tag])
    if element.tag == "f":
        yield " "  # after the whole part of a mixed number
    for child in element:
        pieces = [] if child.tag == "del" else list(equation_texts(child))
        text = "".join(pieces)
        if text and child.tag in _OPENINGS:
            yield _OPENINGS[child.tag]
        is_part = child.tag in (*_OPENINGS, "num", "deg") or element.tag in (
            *_OPERATORS,
            "mr",
            "eqArr",
        )
        is_bracketed = is_part and text and (not text.isalnum() or child.tag in ("deg", "e"))
        yield from ["(", *pieces, ")"] if is_bracketed else pieces


def _character(element: Element, path: str, usual: str) -> str:
    found = element.find(path)
    return usual if found is None else found.get("val", usual)
