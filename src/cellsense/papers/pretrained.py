"""Pretrained transformers: loading one, and the frozen vectors that it gives to cells."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from cellsense.core.arrays import Floats
from cellsense.core.atomic import staged
from cellsense.errors import ModelError
from cellsense.papers.settings import Settings
from cellsense.training.loop import DEVICE, half_precision

_TEXTS_PER_FILE = 4096
_TOKENS_PER_BATCH = 4096 if DEVICE.type == "cpu" else 32_768
_LENGTH_STEP = 8


def load_tokenizer(name: str) -> Any:
    """Load a tokenizer from a folder, or by its name on the Hugging Face hub."""
    return _load(AutoTokenizer, name)


def load_transformer(factory: Any, name: str, **settings: Any) -> Any:
    """Load a network onto the device."""
    # On a CPU in bfloat16, fused attention takes longer than all the rest of a step.
    attention = "eager" if DEVICE.type == "cpu" else "sdpa"
    return _load(factory, name, attn_implementation=attention, **settings).to(DEVICE)


def padded_batches(tokenizer: Any, tokens: Any) -> Iterator[tuple[list[int], Any]]:
    """Give tokenized texts in batches of like length, each with the positions of its texts."""
    # Few distinct shapes: a CPU compiles its matrix products anew for each one.
    lengths = [-(-len(ids) // _LENGTH_STEP) * _LENGTH_STEP for ids in tokens["input_ids"]]
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        batch = waiting[-(_TOKENS_PER_BATCH // lengths[waiting[-1]]) :]
        del waiting[-len(batch) :]
        inputs = {name: [lists[i] for i in batch] for name, lists in tokens.items()}
        padded = tokenizer.pad(inputs, pad_to_multiple_of=_LENGTH_STEP, return_tensors="pt")
        yield batch, padded.to(DEVICE)


class CellVectors:
    """A frozen BERT's vector for each text alone, computed once and kept in `cache`.

    IM-TQA takes the pooler's output. TabularNet does not say, and gets the mean over the tokens,
    with zeros for a cell without text (appendix A).
    """

    def __init__(self, settings: Settings, cache: Path | None = None) -> None:
        """Read what earlier runs computed. The encoder is loaded only if a text is new."""
        self.name, self._uses_pooler = settings.text_encoder, settings.paper == "im-tqa"
        self._folder = cache and cache / settings.paper / short_hash(self.name)
        self._known: dict[str, Floats] = {}
        for path in sorted(self._folder.glob("*.npz")) if self._folder else ():
            with np.load(path) as stored:
                texts = json.loads(stored["texts"].tobytes())
                self._known.update(zip(texts, stored["vectors"], strict=True))

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Give one float16 row a text."""
        self.prepare(texts)
        return torch.from_numpy(np.stack([self._known[text] for text in texts]))

    def prepare(self, texts: Iterable[str]) -> None:
        """Encode many texts at once, which is faster than a table at a time."""
        new = sorted(set(texts) - self._known.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), _TEXTS_PER_FILE):
            part = new[start : start + _TEXTS_PER_FILE]
            vectors = self._encode(part)
            self._known.update(zip(part, vectors, strict=True))
            if self._folder:
                listed = json.dumps(part)
                self._folder.mkdir(parents=True, exist_ok=True)
                with staged(self._folder) as stage:
                    np.savez(stage / short_hash(listed), texts=np.bytes_(listed), vectors=vectors)

    @cached_property
    def _encoder(self) -> tuple[Any, Any]:
        return load_tokenizer(self.name), load_transformer(AutoModel, self.name).eval()

    def _encode(self, texts: list[str]) -> Floats:
        tokenizer, network = self._encoder
        limit = min(tokenizer.model_max_length, network.config.max_position_embeddings)
        tokens = tokenizer(texts, truncation=True, max_length=limit)
        vectors = torch.empty(len(texts), network.config.hidden_size, dtype=torch.float16)
        with torch.no_grad(), half_precision():
            for batch, inputs in padded_batches(tokenizer, tokens):
                output, mask = network(**inputs), inputs["attention_mask"][..., None]
                mean = (output.last_hidden_state * mask).sum(1) / mask.sum(1)
                vectors[batch] = (output.pooler_output if self._uses_pooler else mean).half().cpu()
        if not self._uses_pooler:
            vectors[[not text for text in texts]] = 0
        return vectors.numpy()


def short_hash(text: str) -> str:
    """Give a name that tells one text from another."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _load(factory: Any, name: str, **settings: Any) -> Any:
    # Weights are left out on purpose, which the library would report at length.
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        return factory.from_pretrained(name, **settings)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ModelError(f"cannot load the pretrained model {name!r}: {reason}") from error
