"""What the columns of a cross table stand for."""

from collections.abc import Callable

from cellsense.core.cells import AGGREGATION, INDEX, INDEX_NAME, VALUE_NAME
from cellsense.structure.hints import LabelKind
from cellsense.training.generator.author import Author
from cellsense.training.generator.headings import (
    Heading,
    Level,
    categories,
    cross,
    index_set,
    leaves,
    measure_heading,
    measures,
    seasons,
    total_of,
    with_total,
    years,
)


def _spanned(author: Author, level: Level, probability: float) -> list[Heading]:
    """Perhaps put the name of a level over it, with its total inside or beside."""
    if not author.chance(probability):
        return with_total(author, level, 0.4)
    if author.chance(0.4):
        spanner = measure_heading(author, with_unit=author.chance(0.4))
    else:
        spanner = Heading(level.name, INDEX_NAME)
    if author.chance(0.5):
        spanner.children = with_total(author, level, 0.5)
        return [spanner]
    spanner.children = level.headings
    if not level.summable or author.chance(0.4):
        return [spanner]
    total = total_of(author, level.headings, name=level.name.lower())
    total.measure = spanner.measure
    return [total, spanner] if author.chance(0.5) else [spanner, total]


def _index(author: Author) -> list[Heading]:
    count = author.size(2, 10) if author.chance(0.93) else author.between(11, 26)
    return _spanned(author, index_set(author, count, time=0.6), 0.3)


def _measures(author: Author) -> list[Heading]:
    headings = measures(author, author.size(1, 8)).headings
    if author.chance(0.12):
        return [Heading(index_set(author, 2, time=0.9).headings[0].text, children=headings)]
    return headings


def _index_over_measures(author: Author) -> list[Heading]:
    outer = with_total(author, index_set(author, author.size(2, 5), time=0.55), 0.35)
    return cross(outer, measures(author, author.size(2, 4)).headings)


def _measures_over_index(author: Author) -> list[Heading]:
    inner = with_total(author, index_set(author, author.size(2, 5), time=0.6), 0.4)
    return cross(measures(author, author.size(2, 3)).headings, inner)


def _index_over_index(author: Author) -> list[Heading]:
    if author.chance(0.25):
        outer, inner = years(author, author.size(2, 3)), seasons(author, author.pick((4, 4, 2, 6)))
    else:
        outer, inner = index_set(author, author.size(2, 4)), categories(author, author.size(2, 4))
        if author.chance(0.3):
            outer, inner = inner, outer
    headings = cross(with_total(author, outer, 0.3), with_total(author, inner, 0.45))
    return [Heading(outer.name, INDEX_NAME, headings)] if author.chance(0.15) else headings


def _versions(author: Author) -> list[Heading]:
    """Planned beside actual, and perhaps their difference."""
    texts = author.say("version_set").split("~")
    headings = [Heading(text, kind=LabelKind.MEASURE) for text in texts]
    if author.chance(0.6):
        headings.append(
            Heading(author.say("difference"), AGGREGATION, parts=headings[:1], less=headings[1])
        )
    if author.chance(0.3):
        headings.append(measure_heading(author, author.pick(("share", "change"))))
    if author.chance(0.5):
        return cross(index_set(author, author.size(2, 4), time=0.8).headings, headings)
    return headings


def _three_levels(author: Author) -> list[Heading]:
    last = measures(author, 2) if author.chance(0.6) else categories(author, 2)
    inner = cross(with_total(author, categories(author, author.size(2, 3)), 0.25), last.headings)
    return cross(index_set(author, author.size(1, 3), time=0.7).headings, inner)


def _years_beside_measures(author: Author) -> list[Heading]:
    """TabularNet's Figure 1: a year heads an unnamed amount, and owns the share beside it."""
    amount = measure_heading(author, author.pick(("count", "money"))).measure
    beside = measure_heading(author, author.choose(share=4, change=1))
    headings = []
    for year in years(author, author.size(2, 4)).headings:
        year.measure = amount
        headings += [year, Heading(beside.text, VALUE_NAME, measure=beside.measure, owner=year)]
    if beside.measure and beside.measure.kind == "share" and author.chance(0.6):
        headings.append(measure_heading(author, "change"))
    if author.chance(0.5):
        return [Heading(author.say("period_span"), VALUE_NAME, headings)]
    return headings


def _of_which(author: Author) -> list[Heading]:
    whole = measure_heading(author, author.pick(("count", "money")))
    parts = categories(author, author.size(2, 4)).headings
    if author.chance(0.5):
        whole.parts, whole.total = parts[:], 1
        if author.chance(0.6):
            whole.text, whole.role = author.say("total", name=""), AGGREGATION
    else:
        for part in parts:
            part.parts, part.factor = [whole], author.random.uniform(0.05, 0.2)
    text = author.say("of_which") if author.chance(0.75) else ""
    return [whole, Heading(text, INDEX_NAME, parts, measure=whole.measure)]


def _breakdown(author: Author) -> Level:
    name, *members = author.cells("breakdown")
    return Level(name, list(map(Heading, members)))


def _breakdowns(author: Author) -> list[Heading]:
    """One whole, beside its parts by sex, by age and so on."""
    levels = [
        _breakdown(author) if author.chance(0.6) else categories(author, author.between(2, 4))
        for _ in range(author.between(1, 3))
    ]
    headings = [Heading(name, INDEX_NAME, members) for name, members, _ in levels]
    return [total_of(author, headings[:1], name="")] * author.chance(0.8) + headings


