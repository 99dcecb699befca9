"""Distances between many rows, in bounded memory."""

import numpy as np

CHUNK_ELEMENTS = 2**23


def row_chunks(rows: int, columns: int) -> list[slice]:
    """Slices of `rows` whose share of a rows-by-columns matrix stays small."""
    step = max(CHUNK_ELEMENTS // max(columns, 1), 1)
    return [slice(start, start + step) for start in range(0, rows, step)]


def squared_distances(a: np.ndarray, b: np.ndarray, b_squares: np.ndarray | None = None) -> np.ndarray:
    """(len(a), len(b)). Tight clusters far from the origin need float64 input."""
    squared = a @ b.T
    squared *= -2
    squared += row_squares(a)[:, None]
    squared += row_squares(b) if b_squares is None else b_squares
    return np.maximum(squared, 0, out=squared)


def row_squares(X: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", X, X)


def unit_rows(X: np.ndarray) -> np.ndarray:
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-12)
