"""Training the keypoint detector."""

from typing import Literal

from torch import Tensor

from skyprint.aircraft.heatmaps import decode
from skyprint.networks.pose import PoseNet, PoseSpec

from .base import Batch, StageModule
from .losses import heatmap_losses, heatmap_targets
from .metrics import KeypointMetric
from .optimization import Optimization


class KeypointDetector(StageModule[PoseNet]):
    def __init__(
        self,
        network: PoseSpec = PoseSpec(),
        weights: str = "pretrained",
        optimization: Optimization = Optimization(),
        loss: Literal["softmax", "mse"] = "softmax",
        sigma: float = 1.0,
    ) -> None:
        """Five heatmaps a chip. Validates by PCK and heading error.

        Args:
            network: The architecture.
            weights: The trunk's start: pretrained, random, or the path of a file.
            optimization: The optimiser and its schedule.
            loss: "softmax" takes each heatmap as a distribution over cells; "mse" regresses its values.
            sigma: The width of the target Gaussians, in cells.
        """
        super().__init__(PoseNet(network), KeypointMetric(), weights, optimization)
        self.loss, self.sigma = loss, sigma

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)

    def training_loss(self, batch: Batch) -> Tensor:
        return self._losses(self(batch["image"]), batch["points"]).mean()

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        heatmaps = self(batch["image"])
        found = heatmaps.new_tensor(decode(heatmaps.cpu().numpy()))
        return self._losses(heatmaps, batch["points"]), found, batch["points"]

    def _losses(self, heatmaps: Tensor, points: Tensor) -> Tensor:
        targets = heatmap_targets(points, heatmaps.shape[-1], self.sigma)
        return heatmap_losses(heatmaps, targets, points.isfinite().all(2), self.loss)
