"""The characters of symbol fonts, which a file stores as letters or as private codes."""

_PRIVATE = 0xF000  # Word adds this to a symbol's code
_SYMBOL = {
    0x22: "∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…",
    0xC4: "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊",
    0xE5: "∑",
}
_WINGDINGS = {
    0x4A: "☺😐☹",
    0x6C: "●❍■□□❑❒⬧⧫◆❖⬥☒",
    0x9F: "•▪○",
    0xA7: "▪☐",
    0xAB: "★",
    0xD8: "➢",
    0xDF: "←→↑↓",
    0xE7: "←→↑↓",
    0xFB: "✗✓☒☑",
}
_WINGDINGS_2 = {0x4F: "✗✓☒☑☒☒", 0x98: "●○", 0xA2: "■☐"}
_FONTS = {
    name: {
        base + start + offset: character
        for start, characters in runs.items()
        for offset, character in enumerate(characters)
        for base in (0, _PRIVATE)
    }
    | {_PRIVATE + 0x20: " "}
    for name, runs in {
        "symbol": _SYMBOL,
        "wingdings": _WINGDINGS,
        "wingdings 2": _WINGDINGS_2,
    }.items()
}


def symbol_font(family: str) -> str:
    """Give the name of a symbol font as `in_unicode` takes it, or the empty text for any other."""
    name = family.partition(",")[0].strip(" '\"").lower()
    return name if name in _FONTS else ""


def in_unicode(text: str, font: str) -> str:
    """Give what a text shows in a symbol font. An unknown symbol keeps its code."""
    return text.translate(_FONTS[font]) if font else text
