"""What search reranks by: a scene's appearance, how familiar it is, and which trained classes it may belong to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skyprint.data.saved_model import SavedModel
from skyprint.reduction.distances import unit_rows

COMPONENT = "cues"
DECISIVENESS = 9.0  # of the softmax over the classes' centres


@dataclass
class Cues:
    """
    Args:
        projection: From features to appearance. It keeps what no trained class needs, too.
        centres: The direction of each class in the layout; none for an unguided one.
        usual_length: That of a validation scene's vector before it is normalised. The SVR draws an unfamiliar
            scene towards the middle of the layout, so its vector is shorter.
    """

    projection: np.ndarray
    centres: np.ndarray
    usual_length: float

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
