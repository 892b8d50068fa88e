import pytest

from cellsense.questions.network import words
from cellsense.text import lexicon


def stems(text):
    return [words.stem(unit) for unit in lexicon.split(text)]


def test_units_are_words_numbers_and_chinese_characters():
    assert lexicon.split("Q1收入: $1,200.50 (Net)") == [
        "q",
        "1",
        "收",
        "入",
        "$",
        "1,200.50",
        "net",
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1,200.50", "1200.5"),
        ("１００", "100.0"),
        ("companies", "Company"),
        ("women", "Female"),
        ("三月", "3月"),
        ("Québec", "quebec"),
        ("September", "Sep"),
    ],
)
def test_spellings_of_one_thing_share_their_stems(one, other):
    assert stems(one) == stems(other)


@pytest.mark.parametrize(("one", "other"), [("100", "10"), ("0", "0.5"), ("men", "women")])
def test_different_things_keep_different_stems(one, other):
    assert stems(one) != stems(other)


def test_a_chinese_character_takes_the_sense_of_its_word():
    assert words.senses(lexicon.split("公司的金额")) == ["公司", "公司", "的", "金额", "金额"]
