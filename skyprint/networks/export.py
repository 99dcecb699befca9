"""ONNX files for use outside skyprint."""

import json
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skyprint.data.files import written_whole
from skyprint.data.saved_model import SavedModel
from skyprint.errors import SkyprintError
from skyprint.networks.catalogue import NETWORKS
from skyprint.networks.graphs import to_onnx
from skyprint.reduction.mapping import Mapping


def export(model: Path, folder: Path) -> list[Path]:
    """A file for each network, and the settings that its inputs and outputs need. The retrieval one ends in vectors."""
    saved = SavedModel.load(model, "aircraft", "retrieval")
    if folder.is_file() or any(folder.glob("*")):
        raise SkyprintError(f"{folder} is not an empty folder. Choose a new one for --out.")
    contents = {"settings.json": json.dumps(saved.settings, indent=2).encode()}
    for component in sorted(NETWORKS.keys() & saved.settings.keys()):
        network = NETWORKS[component].from_saved(saved)
        if saved.kind == "retrieval":
            contents["embedder.onnx"] = to_onnx(network, _Mapped(Mapping.from_saved(saved)), ["vectors"])
        else:
            contents[f"{component}.onnx"] = to_onnx(network)
    for name, content in contents.items():
        with written_whole(folder / name) as partial:
            partial.write_bytes(content)
    return [folder / name for name in sorted(contents)]


class _Mapped(nn.Module):
    """A `Mapping` as layers. Its kernel is exp(2g x.s - g s.s - g x.x), and the features have unit length."""

    def __init__(self, mapping: Mapping) -> None:
        super().__init__()
        self.mapping = mapping

    def forward(self, basis: Tensor) -> Tensor:
        mapping = self.mapping
        if mapping.support is not None:
            support = torch.tensor(mapping.support, dtype=torch.float32)
            basis = torch.exp(mapping.gamma * (2 * basis @ support.T - support.square().sum(1) - 1))
        mapped = basis @ torch.tensor(mapping.weights).float() + torch.tensor(mapping.intercept).float()
        return F.normalize(mapped) if mapping.normalize else mapped
