"""The reducers and distances that the E-LargeVis paper compares itself with."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse, stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from skyprint.errors import Unavailable
from skyprint.reduction.distances import squared_distances
from skyprint.reduction.neighbours import nearest_neighbours

METHODS = ("none", "pca", "lpp", "lle", "umap", "largevis")
DISTANCES = ("euclidean", "cityblock", "chebyshev", "cosine", "correlation", "spearman")
NEIGHBOUR_COUNTS = (12, 32, 64, 128, 256)  # the paper's candidates for LPP and LLE


class LPP:
    """Locality preserving projections: the linear map that keeps neighbours closest."""

    def __init__(self, n_components: int, n_neighbors: int) -> None:
        self.n_components, self.n_neighbors = n_components, n_neighbors

    def fit(self, X: np.ndarray, y: None = None) -> Self:
        neighbours, squared = nearest_neighbours(X, self.n_neighbors)
        rows = np.repeat(np.arange(len(X)), self.n_neighbors)
        heat = np.exp(-squared / squared.mean()).ravel()
        weights = sparse.csr_array((heat, (rows, neighbours.ravel())), shape=(len(X), len(X)))
        weights = weights.maximum(weights.T)
        # With about as many features as rows the eigenproblem is singular, so PCA comes first.
        width = min(max(len(X) // 4, self.n_components), X.shape[1])
        self.pca = PCA(width, whiten=True, svd_solver="covariance_eigh")
        Z = self.pca.fit_transform(X.astype(np.float64))
        spread = Z.T @ (weights.sum(axis=1)[:, None] * Z)
        _, self.axes = linalg.eigh(spread - Z.T @ (weights @ Z), spread, subset_by_index=(0, self.n_components - 1))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.pca.transform(X) @ self.axes


class LLE:
    """Locally linear embedding, from one matrix of distances. scikit-learn's takes minutes on rows this wide."""

    REGULARISATION = 1e-3

    def __init__(self, n_components: int, n_neighbors: int) -> None:
        self.n_components, self.n_neighbors = n_components, n_neighbors

    def fit(self, X: np.ndarray, y: None = None) -> Self:
        self.rows = X.astype(np.float64)
        self.between = squared_distances(self.rows, self.rows)
        residual = np.eye(len(X)) - self._weights(self.between + np.diag(np.full(len(X), np.inf)))
        _, self.layout = linalg.eigh(residual.T @ residual, subset_by_index=(1, self.n_components))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._weights(squared_distances(X.astype(np.float64), self.rows)) @ self.layout

    def _weights(self, squared: np.ndarray) -> np.ndarray:
        """For each row of squared distances, the mixture of its neighbours that comes closest to it."""
        weights, k = np.zeros_like(squared), self.n_neighbors
        for row, near in enumerate(np.sort(np.argpartition(squared, k - 1, axis=1)[:, :k])):
            offsets = squared[row, near]
            gram = (offsets[:, None] + offsets - self.between[np.ix_(near, near)]) / 2
            gram.flat[:: k + 1] += self.REGULARISATION * (offsets.sum() or 1)
            weights[row, near] = np.linalg.solve(gram, np.ones(k))
        return weights / weights.sum(axis=1, keepdims=True)


def candidates(method: str, n_components: int, shape: tuple[int, ...], seed: int) -> list[Any]:
    """Unfitted reducers for features of `shape`: several where the paper tunes the number of neighbours."""
    if n_components > min(shape[0] - 2, shape[1]):
        raise Unavailable(
            f"{method} cannot make {n_components} dimensions from {shape[0]} images of {shape[1]} features. "
            "Give it more images, or fewer dimensions."
        )
    counts = sorted({min(count, shape[0] - 1) for count in NEIGHBOUR_COUNTS})
    if method == "pca":
        return [PCA(n_components, random_state=seed)]
    if method in ("lpp", "lle"):
        return [(LPP if method == "lpp" else LLE)(n_components, count) for count in counts]
    with warnings.catch_warnings(action="ignore"):
        from umap import UMAP  # slow to import, and only this needs it

    return [UMAP(n_components=n_components, random_state=seed, n_jobs=1)]


def distance_matrix(name: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if name == "spearman":
        return cdist(stats.rankdata(a, axis=1), stats.rankdata(b, axis=1), "correlation")
    return cdist(a, b, name)
