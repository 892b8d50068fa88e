"""A model folder: a JSON config beside ONNX weights, with no pickles."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from cellsense.errors import ModelError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Model = TypeVar("Model")

SHIPPED = Path(__file__).parents[1] / "models"
FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "network.onnx"


def read_config(folder: Path) -> dict[str, Any]:
    """Read a folder's config, which names its `task` and `architecture`."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{folder} is not a model folder: no readable {CONFIG}") from error
    if not isinstance(config, dict) or config.get("format_version") != FORMAT_VERSION:
        raise ModelError(f"{folder} is not a model folder of format version {FORMAT_VERSION}")
    return config


def write_config(folder: Path, config: Mapping[str, Any]) -> None:
    """Write a folder's config under the current format version."""
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format_version": FORMAT_VERSION, **config}, indent=2, ensure_ascii=False)
    (folder / CONFIG).write_text(text + "\n", "utf-8")


def opened(open_: Callable[[Path], Model], folder: Path) -> Model:
    """Open a model folder once a process, and again when one of its files has changed."""
    changed_at = max(path.stat().st_mtime_ns for path in folder.iterdir())
    return cast("Model", _opened(open_, folder.resolve(), changed_at))


@lru_cache(4)
def _opened(open_: Callable[[Path], object], folder: Path, changed_at: int) -> object:
    return open_(folder)


def open_network(folder: Path, feature_version: int) -> InferenceSession:
    """Load a folder's network, refusing one that was trained on other features."""
    import onnxruntime

    if (found := read_config(folder).get("feature_version")) != feature_version:
        raise ModelError(
            f"{folder} was trained on feature version {found}, but this release computes version "
            f"{feature_version}; train it again or use the release that trained it"
        )
    options = onnxruntime.SessionOptions()
    # The networks are too small to gain from threads, and batches run one process a core.
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(folder / WEIGHTS, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"{folder / WEIGHTS} is missing or damaged") from error
