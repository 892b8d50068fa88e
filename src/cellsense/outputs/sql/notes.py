"""Notes on a query's result: the totals that it misses, and the rows that it lacks."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from cellsense.core.names import identifier
from cellsense.flatten.counting import is_repeat
from cellsense.flatten.flat import IS_TOTAL, Flat
from cellsense.outputs.sql.relations import Relation, Source, View
from cellsense.outputs.sql.words import Words

_SUMS = {"sum", "fsum", "kahan_sum", "sumkahan", "list_sum"}
_MOST_CELLS, _MOST_TOTALS = 5, 3


def notes_on(relation: Relation, words: Words) -> Iterator[str]:
    """Give the notes that bear on the columns and labels which a query mentions."""
    source, view = relation
    measures = [name for name in relation.flat.measures if name.casefold() in words.names]
    is_summed = bool(words.calls & _SUMS)
    if view is View.COUNTED:
        yield from _labels_left_out(source, words)
        for name in measures:
            if is_summed and name in source.counted.unmet:
                yield unmet_totals(source, name)
        if spanning := [name for name in measures if name in source.counted.once]:
            yield _amounts_that_stand_once(source, spanning)
    elif is_summed and IS_TOTAL not in words.names and _overlaps(relation, measures):
        yield (
            f"{source.alias}{view} has rows that overlap, such as totals and their parts, so a sum "
            f"may count a value twice; the rows of {source.alias} do not"
        )


def unmet_totals(source: Source, name: str) -> str:
    """Say which totals of a measure the sheet states otherwise."""
    values, unmet = source.layout.values, source.counted.unmet[name]
    # The grand total is the one that a sum will be held against.
    largest = sorted(unmet, key=lambda cell: -abs(values.numbers[cell]))[:_MOST_TOTALS]
    totals = [
        f"{values.numbers[cell]:.12g} in {values.sheet.ref(cell)}, "
        + ("with no parts found" if math.isnan(unmet[cell]) else f"for parts of {unmet[cell]:.12g}")
        for cell in largest
    ]
    return (
        f"a sum of {identifier(name)} adds the parts that are shown, and the sheet states another "
        f"total: {_some(totals, len(unmet), '; ')}. Totals are in {source.alias}_all"
    )


def _amounts_that_stand_once(source: Source, names: list[str]) -> str:
    """Say which amounts of some measures span several rows."""
    cells = np.concatenate([source.counted.once[name] for name in names])
    measures = " or ".join(map(identifier, names))
    refs = list(map(source.layout.sheet.ref, cells[:_MOST_CELLS].tolist()))
    return (
        f"an amount of {measures} that spans several rows stands in the first, and is null "
        f"in the rest ({_some(refs, len(cells), ', ')}); {source.alias}_wide has it in each"
    )


def _some(texts: Sequence[str], count: int, separator: str) -> str:
    return separator.join([*texts, *[f"and {count - len(texts):,} more"] * (count > len(texts))])


def _labels_left_out(source: Source, words: Words) -> Iterator[str]:
    """Name the labels that a query asks for, and that only rows which do not count have."""
    labels = chain(*source.labels_left_out.values()) if words.texts else ()
    asked = (label for label in labels if isinstance(label, str) and _is_asked(label, words))
    for label in islice(dict.fromkeys(asked), _MOST_TOTALS):
        yield (
            f'{label!r} overlaps other rows, as a total or an "of which" row does, so it is not '
            f"in {source.alias}; look it up in {source.alias}_all"
        )


def _is_asked(label: str, words: Words) -> bool:
    label = label.casefold()
    patterns = (text.strip("%") for text in words.texts if "%" in text)
    return label in words.texts or any(part and part in label for part in patterns)


def _overlaps(relation: Relation, measures: list[str]) -> bool:
    flat: Flat = relation.flat
    if relation.view is View.ALL:
        return not relation.source.counted.is_counted.all()
    return any(np.any(flat.set_aside[name] | is_repeat(flat.sources[name])) for name in measures)
