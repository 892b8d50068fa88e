"""What the networks see of a phrase's text: its shape and a few cues, in any language."""

import math
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Floats

CHINESE = "\u3001-\u9fff\uff00-\uffef"
_OPENINGS = re.compile(
    r"(?P<table>(?i:tab(?:le|leau|elle|la|\.)|exhibit|schedule)\b|[附续]?表\s*[\d一二三四五六七八九十]|表$)"
    r"|(?P<figure>(?i:fig(?:ure|\.)|chart|graph|map|box|diagram)\b|图)"
    r"|(?P<note>(?i:(?:foot)?notes?|(?:data )?sources?|n\.?b|abbreviations?|key)\b"
    r"|[备附]?注\d?[:：]|说明|(?:资料|数据)?来源)"
    r"|(?P<total>(?i:(?:sub|grand )?total|all)\b|[合总小]\s*计)"
    r"|(?P<bullet>[•▪■●○◦·➢►□–—-](?: |$)|[•▪■●])"
    r"|(?P<mark>[*†‡§#])"
    r"|(?P<year>(?:19|20)\d\d(?:$|[-–/年 ]))"
    r"|(?P<item>\(?(?:\d{1,2}|[a-zA-Z]|[ivx]+)[.)](?: |$)|[(（]?[一二三四五六七八九十]+[、）)])"
    r"|(?P<thousands>\d{3}(?:$|[.,]\d\d?$))"
    r"|(?P<currency>[$€£¥])"
    r"|(?P<bracket>[(\[（])"
    r"|(?P<digit>[-−+<>≤≥±]?\.?\d)"
    rf"|(?P<chinese>[{CHINESE}])"
    r"|(?P<sign>\W)"
)
_ENDINGS = (".。?!", ",;，；、", ":：", "-/–", ")]）", "%", "0123456789", "*†‡", "$€£¥")
_ENDING_OF = {letter: place for place, letters in enumerate(_ENDINGS) for letter in letters}
_LINK = re.compile(  # a word that no label ends with
    r"an?|and|a[st]|by|f?or|from|in|into|o[fn]|per|tha[nt]|the|to|with|who|which|not|&"
    r"|des?|du|et|l[ae]|und|der|die|von|y"
)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_NUMBER = re.compile(r"[^\w]{0,3}\d[\d.,\s]*[^\w]{0,4}")
_MEASURES = 11
WIDTH = _MEASURES + _OPENINGS.groups + len(_ENDINGS)
ENDING = slice(-len(_ENDINGS), None)  # the features of how a text ends


def text_features(texts: Sequence[str]) -> Floats:
    """Describe each text by `WIDTH` numbers."""
    return np.frombuffer(b"".join(map(_described, texts)), np.float32).reshape(-1, WIDTH)


@lru_cache(1 << 14)
def _described(text: str) -> bytes:
    words = text.split(" ")
    features = [0.0] * WIDTH
    features[:_MEASURES] = (
        math.log(len(text)) / 2,
        math.log(len(words)) / 2,
        1 - len(text.translate(_NO_DIGITS)) / len(text),
        bool(_NUMBER.fullmatch(text)),
        text[0].islower(),
        text[0].isupper(),
        text.isupper(),
        text.istitle(),
        bool(_LINK.fullmatch(words[-1].lower())),
        max(-1, min(1, text.count("(") + text.count("（") - text.count(")") - text.count("）"))),
        len(text) == 1,
    )
    if opening := _OPENINGS.match(text):
        features[_MEASURES + (opening.lastindex or 1) - 1] = 1
    if text[-1] in _ENDING_OF:
        features[WIDTH - 1 - _ENDING_OF[text[-1]]] = 1
    return array("f", features).tobytes()
