"""What xlsx, xlsb and xls share: built-in number formats, colours, codes and units."""

import colorsys

from cellsense.core.sheet import Alignment

LAST_ROW, LAST_COLUMN = 1_048_575, 16_383
POINTS_PER_CHARACTER = 5.25  # a column's width is in digits of the default font: 7 pixels each

# Formats that Excel shows by the user's locale are given in ISO order, which nobody misreads.
_DATE = "yyyy-mm-dd"
NUMBER_FORMATS = {
    0: "General",
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    **dict.fromkeys((5, 6, 37, 38), "#,##0_);(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40), "#,##0.00_);(#,##0.00)"),
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: _DATE,
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: f"{_DATE} h:mm",
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    30: _DATE,
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"时"mm"分"',
    33: 'h"时"mm"分"ss"秒"',
    # Dates in Japanese and Korean Excel, but times of day in Chinese.
    **dict.fromkeys((34, 55), '[>=1]yyyy"年"m"月";h"时"mm"分"'),
    **dict.fromkeys((35, 56), '[>=1]m"月"d"日";h"时"mm"分"ss"秒"'),
    **dict.fromkeys((41, 42), '_(* #,##0_);_(* (#,##0);_(* "-"_);_(@_)'),
    **dict.fromkeys((43, 44), '_(* #,##0.00_);_(* (#,##0.00);_(* "-"??_);_(@_)'),
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    49: "@",
}
_THAI = {59: 1, 60: 2, 61: 3, 62: 4, 67: 9, 68: 10, 69: 12, 70: 13, 71: 14, 72: 15, 73: 16, 74: 17}
_THAI |= {75: 20, 76: 21, 77: 22, 78: 45, 79: 46, 80: 47, 81: 14}
NUMBER_FORMATS |= {thai: NUMBER_FORMATS[usual] for thai, usual in _THAI.items()}

_PALETTE_TEXT = """
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF 000000 FFFFFF FF0000 00FF00 0000FF
    FFFF00 FF00FF 00FFFF 800000 008000 000080 808000 800080 008080 C0C0C0 808080 9999FF 993366
    FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080
    0000FF 00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99 3366FF 33CCCC 99CC00 FFCC00
    FF9900 FF6600 666699 969696 003366 339966 003300 333300 993300 993366 333399 333333
"""
PALETTE = tuple(int(color, 16) for color in _PALETTE_TEXT.split())

# By the code that the binary formats store.
BOLD_WEIGHT, SUPERSCRIPT = 600, 1
ALIGNMENTS: dict[int, Alignment] = {1: "left", 2: "center", 3: "right", 6: "across", 7: "center"}
ERRORS = {
    0x00: "#NULL!",
    0x07: "#DIV/0!",
    0x0F: "#VALUE!",
    0x17: "#REF!",
    0x1D: "#NAME?",
    0x24: "#NUM!",
    0x2A: "#N/A",
    0x2B: "#GETTING_DATA",
}
NEWER_FUNCTIONS = {  # than xls, with the count of arguments where that is fixed
    480: ("IFERROR", 2),
    481: ("COUNTIFS", 0),
    482: ("SUMIFS", 0),
    483: ("AVERAGEIF", 0),
    484: ("AVERAGEIFS", 0),
}


def tinted(color: int | None, tint: float) -> int | None:
    """Lighten a colour by a tint up to 1, or darken it by one down to -1."""
    if color is None or not 0 < abs(tint) <= 1:
        return color
    hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in color.to_bytes(3)))
    light += tint * (light if tint < 0 else 1 - light)
    parts = colorsys.hls_to_rgb(hue, light, saturation)
    return int.from_bytes(bytes(round(part * 255) for part in parts))
