import numpy as np
import pyarrow as pa

from cellsense.core.arrow import (
    from_numpy,
    string_array,
    string_bytes,
    strings_from_bytes,
    take,
    to_numpy,
)


def test_a_slice_of_strings_survives_a_trip_through_its_bytes():
    strings = string_array(["a", "", "仓库", "b"])[1:3]
    assert strings_from_bytes(*string_bytes(strings)).to_pylist() == ["", "仓库"]


def test_slices_of_numbers_and_booleans_keep_their_offset():
    assert to_numpy(pa.array([1.5, 2.5, 3.5])[1:], np.float64).tolist() == [2.5, 3.5]
    assert to_numpy(pa.array([True] * 9 + [False])[8:], bool).tolist() == [True, False]


def test_invalid_entries_and_negative_positions_are_null():
    flags = from_numpy(np.array([True, False, True]), np.array([True, True, False]))
    assert flags.to_pylist() == [True, False, None]
    assert take(string_array("ab"), np.array([1, -1])).to_pylist() == ["b", None]
