"""From scenes to short vectors."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from skyprint.data.batches import Cut, OnError, chunked, in_threads, map_images
from skyprint.data.images import Images, list_sources
from skyprint.data.reading import Reading
from skyprint.data.saved_model import SavedModel
from skyprint.engines import load_engine
from skyprint.reduction.distances import unit_rows
from skyprint.reduction.mapping import Mapping
from skyprint.retrieval.cues import Cues
from skyprint.retrieval.views import all_orientations, scene_view

MAPPED_TOGETHER = 128


class Embedding(NamedTuple):
    """Of one image, with a row for each of its views."""

    file: str | None  # None for an image given in memory
    vectors: np.ndarray
    familiarity: np.ndarray  # about 1 for a scene like those that the model was trained on, about 0.5 for others
    appearances: np.ndarray

    @property
    def vector(self) -> np.ndarray:
        """The mean of the views', in which the more familiar count for more."""
        mean = (self.familiarity @ self.vectors)[None]
        return self.vectors[0] if len(self.vectors) == 1 else unit_rows(mean)[0]


class Embedder:
    """A backbone, and the map from its features to the LargeVis layout."""

    def __init__(self, saved: SavedModel, device: str | None = None, reading: Reading | None = None) -> None:
        self.saved, self.reading = saved, reading or Reading.of(saved)
        self.backbone = load_engine(saved, "backbone", device)
        self.mapping, self.cues = Mapping.from_saved(saved), Cues.from_saved(saved)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        device: str | None = None,
        bands: Sequence[int] | None = None,
        value_range: Sequence[float] | None = None,
    ) -> Self:
        """Open a model that `train-retrieval` wrote. It runs on a GPU if there is one, unless `device` is given."""
        saved = SavedModel.load(path, "retrieval")
        return cls(saved, device, Reading.of(saved, bands, value_range))

    @property
    def dimensions(self) -> int:
        return len(self.mapping.intercept)

    def embed(self, images: Images) -> np.ndarray:
        """One float32 row for each image, in order. Images are files, folders, arrays or PIL images."""
        return np.fromiter((found.vector for found in self.stream(images)), (np.float32, (self.dimensions,)))

    def stream(self, images: Images, on_error: OnError | None = None, turned: bool = False) -> Iterator[Embedding]:
        """With `on_error`, a bad file goes to it and is skipped. If `turned`, each image has eight views, not one."""
        sources, pace = list_sources(images), self.backbone.pace
        spare_workers = pace.workers // max(len(sources), 1)

        def describe(cuts: list[Cut]) -> Iterator[tuple[str | None, np.ndarray]]:
            features = self.features([cut.pixels for cut in cuts], turned, max(spare_workers, 1))
            return zip([cut.file for cut in cuts], np.split(features, len(cuts)), strict=True)

        # The map's matrices are large, and are read once for many images.
        for chunk in chunked(map_images(describe, sources, self.reading, pace, "Embedding", on_error), MAPPED_TOGETHER):
            features = np.concatenate([own for _, own in chunk])
            mapped = self.mapping.unscaled(features)
            columns = self.mapping.scaled(mapped), self.cues.familiarity(mapped), self.cues.appearances(features)
            split = (np.split(column.astype(np.float32), len(chunk)) for column in columns)
            yield from map(Embedding, (file for file, _ in chunk), *split)

    def features(self, images: Sequence[np.ndarray], turned: bool = False, workers: int = 1) -> np.ndarray:
        """The backbone's, for RGB images."""
        views = [scene_view(image, self.backbone.spec.size) for image in images]
        views = [view for own in views for view in all_orientations(own)] if turned else views
        batches = chunked(views, self.backbone.pace.batch_size)
        return np.concatenate(list(in_threads(lambda batch: self.backbone(np.stack(batch))[0], batches, workers)))
