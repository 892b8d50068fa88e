"""Words that point to an operation or a kind of value, grouped across English and Chinese.

The network is told which groups a word is in, so what it learns of one word holds for the rest.
"""

from __future__ import annotations

import re
from functools import lru_cache

_GROUPS = {
    "high": r"highest|largest|greatest|biggest|most|top|maximum|max|peak|longest|leading|majority"
    r"|main|latest|best|fastest|dominant|最[高大多长晚快贵好]",
    "higher": r"higher|larger|greater|bigger|more|longer|better|faster|exceed\w*"
    r"|[更较][高大多]|高出",
    "low": r"lowest|smallest|least|fewest|minimum|min|shortest|earliest|worst|最[低小少短早差]",
    "lower": r"lower|smaller|less|fewer|shorter|worse|[更较][低小少]",
    "fall": r"fall\w*|fell|declin\w*|decreas\w*|drop\w*|down|reduc\w*|los[st]\w*"
    r"|下[降跌]|减少|降[低幅]",
    "rise": r"ris[ei]\w*|rose|increas\w*|grow\w*|grew|gain\w*|up|增[长加幅减]|上[升涨]|提高",
    "change": r"chang\w*|variance|变[化动]|增减",
    "gap": r"differen\w*|gap|range|minus|差[额异值距]?",
    "sum": r"sum|combined|together|altogether|aggregate|add|[总之]和|加起来|[一总]共",
    "total": r"total|overall|all|both|[合总小共累]计|总|全[部年]|所有",
    "average": r"average|mean|avg|平均|均值",
    "count": r"many|count|number|numbers|#|几|[个次笔条人]数|数量",
    "percent": r"percent\w*|%|proportion\w*|shares?|fraction|pct|百分[比之]|比[例重]|占比",
    "rate": r"rates?|probability|odds|likel\w*|prevalence|率",
    "points": r"points?|百分点",
    "ratio": r"ratio|times|multiple|divided|twice|倍|比值|之比",
    "part": r"account\w*|represent\w*|constitut\w*|compris\w*|made|占",
    "money": r"dollars?|[$€£¥]|amount|millions?|billions?|thousands?|元|金额|钱",
    "choice": r"or|versus|vs|还是",
    "than": r"than|compared?|relative|[比较]",
    "each": r"respective\w*|each|every|separately|分别|[各每]",
    "not": r"not|no|non|without|except|excluding|[不未无非除没]",
    "which": r"which|who|whom|哪|谁",
    "time": r"when|dates?|years?|months?|season|period|时[间候]|日期|[年月]",
    "place": r"where|address|location|地[址点]|哪里",
    "distinct": r"different|distinct|unique|kinds|types|不同|[种类]",
    "spread": r"confidence|interval|error|ci|se|limit|deviation",
}
CUES = len(_GROUPS)
TOTAL, PERCENT, FALL, RISE = map(list(_GROUPS).index, ("total", "percent", "fall", "rise"))
_PATTERNS = [re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for words in _GROUPS.values()]
_ANY = re.compile(rf"(?<![a-z])(?={'|'.join(f'(?:{w})(?![a-z])' for w in _GROUPS.values())})")


@lru_cache(1 << 12)
def find_cues(text: str) -> list[tuple[int, int, int]]:
    """List the cues in a folded text, each as its group, start and end."""
    return [
        (group, *match.span())
        for start in _ANY.finditer(text)
        for group, pattern in enumerate(_PATTERNS)
        if (match := pattern.match(text, start.start()))
    ]
