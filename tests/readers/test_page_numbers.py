import pytest

from cellsense.errors import ReadError
from cellsense.readers.page_numbers import choose_pages, name_pages


@pytest.mark.parametrize(
    ("pages", "chosen"),
    [(None, [1, 2, 3, 4, 5]), (2, [2]), ([4, 1, 4], [1, 4]), ("1 - 2, 4-", [1, 2, 4, 5])],
)
def test_pages_are_chosen_in_order_and_once(pages, chosen):
    assert choose_pages(pages, 5) == chosen


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        (0, "no page 0"),
        ("7-", "no page 7"),
        (range(1, 10**12), "no page 6"),
        ("3-1", "not a page or a range"),
        ("two", "not a page or a range"),
        ([1.5], "not a page number"),
        ([], "no page was chosen"),
    ],
)
def test_pages_that_do_not_exist_are_refused(pages, cause):
    with pytest.raises(ReadError, match=cause):
        choose_pages(pages, 5)


def test_runs_of_pages_are_named_as_ranges():
    assert (name_pages([7]), name_pages([2, 3, 4, 9])) == ("page 7", "pages 2-4, 9")
