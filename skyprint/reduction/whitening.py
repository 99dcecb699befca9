"""Damping the directions in which features vary while the scene, or its class, stays the same."""

import numpy as np
from scipy import linalg


def scatter(deviations: np.ndarray) -> np.ndarray:
    """The covariance of `deviations` (..., width), scaled so that its mean direction has a variance of 1."""
    rows = deviations.reshape(-1, deviations.shape[-1])
    products = rows.T @ rows
    return products / (products.diagonal().mean() or 1)


def view_scatter(views: np.ndarray) -> np.ndarray:
    """How the features (views, scenes, width) of one scene vary."""
    return scatter(views - views.mean(axis=0))


def class_scatter(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return scatter(np.concatenate([features[labels == c] - features[labels == c].mean(0) for c in np.unique(labels)]))


def whitening(nuisance: np.ndarray) -> np.ndarray:
    """The matrix that divides a direction with the variance v in `nuisance` by the root of 1 + v."""
    variances, directions = linalg.eigh(nuisance, driver="evd")
    return (directions / np.sqrt(1 + variances.clip(0))).astype(np.float32)
