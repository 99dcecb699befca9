"""The LanceDB table of an index."""

import math
import uuid
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skyprint.data.batches import chunked
from skyprint.errors import SkyprintError
from skyprint.retrieval.hits import one_of
from skyprint.retrieval.location import TABLE, Bucket, Folder, reading, writing

FORMAT = 1
LARGEST_EXACT = 50_000  # more rows get an approximate index
ROWS_PER_PARTITION = 1000
PROBES = 40
MOST_FRAGMENTS = 16


def schema(model: str, dimensions: int, appearance_width: int) -> pa.Schema:
    columns = {
        **dict.fromkeys(("id", "file", "label", "stamp"), pa.string()),
        "completes": pa.bool_(),
        **dict.fromkeys(("band_count", "x", "y", "width", "height"), pa.int32()),
        **dict.fromkeys(("lon", "lat"), pa.float64()),
        "corners": pa.list_(pa.float64()),
        "vector": pa.list_(pa.float32(), dimensions),
        "familiarity": pa.float32(),
        "appearance": pa.list_(pa.float16(), appearance_width),
    }
    return pa.schema(columns, {"format": str(FORMAT), "model": model, "instance": uuid.uuid4().hex})


class Store:
    """Each write is one commit, which a reader sees whole or not at all. `where` is a condition in SQL."""

    def __init__(self, location: Folder | Bucket) -> None:
        self.location = location
        with reading(location):
            self.table = location.connect().open_table(TABLE)
            self.schema = self.table.schema
            if int(self.schema.metadata[b"format"]) > FORMAT:
                raise SkyprintError(f"{location} was made by a newer skyprint. Upgrade skyprint to open it.")
            self.model = self.schema.metadata[b"model"].decode()

    @property
    def version(self) -> int:
        return self.table.version

    def count(self, where: str | None = None) -> int:
        with reading(self.location):
            return self.table.count_rows(where)

    def refresh(self) -> None:
        with reading(self.location):
            self.table.checkout_latest()
            if self.table.schema.metadata != self.schema.metadata:  # its versions count from 1 again
                raise SkyprintError(f"{self.location} was made anew since it was opened. Open or serve it again.")

    def rows(self, columns: Sequence[str], where: str | None = None, most: int | None = None) -> pa.Table:
        with reading(self.location):
            return _query(self.table.search(), columns, where).limit(most).to_arrow()

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        with reading(self.location):
            for batch in _query(self.table.search(), columns, None).limit(None).to_batches():
                yield pa.Table.from_batches([batch])

    def rows_at(self, positions: Sequence[int], columns: Sequence[str]) -> pa.Table:
        with reading(self.location):
            return self.table.take_offsets(list(positions)).select(list(columns)).to_arrow()

    def nearest(self, vector: np.ndarray, k: int, columns: Sequence[str], where: str | None = None) -> pa.Table:
        """`_distance` holds the squares."""
        query = _query(self.table.search(vector, vector_column_name="vector"), [*columns, "_distance"], where).limit(k)
        # The partitions that are probed may hold few of the rows that a filter leaves.
        is_exact = k > ROWS_PER_PARTITION or where is not None
        with reading(self.location):
            return (query.bypass_vector_index() if is_exact else query.nprobes(PROBES)).to_arrow()

    def put(self, columns: dict[str, Any], replaced: Collection[str] = ()) -> None:
        """Add rows, and in the same commit drop all the earlier rows of the `replaced` files."""
        arrays = {
            name: pa.FixedSizeListArray.from_arrays(own.ravel(), own.shape[1]) if getattr(own, "ndim", 1) == 2 else own
            for name, own in columns.items()
        }
        rows = pa.table(arrays, schema=self.schema)
        with writing(self.location):
            if replaced:
                merge = self.table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
                merge.when_not_matched_by_source_delete(one_of("file", replaced)).execute(rows)
            else:
                self.table.add(rows)

    def delete(self, where: str) -> None:
        with writing(self.location):
            self.table.delete(where)

    def drop_repeats(self) -> None:
        """Where writers cannot exclude each other, two may have stored one tile."""
        if self.location.excludes_writers:
            return
        self.refresh()
        with writing(self.location):
            rows = self.table.search().select(["id", "completes"]).with_row_id(True).limit(None).to_arrow()
        # Every writer keeps the same one of each id, so two that do this at once lose none.
        rows = rows.sort_by([("id", "ascending"), ("completes", "descending"), ("_rowid", "ascending")])
        repeats = rows["_rowid"][1:].filter(pc.equal(rows["id"][1:], rows["id"][:-1]))
        for some in chunked(repeats.to_pylist(), 5000):
            self.delete(f"_rowid IN ({', '.join(map(str, some))})")

    def speed_up(self) -> None:
        """Join the small commits. Give a large table an approximate index, or a new one when it has doubled."""
        from lancedb.index import BTree, IvfFlat

        count = self.count()
        with writing(self.location):
            if self.table.stats()["fragment_stats"]["num_fragments"] > MOST_FRAGMENTS + count // 500_000:
                self.table.optimize()
            if count <= LARGEST_EXACT:
                return
            name = f"vectors_{count.bit_length()}"
            names = [index.name for index in self.table.list_indices()]
            if name not in names:
                for outdated in names:
                    self.table.drop_index(outdated)
                partitions = min(count // ROWS_PER_PARTITION, 2 * math.isqrt(count))
                self.table.create_index("id", config=BTree())
                self.table.create_index("vector", config=IvfFlat(num_partitions=partitions), name=name)
            elif self.table.index_stats(name).num_unindexed_rows > LARGEST_EXACT / 5:
                self.table.optimize()


def matrix(rows: pa.Table, column: str) -> np.ndarray:
    return rows[column].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)


def _query(query: Any, columns: Sequence[str], where: str | None) -> Any:
    return (query if where is None else query.where(where)).select(list(columns))
