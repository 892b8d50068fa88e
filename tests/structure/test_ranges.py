from grids import sheet_of

from cellsense.core.cells import COLUMN_HEADER
from cellsense.core.ranges import Range
from cellsense.structure import Hint
from cellsense.structure.draft import Draft
from cellsense.structure.overrides import with_stated_roles
from cellsense.structure.ranges.continuations import continued
from cellsense.values import Values

HEAD = ["Shop", 2023, 2024, 2025]
BODY = [["Harbour", 41, 46, 52], ["Station", 27, 28, 33]]


def joined(rows, upper, lower, header_rows):
    sheet = sheet_of(rows)
    hints = Hint(Range.parse(upper), 1, 1), Hint(Range.parse(lower), header_rows, 1)
    drafts = (with_stated_roles(Draft.blank(sheet, hint.range), hint) for hint in hints)
    return continued(Values.guess(sheet), *drafts)


def test_a_block_with_no_header_continues_the_table_whose_columns_it_has():
    assert str(joined([HEAD, *BODY, [], ["Inland"], *BODY], "A1:D3", "A6:D7", 0).range) == "A1:D7"


def test_a_new_page_continues_a_table_but_another_caption_does_not():
    def page(title):
        return [[title], HEAD, *BODY, []]

    whole = joined(page("Sales") + page("Sales"), "A2:D4", "A7:D9", 1)
    assert whole.row_roles[4:6].tolist() == [COLUMN_HEADER] * 2
    assert joined(page("Sales") + page("Costs"), "A2:D4", "A7:D9", 1) is None
