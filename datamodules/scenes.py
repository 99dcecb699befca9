"""Scenes, in class folders or labelled by a CSV."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skyprint.data.samples import Sample
from skyprint.retrieval.views import scene_view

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

    def preparer(self) -> Prepare:
        return _Scene(self.size, self.augment)


@dataclass
class _Scene:
    size: int
    augment: SceneAugmentation

    def __call__(self, sample: Sample, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        image = scene_view(sample.read(), self.size)
        return {"image": image if rng is None else np.ascontiguousarray(self.augment(image, rng))}
