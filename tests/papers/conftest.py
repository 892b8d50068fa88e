import importlib.util
import json
import string

import pytest

if not all(map(importlib.util.find_spec, ("torch", "transformers", "sklearn", "rjieba"))):
    collect_ignore_glob = ["test_*.py"]

NAMES = ["ann", "bob", "cat", "dan", "eve", "fay"]
FIELDS = ["age", "rank", "score"]


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a BERT with random weights, so that no test needs a download."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "name", *NAMES, *FIELDS]
    words += [prefix + mark for prefix in ("", "##") for mark in string.digits]
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=2, initializer_range=0.2, **sizes)
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def english():
    """The real WordNet."""
    from cellsense.errors import ModelError
    from cellsense.papers.wordnet import load_wordnet

    try:
        return load_wordnet()
    except ModelError:
        pytest.skip("WordNet is not installed")


@pytest.fixture(scope="session")
def imtqa_folder(tmp_path_factory):
    """Invented lists in IM-TQA's format. Every question asks for the first person's age."""
    folder = tmp_path_factory.mktemp("imtqa")
    tables = [
        {
            "table_id": first,
            "table_type": "vertical",
            "cell_ID_matrix": [[0, 1, 2], [3, 4, 5], [6, 7, 8]],
            "chinese_cell_value_list": ["name", "age", "rank", first, "31", "2", "fay", "45", "1"],
            "column_attribute": [0, 1, 2],
            "row_attribute": [],
            "column_index": [],
            "row_index": [3, 6],
        }
        for first in NAMES[:4]
    ]
    questions = [
        {
            "table_id": first,
            "question_id": f"{first}_1",
            "chinese_question": f"{first} age",
            "answer_cell_list": [4],
            "question_type": "single_cell",
        }
        for first in NAMES[:4]
    ]
    for split in ("train", "dev", "test"):
        (folder / f"{split}_tables.json").write_text(json.dumps(tables))
        (folder / f"{split}_questions.json").write_text(json.dumps(questions))
    return folder


@pytest.fixture(scope="session")
def tiny_preset(tiny_bert):
    from dataclasses import replace

    from cellsense.papers.reproduce.presets import PUBLISHED

    tiny = {"width": 16, "epochs": 6, "tables_per_step": 1, "learning_rate": 0.01}
    return replace(
        PUBLISHED,
        rgcn=replace(PUBLISHED.rgcn, layers=2, autoencoder_epochs=5, **tiny),
        rat=replace(PUBLISHED.rat, layers=2, autoencoder_epochs=5, **tiny),
        tabularnet=replace(PUBLISHED.tabularnet, graph="grid", dropout=0.0, **tiny),
        rci=replace(PUBLISHED.rci, layers=1, dropout=0.0, epochs=30, learning_rate=0.01),
    ).with_encoders(tiny_bert, tiny_bert)
