"""What tells the tables of a stack apart: file, sheet, title, and the lines above each."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from cellsense.core.names import unique_names
from cellsense.flatten.context import stated_fields
from cellsense.stacking.members import Member
from cellsense.text.cues import Cue, cues_of
from cellsense.text.headers import folded
from cellsense.text.periods import find_periods

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+|.", re.DOTALL)
_SAYS_NOTHING = re.compile(r"(?i)(?:sheet|table|表|工作表|<\w+>)?[\W\d]*")
_LONGEST_NAME = 60
_EDGES = " ,;:-–—_()[]（）：，."


def differences(members: Sequence[Member]) -> dict[str, list[str | None]]:
    """Give a column for each thing that differs, with one entry for each table."""
    found: dict[str, list[str | None]] = {
        "file": [member.file for member in members],
        "sheet": [member.table.sheet for member in members],
    }
    lines = [stated_fields(member.layout) for member in members]
    keys = {folded(key): key for fields in lines[::-1] for key in fields}
    by_key = [{folded(key): value for key, value in fields.items()} for fields in lines]
    for key, name in keys.items():
        if not cues_of(f"{name}:") & (Cue.NOTE | Cue.UNIT):
            found[f"{name} 2" if name in (*found, "title") else name] = [f.get(key) for f in by_key]
    titles = [_title(member, fields) for member, fields in zip(members, lines, strict=True)]
    changing = [part or None for part in split_titles(titles)[1]]
    if changing not in found.values():
        found["title"] = changing
    found = {name: column for name, column in found.items() if len(set(column)) > 1}
    if len(set(zip(*found.values(), strict=True))) < len(members) > 1:
        found["table"] = list(unique_names(member.table.name for member in members))
    return found


def name_of(members: Sequence[Member]) -> str:
    """Name a stack after what its tables have in common."""
    names = [member.table.name for member in members]
    if len(names) == 1:
        return names[0]
    titles = [next(iter(m.layout.values.labels(m.layout.title_cells)), "") for m in members]
    files = [PurePath(member.file).stem.replace("_", " ") for member in members]
    for texts in names, files, titles:
        common = split_titles(texts)[0]
        if 2 * len(common) >= min(map(len, texts)) and not _SAYS_NOTHING.fullmatch(common):
            return textwrap.shorten(common, _LONGEST_NAME, placeholder="") or common
    return names[0]


def split_titles(titles: Sequence[str]) -> tuple[str, list[str]]:
    """Give what titles have in common at their ends, and the part of each that changes."""
    words = [_words(title) for title in titles]
    before = _common_start(words)
    after = _common_start([own[len(before) :][::-1] for own in words])[::-1]
    parts = ["".join(own[len(before) : len(own) - len(after)]).strip(_EDGES) for own in words]
    return " ".join("".join(end).strip(_EDGES) for end in (before, after)).strip(), parts


def _common_start(lists: Sequence[list[str]]) -> list[str]:
    alike = takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))
    return [words[0] for words in alike]


def _words(text: str) -> list[str]:
    """Split a text into words and marks. A period is one word, so "May 2024" keeps its year."""
    words, position = [], 0
    for start, end, _ in find_periods(text):
        words += [*_WORD.findall(text, position, start), text[start:end]]
        position = end
    return words + _WORD.findall(text, position)


def _title(member: Member, fields: dict[str, str]) -> str:
    """Join the lines of a title, but for those that have a column of their own, or no word."""
    stated = {*fields.values(), *fields}
    lines = member.layout.values.labels(member.layout.title_cells)
    is_field = [re.split("[:：]", line, maxsplit=1)[0].strip() in stated for line in lines]
    return " ".join(
        line
        for line, skip in zip(lines, is_field, strict=True)
        if not skip and (not line.isdigit() or find_periods(line))
    )
