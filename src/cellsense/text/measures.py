"""What a measure's name says about adding its numbers up."""

import re
from enum import Enum, auto
from functools import lru_cache


class Measure(Enum):
    """The kinds of number. Only amounts can be added up."""

    RATE = auto()  # a share, an average, a price
    TRAIT = auto()  # describes or identifies a record: a year, a code, an age
    AMOUNT = auto()
    UNKNOWN = auto()


_RATIO = (
    r"[%‰％]|\b(?:per|percent\w*|pct|rates?|ratios?|shares? of|proportions?|averages?|avg|means?|"
    r"medians?|min(?= \w)|^min$|minimum|max(?:imum)?|index|indices|density|productivity|each|"
    r"hourly|unit (?:cost|price|value|weight)s?|taux|moyenne|anteil|tasa|porcentaje)\b|^shares?$|"
    r"/ ?(?:unit|pc|piece|kg|t|l|h|hr|hour|day|night|m2|m²|km|head|capita|[人件个吨天米])(?![a-z])|"
    r"率|百分|[占同环]比|比[重例]|平均|[人户日月年]均|均[值价分]|单[价位]|指数|系数|密度|每"
)
_SUMMED = r"\b(?:(?:sub)?totals?|sum|amounts?)\b|[总合小]计|总[价额数量]|金额"
_PRICE = (
    r"\b(?:prices?|tariffs?|msrp|rrp|fx|factor|\w*preis|prix|precio)\b|价(?![值款税])|标准|定额"
)
_TRAIT = (
    r"\b(?:id|code|sku|zip|postcode|phone|age|position|rank(?:ing)?|grade|score|rating|floor|room|"
    r"version|lat(?:itude)?|lon(?:gitude)?|height|temperature|order|invoice|account|batch|"
    r"(?<=\w )(?:no|nr|number))\W*$|\w ?#\W*$|"
    r"^(?:(?:fiscal|tax|model|birth|school) )?(?:year|season|month|week|level|line)\W*$|"
    r"(?:号|码|电话|邮编|年[份龄级]|^年度?|^月份?|排名|[名行] *次|等级|评分|温度)$"
)
_AMOUNT = (
    r"\b(?:qty|quantity|count|units|costs?|fees?|charges?|freight|shipping|tax|vat|paid|due|"
    r"balance|deposit|budget|revenue|sales)\b|数量|人数|费|款|税|预算|收入|支出"
)
# The first that fits decides: a "Total price" is an amount, and a "Total per head" is not.
_SEARCHES = [
    (re.compile(_RATIO).search, Measure.RATE),
    (re.compile(_SUMMED).search, Measure.AMOUNT),
    (re.compile(_PRICE).search, Measure.RATE),
    (re.compile(_TRAIT).search, Measure.TRAIT),
    (re.compile(_AMOUNT).search, Measure.AMOUNT),
]
_ADJUSTMENT = re.compile(r"(?i)\W*(?:(?:less|plus|add|minus|deduct)\b(?! than)|[减減加] *[:：])")
_LONGEST_READ = 200


@lru_cache(maxsize=1 << 12)
def measure_of(name: str) -> Measure:
    """Tell the kind of number from a header or a unit, such as ``unit_price`` or ``Share (%)``."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name[:_LONGEST_READ]).strip().lower()
    return next((kind for search, kind in _SEARCHES if search(words)), Measure.UNKNOWN)


def is_adjustment(label: str) -> bool:
    """Say whether a line is added to the one above it or taken from it, as "Less: returns" is."""
    return bool(_ADJUSTMENT.match(label))
