"""Pictures of a fit's last validation, for the run folder and for W&B."""

from typing import Any

import numpy as np
from PIL import Image
from pytorch_lightning import Callback, LightningModule, Trainer

from skyprint.reports.charts import confusion_matrix
from skyprint.reports.pictures import SHEET_CHIPS, Chip, keypoint_sheet
from skyprint.training import tracking
from skyprint.training.run_folder import RunFolder


class _Preview(Callback):
    name: str

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        folder = RunFolder.of(trainer)
        metric: Any = pl_module.metric
        if trainer.is_global_zero and len(metric.outputs):
            picture = self.draw(trainer.val_dataloaders.dataset, metric.outputs, metric.targets)  # type: ignore[union-attr]
            picture.save(folder.path / f"{self.name}.png")
            tracking.publish(trainer, {}, {self.name: picture})

    def draw(self, dataset: Any, outputs: np.ndarray, targets: np.ndarray) -> Image.Image:
        raise NotImplementedError


class KeypointPreview(_Preview):
    """Found and labelled points on a spread of validation chips."""

    name = "keypoints"

    def draw(self, dataset: Any, outputs: np.ndarray, targets: np.ndarray) -> Image.Image:
        chips = []
        for i in np.unique(np.linspace(0, len(outputs) - 1, SHEET_CHIPS).astype(int)):
            sample = dataset.samples[i]
            chips.append(Chip(dataset.prepare(sample, None)["image"], outputs[i], targets[i], sample.label))
        return keypoint_sheet(chips)


class ConfusionPreview(_Preview):
    """Labels against answers."""

    name = "confusion"

    def draw(self, dataset: Any, outputs: np.ndarray, targets: np.ndarray) -> Image.Image:
        names = np.array(dataset.classes)
        return confusion_matrix(names[targets].tolist(), names[outputs.argmax(axis=1)].tolist())
