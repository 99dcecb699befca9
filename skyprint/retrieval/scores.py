"""Mean average precision over the full ranking, where the same class is relevant."""

from collections.abc import Callable, Iterator

import numpy as np

from skyprint.reduction.distances import row_chunks, squared_distances

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]

RECALLS = np.arange(1, 51) / 50


def average_precisions(
    queries: np.ndarray,
    query_labels: np.ndarray,
    gallery: np.ndarray | None = None,
    gallery_labels: np.ndarray | None = None,
    distance: Distance = squared_distances,
) -> np.ndarray:
    """One value a query, NaN if nothing is relevant to it. With no gallery, each searches the other queries."""
    found = _precisions_at_hits(queries, query_labels, gallery, gallery_labels, distance)
    return np.array([precisions.mean() if len(precisions) else np.nan for precisions in found])


def precision_curve(
    queries: np.ndarray,
    query_labels: np.ndarray,
    gallery: np.ndarray | None = None,
    gallery_labels: np.ndarray | None = None,
) -> np.ndarray:
    """The mean precision at each of `RECALLS`."""
    found = _precisions_at_hits(queries, query_labels, gallery, gallery_labels, squared_distances)
    return np.mean([own[np.ceil(RECALLS * len(own)).astype(int) - 1] for own in found if len(own)], axis=0)


def mean_average_precision(precisions: np.ndarray) -> float:
    """In percent, over the queries that have something to find."""
    defined = precisions[np.isfinite(precisions)]
    return 100 * float(defined.mean()) if len(defined) else float("nan")


def _precisions_at_hits(
    queries: np.ndarray,
    query_labels: np.ndarray,
    gallery: np.ndarray | None,
    gallery_labels: np.ndarray | None,
    distance: Distance,
) -> Iterator[np.ndarray]:
    """For each query, the precision at each of its relevant images."""
    # LargeVis makes clusters so tight that float32 misorders them.
    queries = queries.astype(np.float64)
    searched = queries if gallery is None else gallery.astype(np.float64)
    names = np.concatenate([query_labels, query_labels if gallery_labels is None else gallery_labels])
    query_classes, classes = np.split(np.unique(names, return_inverse=True)[1], [len(queries)])
    for rows in row_chunks(len(queries), len(searched)):
        for query, distances in enumerate(distance(queries[rows], searched), rows.start):
            relevant = classes == query_classes[query]
            if gallery is None:
                distances[query], relevant[query] = np.inf, False
            # Tied images share the last rank of their tie, as in scikit-learn.
            hits = np.sort(distances[relevant])
            ranks = np.searchsorted(np.sort(distances), hits, side="right")
            yield np.searchsorted(hits, hits, side="right") / ranks
