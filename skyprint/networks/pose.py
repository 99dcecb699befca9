"""The keypoint network: one heatmap a point, a quarter as wide as the input."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from torch import Tensor, nn
from torch.nn import functional as F

from skyprint.data.points import HEATMAP_STRIDE, POINTS
from skyprint.networks.network import Network, Spec, channels_first


@dataclass
class PoseSpec(Spec):
    """
    Args:
        head: "pyramid" sums the trunk's stages; "deconvolution" enlarges the last one, as in the paper.
        width: The head's channels.
        refine: Whether, in use, it looks again at the chip turned nose up, and at the mirror image of that.
    """

    head: Literal["pyramid", "deconvolution"] = "pyramid"
    width: int = 64
    refine: bool = True


class PoseNet(Network[PoseSpec]):
    component = "detector"
    spec_class = PoseSpec
    outputs: ClassVar[list[str]] = ["heatmaps"]

    def __init__(self, spec: PoseSpec) -> None:
        super().__init__(spec)
        head = _Pyramid if spec.head == "pyramid" else _Deconvolutions
        self.head = head(self.trunk.channels, self.trunk.strides, spec.width)
        self.heatmaps = nn.Conv2d(spec.width, len(POINTS), 1)
        nn.init.normal_(self.heatmaps.weight, std=0.001)
        nn.init.zeros_(self.heatmaps.get_parameter("bias"))

    def forward(self, images: Tensor) -> Tensor:
        """(N, 3, size, size) -> (N, 5, size / 4, size / 4)"""
        features = _resized(self.head(self.trunk(images)), self.spec.size // HEATMAP_STRIDE)
        return self.heatmaps(features).float()

    def infer(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return (self(channels_first(*inputs)),)


class _Pyramid(nn.Module):
    def __init__(self, channels: list[int], strides: list[int], width: int) -> None:
        super().__init__()
        used = [count for count, stride in zip(channels, strides, strict=True) if stride >= HEATMAP_STRIDE]
        self.laterals = nn.ModuleList(_normalised(nn.Conv2d(c, width, 1, bias=False)) for c in reversed(used))
        self.blend = nn.Sequential(_normalised(nn.Conv2d(width, width, 3, padding=1, bias=False)), nn.ReLU())

    def forward(self, maps: list[Tensor]) -> Tensor:
        total, *finer = (lateral(m) for lateral, m in zip(self.laterals, reversed(maps), strict=False))
        for feature_map in finer:
            total = feature_map + _resized(total, feature_map.shape[-1])
        return self.blend(total.relu())


class _Deconvolutions(nn.Module):
    def __init__(self, channels: list[int], strides: list[int], width: int) -> None:
        super().__init__()
        doublings = max((strides[-1] // HEATMAP_STRIDE).bit_length() - 1, 1)
        self.layers = nn.Sequential()
        for inputs in [channels[-1]] + [width] * (doublings - 1):
            self.layers.append(_normalised(nn.ConvTranspose2d(inputs, width, 4, 2, 1, bias=False)))
            self.layers.append(nn.ReLU())

    def forward(self, maps: list[Tensor]) -> Tensor:
        return self.layers(maps[-1])


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels))


def _resized(feature_map: Tensor, side: int) -> Tensor:
    if feature_map.shape[-1] == side:
        return feature_map
    return F.interpolate(feature_map, size=(side, side), mode="bilinear")
