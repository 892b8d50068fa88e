"""Distils the shipped vocabulary from a sentence encoder. Needs the `papers` extra.

Run as ``python -m cellsense.training.vocabulary FOLDER``.
"""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from transformers import AutoModel

from cellsense.core.arrays import Floats
from cellsense.text.vocabulary import PIECES, VECTORS, WIDTH, unit_length

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_WORDS = "google-bert/bert-base-uncased"
# How many of each script's commonest pieces to keep, beside those that English words need.
QUOTAS = {
    r"▁?[\u4e00-\u9fff]+": 20_000,
    r"▁?[a-zà-ÿ]+": 22_000,
    r"▁?[\u3040-\u30ff\u4e00-\u9fff]*[\u3040-\u30ff][\u3040-\u30ff\u4e00-\u9fff]*": 1_500,
    r"▁?[а-яё]+": 1_500,
    r"▁?[\W\d_]{1,4}": 2_500,
    r"[^\u3400-\u9fff]": 2_000,
}
_START, _END = 0, 2  # the encoder's ids; its other ids are SentencePiece's plus one


def prune(model: Any, english: list[str]) -> list[int]:
    """Fold and cut a SentencePiece model in place; return the former id of each piece kept."""
    best: dict[str, int] = {}
    for index in sorted(range(3, len(model.pieces)), key=lambda i: -model.pieces[i].score):
        best.setdefault(model.pieces[index].piece.lower(), index)
    special, scores = list(model.pieces[:3]), [piece.score for piece in model.pieces]

    def keep(pieces: list[str]) -> None:
        model.ClearField("pieces")
        model.pieces.extend(special)
        for piece in pieces:
            model.pieces.add(piece=piece, score=scores[best[piece]])

    keep(list(best))
    folded = SentencePieceProcessor(model_proto=model.SerializeToString())
    wanted = {piece for word in folded.encode(english, out_type=str) for piece in word}
    for pattern, quota in QUOTAS.items():
        wanted.update(list(filter(re.compile(pattern).fullmatch, best))[:quota])
    kept = [piece for piece in best if piece in wanted]
    keep(kept)
    return [0, 1, 2] + [best[piece] for piece in kept]


@torch.no_grad()
def distil(ids: list[int]) -> Floats:
    """Join each token's input embedding (spelling) to its encoding (meaning), and reduce by PCA."""
    encoder = AutoModel.from_pretrained(ENCODER).eval().to(torch.bfloat16)
    tokens = torch.tensor([[_START, token + 1, _END] for token in ids])
    encoded = torch.cat(
        [encoder(part).last_hidden_state.mean(1) for part in torch.split(tokens, 1024)]
    )
    views = [
        view.float().numpy() for view in (encoder.get_input_embeddings()(tokens[:, 1]), encoded)
    ]
    joined = np.hstack([unit_length(view - view.mean(0)) for view in views])
    strengths, directions = np.linalg.eigh(joined.T @ joined)
    # Half whitening keeps the first few directions, which mostly encode frequency, from ruling.
    return unit_length(joined @ (directions[:, -WIDTH:] * strengths[-WIDTH:] ** -0.25))


def build(folder: Path) -> None:
    """Write the tokenizer and its vectors, as 8-bit directions."""
    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    model.ParseFromString(Path(hf_hub_download(ENCODER, "sentencepiece.bpe.model")).read_bytes())
    words = Path(hf_hub_download(ENGLISH_WORDS, "vocab.txt")).read_text("utf-8").split()
    vectors = distil(prune(model, [word for word in words if word.isascii() and word.isalpha()]))
    vectors[:3] = 0
    scales = 127 / np.maximum(np.abs(vectors).max(1, keepdims=True), 1e-6)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PIECES).write_bytes(model.SerializeToString())
    np.save(folder / VECTORS, np.round(vectors * scales).astype(np.int8))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
