"""Square views of a chip, and the measures that its points give.

A view is made by a 3 x 3 matrix that takes a position in the chip to its position in the view.
"""

import cv2
import numpy as np

from skyprint.data.picture import FILL
from skyprint.data.points import FUSELAGE, LEFT_WING, MIRRORED_ORDER, NOSE, RIGHT_WING, TAIL

AIRCRAFT_SHARE = 0.8  # of an upright view's side


def heading(points: np.ndarray) -> np.ndarray:
    """From tail to nose, in degrees clockwise from up: (..., 5, 2) -> (...)"""
    axis = points[..., NOSE, :] - points[..., TAIL, :]
    return np.degrees(np.arctan2(axis[..., 0], -axis[..., 1], dtype=np.float64)) % 360


def extent(points: np.ndarray) -> np.ndarray:
    """The larger of length and span, or the one that is known: (..., 5, 2) -> (...)"""
    lines = points[..., [NOSE, LEFT_WING], :] - points[..., [TAIL, RIGHT_WING], :]
    return np.fmax.reduce(np.linalg.norm(lines, axis=-1), axis=-1)


def letterbox(image: np.ndarray, size: int) -> np.ndarray:
    """The view of the whole chip, centred and in its own shape."""
    height, width = image.shape[:2]
    return (
        _translation(size / 2, size / 2) @ _scaling(size / max(width, height)) @ _translation(-width / 2, -height / 2)
    )


def upright(points: np.ndarray, size: int, posture: str = "nose_tail", share: float = AIRCRAFT_SHARE) -> np.ndarray:
    """The view with the nose up and all points in frame."""
    x, y = points[NOSE] - points[FUSELAGE if posture == "nose_fuselage" else TAIL]
    rotation = _rotation(np.arctan2(x, -y))
    rotated = transform(rotation, points)
    low, high = rotated.min(axis=0), rotated.max(axis=0)
    scale = share * size / max((high - low).max(), 1)
    return _translation(size / 2, size / 2) @ _scaling(scale) @ _translation(*-(low + high) / 2) @ rotation


def turned(view: np.ndarray, size: int, degrees: float, zoom: float) -> np.ndarray:
    """`view`, turned and enlarged about its centre."""
    centred = _translation(-size / 2, -size / 2) @ view
    return _translation(size / 2, size / 2) @ _scaling(zoom) @ _rotation(np.radians(degrees)) @ centred


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points @ matrix[:2, :2].T + matrix[:2, 2]).astype(np.float32)


def transform_back(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return transform(np.linalg.inv(matrix), points)


def warp(image: np.ndarray, matrix: np.ndarray, size: int) -> np.ndarray:
    scale = np.hypot(*matrix[0, :2])
    if scale < 0.7:  # bilinear sampling alone would alias thin wings
        height, width = image.shape[:2]
        smaller = max(round(width * scale), 1), max(round(height * scale), 1)
        image = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
        matrix = matrix @ np.diag([width / smaller[0], height / smaller[1], 1])
    # OpenCV counts from the centre of the first pixel, and we from its corner.
    centred = _translation(-0.5, -0.5) @ matrix @ _translation(0.5, 0.5)
    return cv2.warpAffine(image, centred[:2], (size, size), flags=cv2.INTER_LINEAR, borderValue=FILL)


def mirror_points(points: np.ndarray, width: int) -> np.ndarray:
    """The points of the left-right mirror image, with the wings renamed."""
    return (points[..., MIRRORED_ORDER, :] * (-1, 1) + (width, 0)).astype(np.float32)


def _translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])


def _scaling(factor: float) -> np.ndarray:
    return np.diag([factor, factor, 1.0])
