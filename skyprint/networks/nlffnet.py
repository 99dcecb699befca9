"""NLFFNet: a trunk with a non-local block, five parts cropped from its last map, and their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import RoIAlign

from skyprint.data.points import POINTS
from skyprint.errors import SkyprintError
from skyprint.networks.network import Network, Spec, channels_first
from skyprint.networks.non_local import NonLocalBlock

PART_SIDE = 6
LAST_POSITION = "stage5"

Posture = Literal["nose_tail", "nose_fuselage", "none"]


@dataclass
class NLFFNetSpec(Spec):
    """
    Args:
        posture: The line that is turned upright. With "none" the network sees the chip as it is.
        non_local: Where the non-local block sits.
        scaled_attention: Whether its dot products are divided by the root of their width, unlike the paper's.
        parts: Whether the five parts, each through its own two layers (PFC), feed the combined layer (CFC).
        whole: Whether the average of the whole map feeds it too. Without parts it always does.
        part_width: The width of the PFC layers.
        combined_width: The width of the CFC layer.
        dropout: The share of the inputs of the PFC and CFC layers that is dropped in training.
        mirror_average: Whether, in use, the answer is the mean for the chip and its mirror image.
    """

    max_stride: int = 16
    posture: Posture = "nose_tail"
    non_local: Literal["none", "stage1", "stage2", "stage3", "stage4", "stage5"] = "stage2"
    scaled_attention: bool = True
    parts: bool = True
    whole: bool = True
    part_width: int = 128
    combined_width: int = 256
    dropout: float = 0.2
    mirror_average: bool = True


class NLFFNet(Network[NLFFNetSpec]):
    component = "classifier"
    spec_class = NLFFNetSpec
    inputs: ClassVar[list[str]] = ["images", "boxes"]
    outputs: ClassVar[list[str]] = ["logits", "features"]

    def __init__(self, spec: NLFFNetSpec, classes: Sequence[str]) -> None:
        super().__init__(spec)
        if spec.parts and spec.posture == "none":
            raise SkyprintError("Parts need an upright aircraft. Set model.network.parts=false, or a posture.")
        self.classes = list(classes)
        channels = self.trunk.channels[-1]
        self.crop = RoIAlign(PART_SIDE, spatial_scale=1, sampling_ratio=1, aligned=True)
        self.pfc = nn.ModuleList(_pfc(channels * PART_SIDE**2, spec) for _ in POINTS if spec.parts)
        self.sees_whole = spec.whole or not spec.parts
        fused = len(self.pfc) * spec.part_width + self.sees_whole * channels
        self.cfc = nn.Sequential(nn.Dropout(spec.dropout), _xavier(fused, spec.combined_width), nn.ReLU())
        self.logits = _xavier(spec.combined_width, len(self.classes))
        self.non_local = self._insert_non_local()

    def arguments(self) -> dict[str, Any]:
        return {"classes": self.classes}

    def forward(self, images: Tensor, boxes: Tensor) -> Tensor:
        """Images (N, 3, size, size) and part boxes (N, 5, 4) in their pixels -> logits (N, classes)"""
        return self.decide(self.fuse(self.features(images), boxes))

    def infer(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        images, boxes = inputs
        fused = self.fuse(self.features(channels_first(images)), boxes)
        return self.decide(fused), fused

    def example(self, count: int) -> list[np.ndarray]:
        corners = np.random.default_rng(0).uniform(0, self.spec.size / 2, (count, len(POINTS), 2)).astype(np.float32)
        return [*super().example(count), np.concatenate([corners, corners + self.spec.size / 3], axis=2)]

    def features(self, images: Tensor) -> Tensor:
        feature_map = self.trunk(images)[-1]
        if self.non_local is not None and self.spec.non_local == LAST_POSITION:
            return self.non_local(feature_map)
        return feature_map

    def fuse(self, feature_map: Tensor, boxes: Tensor) -> Tensor:
        branches = [feature_map.mean((2, 3))] if self.sees_whole else []
        if self.spec.parts:
            cells = boxes * (feature_map.shape[-1] / self.spec.size)
            owners = torch.ones_like(cells[..., :1]).cumsum(0) - 1  # the place of each box's image in the batch
            regions = torch.cat([owners, cells], dim=2).flatten(0, 1)
            with torch.autocast(feature_map.device.type, enabled=False):  # half precision would move the boxes
                crops = self.crop(feature_map.float(), regions).reshape(boxes.shape[0], len(POINTS), -1)
            branches += [pfc(crop) for pfc, crop in zip(self.pfc, crops.unbind(1), strict=True)]
        return torch.cat(branches, dim=1)

    def decide(self, fused: Tensor) -> Tensor:
        return self.logits(self.cfc(fused)).float()

    def _insert_non_local(self) -> NonLocalBlock | None:
        position, places = self.spec.non_local, self.trunk.positions()
        if position == "none":
            return None
        if position == LAST_POSITION:
            return NonLocalBlock(self.trunk.channels[-1], self.spec.scaled_attention)
        if position not in places:
            raise SkyprintError(
                f"{self.spec.backbone} has no place {position} for the non-local block. "
                f"Set model.network.non_local to one of {', '.join([*places, LAST_POSITION, 'none'])}."
            )
        # A hook, because splicing the block in would rename the pretrained layers.
        self.trunk.net.get_submodule(places[position].name).register_forward_hook(self._enhance)
        return NonLocalBlock(places[position].channels, self.spec.scaled_attention)

    def _enhance(self, _module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        return self.get_submodule("non_local")(output)


def _pfc(inputs: int, spec: NLFFNetSpec) -> nn.Module:
    width = spec.part_width
    return nn.Sequential(nn.Dropout(spec.dropout), _xavier(inputs, width), nn.ReLU(), _xavier(width, width), nn.ReLU())


def _xavier(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
