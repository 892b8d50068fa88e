from grids import sheet_of

import cellsense
from cellsense.core.ranges import Range
from cellsense.flatten.checks import assess, signs
from cellsense.structure import Hint
from cellsense.structure.hints import LabelKind
from cellsense.structure.pipeline import stated_layouts


def layout_of(rows, **stated):
    sheet = sheet_of([["Shops"], *rows])
    hint = Hint(sheet.bounds._replace(top=1), 1, 1, is_complete=True, **stated)
    return stated_layouts(sheet, [hint])[0]


def said(rows, **stated):
    return {sign.name: sign.sentence for sign in signs(layout_of(rows, **stated))}


def test_labels_that_recur_are_named():
    rows = [["Item", "Sold"], ["Figs", 7], ["Plums", 4], ["Figs", 9]]
    assert said(rows)["repeated keys"].startswith("A5")
    assert "repeated keys" not in said(rows[:3])


def test_a_percentage_among_amounts_is_named():
    rows = [["Item", "North", "Share"], ["Figs", 70, "12%"], ["Plums", 40, "7%"]]
    members = ((Range.parse("B2:C2"), LabelKind.MEMBER),)
    assert said(rows, labels=members)["unlike formats"].startswith("B3 and C3")


def test_periods_left_wide_are_named():
    assert (
        "'2024'"
        in said([["Item", 2024, 2025], ["Figs", 7, 9], ["Plums", 4, 6]])["periods left wide"]
    )


def test_a_table_that_is_stated_whole_is_certain():
    assert assess(layout_of([["Item", "Sold"], ["Figs", 7], ["Figs", 9]])).confidence == 1


def test_only_a_doubtful_table_has_doubts():
    (clean,) = cellsense.read(b"name,city,age\nAda,York,36\nBo,Leeds,41\nCy,Bath,29").tables
    assert (clean.is_doubtful, clean.doubts) == (False, ())
    rows = [["Line", "A", "B", "A"], ["Figs", 7, "5%", 3], ["Other"], ["Figs", 4, 2, None]]
    rows += [["Other"], ["Rest"], ["Figs", 11, 2, 3], [None, 22, 9, "x"], ["All", 5, 1, 8]]
    (jumble,) = cellsense.from_grid(rows).tables
    assert jumble.is_doubtful
    assert jumble.doubts
