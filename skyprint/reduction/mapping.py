"""The fitted map from features to layout. Applying it needs only NumPy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skyprint.data.saved_model import SavedModel
from skyprint.reduction.distances import row_chunks, row_squares, squared_distances, unit_rows

COMPONENT = "reducer"


@dataclass
class Mapping:
    """`basis(X) @ weights + intercept`, where the basis is an RBF kernel on `support` or, without one, X.

    With `whitening`, X is first multiplied by it and given unit length again.
    """

    weights: np.ndarray
    intercept: np.ndarray
    support: np.ndarray | None = None
    gamma: float = 0
    normalize: bool = False
    whitening: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._support_squares = None if self.support is None else row_squares(self.support)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.scaled(self.unscaled(X))

    def unscaled(self, X: np.ndarray) -> np.ndarray:
        # In float64 a row's result does not depend, to float32's precision, on the batch that it came in.
        mapped = np.empty((len(X), len(self.intercept)))
        for rows in row_chunks(len(X), len(self.weights)):
            basis = X[rows].astype(np.float64)
            if self.whitening is not None:
                basis = unit_rows(basis @ self.whitening)
            if self.support is not None:
                basis = rbf_kernel(basis, self.support, self.gamma, self._support_squares)
            mapped[rows] = basis @ self.weights + self.intercept
        return mapped

    def scaled(self, mapped: np.ndarray) -> np.ndarray:
        return unit_rows(mapped) if self.normalize else mapped

    def add_to(self, saved: SavedModel) -> SavedModel:
        arrays = {"weights": self.weights, "intercept": self.intercept}
        for name, array in (("support", self.support), ("whitening", self.whitening)):
            if array is not None:
                arrays[name] = array.astype(np.float32)  # the network's features are no finer
        saved.add(COMPONENT, {"gamma": self.gamma, "normalize": self.normalize}, arrays)
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        arrays = {name: array.astype(np.float64) for name, array in saved.arrays_of(COMPONENT).items()}
        return cls(**arrays, **saved.settings[COMPONENT])  # type: ignore[arg-type]


def rbf_kernel(a: np.ndarray, b: np.ndarray, gamma: float, b_squares: np.ndarray | None = None) -> np.ndarray:
    kernel = squared_distances(a, b, b_squares)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)
