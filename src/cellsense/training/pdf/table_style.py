"""The house styles of tables."""

from dataclasses import dataclass, replace

from cellsense.training.pdf.canvas import Font
from cellsense.training.pdf.dice import Dice

WHITE = 255


@dataclass(frozen=True)
class TableStyle:
    """How a table is ruled, shaded, spaced and aligned. Lengths are in ems."""

    font: Font
    header_font: Font
    section_font: Font
    across: str  # the rules between rows: all, groups, header, totals or none
    down: str  # and between columns: all, groups, stub, header or none
    has_ends: bool  # rules above and below
    has_sides: bool
    rule_shade: int
    underlines_spanners: bool
    trim: float  # of a rule under one cell
    header_shade: int
    section_shade: int
    band_shades: tuple[int, int]
    column_shade: int
    shaded_column: int
    pad_x: float
    pad_y: float
    section_gap: float
    indent: float
    hang: float  # of a label's later lines
    numbers: str  # left, center or right
    number_inset: float  # the share of a column's spare room that lies right of its numbers
    headers: str  # or "same" as the column
    spanners: str
    stubs: str
    words: str
    header_level: float  # from 0 for the top of a cell to 1 for its bottom
    body_level: float
    tall_level: float
    has_leaders: bool
    turns_headers: bool
    has_even_columns: bool
    order: str  # in which the text is drawn: cells, lines, columns or groups


def choose_style(dice: Dice, font: Font, *, needs_grid: bool) -> TableStyle:
    """Make up a style for a table among text of the given font."""
    across, down = ("all", "all") if needs_grid else dice.pick(_RULES)
    is_ruled = across == "all"
    size = font.size * dice.pick({1: 3, 0.9: 3, 0.8: 2, 0.7: 1})
    leading = dice.uniform(1.05, 1.3) if dice.chance(0.93) or not is_ruled else 1.6
    font = font._replace(size=size, leading=leading)
    light = dice.randint(190, 245)
    bands = dice.pick(
        {(WHITE, WHITE): 14, (WHITE, light): 1.5, (light, WHITE): 1, (light, light): 1.5}
    )
    if bands[0] == bands[1] != WHITE and dice.chance(0.3):
        bands = (dice.randint(90, 200),) * 2
    is_painted = WHITE not in bands
    return TableStyle(
        font=font,
        header_font=font._replace(
            bold=dice.chance(0.6),
            italic=dice.chance(0.08),
            size=size * dice.pick({1: 8, 0.9: 1, 1.1: 1}),
        ),
        section_font=font._replace(bold=dice.chance(0.6), italic=dice.chance(0.2)),
        across=across,
        down=down,
        has_ends=dice.chance(0.1 if across in ("none", "totals") else 0.9),
        has_sides=dice.chance(0.8 if down == "all" else 0.15),
        rule_shade=WHITE if is_painted and dice.chance(0.7) else 0,
        underlines_spanners=across != "none" and dice.chance(0.85),
        trim=dice.uniform(0.2, 0.8) if down == "none" and dice.chance(0.65) else 0,
        header_shade=dice.randint(0, 235) if is_painted or dice.chance(0.3) else WHITE,
        section_shade=dice.randint(150, 235) if dice.chance(0.2) else WHITE,
        band_shades=bands,
        column_shade=dice.randint(120, 235) if dice.chance(0.12) else WHITE,
        shaded_column=dice.pick({0: 2, 1: 1, 2: 1}),
        pad_x=dice.scale(0.15, 0.8) if down == "all" else dice.scale(0.25, 1.2),
        pad_y=dice.pick({0: 2.5, dice.scale(0.04, 0.6): 7}) + 0.05 * is_ruled,
        section_gap=dice.uniform(0.3, 1.2) if not is_ruled and dice.chance(0.45) else 0,
        indent=dice.uniform(0.5, 1.8),
        hang=dice.uniform(0.4, 1.5) if dice.chance(0.1 if is_ruled else 0.5) else 0,
        numbers=dice.pick({"right": 6, "center": 3, "left": 1}),
        number_inset=dice.pick({0: 3, 0.5: 1.5, dice.random(): 0.5}),
        headers=dice.pick({"center": 5, "same": 4, "left": 1, "justify": 0.5 * is_ruled}),
        spanners=dice.pick({"center": 9, "left": 1 if is_ruled else 0.3}),
        stubs=dice.pick({"left": 14, "center": 1.3, "right": 0.4}),
        words=dice.pick({"left": 6, "center": 2, "justify": 1}),
        header_level=dice.pick({1: 4 if is_ruled else 8, 0.5: 3, 0: 3 if is_ruled else 1.5}),
        body_level=dice.pick({0: 5, 0.5: 3 if is_ruled else 1, 1: 2.5}),
        tall_level=dice.pick({0: 1, 0.5: 1}),
        has_leaders=not is_ruled and dice.chance(0.15),
        turns_headers=dice.chance(0.025),
        has_even_columns=dice.chance(0.4),
        order=dice.pick({"cells": 5.5, "lines": 3, "columns": 0.7, "groups": 0.8}),
    )


def sheet_style(dice: Dice, font: Font, *, needs_grid: bool) -> TableStyle:
    """Make up the style of a printed spreadsheet: tight, and often with no formatting at all."""
    style = choose_style(dice, font, needs_grid=needs_grid)
    if not needs_grid and dice.chance(0.5):
        header_font = style.header_font if dice.chance(0.4) else style.font
        style = replace(style, across="none", down="none", header_font=header_font)
        style = replace(style, has_ends=False, has_sides=False, underlines_spanners=False)
        if dice.chance(0.7):
            style = replace(
                style, header_shade=WHITE, band_shades=(WHITE, WHITE), column_shade=WHITE
            )
    return replace(
        style,
        pad_x=dice.uniform(0.07, 0.25),
        pad_y=dice.scale(0.02, 0.3),
        hang=0,
        numbers=dice.pick({"right": 7, "center": 1.5, "left": 1.5}),
        number_inset=0,
        headers=dice.pick({"left": 5, "center": 3, "same": 2}),
        words=dice.pick({"left": 5, "center": 1}),
        header_level=dice.pick({1: 5, 0.5: 3, 0: 1}),
        body_level=dice.pick({1: 5, 0.5: 2, 0: 2}),
        has_leaders=False,
        has_even_columns=dice.chance(0.6),
        order="cells",
    )


_RULES = {
    ("all", "all"): 30,
    ("all", "none"): 9,
    ("all", "groups"): 2,
    ("groups", "all"): 7,
    ("groups", "none"): 7,
    ("groups", "groups"): 2,
    ("header", "all"): 8,
    ("header", "none"): 20,
    ("header", "stub"): 2,
    ("header", "header"): 1.5,
    ("header", "groups"): 2,
    ("totals", "none"): 5,
    ("none", "none"): 7,
}
