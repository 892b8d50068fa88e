import pytest

from cellsense.core.ranges import Range
from cellsense.readers.workbooks.references import DefinedTable, moved, without_tables


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A1+$A1+A$1+$A$1", "B3+$A3+B$1+$A$1"),
        ("SUM(Z:Z,2:$3)", "SUM(AA:AA,4:$3)"),
        ("""LOG10(A1)&"A1"&'Q1 A1'!A1&FY24!A1""", """LOG10(B3)&"A1"&'Q1 A1'!B3&FY24!B3"""),
        ("SUM({1,2})*1E5*Sales[Q1]*rate_A1", "SUM({1,2})*1E5*Sales[Q1]*rate_A1"),
    ],
)
def test_only_relative_references_move(formula, expected):
    assert moved(formula, 2, 1) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM(Sales[Unit price])", "SUM('S'!C3:C5)"),
        ("[@Units]*sales[[#This Row],[Unit price]]", "'S'!B4*'S'!C4"),
        ("Sales[[#Totals],[Units]:[Unit price]]", "'S'!B6:C6"),
        ('Sales[Other]&"[Units]"', 'Sales[Other]&"[Units]"'),
    ],
)
def test_the_columns_of_a_table_become_addresses(formula, expected):
    table = DefinedTable("Sales", "S", Range.parse("B2:C6"), ["Units", "Unit price"], True, True)
    assert without_tables(formula, [table], "S", 3, 2) == expected
