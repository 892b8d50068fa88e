from datetime import date

import pytest

from cellsense.text.periods import (
    Grain,
    Period,
    find_periods,
    fiscal_start_in,
    parse_period,
    parse_periods,
)

DATED = {
    "year 2023-01-01 2023-12-31": "2023|2023年|２０２３|二〇二三年|CY2023|2023年度|Year 2023",
    "quarter 2023-01-01 2023-03-31": "2023 Q1|2023Q1|Q1 2023|Q1-23|1Q23|Q1'23|2023-Q1|2023:I"
    "|First quarter of 2023|1st Qtr 2023|Jan-Mar 2023|January to March 2023|2023年1-3月|T1 2023"
    "|March quarter 2023|Three months ended March 31, 2023|2023 Jan-Mar|2023年一季度|1Q 2023",
    "quarter 2024-07-01 2024-09-30": "2024年第三季度|2024年3季度",
    "quarter 2023-11-01 2024-01-31": "Nov-Jan 2024|Nov 2023 – Jan 2024",
    "month 2024-01-01 2024-01-31": "Jan-24|Jan 24|2024M01|2024-01|01/2024|January 2024|Jan. 2024"
    "|2024 JAN|2024年1月|2024年一月份|24年1月|janvier 2024|2024.01|JAN\xa02024|Jan2024|2024 M01",
    "month 2024-02-01 2024-02-29": "Feb-24",
    "month 1998-09-01 1998-09-30": "Sept-98",
    "half 2022-01-01 2022-06-30": "H1 2022|2022H1|1H22|2022年上半年|first half of 2022|2022-S1",
    "day 2024-03-15 2024-03-15": "2024-03-15|15 March 2024|March 15, 2024|15-Mar-24|15/03/2024"
    "|3/15/2024|2024年3月15日|15.03.2024|As at 15th March 2024|2024年三月十五日",
    "week 2024-01-01 2024-01-07": "2024-W01|Week 1 2024|Week ending 7 January 2024|w/c 1 Jan 2024",
    "year 2023-04-01 2024-03-31": "Year ended 31 March 2024|Apr 2023 - Mar 2024"
    "|12 months to March 2024|1 April 2023 to 31 March 2024",
    "year 2018-09-29 2019-09-28": "Fiscal year ended September 28, 2019",
    "span 2010-01-01 2015-12-31": "2010-2015|2010–15|2010 to 2015|2010-2015年|2010年至2015年",
    "span 2024-01-01 2024-09-30": "2024年前三季度|2024年1—9月|Q1-Q3 2024",
}


@pytest.mark.parametrize("expected", DATED)
def test_labels_are_dated(expected):
    labels = DATED[expected].split("|")
    periods = map(parse_period, labels)
    read = [period and f"{period.grain} {period.start} {period.end}" for period in periods]
    assert dict(zip(labels, read, strict=True)) == dict.fromkeys(labels, expected)


def test_other_labels_are_no_periods():
    labels = "|Total|12|1500|20245|2,024|2024.5|$2000|15-24|Mayor|Marketing|1990s|2000 kg|H1N1|Q5"
    labels += "|Sales 2024|2023 2024|30 February 2024|3个月|A2020|2020-0042|2000%|1990年代|Q12"
    assert [label for label in labels.split("|") if parse_period(label)] == []


@pytest.mark.parametrize("flag", ["(p)", " revised", "*", "e", " [note 3]", " 1/", " (r) (2)"])
def test_a_flag_is_kept_apart(flag):
    period = parse_period("2009" + flag)
    assert (period.end, period.flag) == (date(2009, 12, 31), flag.strip())


def test_a_partial_period_takes_its_year_from_another():
    year, april_to_march = parse_period("2023"), parse_period("Year ended March 2024")
    assert parse_period("Q3").start is None
    assert parse_period("Q3").within(year).start == date(2023, 7, 1)
    assert parse_period("十二月").within(year).end == date(2023, 12, 31)
    assert parse_period("Year ended June 30,").within(year).start == date(2022, 7, 1)
    assert parse_period("May").within(april_to_march).start == date(2023, 5, 1)
    assert parse_period("Q4").within(april_to_march).start == date(2024, 1, 1)


@pytest.mark.parametrize(
    ("label", "start", "end"),
    [
        ("2023/24", "2023-04-01", "2024-03-31"),
        ("FY24", "2023-04-01", "2024-03-31"),
        ("2024财年", "2023-04-01", "2024-03-31"),
        ("1999-00", "1999-04-01", "2000-03-31"),
        ("Q3 FY2024", "2023-10-01", "2023-12-31"),
        ("2023-24 Q4", "2024-01-01", "2024-03-31"),
        ("Q1 2023/24", "2023-04-01", "2023-06-30"),
        ("May 2023/24", "2023-05-01", "2023-05-31"),
    ],
)
def test_a_fiscal_period_is_dated_only_once_its_start_is_known(label, start, end):
    assert parse_period(label).start is None
    period = parse_period(label).in_calendar(4)
    assert (str(period.start), str(period.end)) == (start, end)


def test_a_text_may_say_when_fiscal_years_start():
    assert fiscal_start_in("Revenue, years ended 30 June") == 7
    assert fiscal_start_in("The fiscal year begins on October 1.") == 10
    assert fiscal_start_in("Financial years (April to March)") == 4
    assert fiscal_start_in("Sales by year, published in June") is None


def test_neighbours_settle_an_unclear_label():
    assert parse_periods(["2011-11", "2011-12"])[1].grain is Grain.MONTH
    assert parse_periods(["2011-12", "2012-13"])[0].fiscal
    assert parse_periods(["Jan 9", "Jan 10"])[1].grain is Grain.DAY
    assert parse_periods(["03/04/2024", "25/04/2024"])[0].start == date(2024, 4, 3)
    assert parse_period("03/04/2024").start is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Table 3. Sales, Q1 2024 and March 2023 (revised)", ["Q1 2024", "March 2023"]),
        ("May I see sales in may, above $2000 or 2,019.5?", ["may"]),
        ("2024年第三季度的运费比三月高吗", ["2024年第三季度", "三月"]),
        ("Growth from 2019 to 2021", ["2019 to 2021"]),
        ("sales_2024-03_final", ["2024-03"]),
        ("Mars bars", []),
    ],
)
def test_periods_are_found_in_a_text(text, found):
    assert [text[start:end] for start, end, _ in find_periods(text)] == found


def test_a_range_can_be_left_as_two_periods():
    mentions = find_periods("from 2019 to 2021", ranges=False)
    assert [mention.period.year for mention in mentions] == [2019, 2021]


def test_a_partial_period_holds_its_days_of_every_year():
    day = Period.of_days(date(2020, 12, 9))
    holding = [
        parse_period(label).contains(day) for label in ("Q4", "Nov-Jan", "2020", "Q1", "2021")
    ]
    assert holding == [True, True, True, False, False]
    assert not parse_period("Q4").contains(parse_period("2020"))
