"""Training NLFFNet."""

from typing import Literal

from torch import Tensor
from torch.nn import functional as F

from skyprint.networks.nlffnet import NLFFNet, NLFFNetSpec

from .base import Batch, StageModule
from .losses import focal_weights, ghm_weights
from .metrics import AccuracyMetric
from .optimization import Optimization


class NLFFNetClassifier(StageModule[NLFFNet]):
    def __init__(
        self,
        classes: list[str],
        network: NLFFNetSpec = NLFFNetSpec(),
        weights: str = "pretrained",
        optimization: Optimization = Optimization(),
        loss: Literal["cross_entropy", "focal", "ghm"] = "cross_entropy",
        focal_gamma: float = 2.0,
        ghm_bins: int = 20,
        label_smoothing: float = 0.0,
    ) -> None:
        """An aircraft's type from its upright view and part boxes.

        Args:
            classes: The types, which the data supplies.
            network: The architecture.
            weights: The trunk's start: pretrained, random, or the path of a file.
            optimization: The optimiser and its schedule.
            loss: The training loss. Validation always takes the unweighted cross-entropy, so that runs compare.
            focal_gamma: The focal loss's exponent.
            ghm_bins: The bins of GHM-C's histogram.
            label_smoothing: The share of each label that is spread over all types.
        """
        super().__init__(NLFFNet(network, classes), AccuracyMetric(), weights, optimization)
        self.loss, self.focal_gamma, self.ghm_bins = loss, focal_gamma, ghm_bins
        self.label_smoothing = label_smoothing

    def forward(self, images: Tensor, boxes: Tensor) -> Tensor:
        return self.network(images, boxes)

    def training_loss(self, batch: Batch) -> Tensor:
        logits, labels = self(batch["image"], batch["boxes"]), batch["label"]
        losses = self._cross_entropy(logits, labels)
        if self.loss == "focal":
            losses = losses * focal_weights(logits, labels, self.focal_gamma)
        elif self.loss == "ghm":
            losses = losses * ghm_weights(logits, labels, self.ghm_bins)
        return losses.mean()

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        logits = self(batch["image"], batch["boxes"])
        return self._cross_entropy(logits, batch["label"]), logits, batch["label"]

    def _cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        # Smoothed in validation too, or an early, overconfident epoch would look the best.
        return F.cross_entropy(logits, labels, reduction="none", label_smoothing=self.label_smoothing)
