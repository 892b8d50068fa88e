"""The mixture of sources that the structure network trains on."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import (
    AGGREGATION,
    DATA,
    FIELD_ROLES,
    INDEX,
    INDEX_NAME,
    NOTE,
    OUTSIDE,
    ROW_HEADER,
    TITLE,
    VALUE_NAME,
    FieldRole,
)
from cellsense.structure.pipeline import stated_layouts
from cellsense.structure.relations.decisions import DIMENSION, LABEL_KINDS, MEMBER, PLAIN, UNIT
from cellsense.text.cues import Cue
from cellsense.training.corrected import as_example
from cellsense.training.example import NOT_TITLE, STUB_OR_DATA, UNKNOWN, Example, is_held_out
from cellsense.training.generator import FIRST_TRAINING_SEED, generate
from cellsense.training.labels import load_field_roles
from cellsense.training.sources import lists, sheets, tables
from cellsense.training.sources.labelled import WORKBOOKS, StatedSheet, labelled_sheets
from cellsense.training.sources.sketches import sketched_sheets
from cellsense.training.structure import augment
from cellsense.training.structure.samples import Sample, make_sample
from cellsense.values import Values

LOADERS: dict[str, Callable[[Path], Iterator[Example]]] = {
    "imtqa": tables.imtqa_examples,
    "hitab": tables.hitab_examples,
    "wtq": tables.wtq_examples,
    "tatqa": tables.tatqa_examples,
    "statsheets": sheets.statsheets_examples,
    "tablesense": sheets.tablesense_examples,
    "saus": sheets.saus_examples,
    "aggrecol": sheets.aggrecol_examples,
}
SOURCES = tuple(dict.fromkeys([*LOADERS, *WORKBOOKS, "plain"]))
# How often each is drawn. "labelled" are the tables with model-labelled field roles, and "together"
# is several tables on one sheet.
FIRST_SHARES = {
    "imtqa": 19,
    "hitab": 3,
    "wtq": 4,
    "tatqa": 1.5,
    "statsheets": 5,
    "tablesense": 2,
    "saus": 1.5,
    "aggrecol": 0.5,
    "labelled": 7,
    "plain": 5,
    "together": 3,
    "generated": 35,
}
# Then come the real sheets that were model-labelled whole, and the sketches.
LAST_SHARES = FIRST_SHARES | {"generated": 15, "stated": 32, "sketched": 22}
_BARE_SHARE = {"imtqa": 0.75, "hitab": 0.4, "wtq": 0.4, "tatqa": 0.5}
_ROLE_OF_KIND = np.full(len(LABEL_KINDS), UNKNOWN, np.int8)
_ROLE_OF_KIND[[MEMBER, DIMENSION, UNIT]] = INDEX, INDEX_NAME, VALUE_NAME
_DIFFERENCE = re.compile(r"\+?[A-Z]+(\d+)-[A-Z]+\1")  # of two cells in a row
_LIMITS = ((12, 7), (16, 8), (20, 9), (24, 12), (40, 14))


def with_field_roles(examples: list[Example]) -> list[Example]:
    """Give the examples that have model-labelled field roles, with those roles."""
    known, labelled = load_field_roles(), []
    for example in examples:
        if labels := known.get((example.source, example.name)):
            roles = np.full(augment.shape_of(example), UNKNOWN, np.int8)
            for (top, left, bottom, right), role in [(labels.area, FieldRole.OTHER), *labels.roles]:
                roles[top:bottom, left:right] = FIELD_ROLES.index(role)
            for top, left, bottom, right in example.sheet.merges_in(labels.area).tolist():
                roles[top:bottom, left:right] = roles[top, left]
            labelled.append(replace(example, field_roles=roles))
    return labelled


@dataclass(frozen=True)
class Corpus:
    """Labelled sheets by source, and real titles and notes to put around bare tables."""

    examples: dict[str, list[Example]]
    captions: dict[int, list[str]]
    shares: Mapping[str, float]

    @classmethod
    def of(cls, examples: list[Example]) -> "Corpus":
        """Sort examples by source, leaving out those held out."""
        examples = [example for example in examples if not is_held_out(example)]
        by_source = {name: [e for e in examples if e.source == name] for name in LOADERS}
        by_source["plain"] = [example for example in examples if example.source == "plain"]
        by_source["labelled"] = with_field_roles(examples)
        generated = [generate(FIRST_TRAINING_SEED + seed).example for seed in range(600)]
        captioned = by_source["statsheets"] + by_source["saus"] + generated
        captions = {zone: _texts(captioned, zone) for zone in (TITLE, NOTE)}
        return cls(by_source, captions, FIRST_SHARES)

    @classmethod
    def load(cls, data: Path) -> "Corpus":
        """Read the sources of the first stage from their folders under `data`."""
        examples = [example for load in LOADERS.values() for example in load(data)]
        rng = random.Random(0)
        plain = (lists.as_list(*found, rng) for found in lists.plain_lists(data) for _ in range(2))
        return cls.of(examples + [_example("plain", stated) for stated in plain if stated.hints])

    def completed(self, data: Path) -> "Corpus":
        """Add the sources of the last stage."""
        stated = [_example("stated", each) for each in labelled_sheets(data, "train", WORKBOOKS)]
        sketched = [_example("sketched", each) for each in sketched_sheets("train", copies=2)]
        examples = self.examples | {"stated": stated, "sketched": sketched}
        return replace(self, examples=examples, shares=LAST_SHARES)

    def draw(self, rng: random.Random) -> Sample:
        """Draw a sheet, vary it, and compute its features."""
        (source,) = rng.choices(list(self.shares), list(self.shares.values()))
        if source == "together":
            return make_sample(self._together(rng))
        if source == "generated":
            example = generate(rng.randrange(FIRST_TRAINING_SEED, 1 << 40)).example
        else:
            example = self._varied(source, rng.choice(_LIMITS), rng)
        if example.ranges and rng.random() < _BARE_SHARE.get(example.source, 0.12):
            return make_sample(example, rng.choice(example.ranges))
        if example.source in _BARE_SHARE and _has_banner(example):
            return make_sample(example, example.ranges[0] if example.ranges else None)
        if source not in ("generated", "plain") and rng.random() < 0.4 / (
            1 + (source not in FIRST_SHARES)
        ):
            example = augment.respace(example, rng)
        if example.source in _BARE_SHARE:
            example = augment.caption(example, self.captions, rng)
        return make_sample(example) if len(example.sheet) else self.draw(rng)

    def _varied(self, source: str, limits: tuple[int, int], rng: random.Random) -> Example:
        example = rng.choice(self.examples[source])
        if example.source not in _BARE_SHARE:
            limits = limits[0] + 14, limits[1] + 1
        if source != "imtqa" or rng.random() < 0.3:
            example = augment.shorten(example, limits, rng)
        return (
            augment.unmerge(example)
            if rng.random() < (0.1 if source == "imtqa" else 0.3)
            else example
        )

    def _together(self, rng: random.Random) -> Example:
        parts: list[Example] = []
        sources = (*_BARE_SHARE, "statsheets", "stated", "stated", "stated", "sketched")
        source = rng.choice([name for name in sources if name in self.shares])
        while len(parts) < 2 + (rng.random() < 0.3):
            part = self._varied(source, (9, 6), rng)
            if part.ranges and not _has_banner(part):
                part = augment.shorten(augment.crop(part, part.ranges[0]), (12, 7), rng)
                parts.append(augment.caption(part, self.captions, rng))
        return augment.join(parts, int(rng.random() < 0.3), [rng.choice((1, 1, 2)) for _ in parts])


def _example(source: str, stated: StatedSheet) -> Example:
    """Restate a sheet's hints by cell, leaving open what they do not settle."""
    example = as_example(stated.name, stated.sheet, stated_layouts(stated.sheet, stated.hints))
    if source != "plain":
        example = replace(example, field_roles=_implied_field_roles(example))
    assert example.zones is not None
    zones = np.where(example.zones == OUTSIDE, NOT_TITLE, example.zones).astype(np.int8)
    if source == "plain":  # which of a list's first columns are its key
        keys = zones[1:, :3]
        keys[(keys == DATA) | (keys == ROW_HEADER)] = STUB_OR_DATA
    return replace(example, source=source, zones=zones, layouts=())


