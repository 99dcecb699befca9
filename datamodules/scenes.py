"""Scenes in class folders."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyprint.data.folders import Sample
from skyprint.data.images import read_batches, read_image
from skyprint.data.splits import Splits
from skyprint.retrieval.features import scene_view

from .augment import SceneAugmentation
from .base import FolderDataModule, Prepare


class SceneDataModule(FolderDataModule):
    def __init__(self, augment: SceneAugmentation = SceneAugmentation(), **kwargs: Any) -> None:
        """Scenes with their classes, for the retrieval backbone.

        Args:
            augment: How training scenes vary.
        """
        super().__init__(**kwargs)
        self.augment = augment

    def inspect(self, splits: Splits) -> Splits:
        paths = [sample.path for sample in splits.train + splits.val + splits.test]
        deque(read_batches(paths, "Reading scenes"), maxlen=0)
        return splits

    def preparer(self) -> Prepare:
        return _Scene(self.size, self.augment)


@dataclass
class _Scene:
    size: int
    augment: SceneAugmentation

    def __call__(self, sample: Sample, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        image = scene_view(read_image(sample.path), self.size)
        return {"image": image if rng is None else np.ascontiguousarray(self.augment(image, rng))}
