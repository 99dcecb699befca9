"""The retrieval network: a trunk whose maps are averaged into one descriptor."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skyprint.errors import SkyprintError
from skyprint.networks.network import Network, Spec, channels_first

ROOT_EPSILON = 1e-4  # the square root has no gradient at zero


@dataclass
class SceneSpec(Spec):
    """
    Args:
        stages: How many of the trunk's last stages are pooled and joined.
        standardise: Whether each channel is square-rooted and standardised, so that no few dominate.
    """

    backbone: str = "se/resnet50.a1_in1k"
    size: int = 224
    max_stride: int = 16
    stages: int = 2
    standardise: bool = True


class SceneNet(Network[SceneSpec]):
    component = "backbone"
    spec_class = SceneSpec
    outputs: ClassVar[list[str]] = ["features"]

    def __init__(self, spec: SceneSpec) -> None:
        super().__init__(spec)
        if not 1 <= spec.stages <= len(self.trunk.channels):
            raise SkyprintError(f"Set model.network.stages between 1 and {len(self.trunk.channels)}.")
        self.widths = self.trunk.channels[-spec.stages :]
        self.standardiser = nn.BatchNorm1d(sum(self.widths), affine=False) if spec.standardise else None

    def forward(self, images: Tensor) -> Tensor:
        """(N, 3, size, size) -> features (N, channels)"""
        return self.standardise(self.pool(images))

    def infer(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return (self.normalise(self(channels_first(*inputs))),)

    def pool(self, images: Tensor) -> Tensor:
        pooled = torch.cat([m.mean((2, 3), dtype=torch.float32) for m in self.trunk(images)[-len(self.widths) :]], 1)
        return pooled * (pooled.abs() + ROOT_EPSILON).rsqrt() if self.spec.standardise else pooled

    def standardise(self, pooled: Tensor) -> Tensor:
        return pooled if self.standardiser is None else self.standardiser(pooled)

    def normalise(self, features: Tensor) -> Tensor:
        """Unit length, with an equal share for each stage."""
        stages = [F.normalize(stage) for stage in features.split(self.widths, dim=1)]
        return F.normalize(torch.cat(stages, dim=1))

    def calibrate(self, pooled: Tensor) -> None:
        """Standardise by these unaugmented images from now on, not by the last augmented batches."""
        if self.standardiser is not None:
            self.standardiser.get_buffer("running_mean").copy_(pooled.mean(0))
            self.standardiser.get_buffer("running_var").copy_(pooled.var(0))
