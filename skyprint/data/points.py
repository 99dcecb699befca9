"""The five points of an aircraft.

They travel as a float32 array of shape (5, 2): x and y in pixels, with (0, 0) at the top left corner of the
first pixel. A point that is missing is NaN.
"""

import numpy as np

POINTS = ("nose", "fuselage", "tail", "left_wing", "right_wing")
NOSE, FUSELAGE, TAIL, LEFT_WING, RIGHT_WING = range(5)

# In a mirror image, the tip that was the left one is the aircraft's right one.
MIRRORED_ORDER = [NOSE, FUSELAGE, TAIL, RIGHT_WING, LEFT_WING]
HEATMAP_STRIDE = 4  # pixels to a cell of the detector's maps
USUAL_FUSELAGE = 0.35  # of the way from nose to tail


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


def with_fuselage(points: np.ndarray) -> np.ndarray:
    """For labels that have only the four tips: the fuselage point where it usually is on the centre line."""
    usual = points[NOSE] + USUAL_FUSELAGE * (points[TAIL] - points[NOSE])
    return np.where((np.arange(len(POINTS)) == FUSELAGE)[:, None], usual, points).astype(np.float32)


def body_frame(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point lies behind the nose, and to the right of the centre line, in lengths: (..., 5) each."""
    places = points[..., 0] + 1j * points[..., 1]
    with np.errstate(invalid="ignore", divide="ignore"):
        relative = (places - places[..., [NOSE]]) / (places[..., [TAIL]] - places[..., [NOSE]])
    return relative.real, -relative.imag


def has_swapped_wings(points: np.ndarray) -> np.ndarray:
    _, right = body_frame(points)
    return right[..., LEFT_WING] > right[..., RIGHT_WING]


def has_aircraft_shape(points: np.ndarray) -> np.ndarray:
    """Whether the tips lie about evenly on their own sides, and the fuselage, if known, on the line ahead of them."""
    behind, right = body_frame(points)
    wide, narrow = np.sort([-right[..., LEFT_WING], right[..., RIGHT_WING]], axis=0)[::-1]
    tips = behind[..., [LEFT_WING, RIGHT_WING]]
    wings_fit = (narrow > 0.4 * wide) & (wide > 0) & (np.abs(tips[..., 0] - tips[..., 1]) < 0.6 * wide)
    is_off_line = np.abs(right[..., FUSELAGE]) > 0.4 * wide
    is_misplaced = (behind[..., FUSELAGE] < 0) | (behind[..., FUSELAGE] > np.minimum(tips.mean(axis=-1) + 0.1, 1))
    return wings_fit & ~is_off_line & ~is_misplaced
