"""Each row's nearest rows: exact for small sets, and among the nearby cells of a partition for large ones."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans

from skyprint.data.batches import cores, in_threads
from skyprint.reduction.distances import row_chunks, row_squares, squared_distances

LARGEST_EXACT = 12_000
CELL_ROWS = 500
CANDIDATE_ROWS = 6000
ROWS_TO_PLACE_A_CELL = 40


def nearest_neighbours(
    X: np.ndarray, k: int, labels: np.ndarray | None = None, guidance: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and squared distances, both (N, k), in no order. Rows of two classes count `guidance` times as far."""
    X = (X - X.mean(axis=0)).astype(np.float32, copy=False)  # centred, so that single precision is enough
    squares = row_squares(X)
    neighbours, distances = np.empty((len(X), k), np.int64), np.empty((len(X), k), np.float32)

    def select(rows: np.ndarray, candidates: np.ndarray, block: np.ndarray) -> None:
        if labels is not None:
            np.multiply(block, guidance**2, out=block, where=labels[rows, None] != labels[candidates])
        block[np.arange(len(rows)), np.searchsorted(candidates, rows)] = np.inf
        nearest = np.argpartition(block, k - 1, axis=1)[:, :k]
        neighbours[rows], distances[rows] = candidates[nearest], np.take_along_axis(block, nearest, axis=1)

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for members, candidates in _cells(X, max(CANDIDATE_ROWS, 4 * k)):
            among = X if len(candidates) == len(X) else X[candidates]
            for chunk in row_chunks(len(members), len(candidates)):
                yield members[chunk], candidates, squared_distances(X[members[chunk]], among, squares[candidates])

    for _ in in_threads(lambda work: select(*work), blocks(), min(cores(), 4)):
        pass
    return neighbours, distances


def _cells(X: np.ndarray, wanted: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Groups of rows, each with the sorted rows that its neighbours are sought among."""
    if len(X) <= LARGEST_EXACT:
        yield np.arange(len(X)), np.arange(len(X))
        return
    count = len(X) // CELL_ROWS
    sample = X[np.random.default_rng(0).choice(len(X), count * ROWS_TO_PLACE_A_CELL, replace=False)]
    centres = KMeans(count, init="random", n_init=1, max_iter=8, random_state=0).fit(sample).cluster_centers_
    cell_of = np.concatenate([squared_distances(X[rows], centres).argmin(axis=1) for rows in row_chunks(len(X), count)])
    sizes = np.bincount(cell_of, minlength=count)
    for cell, by_distance in enumerate(squared_distances(centres, centres).argsort(axis=1)):
        near = by_distance[: np.searchsorted(sizes[by_distance].cumsum(), wanted) + 1]
        if sizes[cell]:
            yield np.flatnonzero(cell_of == cell), np.flatnonzero(np.isin(cell_of, [cell, *near]))
