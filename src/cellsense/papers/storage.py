"""The model folders of the papers' models: the product's config beside safetensors weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from cellsense.core.atomic import staged
from cellsense.core.model_folder import CONFIG, read_config, write_config
from cellsense.errors import ModelError

FEATURE_VERSION = 1
WEIGHTS, CHECKPOINT = "weights.safetensors", "checkpoint.pt"

AnySettings = TypeVar("AnySettings")


def save(folder: Path, network: nn.Module, config: Mapping[str, Any]) -> None:
    """Write a network and its config."""
    folder.mkdir(parents=True, exist_ok=True)
    frozen = _frozen(network)
    trained = {name: part for name, part in network.state_dict().items() if name not in frozen}
    with staged(folder) as stage:
        save_file(trained, stage / WEIGHTS)
        write_config(stage, {"feature_version": FEATURE_VERSION, **config})


def read_settings(folder: Path, kind: type[AnySettings]) -> tuple[AnySettings, dict[str, Any]]:
    """Read a folder's settings, and its whole config."""
    config = read_config(folder)
    if config.get("feature_version") != FEATURE_VERSION:
        raise ModelError(f"{folder} was trained on another version of the features; train it again")
    try:
        stored = config["settings"].items()
        return kind(**{key: tuple(v) if isinstance(v, list) else v for key, v in stored}), config
    except (KeyError, TypeError) as error:
        raise ModelError(f"{folder / CONFIG} does not hold this model's settings") from error


def read_progress(folder: Path) -> dict[str, float] | None:
    """Give the best epoch of a run that was stopped, with its score."""
    return read_config(folder)["progress"] if (folder / CONFIG).exists() else None


def load_weights(network: nn.Module, folder: Path) -> None:
    """Fill a network from its folder."""
    try:
        network.load_state_dict(_frozen(network) | load_file(folder / WEIGHTS))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{folder / WEIGHTS} is missing or damaged") from error
    network.eval()


def _frozen(network: nn.Module) -> dict[str, Tensor]:
    """Give the weights that stay as pretrained, and so are not stored."""
    return {name: part for name, part in network.named_parameters() if not part.requires_grad}
