"""Static multilingual token embeddings: the meaning of a text with no transformer pass."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from cellsense.core.arrays import Floats, Ints
from cellsense.core.model_folder import SHIPPED

WIDTH = 128
PIECES, VECTORS = "pieces.model", "vectors.npy"


def unit_length(vectors: Floats) -> Floats:
    """Scale each vector to length 1, leaving zero vectors as they are."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-6)[..., None]
    return scaled


class Vocabulary:
    """A tokenizer, and one vector for each of its tokens. Token 0 is the unknown one."""

    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_proto=(folder / PIECES).read_bytes())
        # A lone word boundary starts most Chinese texts, and would make them all look alike.
        self._space = self._pieces.piece_to_id("▁")
        self._vectors = np.asarray(np.load(folder / VECTORS, mmap_mode="r"))

    def __len__(self) -> int:
        return len(self._vectors)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Split each text into token ids, whatever its case."""
        folded = [text.lower().encode("utf-8", "replace") for text in texts]
        return [[id_ for id_ in self._pieces.encode(text) if id_ != self._space] for text in folded]

    def vectors(self, ids: Ints | Sequence[int]) -> Floats:
        """Give each token's vector, of unit length."""
        return unit_length(self._vectors[np.asarray(ids, np.intp)].astype(np.float32))

    def pool(self, tokens: Sequence[Sequence[int]]) -> Floats:
        """Give the direction of each list's mean vector; zero for an empty list."""
        lengths = np.fromiter(map(len, tokens), np.intp, len(tokens))
        vectors = self.vectors(np.fromiter(chain.from_iterable(tokens), np.intp))
        pooled, filled = np.zeros((len(tokens), WIDTH), np.float32), lengths > 0
        pooled[filled] = np.add.reduceat(vectors, (lengths.cumsum() - lengths)[filled])
        return unit_length(pooled)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Give one vector of unit length for each text."""
        return self.pool(self.tokenize(texts))


@cache
def load_vocabulary() -> Vocabulary:
    """Load the shipped vocabulary, once a process."""
    return Vocabulary(SHIPPED / "vocabulary-v1")
