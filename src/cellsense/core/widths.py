"""How wide a text is where every character has the same pitch."""

import unicodedata


def text_width(text: str) -> int:
    """Count the columns that a text takes in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
