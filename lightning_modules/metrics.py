"""Validation figures that are the same on any number of devices."""

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from skyprint.aircraft.scores import keypoint_scores
from skyprint.retrieval.scores import average_precisions, mean_average_precision


class SampleMetric(Metric):
    """Keeps a row for each sample, by its index, so that the repeats that pad the ranks count once."""

    full_state_update = False
    COLUMNS = ("index", "loss", "output", "target")

    def __init__(self) -> None:
        super().__init__()
        for column in self.COLUMNS:
            self.add_state(column, [], dist_reduce_fx="cat")
        self.outputs = self.targets = np.empty(0)  # of the last `compute`, in the order of the data set

    def update(self, index: Tensor, loss: Tensor, output: Tensor, target: Tensor) -> None:
        for column, values in zip(self.COLUMNS, (index, loss, output, target), strict=True):
            getattr(self, column).append(values.detach())

    def compute(self) -> dict[str, Tensor]:
        index, *columns = (dim_zero_cat(getattr(self, column)).cpu().numpy() for column in self.COLUMNS)
        _, first = np.unique(index, return_index=True)
        losses, self.outputs, self.targets = (column[first] for column in columns)
        figures = {"loss": float(losses.mean()), **self.score(self.outputs, self.targets)}
        return {name: torch.tensor(value, device=self.device) for name, value in figures.items()}

    def score(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        raise NotImplementedError


class KeypointMetric(SampleMetric):
    """PCK and heading error, from found and labelled points."""

    def score(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        return keypoint_scores(outputs, targets)


class AccuracyMetric(SampleMetric):
    """Top-1 over all images (not the mean over classes), from logits and labels."""

    def score(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        return {"accuracy": 100 * float(np.mean(outputs.argmax(axis=1) == targets))}


class RetrievalMetric(SampleMetric):
    """mAP of each image against the others, from features and labels."""

    def score(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        return {"map": mean_average_precision(average_precisions(outputs, targets))}
