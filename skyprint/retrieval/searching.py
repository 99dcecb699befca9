"""From an embedded query to its hits."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa

from skyprint.retrieval.cues import Cues
from skyprint.retrieval.embedder import Embedding
from skyprint.retrieval.hits import HIT_COLUMNS, Hit, places_first
from skyprint.retrieval.rerank import LARGEST_DISTANCE, Candidates
from skyprint.retrieval.store import Store, matrix

RERANKED_WHOLE = 5000  # among more rows, only those near a query's vectors are reranked
NEAR_MEAN, NEAR_EACH_VIEW = 800, 50
CUE_COLUMNS = ("vector", "familiarity", "appearance")
CACHED_FILTERS = 4


class Searcher:
    def __init__(self, store: Store, cues: Cues) -> None:
        self.store, self.cues = store, cues
        self._all_of = lru_cache(CACHED_FILTERS)(self._all_of_uncached)

    def by_vector(self, vector: np.ndarray, k: int, where: str | None) -> list[Hit]:
        asked = k = k if k <= NEAR_MEAN else min(k, self.store.count() + 1)  # `k` may stand for "all"
        while True:  # overlapping tiles may have taken the places of others
            found = list(self._nearest(vector, asked, where))
            hits, are_distinct = places_first(found, k)
            if are_distinct or len(found) < asked:
                return hits
            asked *= 8

    def reranked(self, query: Embedding, k: int, where: str | None) -> list[Hit]:
        count, whole = self._all_of(self.store.version, where)
        if not count:
            return []
        k = min(k, count)
        rows, candidates = whole or self._near(query, where)
        distances = candidates.distances(query)
        order = np.argsort(distances, kind="stable")
        pages = np.split(order, range(2 * k, len(order), 200))  # most searches need only the first
        best = (hit for page in pages for hit in _hits(rows.take(page), distances[page]))

        def rest() -> Iterator[Hit]:
            if len(rows) < count:
                reranked = set(rows["id"].to_pylist())
                farther = self._nearest(query.vector, min(16 * k + len(rows), count), where, LARGEST_DISTANCE)
                yield from (hit for hit in farther if hit.id not in reranked)

        return places_first(chain(best, rest()), k)[0]

    def _nearest(self, vector: np.ndarray, k: int, where: str | None, offset: float = 0) -> Iterator[Hit]:
        rows = self.store.nearest(vector, k, HIT_COLUMNS, where)
        return _hits(rows, offset + np.sqrt(rows["_distance"].to_numpy()))

    def _all_of_uncached(self, _version: int, where: str | None) -> tuple[int, tuple[pa.Table, Candidates] | None]:
        """How many rows there are to search, and all of them if they are few."""
        count = self.store.count(where)
        is_small = 0 < count <= RERANKED_WHOLE
        return count, self._among(self.store.rows(HIT_COLUMNS + CUE_COLUMNS, where)) if is_small else None

    def _near(self, query: Embedding, where: str | None) -> tuple[pa.Table, Candidates]:
        views = query.vectors if len(query.vectors) > 1 else ()  # a single view is the mean
        searches = [(query.vector, NEAR_MEAN), *((vector, NEAR_EACH_VIEW) for vector in views)]
        return self._among(pa.concat_tables(self.store.nearest(*s, HIT_COLUMNS + CUE_COLUMNS, where) for s in searches))

    def _among(self, rows: pa.Table) -> tuple[pa.Table, Candidates]:
        rows = rows.take(np.unique(rows["id"].to_pylist(), return_index=True)[1])
        return rows.select(HIT_COLUMNS), Candidates(self.cues, *cues_in(rows))


def cues_in(rows: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix(rows, "vector"), rows["familiarity"].to_numpy(), matrix(rows, "appearance").astype(np.float32)


def _hits(rows: pa.Table, distances: np.ndarray) -> Iterator[Hit]:
    return map(Hit, distances.tolist(), *(rows[column].to_pylist() for column in HIT_COLUMNS), strict=True)
