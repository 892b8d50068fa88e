from hypothesis import given
from hypothesis import strategies as st

from cellsense.core.names import unique_names


def test_repeats_are_numbered_without_taking_a_later_name():
    assert unique_names(["a", "A", "a 2", "a"]) == ["a", "A 3", "a 2", "a 4"]


@given(st.lists(st.text("aA 23", max_size=3)))
def test_names_come_out_distinct_whatever_their_case(names):
    assert len({name.casefold() for name in unique_names(names)}) == len(names)
