import numpy as np

from cellsense.core.arrays import beside, distinct, is_new, or_zero, spanned


def test_distinct_agrees_with_numpy_and_keeps_the_shape():
    codes = np.array([[3, -1, 3], [7, 7, -1]])
    for ours, theirs in zip(distinct(codes), np.unique(codes, return_inverse=True), strict=True):
        assert ours.tolist() == theirs.tolist()


def test_runs_start_at_each_change_along_a_row():
    assert is_new(np.array([[1, 1, 2], [2, 3, 3]])).tolist() == [[1, 0, 1], [1, 1, 0]]
    assert is_new(np.array([], int)).tolist() == []


def test_spans_are_listed_with_their_runs():
    runs, members = spanned(np.array([5, 9, 0]), np.array([7, 9, 1]))
    assert (runs.tolist(), members.tolist()) == ([0, 0, 2], [5, 6, 0])


def test_a_vector_joins_a_matrix_as_a_column():
    assert beside(np.array([1, 2]), np.array([[3], [4]])).tolist() == [[1, 3], [2, 4]]


def test_what_is_no_finite_number_becomes_zero():
    assert or_zero(np.array([np.nan, np.inf, -2.5])).tolist() == [0, 0, -2.5]
