"""Names for a dimension, from what its members are."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.text.cues import Cue, cues_of
from cellsense.text.vocabulary import load_vocabulary


class Dimension(NamedTuple):
    """A common dimension."""

    chinese: str
    examples: str  # of its members, parted by commas


DIMENSIONS = {
    "Sex": Dimension("性别", "male,female,men,women,males,females,boys,girls,男,女,男性,女性"),
    "Age": Dimension("年龄", "15 to 24 years,under 18,65 and over,aged 25-44,15-24岁,60岁以上"),
    "Period": Dimension(
        "期间",
        "current period,prior year,last month,year to date,three months ended,"
        "本期,上期,本期金额,上年同期,期末余额,期初余额,本报告期,上年度末",
    ),
    "Day": Dimension(
        "星期", "monday,tuesday,wednesday,thursday,friday,saturday,sunday,周一,星期二"
    ),
    "Region": Dimension(
        "地区",
        "north,south,east,west,northeast,midwest,central,europe,asia,africa,america,urban,rural,"
        "california,texas,new york,england,wales,scotland,victoria,queensland,"
        "华东,华北,东部,西部,城镇,农村,北京,上海,广东,江苏,浙江",
    ),
    "Country": Dimension(
        "国家",
        "france,germany,italy,spain,canada,japan,china,india,brazil,mexico,australia,sweden,norway,"
        "denmark,finland,netherlands,united states,united kingdom,美国,日本,德国,中国,英国",
    ),
    "Industry": Dimension(
        "行业", "agriculture,mining,manufacturing,construction,retail trade,第一产业,工业,建筑业"
    ),
    "Fuel": Dimension("能源", "coal,natural gas,nuclear,hydro,wind,solar,diesel,gasoline,biomass"),
    "Colour": Dimension("颜色", "red,green,blue,yellow,purple,orange,红色,蓝色"),
    "Scenario": Dimension(
        "情景", "base case,best case,worst case,optimistic,pessimistic,乐观,悲观"
    ),
    "Response": Dimension(
        "回答", "agree,disagree,strongly agree,satisfied,dissatisfied,满意,不满意"
    ),
}
_ALIKE, _LEAST_SHARE = 0.75, 0.6
_NUMBERED = re.compile(r"([^\W\d_]{3,})[ _#]*(?:\d+|[A-Z])")


def dimension_of(members: Sequence[str]) -> str | None:
    """Name what most members are: "Sex" for men and women, "Round" for "Round 1" and "Round 2"."""
    members = [member for member in members if not cues_of(member) & Cue.TOTAL_ALONE]
    names = [match[1] for match in map(_NUMBERED.fullmatch, members) if match]
    if len(names) < len(members):
        examples, owners = _examples()
        likeness = load_vocabulary().embed(members) @ examples.T
        names = [owners[place] for place in likeness.argmax(1)[likeness.max(1) > _ALIKE]]
    for name, count in Counter(names).most_common(1):
        if count >= _LEAST_SHARE * len(members):
            return name
    return None


@cache
def _examples() -> tuple[Floats, list[str]]:
    pairs = [(text, name) for name, kind in DIMENSIONS.items() for text in kind.examples.split(",")]
    texts, owners = zip(*pairs, strict=True)
    return np.asarray(load_vocabulary().embed(texts)), list(owners)
