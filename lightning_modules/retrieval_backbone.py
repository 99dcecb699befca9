"""Training the retrieval backbone, as a classifier whose last layer is then dropped."""

from torch import Tensor, nn
from torch.nn import functional as F

from skyprint.networks.scene_net import SceneNet, SceneSpec

from .base import Batch, StageModule
from .metrics import RetrievalMetric
from .optimization import Optimization


class RetrievalBackbone(StageModule[SceneNet]):
    def __init__(
        self,
        classes: list[str],
        network: SceneSpec = SceneSpec(),
        weights: str = "pretrained",
        optimization: Optimization = Optimization(),
        label_smoothing: float = 0.0,
        freeze_statistics: bool = False,
        trained_stages: int | None = None,
    ) -> None:
        """Scene features. Validates by the mAP of the unreduced features.

        Args:
            classes: The classes, which the data supplies.
            network: The architecture.
            weights: The trunk's start: pretrained, random, or the path of a file.
            optimization: The optimiser and its schedule. Gates that were added count as new layers.
            label_smoothing: The share of each label that is spread over all classes.
            freeze_statistics: Whether the trunk's batch norms keep their pretrained statistics.
            trained_stages: How many of the trunk's last stages learn, with their gates; by default all of it.
        """
        super().__init__(SceneNet(network), RetrievalMetric(), weights, optimization)
        self.label_smoothing, self.freeze_statistics = label_smoothing, freeze_statistics
        if trained_stages is not None:
            self.network.trunk.freeze_before(trained_stages)
        self.head = nn.Linear(sum(self.network.widths), max(len(classes), 1))
        nn.init.zeros_(self.head.weight)  # a random head's first gradients would damage pretrained features

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)

    def on_train_epoch_start(self) -> None:
        self.network.trunk.train(not self.freeze_statistics)

    def training_loss(self, batch: Batch) -> Tensor:
        return self._losses(self(batch["image"]), batch["label"]).mean()

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        features = self(batch["image"]).float()
        return self._losses(features, batch["label"]), self.network.normalise(features), batch["label"]

    def _losses(self, features: Tensor, labels: Tensor) -> Tensor:
        logits = self.head(features).float()
        return F.cross_entropy(logits, labels, reduction="none", label_smoothing=self.label_smoothing)
