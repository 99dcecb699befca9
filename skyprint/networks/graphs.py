"""Compiling a network's `infer` into an ONNX graph."""

import io
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skyprint.console import console
from skyprint.data.saved_model import SavedModel
from skyprint.engines import GRAPHS, CompiledEngine
from skyprint.networks.catalogue import NETWORKS
from skyprint.networks.network import Network

OPSET = 17
TOLERANCE = 2e-3  # as a share of the largest output


def add_graphs(saved: SavedModel) -> SavedModel:
    """Add a graph for each network that compiles to the same answers. The others will run on PyTorch."""
    graphs = {}
    for component in sorted(NETWORKS.keys() & saved.settings.keys()):
        network = NETWORKS[component].from_saved(saved, "cpu")
        try:
            graph = to_onnx(network)
            inputs = network.example(3)
            compiled = CompiledEngine(saved.settings[component], graph)(*inputs)
            for ours, theirs in zip(network.run(*inputs), compiled, strict=True):
                np.testing.assert_allclose(theirs, ours, atol=TOLERANCE * np.abs(ours).max())
        except Exception as error:  # any of a thousand backbones may hold an operation that does not export
            reason = str(error).strip().partition("\n")[0][:200]
            console.print(f"The {component} does not compile ({reason}), so it will run on PyTorch, more slowly.")
        else:
            graphs[component] = np.frombuffer(graph, np.uint8)
    saved.add(GRAPHS, {"opset": OPSET}, graphs)
    return saved


def to_onnx(network: Network[Any], then: nn.Module | None = None, outputs: list[str] | None = None) -> bytes:
    """With `then`, the graph goes on through that module, whose `outputs` it gives."""
    file, outputs = io.BytesIO(), outputs or network.outputs
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Inference(network, then).eval(),
            tuple(map(torch.from_numpy, network.example(2))),
            file,  # type: ignore[arg-type]
            input_names=network.inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in network.inputs + outputs},
            opset_version=OPSET,
            dynamo=False,  # tracing takes a fifth of the time
        )
    return file.getvalue()


class _Inference(nn.Module):
    def __init__(self, network: Network[Any], then: nn.Module | None) -> None:
        super().__init__()
        self.network, self.then = network, then

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network.infer(*inputs)
        return outputs if self.then is None else (self.then(*outputs),)
