import pytest

from cellsense.text.units import as_unit, unit_in


@pytest.mark.parametrize(
    ("text", "unit", "scale"),
    [
        ("Unit: tonnes", "tonnes", 1),
        ("Units: crates", "crates", 1),
        ("Table 2. Harvest by region (thousand tonnes), 2024", "thousand tonnes", 1e3),
        (
            "[Estimates are shown in millions of dollars and are rounded]",
            "millions of dollars",
            1e6,
        ),
        ("(in thousands, except per share data)", "thousands, except per share data", 1e3),
        ("Tax by type, current prices ($m)", "$m", 1e6),
        ("Exports, £ billion", "£ billion", 1e9),
        ("Revenue $'000", "$'000", 1e3),
        ("Homes (Thousands of Units. Detail may not add up)", "Thousands of Units", 1e3),
        ("Spending (2023) (10 000 yuan)", "10 000 yuan", 1e4),
        ("Depth (m)", "m", 1),
        ("Price (€/kg)", "€/kg", 1),
        ("Share %", "%", 1),
        ("编制单位：某某有限公司　单位：万元", "万元", 1e4),
        ("总产值（万亿元）", "万亿元", 1e12),
        ("用电量(千瓦时)", "千瓦时", 1),
        ("重量（千克）", "千克", 1),
    ],
)
def test_a_stated_unit_is_found(text, unit, scale):
    assert unit_in(text)[:2] == (unit, scale)


def test_other_words_are_no_unit():
    texts = "Sales in 2024|Hours|Staff in Malta|Table 3 (2012)|Rate per 1,000 Inhabitants|Units"
    texts += "|Sales (p)|Crime, 10000|Firms with over $5 million|Mill Road|Euro area"
    texts += "|单位：市第一人民医院"
    assert [text for text in texts.split("|") if unit_in(text)] == []


def test_spellings_of_one_unit_agree():
    assert as_unit("($ million)").key == as_unit("Millions of $").key != as_unit("$ billion").key
    assert as_unit("$/kg").key != as_unit("$").key
