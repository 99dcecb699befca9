"""How close found points are to labelled ones."""

import numpy as np

from skyprint.aircraft.geometry import extent, heading
from skyprint.data.points import is_known

PCK_SHARE = 0.05  # of the larger of length and span
HEADING_TOLERANCE = 10


def point_errors(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Distances (N, 5) as shares of the aircraft's size; NaN where the labels cannot tell."""
    return np.linalg.norm(found - true, axis=-1) / np.maximum(extent(true), 1e-6)[:, None]


def keypoint_scores(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """PCK and heading figures over what is labelled. Shares are in percent, the median error in degrees."""
    scores = {}
    errors = point_errors(found, true)
    if (errors := errors[is_known(true) & np.isfinite(errors)]).size:
        scores["pck"] = 100 * float(np.mean(errors < PCK_SHARE))
    turns = np.abs((heading(found) - heading(true) + 180) % 360 - 180)
    if (turns := turns[np.isfinite(turns)]).size:
        scores["heading_error"] = float(np.median(turns))
        scores["heading_within_10"] = 100 * float(np.mean(turns < HEADING_TOLERANCE))
    return scores
