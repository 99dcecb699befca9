"""From scenes to short vectors."""

import os
from typing import Self

import numpy as np

from skyprint.data.images import Images, list_sources
from skyprint.data.saved_model import SavedModel
from skyprint.networks.scene_net import SceneNet
from skyprint.reduction.mapping import Mapping
from skyprint.retrieval.features import describe, pooled_batches


class Embedder:
    """A backbone, and the map from its features to the LargeVis layout."""

    def __init__(self, saved: SavedModel, device: str | None = None) -> None:
        self.saved = saved
        self.network = SceneNet.from_saved(saved, device)
        self.mapping = Mapping.from_saved(saved)

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str | None = None) -> Self:
        """Open a model that `train-retrieval` wrote. It runs on a GPU if there is one, unless `device` is given."""
        return cls(SavedModel.load(path, "retrieval"), device)

    @property
    def dimensions(self) -> int:
        return len(self.mapping.intercept)

    def embed(self, images: Images) -> np.ndarray:
        """One float32 row for each image, in order. Images are files, folders, arrays or PIL images."""
        batches = pooled_batches(self.network, list_sources(images))
        vectors = [self.mapping(describe(self.network, pooled)) for pooled in batches]
        return np.concatenate([np.empty((0, self.dimensions)), *vectors], dtype=np.float32)
