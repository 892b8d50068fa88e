import math

import numpy as np
import pytest

from cellsense.core.ranges import Range
from cellsense.core.sheet import Style
from cellsense.papers.imtqa_features import imtqa_sample, number_cells
from cellsense.papers.tabularnet_features import tabularnet_sample
from cellsense.readers.builder import SheetBuilder
from cellsense.values import Values

HEADER = Style(bold=True, fill_color=0xFF0000, bottom_border=0x0000FF, indent=2)


@pytest.fixture(scope="module")
def values():
    builder = SheetBuilder("Sales")
    builder.add(0, 0, "Q1.", style=HEADER)
    builder.merge(Range(0, 0, 1, 3))
    builder.add(1, 0, 0.25, style=Style(number_format="0%"), formula="1/4")
    builder.add(1, 1, "$5")
    return Values.guess(builder.build())


@pytest.fixture(scope="module")
def sample(values):
    return tabularnet_sample(
        values, values.sheet.grid(Range(0, 0, 2, 3)), np.arange(2), np.arange(3)
    )


def test_imtqa_describes_text_and_place_in_24_numbers():
    features = imtqa_sample(np.array([[0, 0], [1, 2]]), [" 2019年合计：", "", "3.5"]).features
    assert features.tolist() == [
        [9, 4, 1, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1, 0, 1, *(0, 0, 3, 0, 0, 0, 1, 0, 1)],
        [0] * 15 + [1, 0, 2, 0, 0, 1, 0, 0, 0],
        [3, 1, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, *(1, 1, 2, 0, 0, 1, 0, 0, 0)],
    ]


def test_a_merged_cell_is_one_imtqa_cell_and_so_is_each_blank(values):
    cell_ids, texts = number_cells(values, values.sheet.grid(Range(0, 0, 2, 4)))
    assert np.array(texts)[cell_ids].tolist() == [["Q1."] * 3 + [""], ["25%", "$5", "", ""]]
    assert len(texts) == 6


def test_tabularnet_splits_a_merged_cell_and_gives_numbers_no_text(sample):
    assert sample.texts == ["Q1.", "Q1.", "Q1.", "", "", ""]
    assert sample.features[0, :-6].tolist() == sample.features[2, :-6].tolist()


def test_tabularnet_has_every_feature_of_its_table_4(sample):
    expected = [
        *(math.log(4), 0, 1 / 3, 0, 1),  # text
        *(0, 0, 0, 0, 1, 0),  # text format
        *(1, 0, 0, 1),  # fill
        *(0, 1, 0, 0),  # borders
        *(0, 0, 0, 0, 0, 0, 1, 1, *[0] * 8),  # their colours
        *(0, 0, 0, 1, 1, 1, 0),  # font
        *(2, 0, math.log(2), math.log(2)),  # indent, formula, height, width
        *np.log1p([0, 1, 1, 1]),  # coordinates
        *(1, math.exp(-1)),  # decayed row and column
    ]
    assert sample.features[1].tolist() == pytest.approx(expected)


def test_tabularnet_tells_percentages_currencies_blanks_and_formulas_apart(sample):
    assert sample.features[3:, 5:11].argmax(1).tolist() == [2, 3, 5]
    assert sample.features[3:, -9].tolist() == [1, 0, 0]
