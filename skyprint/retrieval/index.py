"""The INDEX folder: a LanceDB table of vectors, and a copy of the model that made them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import lancedb
import numpy as np
import pyarrow as pa

from skyprint.console import track
from skyprint.data.files import find_images, is_hidden
from skyprint.data.images import Images
from skyprint.data.saved_model import is_model
from skyprint.errors import SkyprintError
from skyprint.retrieval.embedder import Embedder

FORMAT = 1
TABLE = "images"
MODEL = "model"
COMMIT_EVERY = 512  # images; an interrupted run keeps what it committed

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Hit:
    file: str
    distance: float


class Index:
    """A searchable archive. Get one from `create` or `open`."""

    def __init__(self, path: Path, table: Any, embedder: Embedder) -> None:
        self.path, self.table, self.embedder = path, table, embedder

    @classmethod
    def create(cls, path: PathName, embedder: Embedder) -> Self:
        """A new, empty index, or the one at `path` if the same model made it."""
        folder = Path(path)
        if not _is_index(folder):
            if folder.is_file() or any(p.name != MODEL and not is_hidden(p.name) for p in folder.glob("*")):
                raise SkyprintError(f"{folder} exists and is not an index. Choose a new or empty folder.")
            _copy_model(embedder, folder / MODEL)
            lancedb.connect(folder).create_table(TABLE, schema=_schema(embedder), exist_ok=True)
        return cls(folder, _open_table(folder, embedder), embedder)

    @classmethod
    def open(cls, path: PathName, device: str | None = None) -> Self:
        folder = Path(path)
        if not _is_index(folder):
            problem = "is not an index" if folder.exists() else "does not exist"
            raise SkyprintError(f"{folder} {problem}. Make one with `skyprint index MODEL IMAGES --out INDEX`.")
        embedder = Embedder.load(folder / MODEL, device)
        return cls(folder, _open_table(folder, embedder), embedder)

    def __len__(self) -> int:
        return self.table.count_rows()

    def add(self, images: PathName | Sequence[PathName]) -> int:
        """Embed the files, or those under the folders, that are new or have changed. Returns how many."""
        paths = [images] if isinstance(images, str | os.PathLike) else images
        files = dict.fromkeys(file for path in paths for file in find_images(Path(path)))
        indexed = self.table.search().select(["file", "stamp"]).limit(None).to_arrow().to_pydict()
        stamps = dict(zip(indexed["file"], indexed["stamp"], strict=True))
        due = [(str(file), stamp) for file in files if (stamp := _stamp(file)) != stamps.get(str(file))]
        starts = range(0, len(due), COMMIT_EVERY)
        for start in track(starts, len(starts), "Indexing"):
            names, new_stamps = zip(*due[start : start + COMMIT_EVERY], strict=True)
            rows = pa.table([names, new_stamps, list(self.embedder.embed(names))], schema=self.table.schema)
            self.table.merge_insert("file").when_matched_update_all().when_not_matched_insert_all().execute(rows)
        return len(due)

    def search(self, images: Images, k: int = 10) -> list[list[Hit]]:
        """For each image, its `k` nearest indexed images, the nearest first."""
        return list(self.stream(images, k))

    def stream(self, images: Images, k: int = 10) -> Iterator[list[Hit]]:
        """As `search`, yielding the hits of one image at a time."""
        if k < 1:
            raise SkyprintError(f"k is {k}. Ask for at least one hit.")
        k = min(k, len(self))
        vectors = self.embedder.embed(images)
        for vector in track(vectors, len(vectors), "Searching"):
            yield self._nearest(vector, k) if k else []

    def _nearest(self, vector: np.ndarray, k: int) -> list[Hit]:
        found = self.table.search(vector).select(["file", "_distance"]).limit(k).to_arrow()
        distances = np.sqrt(found["_distance"].to_numpy())  # LanceDB gives their squares
        return [Hit(*hit) for hit in zip(found["file"].to_pylist(), distances.tolist(), strict=True)]


def _is_index(folder: Path) -> bool:
    return (folder / f"{TABLE}.lance").is_dir()


def _copy_model(embedder: Embedder, folder: Path) -> None:
    """The same model there is from an interrupted start. Any other is the user's, and stays."""
    if not is_model(folder):
        embedder.saved.save(folder)
    elif Embedder.load(folder).saved.fingerprint() != embedder.saved.fingerprint():
        raise SkyprintError(f"{folder} holds another model. Choose a new or empty folder for the index.")


def _stamp(file: Path) -> str:
    stat = file.stat()
    return f"{stat.st_size}:{stat.st_mtime_ns}"


def _schema(embedder: Embedder) -> pa.Schema:
    columns = {
        "file": pa.string(),
        "stamp": pa.string(),
        "vector": pa.list_(pa.float32(), embedder.dimensions),
    }
    return pa.schema(columns, metadata={"format": str(FORMAT), "model": embedder.saved.fingerprint()})


def _open_table(folder: Path, embedder: Embedder) -> Any:
    try:
        table = lancedb.connect(folder).open_table(TABLE)
        version, model = int(table.schema.metadata[b"format"]), table.schema.metadata[b"model"].decode()
    except (ValueError, RuntimeError, KeyError, TypeError) as error:
        raise SkyprintError(f"{folder} is damaged ({error}). Index the images again into a new folder.") from error
    if version > FORMAT:
        raise SkyprintError(f"{folder} was made by a newer skyprint. Upgrade skyprint to open it.")
    if model != embedder.saved.fingerprint():
        raise SkyprintError(
            f"{folder} was built by another model. Use its own, {folder / MODEL}, or index into a new folder."
        )
    return table
