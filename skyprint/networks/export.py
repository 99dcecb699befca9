"""ONNX files for use outside skyprint."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skyprint.data.files import written_whole
from skyprint.data.saved_model import SavedModel
from skyprint.engines import GRAPHS
from skyprint.errors import SkyprintError
from skyprint.networks.catalogue import NETWORKS
from skyprint.networks.graphs import compile_network, to_onnx
from skyprint.reduction.mapping import Mapping


def export(model: Path, folder: Path) -> list[Path]:
    """A file for each network, and the settings that its inputs and outputs need. The retrieval one ends in vectors."""
    saved = SavedModel.load(model, "aircraft", "retrieval")
    if folder.is_file() or any(folder.glob("*")):
        raise SkyprintError(f"{folder} is not an empty folder. Choose a new one for --out.")
    contents = {"settings.json": json.dumps(saved.settings, indent=2).encode()}
    for component in sorted(NETWORKS.keys() & saved.settings.keys()):
        stored = saved.arrays_of(GRAPHS).get(component)  # the one that a CPU runs, which may be int8
        graph = compile_network(NETWORKS[component].from_saved(saved)) if stored is None else stored.tobytes()
        if saved.kind == "retrieval":
            contents["embedder.onnx"] = _followed_by_mapping(graph, saved)
        else:
            contents[f"{component}.onnx"] = graph
    for name, content in contents.items():
        with written_whole(folder / name) as partial:
            partial.write_bytes(content)
    return [folder / name for name in sorted(contents)]


def _followed_by_mapping(graph: bytes, saved: SavedModel) -> bytes:
    example = np.ones((2, len(saved.arrays["cues.projection"])), np.float32)
    last = onnx.load_from_string(to_onnx(_Mapped(Mapping.from_saved(saved)), [example], ["input"], ["vectors"]))
    first = onnx.load_from_string(graph)
    last.ir_version = first.ir_version
    last = onnx.compose.add_prefix(last, "map", rename_inputs=False, rename_outputs=False)
    return onnx.compose.merge_models(first, last, [("features", "input")]).SerializeToString()


class _Mapped(nn.Module):
    """A `Mapping` as layers. Its kernel is exp(2g x.s - g s.s - g x.x), and the features have unit length."""

    def __init__(self, mapping: Mapping) -> None:
        super().__init__()
        self.mapping = mapping

    def forward(self, basis: Tensor) -> Tensor:
        mapping = self.mapping
        if mapping.whitening is not None:
            basis = F.normalize(basis @ torch.tensor(mapping.whitening).float())
        if mapping.support is not None:
            support = torch.tensor(mapping.support, dtype=torch.float32)
            basis = torch.exp(mapping.gamma * (2 * basis @ support.T - support.square().sum(1) - 1))
        mapped = basis @ torch.tensor(mapping.weights).float() + torch.tensor(mapping.intercept).float()
        return F.normalize(mapped) if mapping.normalize else mapped
