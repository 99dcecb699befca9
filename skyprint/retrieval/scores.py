"""Mean average precision over the full ranking, where the same class is relevant."""

from collections.abc import Callable

import numpy as np

from skyprint.reduction.distances import row_chunks, squared_distances

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def average_precisions(
    queries: np.ndarray,
    query_labels: np.ndarray,
    gallery: np.ndarray | None = None,
    gallery_labels: np.ndarray | None = None,
    distance: Distance = squared_distances,
) -> np.ndarray:
    """One value a query, NaN if nothing is relevant to it. With no gallery, each searches the other queries."""
    # LargeVis makes clusters so tight that float32 misorders them.
    queries = queries.astype(np.float64)
    searched = queries if gallery is None else gallery.astype(np.float64)
    labels = query_labels if gallery_labels is None else gallery_labels
    precisions = np.full(len(queries), np.nan)
    for rows in row_chunks(len(queries), len(searched)):
        for query, distances in enumerate(distance(queries[rows], searched), rows.start):
            relevant = labels == query_labels[query]
            if gallery is None:
                distances[query], relevant[query] = np.inf, False
            if relevant.any():
                # Tied images share the last rank of their tie, as in scikit-learn.
                hits = np.sort(distances[relevant])
                ranks = np.searchsorted(np.sort(distances), hits, side="right")
                precisions[query] = np.mean(np.searchsorted(hits, hits, side="right") / ranks)
    return precisions


def mean_average_precision(precisions: np.ndarray) -> float:
    """In percent, over the queries that have something to find."""
    defined = precisions[np.isfinite(precisions)]
    return 100 * float(defined.mean()) if len(defined) else float("nan")
