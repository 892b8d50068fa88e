from itertools import combinations

from cellsense.core.cells import FieldRole
from cellsense.training.labels import load_field_roles

SOURCES = {"aggrecol", "hitab", "imtqa", "saus", "statsheets", "tablesense", "tatqa", "wtq"}


def test_each_cell_has_one_role_and_lies_in_the_labelled_area():
    for key, (area, roles) in load_field_roles().items():
        ranges = [labelled for labelled, _ in roles]
        assert not any(a.overlaps(b) for a, b in combinations(ranges, 2)), key
        for top, left, bottom, right in ranges:
            assert area.holds(top, left) and area.holds(bottom - 1, right - 1), key


def test_every_source_shows_every_role():
    seen = {}
    for (source, _), (_, roles) in load_field_roles().items():
        seen.setdefault(source, set()).update(role for _, role in roles)
    assert seen.keys() == SOURCES
    assert all(roles == set(FieldRole) - {FieldRole.OTHER} for roles in seen.values())
