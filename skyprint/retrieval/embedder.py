"""From scenes to short vectors."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from skyprint.data.batches import Cut, OnError, chunked, in_threads, map_batches, map_images
from skyprint.data.images import Images, list_sources
from skyprint.data.reading import Reading
from skyprint.data.samples import Sample
from skyprint.data.saved_model import SavedModel
from skyprint.data.windows import Window
from skyprint.engines import load_engine
from skyprint.reduction.distances import unit_rows
from skyprint.reduction.mapping import Mapping
from skyprint.retrieval.cues import Cues
from skyprint.retrieval.views import query_views, scene_view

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

    def __init__(
        self,
        saved: SavedModel,
        device: str | None = None,
        bands: Sequence[int] | None = None,
        value_range: Sequence[float] | None = None,
    ) -> None:
        self.saved, self.asked, self.reading = saved, Reading(bands, value_range), Reading.of(saved, bands, value_range)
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
        return cls(SavedModel.load(path, "retrieval"), device, bands, value_range)

    @property
    def dimensions(self) -> int:
        return len(self.mapping.intercept)

    def embed(self, images: Images) -> np.ndarray:
        """One float32 row for each image, in order. Images are files, folders, arrays or PIL images."""
        return np.fromiter((found.vector for found in self.stream(images)), (np.float32, (self.dimensions,)))

    def stream(
        self,
        images: Images,
        on_error: OnError | None = None,
        turned: bool = False,
        window: Window | None = None,
        reading: Reading | None = None,
    ) -> Iterator[Embedding]:
        """With `on_error`, a bad file goes to it and is skipped. If `turned`, each image has twelve views, not one."""
        sources, pace = list_sources(images), self.backbone.pace
        spare_workers = pace.workers // max(len(sources), 1)

        def describe(cuts: list[Cut]) -> Iterator[tuple[str | None, np.ndarray]]:
            features = self.features([cut.pixels for cut in cuts], turned, spare_workers)
            return zip([cut.file for cut in cuts], np.split(features, len(cuts)), strict=True)

        # The part of the window that is in the image; reading one that is all outside gives the error.
        windows = window and (lambda picture: [(window.within(picture.width, picture.height) or window, None)])
        found = map_images(describe, sources, reading or self.reading, pace, "Embedding", on_error, windows)
        for chunk in chunked(found, MAPPED_TOGETHER):  # the map's matrices are large, and are read once for many
            columns = self.described(np.concatenate([own for _, own in chunk]))
            by_image = [np.split(column, len(chunk)) for column in columns]
            yield from map(Embedding, (file for file, _ in chunk), *by_image, strict=True)

    def described(self, features: np.ndarray) -> list[np.ndarray]:
        """The vectors, familiarities and appearances."""
        mapped = self.mapping.unscaled(features)
        columns = self.mapping.scaled(mapped), self.cues.familiarity(mapped), self.cues.appearances(features)
        return [column.astype(np.float32) for column in columns]

    def features(self, images: Sequence[np.ndarray], turned: bool = False, workers: int = 0) -> np.ndarray:
        """The backbone's, for RGB images."""
        views = [scene_view(image, self.backbone.spec.size) for image in images]
        views = [view for own in views for view in query_views(own)] if turned else views
        batches = chunked(views, self.backbone.pace.batch_size)
        return np.concatenate(list(in_threads(lambda batch: self.backbone(np.stack(batch))[0], batches, workers)))

    def features_of(self, samples: Sequence[Sample]) -> np.ndarray:
        rows = map_batches(lambda own: self.features([s.read() for s in own]), samples, self.backbone.pace, "Embedding")
        return np.stack(list(rows))
