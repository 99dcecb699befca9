"""Compiling a network's `infer` into an ONNX graph."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skyprint.console import console
from skyprint.data.saved_model import SavedModel
from skyprint.engines import GRAPHS, CompiledEngine
from skyprint.networks.catalogue import NETWORKS
from skyprint.networks.network import Network
from skyprint.networks.se_resnet import fold_idle_gates

OPSET = 17
TOLERANCE = 2e-3  # as a share of the largest output


def add_graphs(saved: SavedModel) -> SavedModel:
    """Add a graph for each network that compiles to the same answers. The others will run on PyTorch."""
    graphs = {}
    for component in sorted(NETWORKS.keys() & saved.settings.keys()):
        network = NETWORKS[component].from_saved(saved, "cpu")
        inputs = network.example(3)
        expected = network.run(*inputs)
        try:
            fold_idle_gates(network)
            graph = compile_network(network)
            compiled = CompiledEngine(saved.settings[component], graph)(*inputs)
            for ours, theirs in zip(expected, compiled, strict=True):
                np.testing.assert_allclose(theirs, ours, atol=TOLERANCE * np.abs(ours).max())
        except Exception as error:  # any of a thousand backbones may hold an operation that does not export
            reason = str(error).strip().partition("\n")[0][:200]
            console.print(f"The {component} does not compile ({reason}), so it will run on PyTorch, more slowly.")
        else:
            graphs[component] = np.frombuffer(graph, np.uint8)
    saved.add(GRAPHS, {"opset": OPSET}, graphs)
    return saved


def compile_network(network: Network[Any]) -> bytes:
    return to_onnx(_Inference(network), network.example(2), network.inputs, network.outputs)


def to_onnx(module: nn.Module, example: Sequence[np.ndarray], inputs: list[str], outputs: list[str]) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, example)),
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in inputs + outputs},
            opset_version=OPSET,
            dynamo=False,  # tracing takes a fifth of the time
        )
    return file.getvalue()


class _Inference(nn.Module):
    def __init__(self, network: Network[Any]) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.network.infer(*inputs)
