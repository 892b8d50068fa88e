"""Results cut to a size that a prompt can take."""

from collections.abc import Iterable

from cellsense.outputs.describe.wording import shortened

PAGE_CHARACTERS = 6000
LONGEST_TEXT = 300  # of a cell among others


def page_of(lines: Iterable[str], characters: int = PAGE_CHARACTERS) -> list[str]:
    """Take the first lines that fit. The very first is cut, if need be."""
    page: list[str] = []
    for line in lines:
        if page and len(line) > characters:
            break
        page.append(shortened(line, characters))
        characters -= len(line) + 1
    return page


def field(text: str, most: int = LONGEST_TEXT) -> str:
    """Write a text between the bars of a row."""
    return shortened(text.replace("\n", r"\n"), most).replace("|", r"\|")