def _implied_field_roles(example: Example) -> Ints:
    """Give headers those of TabularNet's roles that follow from their labels and the formulas."""
    sheet, roles = example.sheet, np.full(augment.shape_of(example), UNKNOWN, np.int8)
    for layout in example.layouts:
        own = roles[layout.range.top :, layout.range.left :]
        for lines, decisions in layout.decided if layout.is_regular else ():
            found = np.full(lines.labels.shape, UNKNOWN, np.int8)
            is_derived = decisions.totals != PLAIN
            if lines.axis:
                found = _ROLE_OF_KIND[decisions.kinds]
                formulas = (
                    sheet.formulas.get(c, "") for c in lines.body.max(1, initial=-1).tolist()
                )
                is_derived |= np.array([bool(_DIFFERENCE.fullmatch(text)) for text in formulas])
            else:  # a parent that sums its children is still one of an index set
                is_derived &= lines.cues & Cue.TOTAL_WORD > 0
            found[is_derived, lines.last_level[is_derived]] = AGGREGATION
            own[layout.slots(lines.labels[lines.is_written])] = found[lines.is_written]
    return roles


def _has_banner(example: Example) -> bool:
    """Say whether a bare table opens with one lone cell, which on a sheet would be its title."""
    return bool((example.sheet.rows == 0).sum() == 1 and example.sheet.columns[0] == 0)


def _texts(examples: list[Example], zone: int) -> list[str]:
    texts = set()
    for example in examples:
        if example.zones is not None:
            cells = np.flatnonzero(example.zones[example.sheet.rows, example.sheet.columns] == zone)
            texts.update(Values.guess(example.sheet).texts(cells[:4]))
    return sorted(texts)
