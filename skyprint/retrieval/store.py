"""The LanceDB table of an index."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skyprint.data.files import PARTIAL_SUFFIX
from skyprint.errors import SkyprintError

os.environ.setdefault("LANCE_LOG", "error")
import lancedb
from lancedb.index import IvfFlat

FORMAT = 1
TABLE = "images"
LARGEST_EXACT = 50_000  # more rows get an approximate index
ROWS_PER_PARTITION = 1000
PROBES = 40


class Store:
    """Each write is one commit, which a reader sees whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._reading():
            self.table = lancedb.connect(folder).open_table(TABLE)
            metadata = self.table.schema.metadata
            if int(metadata[b"format"]) > FORMAT:
                raise SkyprintError(f"{folder} was made by a newer skyprint. Upgrade skyprint to open it.")
            self.model = metadata[b"model"].decode()

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / f"{TABLE}.lance").is_dir()

    @staticmethod
    def create(folder: Path, model: str, dimensions: int, appearance_width: int) -> None:
        columns = {
            "file": pa.string(),
            "stamp": pa.string(),
            "vector": pa.list_(pa.float32(), dimensions),
            "familiarity": pa.float32(),
            "appearance": pa.list_(pa.float16(), appearance_width),
        }
        aside = folder / f".table{PARTIAL_SUFFIX}"  # a table without its first commit would look damaged
        with _writing(folder):
            lancedb.connect(aside).create_table(
                TABLE, schema=pa.schema(columns, {"format": str(FORMAT), "model": model})
            )
            (aside / f"{TABLE}.lance").rename(folder / f"{TABLE}.lance")

    @property
    def version(self) -> int:
        return self.table.version

    def __len__(self) -> int:
        with self._reading():
            return self.table.count_rows()

    def refresh(self) -> None:
        with self._reading():
            self.table.checkout_latest()

    def rows(self, columns: Sequence[str]) -> pa.Table:
        with self._reading():
            return self.table.search().select(list(columns)).limit(None).to_arrow()

    def nearest(self, vectors: np.ndarray, k: int, columns: Sequence[str]) -> pa.Table:
        """The `k` nearest rows to a vector, or to each of several. `_distance` holds the squares."""
        query = self.table.search(vectors, vector_column_name="vector").select([*columns, "_distance"]).limit(k)
        with self._reading():
            return (query.nprobes(PROBES) if k <= ROWS_PER_PARTITION else query.bypass_vector_index()).to_arrow()

    def put(self, columns: Sequence[Any], replaces_some: bool) -> None:
        arrays = [
            pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1]) if np.ndim(column) == 2 else column
            for column in columns
        ]
        rows = pa.table(arrays, schema=self.table.schema)
        with _writing(self.folder):
            if replaces_some:
                self.table.merge_insert("file").when_matched_update_all().when_not_matched_insert_all().execute(rows)
            else:
                self.table.add(rows)

    def speed_up(self) -> None:
        """Give a large table an approximate index, or a new one once a tenth of its rows lie outside it."""
        if (count := len(self)) <= LARGEST_EXACT:
            return
        with _writing(self.folder):
            covered = sum(self.table.index_stats(index.name).num_indexed_rows for index in self.table.list_indices())
            if covered < 0.9 * count:
                self.table.optimize()
                partitions = min(count // ROWS_PER_PARTITION, 2 * math.isqrt(count))
                self.table.create_index("vector", config=IvfFlat(num_partitions=partitions), replace=True)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RuntimeError, KeyError, TypeError, OSError) as error:
            raise SkyprintError(
                f"{self.folder} is damaged ({_first_line(error)}). Index the images again into a new folder."
            ) from error


def matrix(rows: pa.Table, column: str) -> np.ndarray:
    return rows[column].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, OSError) as error:
        raise SkyprintError(
            f"{folder} could not be written ({_first_line(error)}). It keeps what it had. "
            "Check the free space and the permissions, and run the command again."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(", /")[0]  # the rest is a place in Lance's source
