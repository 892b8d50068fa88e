"""The signs and codes of currencies, and which of them each amount carries."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import string_array, string_bytes, strings_from_bytes, take, to_numpy
from cellsense.core.sheet import Kind, Sheet
from cellsense.values.formats import literal_text

# Of ISO 4217. "PHP 7" and "TOP 10" are no amounts, so such codes need more evidence.
WORD_CODES = "ALL|AMD|BAM|BOB|COP|CRC|CUP|CVE|DOP|GEL|KGS|MAD|MOP|PEN|PHP|RON|SOS|TOP|TRY"
_CODES = """
    AED AFN ANG AOA ARS AUD AWG AZN BBD BDT BGN BHD BIF BMD BND BRL BSD BTN BWP BYN BZD CAD CDF CHF
    CLP CNH CNY CZK DJF DKK DZD EGP ERN ETB EUR FJD FKP GBP GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG
    HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD
    MDL MGA MKD MMK MNT MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PGK PKR PLN PYG
    QAR RMB RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SRD SSP STN SYP SZL THB TJS TMT TND TTD TWD
    TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWG
"""
# For Python's engine and Arrow's alike.
CURRENCY = (
    rf"(?:[A-Z]{{0,2}}[$＄]|[€£¥￡￥₹₩₽₺₪₫₱฿₦₴₸₼₾₵₡元円원]|{'|'.join(_CODES.split())}|{WORD_CODES}"
    r"|kr\.?|zł|Kč|Rs\.?|Rp\.?|RM|Ft|lei|руб\.?|грн\.?|лв\.?|美元|港元|港币|欧元|日元|英镑)"
)
TO_SHAPE = bytes.maketrans(b"012345678", b"9" * 9)
_SPELLINGS = {
    "EUR": "€",
    "GBP": "£",
    "US$": "USD",
    "RMB": "CNY",
    "元": "CNY",
    "Rs": "₹",
    "INR": "₹",
}


class Currencies(NamedTuple):
    """The currencies of a sheet's cells."""

    names: pa.Array
    ids: Ints  # by cell, and one more for a blank; -1 for none


def currencies_of(sheet: Sheet, strings: pa.Array, written: Ints) -> Currencies | None:
    """Find the currencies in formats and in the `written` cells, unless there is at most one."""
    by_style = [_in_format(style.number_format) for style in sheet.styles]
    signs, places = (
        _in_texts(take(strings, sheet.string_ids[written])) if len(written) else ([], written)
    )
    names = sorted({*by_style, *signs} - {""})
    if len(names) < 2:
        return None
    index = {name: place for place, name in enumerate(names)} | {"": -1}
    ids = np.array([index[name] for name in by_style], np.int16)[sheet.style_ids]
    ids[sheet.kinds != Kind.NUMBER.value] = -1
    ids[written] = np.array([index[sign] for sign in signs], np.int16)[places]
    return Currencies(string_array(names), np.append(ids, np.int16(-1)))


@lru_cache(maxsize=1024)
def _in_format(code: str) -> str:
    literal = literal_text(code).strip(" \xa0()-")
    return _evened(literal) if literal and re.fullmatch(CURRENCY, literal) else ""


def _in_texts(amounts: pa.Array) -> tuple[list[str], Ints]:
    """List the currency of each shape that the amounts have, and which shape each has."""
    offsets, data = string_bytes(amounts)
    shapes = strings_from_bytes(offsets, data.tobytes().translate(TO_SHAPE)).dictionary_encode()
    found = (re.search(CURRENCY, shape) for shape in shapes.dictionary.to_pylist())
    return [_evened(sign[0]) if sign else "" for sign in found], to_numpy(shapes.indices, np.int32)


def _evened(sign: str) -> str:
    sign = unicodedata.normalize("NFKC", sign).rstrip(".")
    return _SPELLINGS.get(sign, sign)
