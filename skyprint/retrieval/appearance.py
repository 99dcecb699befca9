"""What a scene looks like, apart from its class. Search reranks by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from skyprint.data.saved_model import SavedModel
from skyprint.reduction.distances import unit_rows

COMPONENT = "appearance"
WIDTH = 512
EARLIER_STAGE_WEIGHT = 0.5  # their textures say less about what a scene is


@dataclass
class Appearance:
    """A random projection of the features: unlike a fitted one, it favours nothing that the training set shows.

    `usual_length` is that of a validation scene's mapped vector before it is normalised. The SVR draws an
    unfamiliar scene towards the centre, so its vector is shorter.
    """

    projection: np.ndarray
    usual_length: float

    @classmethod
    def fit(cls, stage_widths: Sequence[int], validation_lengths: np.ndarray) -> Self:
        weights = np.repeat([EARLIER_STAGE_WEIGHT] * (len(stage_widths) - 1) + [1], stage_widths)
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(len(weights), WIDTH)))[0]
        return cls((weights[:, None] * axes).astype(np.float32), float(np.median(validation_lengths)) or 1)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return unit_rows(features @ self.projection)

    def add_to(self, saved: SavedModel) -> SavedModel:
        saved.add(COMPONENT, {"usual_length": self.usual_length}, {"projection": self.projection})
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        return cls(saved.arrays_of(COMPONENT)["projection"], saved.settings[COMPONENT]["usual_length"])
