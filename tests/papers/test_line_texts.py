import numpy as np
import pytest

from cellsense.papers.line_texts import (
    FORMS,
    PAPER_MARKS,
    TypedTable,
    ait_texts,
    header_texts,
    original_texts,
)
from cellsense.papers.samples import COLUMNS, ROWS

DATA, COLUMN_ATTRIBUTE, ROW_ATTRIBUTE, COLUMN_INDEX, ROW_INDEX = range(5)
CHANGER = "On-Load Tap Changer of #1 Transformer"


def typed(cell_ids, *cells):
    texts, types = zip(*cells, strict=True)
    return TypedTable(np.array(cell_ids), texts, np.array(types))


# The parts of the paper's Figure 1 (b) and (d) that its section 4.2 quotes.
PLAYER = typed(
    [[0, 1], [2, 3], [4, 5]],
    ("Name", ROW_ATTRIBUTE),
    ("Tim Duncan", COLUMN_INDEX),
    ("Position", ROW_ATTRIBUTE),
    ("Center", DATA),
    ("Listed height", ROW_ATTRIBUTE),
    ("6 ft 11 in (2.11 m)", DATA),
)
DEVICE = typed(
    [[0, 1, 2, 2], [3, 4, 5, 6], [3, 4, 7, 8], [3, 4, 9, 10], [3, 4, 11, 12]],
    ("Device", COLUMN_ATTRIBUTE),
    ("Model", COLUMN_ATTRIBUTE),
    ("Major Parameter", COLUMN_ATTRIBUTE),
    (CHANGER, ROW_INDEX),
    ("M3", DATA),
    ("Tap number", ROW_ATTRIBUTE),
    ("37", DATA),
    ("Voltage regulation range", ROW_ATTRIBUTE),
    ("120±23 V", DATA),
    ("Current", ROW_ATTRIBUTE),
    ("700A", DATA),
    ("Insulation", ROW_ATTRIBUTE),
    ("624kV", DATA),
)
STACKED = typed(
    [[0, 1, 1], [0, 2, 3], [4, 5, 6]],
    ("Make", COLUMN_ATTRIBUTE),
    ("2025", COLUMN_ATTRIBUTE),
    ("Units", COLUMN_ATTRIBUTE),
    ("Share", COLUMN_ATTRIBUTE),
    ("Zip", ROW_INDEX),
    ("7", DATA),
    ("", DATA),
)


def test_the_original_text_takes_the_first_row_for_headers_as_in_the_paper():
    assert (
        original_texts(PLAYER, ROWS, PAPER_MARKS)[2]
        == "Name : Listed height | Tim Duncan : 6 ft 11 in (2.11 m)"
    )
    assert (
        original_texts(DEVICE, COLUMNS, PAPER_MARKS)[3]
        == "Major Parameter | 37 | 120±23 V | 700A | 624kV"
    )


def test_typed_headers_give_the_texts_of_the_paper():
    assert (
        header_texts(PLAYER, ROWS, PAPER_MARKS)[2]
        == "Listed height | Tim Duncan : 6 ft 11 in (2.11 m)"
    )
    assert header_texts(DEVICE, COLUMNS, PAPER_MARKS)[3].startswith(
        f"Major Parameter | {CHANGER} - Tap number : 37 | "
        f"{CHANGER} - Voltage regulation range : 120±23 V | "
    )


def test_a_run_of_headers_is_taken_whole_and_blank_cells_get_none():
    assert header_texts(STACKED, ROWS) == [
        "列属性：Make*2025",
        "列属性：Make*Units*Share",
        "Make：Zip*2025 Units：7",
    ]


def test_only_the_nearest_run_of_headers_is_taken():
    pairs = [("a", ROW_ATTRIBUTE), ("1", DATA), ("b", ROW_ATTRIBUTE), ("2", DATA)]
    assert header_texts(typed([[0, 1, 2, 3]], *pairs), COLUMNS)[1::2] == ["a：1", "b：2"]


def test_a_line_of_both_kinds_of_attribute_says_so():
    assert header_texts(DEVICE, COLUMNS)[2].startswith(
        "混合属性构成的列：Major Parameter*Tap number"
    )


def test_ait_flattens_stacked_headers():
    assert ait_texts(STACKED, ROWS)[2] == "Make：Zip*2025 Units：7*2025 Share："
    assert ait_texts(STACKED, COLUMNS)[1] == "2025 Units*7"


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("no-row-attribute", f"{CHANGER}：37"),
        ("no-attributes", f"{CHANGER}：37"),
        ("no-row-index", "Tap number：37"),
        ("no-indexes", "Tap number：37"),
        ("no-column-index", f"{CHANGER} Tap number：37"),
        ("no-headers", "37"),
    ],
)
def test_a_removed_header_no_longer_describes_cells(form, text):
    assert FORMS[form].write(DEVICE, COLUMNS)[3].split("*")[1] == text