def _census(author: Author) -> list[Heading]:
    """Classifications within each other, each with its total."""
    headings: list[Heading] = []
    for depth in range(author.pick((2, 2, 2, 3))):
        level = (
            _breakdown(author)
            if depth == 0 or author.chance(0.4)
            else categories(author, author.between(2, 4))
        )
        members = level.headings[: 4 - depth]
        if author.chance(0.65):
            total = total_of(author, members, "total" if depth else "breakdown_total", name="")
            members = [total, *members] if author.chance(0.65) else [*members, total]
        headings = cross(members, headings) if headings else members
        if depth and len(leaves(headings)) > 9:
            break
    return [Heading(level.name, INDEX_NAME, headings)] if author.chance(0.25) else headings


def _compound(author: Author, headings: list[Heading]) -> list[Heading]:
    """Write two levels, of members and of measures, in one row."""
    pattern, paths = author.pick(author.words.phrases["compound"]), leaves(headings)
    is_grid = all(len(heading.children) > 1 for heading in headings) and len(headings) > 1
    for outer, leaf in paths:
        member, measure = (leaf, outer) if outer.role == VALUE_NAME else (outer, leaf)
        leaf.text = pattern.format(s=member.text, name=measure.text)
        leaf.measure, leaf.total = measure.measure, member.total
        leaf.role, leaf.kind = INDEX, LabelKind.COMPOUND if is_grid else LabelKind.MEMBER
    return [leaf for _, leaf in paths]


def _one_measure(author: Author) -> list[Heading]:
    """Periods that each repeat the name of the one measure."""
    heading = measure_heading(author)
    heading.children = index_set(author, author.size(2, 7), time=0.85).headings
    return _compound(author, [heading])


def _group(author: Author) -> list[Heading]:
    kind = author.choose(single=4, spanned=4, measures=2, of_which=1.5)
    if kind == "single":
        return [measure_heading(author, with_unit=author.chance(0.3))]
    if kind == "spanned":
        return _spanned(author, index_set(author, author.size(2, 4)), 1)
    if kind == "of_which":
        return _of_which(author)
    return cross([measure_heading(author)], measures(author, 2).headings)


def _ragged(author: Author) -> list[Heading]:
    headings = [heading for _ in range(author.size(2, 4)) for heading in _group(author)]
    if author.chance(0.12):
        return [Heading(years(author, 1).headings[0].text, children=headings)]
    return headings


_PLANS: dict[str, Callable[[Author], list[Heading]]] = {
    "index": _index,
    "measures": _measures,
    "index_over_measures": _index_over_measures,
    "measures_over_index": _measures_over_index,
    "index_over_index": _index_over_index,
    "versions": _versions,
    "three_levels": _three_levels,
    "years_beside_measures": _years_beside_measures,
    "ragged": _ragged,
    "breakdowns": _breakdowns,
    "census": _census,
    "one_measure": _one_measure,
}


def plan_columns(author: Author, *, with_measures: bool) -> tuple[str, list[Heading]]:
    """Draw the headings of the columns, and name the plan. Measures may be left to the rows."""
    plan = author.choose(
        index=30,
        index_over_index=9,
        versions=4,
        breakdowns=5,
        census=8,
        one_measure=2.5 * with_measures,
        measures=21 * with_measures,
        index_over_measures=13 * with_measures,
        measures_over_index=8 * with_measures,
        three_levels=4 * with_measures,
        years_beside_measures=4 * with_measures,
        ragged=13 * with_measures,
    )
    headings = _PLANS[plan](author)
    if plan in ("index_over_measures", "measures_over_index") and author.chance(0.15):
        plan, headings = "compound", _compound(author, headings)
    elif plan in ("index", "index_over_measures") and author.chance(0.16):
        headings.append(measure_heading(author, "change"))
    elif plan == "index" and author.chance(0.08):
        parts = [path[-1] for path in leaves(headings) if not path[-1].total]
        headings.append(
            Heading(author.say("average"), AGGREGATION, parts=parts, factor=1 / len(parts))
        )
        headings[-1].is_summary = True
    elif plan == "index" and len(leaves(headings)) == len(headings) == 2 and author.chance(0.3):
        first, last = (path[-1] for path in leaves(headings))
        headings.append(Heading(author.say("difference"), AGGREGATION, parts=[last], less=first))
    _add_words(author, plan, headings)
    return plan, headings


def _add_words(author: Author, plan: str, headings: list[Heading]) -> None:
    """Perhaps add columns that hold no numbers: remarks, an attribute of each row, or flags."""
    way = author.choose(none=86, remarks=5, attribute=6, flags=6 * (plan == "index"))
    if way == "remarks":
        headings.append(Heading(author.say("remarks_name"), VALUE_NAME, remarks="sparse_remark"))
    elif way == "attribute":
        name, key = author.say("attribute").split("~")
        headings.insert(author.pick((0, 0, len(headings))), Heading(name, VALUE_NAME, remarks=key))
    elif way == "flags" and not any(heading.children for heading in headings):
        name = author.say("flags_name").strip("_")
        flags = [Heading(name, VALUE_NAME, owner=heading, remarks="flag") for heading in headings]
        headings[:] = [heading for pair in zip(headings, flags, strict=True) for heading in pair]
