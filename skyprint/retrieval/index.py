"""The INDEX folder: a table of embedded images, and a copy of the model that embedded them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from skyprint.data.batches import OnError, chunked
from skyprint.data.files import is_hidden, sole_writer
from skyprint.data.images import Images, list_sources
from skyprint.data.problems import shortened
from skyprint.data.saved_model import SavedModel, is_model
from skyprint.errors import SkyprintError
from skyprint.retrieval.embedder import Embedder, Embedding
from skyprint.retrieval.rerank import LARGEST_DISTANCE, Candidates
from skyprint.retrieval.store import Store, matrix

MODEL = "model"
COMMIT_EVERY = 512  # images; an interrupted run keeps what it committed
RERANKED_WHOLE = 5000  # in a larger index, only the rows near a query's vectors are reranked
NEAR_MEAN, NEAR_EACH_VIEW = 800, 50
CANDIDATE_COLUMNS = ("file", "vector", "familiarity", "appearance")

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Hit:
    file: str
    distance: float


class Index:
    """A searchable archive. Get one from `create` or `open`."""

    def __init__(self, path: Path, embedder: Embedder) -> None:
        self.path, self.embedder, self.store = path, embedder, Store(path)
        if self.store.model != embedder.saved.fingerprint():
            raise SkyprintError(
                f"{path} was built by another model. Use its own, {path / MODEL}, or index into a new folder."
            )
        self._whole: tuple[int, list[str], Candidates] | None = None

    @classmethod
    def create(cls, path: PathName, embedder: Embedder) -> Self:
        """A new, empty index, or the one at `path` if the same model made it."""
        folder = Path(path)
        if not Store.exists(folder):
            others = [p for p in folder.glob("*") if not (p.name == MODEL or is_hidden(p.name) or p.suffix == ".lance")]
            if folder.is_file() or others:
                raise SkyprintError(f"{folder} exists and is not an index. Choose a new or empty folder.")
            with sole_writer(folder):
                if not Store.exists(folder):  # another writer may have come first
                    _copy_model(embedder.saved, folder / MODEL)
                    widths = embedder.dimensions, embedder.cues.projection.shape[1]
                    Store.create(folder, embedder.saved.fingerprint(), *widths)
        return cls(folder, embedder)

    @classmethod
    def open(
        cls,
        path: PathName,
        device: str | None = None,
        bands: Sequence[int] | None = None,
        value_range: Sequence[float] | None = None,
    ) -> Self:
        folder = Path(path)
        if not Store.exists(folder):
            problem = "is not an index" if folder.exists() else "does not exist"
            raise SkyprintError(f"{folder} {problem}. Make one with `skyprint index MODEL IMAGES --out INDEX`.")
        return cls(folder, Embedder.load(folder / MODEL, device, bands, value_range))

    def __len__(self) -> int:
        return len(self.store)

    def add(self, images: PathName | Sequence[PathName], on_error: OnError | None = None) -> int:
        """Embed the files, or those under the folders, that are new or have changed. Returns how many.

        A bad file goes to `on_error`, or else raises once all the others are in the index.
        """
        sources = list_sources(images)
        if not all(isinstance(source, Path) for source in sources):
            raise SkyprintError("An index holds files. Save the images, and give their paths.")
        errors: list[SkyprintError] = []
        added = 0
        with sole_writer(self.path):
            self.store.refresh()
            indexed = dict(zip(*self.store.rows(["file", "stamp"]).to_pydict().values(), strict=True))
            stamps = {str(file): self._stamp(Path(str(file))) for file in sources}
            due = [file for file, stamp in stamps.items() if stamp != indexed.get(file)]
            for chunk in chunked(self.embedder.stream(due, on_error or errors.append), COMMIT_EVERY):
                files = [str(found.file) for found in chunk]
                vectors, familiarity, appearances = map(np.concatenate, list(zip(*chunk, strict=True))[1:])
                columns = files, [stamps[file] for file in files], vectors, familiarity, appearances.astype(np.float16)
                self.store.put(columns, replaces_some=any(file in indexed for file in files))
                added += len(files)
            self.store.speed_up()
        if errors:
            raise SkyprintError(shortened([*map(str, errors)]) + f"\nThe other {added} images were indexed.")
        return added

    def search(self, images: Images, k: int = 10, rerank: bool = True) -> list[list[Hit]]:
        """For each image, its `k` nearest indexed images, the nearest first.

        Without `rerank`, the order and the distances are those of the vectors that `embed` gives.
        """
        return [hits for _, hits in self.stream(images, k, rerank)]

    def stream(
        self, images: Images, k: int = 10, rerank: bool = True, on_error: OnError | None = None
    ) -> Iterator[tuple[str | None, list[Hit]]]:
        """As `search`, yielding each query's file and hits. With `on_error`, a bad file goes to it and is skipped."""
        if k < 1:
            raise SkyprintError(f"k is {k}. Ask for at least one hit.")
        self.store.refresh()
        k = min(k, len(self))
        for query in self.embedder.stream(images, on_error, turned=rerank):
            yield query.file, [] if not k else self._reranked(query, k) if rerank else self.nearest(query.vector, k)

    def nearest(self, vector: np.ndarray, k: int = 10) -> list[Hit]:
        """The indexed images whose vectors are nearest to `vector`."""
        found = self.store.nearest(vector, k, ["file"])
        return list(map(Hit, found["file"].to_pylist(), np.sqrt(found["_distance"].to_numpy()).tolist()))

    def _reranked(self, query: Embedding, k: int) -> list[Hit]:
        files, candidates = self._candidates(query)
        distances = candidates.distances(query)
        hits = [Hit(files[i], float(distances[i])) for i in np.argsort(distances, kind="stable")[:k]]
        if len(hits) < k:
            reranked = set(files)
            rest = [hit for hit in self.nearest(query.vector, k + len(files)) if hit.file not in reranked]
            hits += [Hit(hit.file, LARGEST_DISTANCE + hit.distance) for hit in rest[: k - len(hits)]]
        return hits

    def _candidates(self, query: Embedding) -> tuple[list[str], Candidates]:
        if len(self) > RERANKED_WHOLE:
            searches = [(query.vector, NEAR_MEAN), *((vector, NEAR_EACH_VIEW) for vector in query.vectors)]
            rows = pa.concat_tables(self.store.nearest(*search, CANDIDATE_COLUMNS) for search in searches)
            return self._among(rows.take(np.unique(rows["file"].to_pylist(), return_index=True)[1]))
        if self._whole is None or self._whole[0] != self.store.version:
            self._whole = self.store.version, *self._among(self.store.rows(CANDIDATE_COLUMNS))
        return self._whole[1:]

    def _among(self, rows: pa.Table) -> tuple[list[str], Candidates]:
        columns = matrix(rows, "vector"), rows["familiarity"].to_numpy(), matrix(rows, "appearance")
        return rows["file"].to_pylist(), Candidates(self.embedder.cues, *columns)

    def _stamp(self, file: Path) -> str:
        """Changes with the file, and for a raster with the options that it is read by."""
        if not file.is_file():
            return ""
        stat, reading = file.stat(), self.embedder.reading
        options = [list(option or ()) for option in (reading.bands, reading.value_range)]
        return f"{stat.st_size}:{stat.st_mtime_ns}" + (f":{options}" if any(options) else "")


def _copy_model(saved: SavedModel, folder: Path) -> None:
    """The same model there is from an interrupted start. Any other is the user's, and stays."""
    if not is_model(folder):
        saved.save(folder)
    elif SavedModel.load(folder, "retrieval").fingerprint() != saved.fingerprint():
        raise SkyprintError(f"{folder} holds another model. Choose a new or empty folder for the index.")
