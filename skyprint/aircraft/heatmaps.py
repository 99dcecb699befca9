"""From heatmaps to points."""

import numpy as np

from skyprint.data.points import HEATMAP_STRIDE


def decode(heatmaps: np.ndarray) -> np.ndarray:
    """(N, 5, side, side) -> each map's peak (N, 5, 2) in pixels, placed between cells by a parabola."""
    peak = heatmaps.reshape(*heatmaps.shape[:2], -1).argmax(axis=2, keepdims=True)
    row, column = np.divmod(peak, heatmaps.shape[-1])
    along_x = np.take_along_axis(heatmaps, row[..., None], axis=2)[:, :, 0]
    along_y = np.take_along_axis(heatmaps, column[..., None], axis=3)[..., 0]
    cells = np.concatenate([_vertex(along_x, column), _vertex(along_y, row)], axis=2)
    return ((cells + 0.5) * HEATMAP_STRIDE).astype(np.float32)


def sharpness(heatmaps: np.ndarray) -> np.ndarray:
    """(N,): the mean log probability of the five peaks. It is low where the detector sees no aircraft."""
    cells = heatmaps.reshape(*heatmaps.shape[:2], -1)
    return -np.log(np.exp(cells - cells.max(axis=2, keepdims=True)).sum(axis=2)).mean(axis=1)


def _vertex(profile: np.ndarray, peak: np.ndarray) -> np.ndarray:
    middle = peak.clip(1, profile.shape[-1] - 2)  # a peak on the edge has neighbours on one side only
    before, at, after = (np.take_along_axis(profile, middle + step, axis=2) for step in (-1, 0, 1))
    curvature = 2 * at - before - after
    vertex = np.where(curvature > 0, middle + (after - before) / np.maximum(2 * curvature, 1e-12), peak)
    return vertex.clip(peak - 0.5, peak + 0.5)
