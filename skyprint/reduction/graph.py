"""The weighted neighbour graph that LargeVis lays out."""

import numpy as np
from scipy import sparse

from skyprint.reduction.neighbours import nearest_neighbours

BISECTION_STEPS = 20
ROWS_IN_CACHE = 512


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


def conditional_weights(squared: np.ndarray, perplexities: np.ndarray) -> np.ndarray:
    """A Gaussian over each row's neighbours, with its width bisected until the row has its perplexity."""

    def solve(rows: slice) -> np.ndarray:
        excess = (squared[rows] - squared[rows].min(axis=1, keepdims=True)).astype(np.float32)
        excess /= excess.mean(axis=1, keepdims=True) + np.finfo(np.float32).tiny
        log_precision = np.zeros(len(excess), np.float32)
        for step in range(BISECTION_STEPS):
            energy = np.minimum(excess * np.exp(log_precision)[:, None], 60)
            weights = np.exp(-energy)
            totals = weights.sum(axis=1)
            entropy = np.log(totals) + np.einsum("ij,ij->i", weights, energy) / totals
            log_precision += np.where(entropy > np.log(perplexities[rows]), 8, -8) / 2**step
        return weights / totals[:, None]

    slices = [slice(start, start + ROWS_IN_CACHE) for start in range(0, len(squared), ROWS_IN_CACHE)]
    return np.concatenate(list(map(solve, slices)), dtype=np.float64)
