"""What the three modules share: starting weights, the optimiser, and exact validation figures."""

from typing import Any

from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRSchedulerConfig
from torch import Tensor

from skyprint.networks.network import Network
from skyprint.training.run_folder import RunFolder

from .metrics import SampleMetric
from .optimization import Optimization

Batch = dict[str, Tensor]


class StageModule[NetworkT: Network[Any]](LightningModule):
    """Saves no hyperparameters: in a checkpoint they would override the command line's."""

    def __init__(self, network: NetworkT, metric: SampleMetric, weights: str, optimization: Optimization) -> None:
        super().__init__()
        self.network = network.channels_last()
        self.metric = metric
        self.weights, self.optimization = weights, optimization
        network.trunk.freeze_unused()
        if optimization.trunk_lr == 0:
            for parameter in network.trunk.pretrained_parameters():
                parameter.requires_grad_(False)

    def load_starting_weights(self) -> None:
        self.network.trunk.load_weights(self.weights)

    def on_fit_start(self) -> None:
        # Not in the constructor: nothing should download when a checkpoint supplies the weights.
        only_follows_a_fit = self.trainer.max_epochs == 0 and RunFolder.of(self.trainer).best.exists()
        if self.trainer.ckpt_path is None and not only_follows_a_fit:
            self.load_starting_weights()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        logged = self.trainer.callback_metrics
        checkpoint["figures"] = {name: float(value) for name, value in logged.items() if name.startswith("val_")}

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        pretrained = self.network.trunk.pretrained_parameters()
        known = set(pretrained)
        new = [parameter for parameter in self.parameters() if parameter not in known]
        return self.optimization.build(new, pretrained, int(self.trainer.estimated_stepping_batches))

    def training_loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each sample's loss, output and target, as the metric takes them."""
        raise NotImplementedError

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.training_loss(batch)
        self.log("train_loss", loss, on_step=False, on_epoch=True, sync_dist=True, batch_size=len(batch["index"]))
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.metric.update(batch["index"], *self.evaluate(batch))

    def test_step(self, batch: Batch) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self._log_metric("val")

    def on_test_epoch_end(self) -> None:
        self._log_metric("test")

    def _log_metric(self, part: str) -> None:
        # All ranks hold the same figures by now; "max" leaves them exactly as they are.
        figures = {f"{part}_{name}": value for name, value in self.metric.compute().items()}
        self.log_dict(figures, sync_dist=True, reduce_fx="max")
        self.metric.reset()
