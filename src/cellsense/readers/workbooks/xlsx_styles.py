"""Reads the cell formats of an xlsx file. A faulty format is ignored: the values matter more."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from cellsense.core.sheet import Alignment, Style
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.draft import LazyStyles

_ALIGNMENTS: dict[str, Alignment] = {
    "left": "left",
    "center": "center",
    "distributed": "center",
    "right": "right",
    "centerContinuous": "across",
}
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)))
_SIDES = {"top": "top", "bottom": "bottom", "left": "left", "right": "right"}
_SIDES |= {"start": "left", "end": "right"}  # as strict OOXML has them
_NOTHING = Element("")


def theme_colors(theme: Element | None) -> list[int | None]:
    """List a theme's colours in the order by which formats refer to them."""
    scheme = _child(theme, ".//clrScheme")
    if scheme is _NOTHING:
        return [0xFFFFFF, 0]
    colors = [_child(scheme, f"{name}/*") for name in (*_THEME_ORDER, "hlink", "folHlink")]
    return [rgb(color.get("lastClr") or color.get("val")) for color in colors]


def read_styles(root: Element, theme: Sequence[int | None]) -> Sequence[Style]:
    """Give the style of each cell format, in the order by which cells refer to them."""
    palette = [rgb(color.get("rgb")) for color in root.iterfind("colors/indexedColors/*")]
    colors = _Colors(dict(enumerate(theme)), dict(enumerate((palette or excel.PALETTE)[:64])))
    formats = excel.NUMBER_FORMATS | {
        int(number(entry, "numFmtId")): entry.get("formatCode") or "General"
        for entry in root.iterfind("numFmts/numFmt")
    }
    readers = {
        "fontId": ("fonts", _font),
        "fillId": ("fills", _fill),
        "borderId": ("borders", _borders),
    }
    entries = {key: _listed(root, path) for key, (path, _) in readers.items()}

    @cache
    def part(key: str, index: int) -> dict[str, Any]:
        is_listed = 0 <= index < len(entries[key])
        return readers[key][1](entries[key][index], colors) if is_listed else {}

    def style(entry: Element) -> Style:
        alignment = _child(entry, "alignment")
        fields: dict[str, Any] = {}
        for key in readers:
            fields |= part(key, int(number(entry, key)))
        return Style(
            number_format=formats.get(int(number(entry, "numFmtId")), "General"),
            indent=int(number(alignment, "indent")),
            alignment=_ALIGNMENTS.get(alignment.get("horizontal", ""), "general"),
            **fields,
        )

    return LazyStyles(_listed(root, "cellXfs"), style)


class _Colors:
    def __init__(self, theme: dict[int, int | None], palette: dict[int, int | None]) -> None:
        self._tables = {"theme": theme, "indexed": palette}

    def of(self, color: Element) -> int | None:
        base = rgb(color.get("rgb"))
        for key, table in self._tables.items():
            if base is None and key in color.attrib:
                base = table.get(int(number(color, key)))
        return excel.tinted(base, number(color, "tint"))


def _font(font: Element, colors: _Colors) -> dict[str, Any]:
    def has(name: str) -> bool:
        flag = font.find(name)
        return flag is not None and flag.get("val") not in ("0", "false", "none")

    return {
        "bold": has("b"),
        "italic": has("i"),
        "underline": has("u"),
        "struck": has("strike"),
        "font_size": number(_child(font, "sz"), "val") or Style().font_size,
        "font_color": colors.of(_child(font, "color")) or None,
    }


def _fill(fill: Element, colors: _Colors) -> dict[str, Any]:
    pattern = _child(fill, "patternFill")
    if pattern.get("patternType", "none") != "none":
        return {"fill_color": colors.of(_child(pattern, "fgColor"))}
    return {"fill_color": colors.of(_child(fill, "gradientFill/stop/color"))}


def _borders(border: Element, colors: _Colors) -> dict[str, Any]:
    return {
        f"{_SIDES[side.tag]}_border": colors.of(_child(side, "color")) or 0
        for side in border
        if side.tag in _SIDES and side.get("style", "none") != "none"
    }


def _listed(root: Element, name: str) -> list[Element]:
    """List a table's entries; of one written in several versions, take the portable one."""
    return [
        _child(entry, "Fallback/*") if entry.tag == "AlternateContent" else entry
        for entry in _child(root, name)
    ]


def _child(parent: Element | None, path: str) -> Element:
    child = None if parent is None else parent.find(path)
    return _NOTHING if child is None else child


def number(element: Element, name: str) -> float:
    """Read an attribute that is a modest number, or else give 0."""
    text = element.get(name, "").strip()
    return float(text) if re.fullmatch(r"-?\d{0,9}\.?\d+([eE]-\d+)?", text[:30]) else 0.0


def rgb(text: str | None) -> int | None:
    """Read a colour written in hexadecimal, without its opacity."""
    return int(text[-6:], 16) if text and re.fullmatch(r"#?[0-9a-fA-F]{6,8}", text) else None
