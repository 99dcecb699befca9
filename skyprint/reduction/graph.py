"""The weighted neighbour graph that LargeVis lays out."""

import numpy as np
from scipy import sparse

from skyprint.reduction.distances import row_chunks, squared_distances

BISECTION_STEPS = 40


def neighbour_graph(
    X: np.ndarray, n_neighbors: int, perplexity: float, labels: np.ndarray | None = None, guidance: float = 1
) -> sparse.coo_array:
    """Symmetric weights that sum to 1. With `labels`, rows of two classes count as `guidance` times as far."""
    count = len(X)
    n_neighbors = min(n_neighbors, count - 1)
    neighbours, distances = nearest_neighbours(X, n_neighbors, labels, guidance)
    # The published defaults keep this ratio; a set too small for them keeps it too.
    perplexities = np.full(count, min(perplexity, max(n_neighbors / 3, 1)))
    if labels is not None:
        # A wider neighbourhood than the class could only be filled from other classes.
        perplexities = np.minimum(perplexities, np.maximum((np.bincount(labels)[labels] - 1) / 2, 1))
    weights = conditional_weights(distances, perplexities)
    rows = np.repeat(np.arange(count), n_neighbors)
    directed = sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), shape=(count, count))
    return ((directed + directed.T) / (2 * count)).tocoo()


def nearest_neighbours(
    X: np.ndarray, k: int, labels: np.ndarray | None = None, guidance: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The indices and squared distances, both (N, k), of each row's exact neighbours, in no order."""
    X = (X - X.mean(axis=0)).astype(np.float32)  # centred, so that single precision is enough
    neighbours, distances = np.empty((len(X), k), np.int64), np.empty((len(X), k))
    for rows in row_chunks(len(X), len(X)):
        chunk = squared_distances(X[rows], X)
        if labels is not None:
            chunk[labels[rows, None] != labels] *= guidance**2
        np.fill_diagonal(chunk[:, rows], np.inf)
        neighbours[rows] = np.argpartition(chunk, k - 1, axis=1)[:, :k]
        distances[rows] = np.take_along_axis(chunk, neighbours[rows], axis=1)
    return neighbours, distances


def conditional_weights(squared: np.ndarray, perplexities: np.ndarray) -> np.ndarray:
    """A Gaussian over each row's neighbours, with its width bisected until the row has its perplexity."""
    excess = squared - squared.min(axis=1, keepdims=True)
    excess /= excess.mean(axis=1, keepdims=True) + np.finfo(float).tiny
    low, high = np.full(len(excess), -20.0), np.full(len(excess), 20.0)
    for _ in range(BISECTION_STEPS):
        log_precision = (low + high) / 2
        energy = excess * np.exp(log_precision)[:, None]
        weights = np.exp(-energy)
        totals = weights.sum(axis=1)
        entropy = np.log(totals) + (weights * energy).sum(axis=1) / totals
        too_wide = entropy > np.log(perplexities)
        low, high = np.where(too_wide, log_precision, low), np.where(too_wide, high, log_precision)
    return weights / totals[:, None]
