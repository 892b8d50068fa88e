from cellsense.text.compounds import split_compounds, split_members, split_status
from cellsense.text.dimensions import dimension_of


def test_a_grid_of_members_and_measures_is_split_whichever_comes_first():
    assert split_compounds(["Sales 2023", "Cost 2023", "Sales 2024", "Cost 2024"])["Cost 2024"] == (
        "2024",
        "Cost",
    )
    labels = [f"{town} {what}" for town in ("Oslo", "Pisa") for what in ("bed count", "staff")]
    assert split_compounds(labels)["Pisa bed count"] == ("Pisa", "bed count")


def test_names_that_only_share_a_unit_are_not_split():
    assert not split_compounds(["As (μg/g)", "Cd (ng/g)", "Cr (μg/g)", "Hg (ng/g)"])


def test_the_measure_that_all_members_repeat_is_taken_off_them():
    assert split_members(["Sales 2023", "Sales 2024"])["Sales 2024"] == ("2024", "Sales")
    assert not split_members(["2023", "2024 revised"])


def test_a_dimension_is_named_by_its_members():
    assert dimension_of(["Total", "Men", "Women"]) == "Sex"
    assert dimension_of(["Round 1", "Round 2"]) == "Round"
    assert dimension_of(["Figs", "Plums"]) is None


def test_a_numbered_group_keeps_its_word():
    labels = [f"Order {n} {field}" for n in (1, 2) for field in ("Quantity", "Price")]
    assert split_compounds(labels)["Order 2 Price"] == ("Order 2", "Price")


def test_a_status_is_split_off_a_period_only():
    assert split_status("2009 (revised)") == ("2009", "revised")
    assert split_status("Plan revised") == ("Plan revised", "")
