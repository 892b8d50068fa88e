import json

import pytest
from text_formats import merges, texts

from cellsense.errors import ReadError
from cellsense.readers.imtqa import read_imtqa


def read(matrix, cells):
    table = {"table_id": "Q3", "cell_ID_matrix": matrix, "chinese_cell_value_list": cells}
    return read_imtqa(json.dumps([table]).encode()).sheets[0]


def test_the_positions_of_an_id_are_merged():
    sheet = read([[0, 1, 1], [0, 2, 3]], ["项目", "金额", "1", "1"])
    assert (sheet.name, merges(sheet)) == ("Q3", ["A1:A2", "B1:C1"])
    assert texts(sheet) == {"A1": "项目", "B1": "金额", "B2": "1", "C2": "1"}


def test_an_id_that_is_no_rectangle_hides_no_cell():
    assert texts(read([[0, 0], [0, 1]], ["a", "b"])) == {"A1": "a", "A2": "a", "B2": "b"}


@pytest.mark.parametrize("matrix", [None, [0], [[1]], [[-1]], [["0"]]])
def test_a_matrix_that_is_not_of_ids_is_refused(matrix):
    with pytest.raises(ReadError, match="table 1"):
        read(matrix, ["a"])
