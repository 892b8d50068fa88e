import pytest

from cellsense.errors import ReadError
from cellsense.readers.decoding import decode

CHINESE = "仓库,上半年,下半年\n城东仓库,326,298\n合计,1690,1619\n"
GERMAN = "Straße;Größe;Preis\nMüller;groß;12 €\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CHINESE, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk")),
        (GERMAN, "cp1252"),
    ],
)
def test_the_encoding_is_detected(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


def test_the_only_accent_may_come_late():
    text = "a,b\n" * 100_000 + "Zürich,1\n"
    assert decode(text.encode()) == text


def test_a_named_encoding_is_used():
    assert decode("Größe".encode("mac-roman"), "mac-roman") == "Größe"


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"\xe9", "utf-8", "not valid utf-8"),
        (b"a", "klingon", "klingon"),
        (b"a", "zip", "zip"),
        (bytes(range(256)), None, "neither text"),
    ],
)
def test_a_failure_names_its_cause(data, encoding, cause):
    with pytest.raises(ReadError, match=cause):
        decode(data, encoding)
