"""Put ``$ | (3.1 | )`` back together, as financial filings split it to align the digits."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints, indices
from cellsense.core.arrow import pick_strings, string_array, string_bytes
from cellsense.core.sheet import Kind, Sheet, Style
from cellsense.readers.builder import finish_sheet
from cellsense.values.marks import RAISED, as_shown

_CURRENCIES = {"$", "US$", "€", "£", "¥"}
_MARK = rf"[{RAISED},*†‡]+|\((?:\d\d?|[a-z])\)"
_OPENING = re.compile(r"(?:US\$|[$€£¥]) ?\(?")
_CLOSING = re.compile(rf"(?P<sign>\) ?%?|%\)?|) ?(?P<mark>(?:{_MARK}){{0,3}})")
_FIGURE = re.compile(rf"[$€£¥]? ?[-−(]?\s*[$€£¥]?[\d.][\d.,\s]*\)?[{RAISED}]*|[-–—]+")
_LONGEST = 12
_FIRST_SIGNS = {sign[0] for sign in (*_CURRENCIES, ")", "%")}
_IS_SIGN_BYTE = np.isin(np.arange(256), [sign.encode()[0] for sign in (*_CURRENCIES, ")")])


def _is_unclosed(figure: str) -> bool:
    return figure.count("(") > figure.count(")")


def _closing(sign: str) -> str:
    """Spell what follows a figure, with its footnote mark raised."""
    match = _CLOSING.fullmatch(sign)
    return match["sign"] + as_shown(f"0{match['mark']}", [(1, _LONGEST)])[1:] if match else ""


def join_sign_columns(
    areas: Ints, texts: list[str], body: slice, superscripts: dict[int, tuple[tuple[int, int], ...]]
) -> None:
    """Join the signs of a document's table. A column that holds nothing else then goes."""
    short = {text for text in map(str.lstrip, texts) if text[:1] in _FIRST_SIGNS}
    if short.isdisjoint(_CURRENCIES) and not any(map(_closing, short)):
        return
    cells = range(len(areas))[body]
    shown = [as_shown(text, superscripts.get(cell, ())).strip() for cell, text in enumerate(texts)]
    owners = {}
    for sign in (cell for cell in cells if 0 < len(shown[cell]) <= _LONGEST):
        owner = sign + 1 if _OPENING.fullmatch(shown[sign]) else sign - 1
        top, left, _, right = areas[sign].tolist()
        is_beside = right - left == 1 and owner in cells and areas[owner, 0] == top
        if (
            is_beside
            and (owner > sign or _closing(shown[sign]))
            and _FIGURE.fullmatch(shown[owner])
        ):
            owners[sign] = owner
    # A mark alone, such as (1), may be a figure: it counts only in a column of signs.
    columns = {int(areas[sign, 1]) for sign in owners if not re.match(_MARK, shown[sign])}
    for cell, (left, right) in zip(cells, areas[body, 1::2].tolist(), strict=True):
        if shown[cell] and cell not in owners and columns.issuperset(range(left, right)):
            columns.remove(left)
    for sign, owner in owners.items():
        if areas[sign, 1] in columns or (shown[sign][0] == ")" and _is_unclosed(shown[owner])):
            before, after = (shown[sign], "") if sign < owner else ("", _closing(shown[sign]))
            texts[owner] = shown[owner] = before + shown[owner] + after
            texts[sign] = ""
            superscripts.pop(owner, None)
    areas[body, 1::2] -= np.searchsorted(sorted(columns), areas[body, 1::2]).astype(np.int32)


def with_signs_joined(sheet: Sheet) -> Sheet:
    """Join the brackets and currency signs of a sheet. Figures keep their place and their size."""
    offsets, data = string_bytes(sheet.strings)
    short = indices(offsets[1:] - offsets[:-1] <= _LONGEST)
    short = short[
        _IS_SIGN_BYTE[data[offsets[short]]] & (data[offsets[short + 1] - 1] - ord("0") > 9)
    ]
    signs = {
        index: text.strip()
        for index, text in zip(short.tolist(), pick_strings(sheet.strings, short), strict=True)
        if text.strip() in _CURRENCIES or (text[0] == ")" and _closing(text.strip()))
    }
    if not signs:
        return sheet
    is_sign = np.isin(sheet.string_ids, list(signs))
    wide = sheet.merges[sheet.merges[:, 3] - sheet.merges[:, 1] > 1]
    spanning = {(top, left) for top, left in wide[:, :2].tolist()}
    others = indices(~is_sign & np.isin(sheet.columns, sheet.columns[is_sign]))
    places = zip(sheet.rows[others].tolist(), sheet.columns[others].tolist(), strict=True)
    taken = {column for row, column in places if (row, column) not in spanning}
    texts: dict[int, str] = {}
    styles, style_ids = dict[Style, int](), sheet.style_ids.copy()
    for cell in indices(is_sign).tolist():
        sign = signs[sheet.string_ids.item(cell)]
        owner = cell - 1 if sign[0] == ")" else cell + 1
        if not 0 <= owner < len(sheet) or sheet.rows[owner] != sheet.rows[cell]:
            continue
        string_id, is_alone = sheet.string_ids.item(owner), sheet.columns.item(cell) not in taken
        figure = texts.get(owner) or (
            sheet.strings[string_id].as_py().strip() if string_id >= 0 else ""
        )
        if string_id in sheet.superscripts:
            figure = as_shown(
                sheet.strings[string_id].as_py(), sheet.superscripts[string_id]
            ).strip()
        if owner < cell and _FIGURE.fullmatch(figure) and _is_unclosed(figure):
            texts[owner], texts[cell] = (
                figure + _closing(sign).replace("%", ""),
                "%" * ("%" in sign),
            )
        elif owner > cell and is_alone and _FIGURE.fullmatch(figure):
            texts[owner], texts[cell] = sign + figure, ""
        elif owner > cell and is_alone and sheet.kinds[owner] == Kind.NUMBER:
            style = sheet.styles[style_ids[owner]]
            style = replace(style, number_format=f'"{sign}"{style.number_format}')
            style_ids[owner] = styles.setdefault(style, len(sheet.styles) + len(styles))
            texts[cell] = ""
    string_ids = sheet.string_ids.copy()
    string_ids[list(texts)] = np.arange(len(texts)) + len(sheet.strings)
    strings = pa.concat_arrays([sheet.strings, string_array(texts.values())])
    return finish_sheet(
        replace(
            sheet,
            string_ids=string_ids,
            strings=strings,
            style_ids=style_ids,
            styles=(*sheet.styles, *styles),
        )
    )
