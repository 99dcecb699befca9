"""The five points of an aircraft.

They travel as a float32 array of shape (5, 2): x and y in pixels, with (0, 0) at the top left corner of the
first pixel. A point that is missing is NaN.
"""

import numpy as np

POINTS = ("nose", "fuselage", "tail", "left_wing", "right_wing")
NOSE, FUSELAGE, TAIL, LEFT_WING, RIGHT_WING = range(5)

# In a mirror image, the tip that was the left one is the aircraft's right one.
MIRRORED_ORDER = [NOSE, FUSELAGE, TAIL, RIGHT_WING, LEFT_WING]


def no_points() -> np.ndarray:
    return np.full((len(POINTS), 2), np.nan, np.float32)


def is_known(points: np.ndarray) -> np.ndarray:
    """(..., 5, 2) -> (..., 5)"""
    return np.asarray(np.isfinite(points).all(axis=-1))


def mask_outside(points: np.ndarray, width: int, height: int) -> np.ndarray:
    inside = ((points >= 0) & (points <= (width, height))).all(axis=-1, keepdims=True)
    return np.where(inside, points, np.nan).astype(np.float32)


def fill_missing(points: np.ndarray, substitutes: np.ndarray) -> np.ndarray:
    return np.where(is_known(points)[..., None], points, substitutes)
