"""An INDEX: a table of embedded images and tiles, and a copy of the model that embedded them."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from skyprint.data.batches import OnError, chunked
from skyprint.data.files import PathName, is_hidden
from skyprint.data.images import Images, list_files, open_image
from skyprint.data.picture import Photo
from skyprint.data.problems import shortened
from skyprint.data.reading import Reading
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError
from skyprint.retrieval.embedder import Embedder, Embedding
from skyprint.retrieval.hits import Hit, condition, one_of, under
from skyprint.retrieval.indexing import update
from skyprint.retrieval.location import locate
from skyprint.retrieval.searching import CUE_COLUMNS, Searcher, cues_in
from skyprint.retrieval.stamps import Stamp, state_of, usual_options
from skyprint.retrieval.store import Store, schema
from skyprint.retrieval.team import Team
from skyprint.retrieval.tiles import Tiling

Paths = PathName | Sequence[PathName]
Numbers = Sequence[float]


class NotIndexed(SkyprintError):
    """An id names no tile, or its file is no longer what was indexed."""


class Index:
    """A searchable archive, in a folder or at s3://BUCKET/PREFIX. Get one from `create` or `open`."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        if store.model != (embedder.saved.loaded_as or embedder.saved.fingerprint()):
            raise SkyprintError(
                f"{store.location} was built by another model. To add to it with its own, give the index itself as "
                "MODEL. Otherwise index into a new folder."
            )
        self.store, self.embedder, self.searcher = store, embedder, Searcher(store, embedder.cues)
        self._options_at = lru_cache(1)(lambda _version: usual_options(store))
        self._decoding = threading.Lock()
        self._photo: tuple[object, Photo] | None = None

    @classmethod
    def create(cls, path: PathName, embedder: Embedder) -> Self:
        """A new, empty index, or the one at `path` if the same model made it."""
        location, saved = locate(path), embedder.saved
        if not location.has_index():
            location.check_free()
            with location.sole_writer():
                if not location.has_index():  # another writer may have come first
                    widths = embedder.dimensions, embedder.cues.projection.shape[1]
                    location.create(saved, schema(saved.fingerprint(), *widths))
        return cls(Store(location), embedder)

    @classmethod
    def open(
        cls,
        path: PathName,
        device: str | None = None,
        bands: Sequence[int] | None = None,
        value_range: Numbers | None = None,
    ) -> Self:
        if not (location := locate(path)).has_index():
            raise SkyprintError(f"{location} is not an index. Make one with `skyprint index MODEL IMAGES --out INDEX`.")
        return cls(Store(location), Embedder(location.model(), device, bands, value_range))

    def __len__(self) -> int:
        return self.store.count()

    @property
    def reading(self) -> Reading:
        """For queries: as the indexed rasters were read, but for what the user asks."""
        return self._options_at(self.store.version).overruled(self.embedder.asked).reading(self.embedder.saved)

    def add(
        self,
        images: Paths,
        tile: int | None = None,
        overlap: float | None = None,
        on_error: OnError | None = None,
        team: Team = Team(),
    ) -> int:
        """Embed the files, or those under the folders, that are new or have changed. Returns how many tiles that took.

        Args:
            images: Files or folders.
            tile: The side of the tiles that larger images are cut into; 0 for none. By default as the index has it.
            overlap: Of neighbouring tiles, in pixels or as a share below 1. By default none, unless `tile` stays.
            on_error: Takes each bad file's error. Without it they are raised, once all other files are in the index.
            team: The processes that share the work.
        """
        asked, files, errors = Tiling.asked(tile, overlap), list_files(images), list[SkyprintError]()

        def retiled(earlier: Tiling) -> Tiling:
            return asked if asked and (overlap is not None or tile != earlier.tile) else earlier

        with self.store.location.sole_writer():
            self.store.refresh()
            added = update(self.store, self.embedder, files, retiled, team, on_error or errors.append)
        if errors:
            raise SkyprintError(shortened([*map(str, errors)]) + "\nThe other images were indexed.")
        return added

    def remove(self, paths: Paths = (), missing: bool = False) -> int:
        """Drop the tiles of these files, or of all under these folders. Returns how many. No image is deleted.

        With `missing`, only of those that no longer exist, anywhere if there are no `paths`. A file whose folder is
        gone or empty does not count: its disk may be unmounted.
        """
        named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if "" in named:  # as from a variable that is not set; as a path, it would be the working folder
            raise SkyprintError("One of the paths is empty, so nothing was removed. Name a file or a folder.")
        with self.store.location.sole_writer():
            self.store.refresh()
            before, wheres = len(self), [" OR ".join(map(under, some)) for some in chunked(named, 50)]
            if missing:
                found = (self.store.rows(["file"], where)["file"].unique().to_pylist() for where in wheres or ["true"])
                deleted = _deleted(chain.from_iterable(found))
                wheres = [one_of("file", some) for some in chunked(deleted, 5000)]
            for where in wheres:
                self.store.delete(where)
        return before - len(self)

    def search(
        self,
        images: Images,
        k: int = 10,
        rerank: bool = True,
        *,
        window: Sequence[int] | None = None,
        folder: PathName | None = None,
        label: str | None = None,
        bbox: Numbers | None = None,
    ) -> list[list[Hit]]:
        """For each image, its `k` nearest indexed images or tiles, the nearest first.

        Args:
            images: Files, folders, arrays or PIL images.
            k: Hits for each.
            rerank: Without it, the order and the distances are those of the vectors that `embed` gives.
            window: The part of each image to search for: x, y, width and height in its pixels.
            folder: Only hits under this folder, or in this file.
            label: Only hits whose file is in a folder of this name.
            bbox: Only hits whose centre is within west, south, east and north, in degrees.
        """
        found = self.stream(images, k, rerank, window=window, folder=folder, label=label, bbox=bbox)
        return [hits for _, hits in found]

    def stream(
        self,
        images: Images,
        k: int = 10,
        rerank: bool = True,
        on_error: OnError | None = None,
        window: Sequence[int] | None = None,
        **filters: Any,
    ) -> Iterator[tuple[str | None, list[Hit]]]:
        """As `search`, yielding each query's file and hits. With `on_error`, a bad file goes to it and is skipped."""
        where, searcher = self._prepare(k, filters), self.searcher
        for query in self.embedder.stream(
            images, on_error, rerank, Window.asked(window) if window else None, self.reading
        ):
            yield (
                query.file,
                searcher.reranked(query, k, where) if rerank else searcher.by_vector(query.vector, k, where),
            )

    def nearest(self, vector: np.ndarray, k: int = 10, **filters: Any) -> list[Hit]:
        """The hits whose vectors are nearest to `vector`. It takes the filters of `search`."""
        return self.searcher.by_vector(vector, k, self._prepare(k, filters))

    def similar(self, id: str, k: int = 10, **filters: Any) -> list[Hit]:
        """The hits for the tile with this `id`, from what the index holds of it: no file is read."""
        where = self._prepare(k, filters)
        return self.searcher.reranked(Embedding(None, *cues_in(self._row(id, CUE_COLUMNS))), k, where)

    def read(self, id: str) -> Image.Image:
        """The tile with this `id`, in RGB. It can be a query: `bands` does not apply to it again."""
        (row,) = self._row(id, ["file", "stamp", "x", "y", "width", "height"]).to_pylist()
        file, stamp = Path(row.pop("file")), Stamp.parse(row.pop("stamp"))
        if (state := state_of(file))[:1] != stamp.state[:1]:  # by size alone, since a copied archive has new times
            raise NotIndexed(f"{file} is gone or has changed. Mount its disk, or index it again.")
        window = Window(*row.values())
        with self._decoding:  # a JPEG or PNG scene is decoded whole, so one at a time, and once for all its tiles
            if self._photo and self._photo[0] == (file, state):
                return Image.fromarray(self._photo[1].read(window))
            with open_image(file, stamp.options.reading(self.embedder.saved)) as picture:
                pixels = picture.read(window)
            if isinstance(picture, Photo) and window != picture.whole:
                self._photo = (file, state), picture
            return Image.fromarray(pixels)

    def _row(self, id: str, columns: Sequence[str]) -> Any:
        if not len(rows := self.store.rows(columns, one_of("id", [id]))):
            raise NotIndexed(f"{self.store.location} has no image with the id {id!r}. Take one from a hit.")
        return rows[:1]

    def _prepare(self, k: int, filters: dict[str, Any]) -> str | None:
        if k < 1:
            raise SkyprintError(f"k is {k}. Ask for at least one hit.")
        self.store.refresh()
        return condition(**filters)


def _deleted(files: Iterable[str]) -> list[str]:
    is_mounted = cache(lambda folder: any(not is_hidden(path.name) for path in folder.glob("*")))
    return [file for file in files if _is_gone(file) and is_mounted(Path(file).parent)]


def _is_gone(file: str) -> bool:
    """One that may not be looked at is not, nor is a link whose target may be unmounted."""
    try:
        os.lstat(file)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
