"""What search reranks by: a scene's appearance, how familiar it is, and which trained classes it may belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from skyprint.data.saved_model import SavedModel
from skyprint.reduction.distances import unit_rows

COMPONENT = "cues"
APPEARANCE_WIDTH = 512
EARLIER_STAGE_WEIGHT = 0.5  # their textures say less about what a scene is
DECISIVENESS = 9.0  # of the softmax over the classes' centres


@dataclass
class Cues:
    """
    Args:
        projection: From features to appearance. Being random, it favours nothing that the training set shows.
        centres: The direction of each class in the layout; none for an unguided one.
        usual_length: That of a validation scene's vector before it is normalised. The SVR draws an unfamiliar
            scene towards the middle of the layout, so its vector is shorter.
    """

    projection: np.ndarray
    centres: np.ndarray
    usual_length: float

    @classmethod
    def fit(
        cls, stage_widths: Sequence[int], layout: np.ndarray, labels: np.ndarray | None, usual_length: float
    ) -> Self:
        weights = np.repeat(EARLIER_STAGE_WEIGHT ** np.arange(len(stage_widths))[::-1], stage_widths)
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(len(weights), APPEARANCE_WIDTH)))[0]
        centres = [] if labels is None else [layout[labels == label].mean(axis=0) for label in np.unique(labels)]
        directions = unit_rows(np.reshape(centres, (-1, layout.shape[1])))
        return cls((weights[:, None] * axes).astype(np.float32), directions.astype(np.float32), usual_length or 1)

    def appearances(self, features: np.ndarray) -> np.ndarray:
        return unit_rows(features @ self.projection)

    def familiarity(self, unscaled: np.ndarray) -> np.ndarray:
        return np.linalg.norm(unscaled, axis=1) / self.usual_length

    def kinship(self, vectors: np.ndarray, familiarity: np.ndarray) -> np.ndarray:
        """Rows whose dot product is the chance that two scenes share a class; without classes, their cosine."""
        if not len(self.centres):
            return unit_rows(vectors)
        logits = DECISIVENESS * familiarity[:, None] * unit_rows(vectors) @ self.centres.T
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def add_to(self, saved: SavedModel) -> SavedModel:
        saved.add(
            COMPONENT, {"usual_length": self.usual_length}, {"projection": self.projection, "centres": self.centres}
        )
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        return cls(**saved.arrays_of(COMPONENT), **saved.settings[COMPONENT])  # type: ignore[arg-type]
