import random
from itertools import permutations, product

import pytest

from cellsense.errors import ModelError
from cellsense.papers.wordnet import WordNet, load_wordnet

TEXTS = [
    *("Men", "Women", "Children", "Total", "January", "March sales", "", "Canada", "France"),
    *("Number of farms", "Percent", "apples and pears", "Canada", "entity", "abstraction", "xqz"),
]


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    """A random tree in WordNet's format, whose words are "a" to "z"."""
    folder, draw = tmp_path_factory.mktemp("wordnet"), random.Random(0)
    pointers = ["000"] + [f"001 @ {64 * draw.randrange(i):08} n 0000" for i in range(1, 60)]
    lines = [f"{64 * i:08} 03 n 01 w 0 {text} | gloss" for i, text in enumerate(pointers)]
    (folder / "data.noun").write_bytes("".join(f"{line:63}\n" for line in lines).encode())
    senses = {chr(97 + i): [f"{64 * s:08}" for s in draw.sample(range(60), 4)] for i in range(26)}
    index = [f"{word} n 4 1 @ 4 0 {' '.join(offsets)}" for word, offsets in senses.items()]
    (folder / "index.noun").write_text("\n".join(index))
    (folder / "noun.exc").write_text("")
    return WordNet(folder)


def algorithm_2(wordnet, texts, senses, gap):
    """Compare every pair of senses of every pair of cells, as the paper writes it."""
    edges = set()
    for x, y in permutations(range(len(texts)), 2):
        for i, j in product(wordnet.word_set(texts[x], senses), wordnet.word_set(texts[y], senses)):
            above_i, above_j = wordnet.lineage(i), wordnet.lineage(j)
            lowest_common = next(ancestor for ancestor in above_i if ancestor in above_j)
            if len(above_i) == len(above_j) and above_i.index(lowest_common) <= gap:
                edges.add((x, y))
    return edges


def linked(wordnet, texts, *limits):
    return set(map(tuple, wordnet.edges(texts, *limits).T.tolist()))


@pytest.mark.parametrize(("senses", "gap"), [(1, 0), (1, 1), (3, 2), (2, 20)])
@pytest.mark.parametrize("source", ["english", "invented"])
def test_grouping_gives_the_edges_of_the_literal_algorithm(request, source, senses, gap):
    wordnet = request.getfixturevalue(source)
    texts = TEXTS if source == "english" else [*"abcdefghij", "k l", "m, n", "a", ""]
    expected = algorithm_2(wordnet, texts, senses, gap)
    assert expected
    assert linked(wordnet, texts, senses, gap) == expected


def test_peers_are_linked_and_strangers_are_not(english):
    assert linked(english, ["January", "March", "Canada", "12"]) == {(0, 1), (1, 0)}


def test_plurals_have_the_senses_of_their_singular(english):
    assert english.senses("countries") == english.senses("country") != []
    assert english.senses("children") == english.senses("child") != []


def test_a_missing_wordnet_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(ModelError, match="wordnet-base"):
        load_wordnet()
