"""Moves a network between PyTorch and the ONNX file of a model folder."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from cellsense.core.model_folder import WEIGHTS


def export_network(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Mapping[str, Mapping[int, str]],
    folder: Path,
) -> None:
    """Trace `network` on `inputs`, in order, into `folder`; `axes` names the sizes that vary.

    Constants are left unfolded, so each weight keeps its PyTorch name and `load_weights` can read
    it back: one file serves both prediction and further training.
    """
    folder.mkdir(parents=True, exist_ok=True)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter is the one that keeps a GRU as a single ONNX operator.
        torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=dict(axes),
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    (folder / WEIGHTS).write_bytes(buffer.getvalue())


def load_weights(network: nn.Module, folder: Path) -> None:
    """Set the weights of `network` to those exported in `folder`."""
    import onnx

    stored = {tensor.name: tensor for tensor in onnx.load(folder / WEIGHTS).graph.initializer}
    network.load_state_dict(
        {
            name: torch.tensor(onnx.numpy_helper.to_array(stored[name]))
            for name in network.state_dict()
        }
    )
