import pytest

from cellsense.mcp import folder as folder_module
from cellsense.mcp.folder import Folder


@pytest.fixture
def folder(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text("Fruit,Crates\nFigs,17\nPlums,21\n")
    return Folder(tmp_path)


def test_a_file_is_read_once(folder):
    assert folder.document("a.csv") is folder.document("./a.csv")


def test_the_file_used_longest_ago_makes_room(folder, monkeypatch):
    monkeypatch.setattr(folder_module, "_MOST_CELLS", 10)
    a, b, _, _ = map(folder.document, ["a.csv", "b.csv", "a.csv", "c.csv"])
    assert folder.document("a.csv") is a and folder.document("b.csv") is not b
