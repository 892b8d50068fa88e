from cellsense.training.sources import hash_sources


def test_the_hash_covers_every_file_of_the_named_sources_and_no_other(tmp_path):
    for name in ("used/inner/a.csv", "unused/b.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("1")
    first = hash_sources(tmp_path, ["used"])
    (tmp_path / "unused/b.csv").write_text("2")
    assert hash_sources(tmp_path, ["used"]) == first
    (tmp_path / "used/inner/a.csv").write_text("2")
    assert hash_sources(tmp_path, ["used"]) != first
