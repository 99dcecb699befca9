"""How close found points are to labelled ones, and confidences to accuracies."""

import numpy as np

from skyprint.aircraft.geometry import extent, heading

PCK_SHARE = 0.05  # of the larger of length and span
HEADING_TOLERANCE = 10
CONFIDENCE_BINS = 10


def point_errors(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Distances (N, 5) as shares of the aircraft's size; NaN where the labels cannot tell."""
    return np.linalg.norm(found - true, axis=-1) / np.maximum(extent(true), 1e-6)[:, None]


def point_hits(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(N, 5): 1 for a point that is close enough, 0 for one that is not, NaN where the labels cannot tell."""
    errors = point_errors(found, true)
    return np.where(np.isfinite(errors), errors < PCK_SHARE, np.nan)


def heading_errors(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return np.abs((heading(found) - heading(true) + 180) % 360 - 180)


def heading_hits(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    errors = heading_errors(found, true)
    return np.where(np.isfinite(errors), errors < HEADING_TOLERANCE, np.nan)


def keypoint_scores(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """PCK and heading figures over what is labelled. Shares are in percent, the median error in degrees."""
    scores = {}
    if np.isfinite(hits := point_hits(found, true)).any():
        scores["pck"] = 100 * float(np.nanmean(hits))
    if np.isfinite(errors := heading_errors(found, true)).any():
        scores["heading_error"] = float(np.nanmedian(errors))
        scores["heading_within_10"] = 100 * float(np.nanmean(heading_hits(found, true)))
    return scores


def confidence_bins(confidences: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, the mean confidence and the accuracy of each bin that is not empty."""
    bins = np.minimum(confidences * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    _, members, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return counts, np.bincount(members, confidences) / counts, np.bincount(members, is_right) / counts


def calibration_error(confidences: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error, in percent."""
    counts, confidence, accuracy = confidence_bins(confidences, is_right)
    return 100 * float(np.average(np.abs(confidence - accuracy), weights=counts))
