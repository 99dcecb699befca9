"""What the classifier sees: the upright view of a chip, and a box around each of its five parts."""

from typing import NamedTuple

import numpy as np

from skyprint.aircraft.geometry import AIRCRAFT_SHARE, letterbox, transform, transform_back, upright, warp
from skyprint.data.points import FUSELAGE, LEFT_WING, NOSE, RIGHT_WING, TAIL

HEADROOM = 5 / 224  # of the view's side, above the nose and fuselage points
SWEPT_WING_DEGREES = 60
SMALLEST_SIDE = 32  # two cells of a map at stride 16


class View(NamedTuple):
    image: np.ndarray
    points: np.ndarray
    matrix: np.ndarray  # from the chip to the view


def aircraft_view(
    image: np.ndarray, points: np.ndarray, size: int, posture: str, share: float = AIRCRAFT_SHARE
) -> View:
    matrix = letterbox(image, size) if posture == "none" else upright(points, size, posture, share)
    return View(warp(image, matrix, size), transform(matrix, points), matrix)


def part_boxes(points: np.ndarray, size: int) -> np.ndarray:
    """(5, 4): left, top, right and bottom of each part, for the `points` of an upright view."""
    width = abs(points[LEFT_WING, 0] - points[RIGHT_WING, 0])
    height = abs(points[NOSE, 1] - points[TAIL, 1])

    def body_box(point: np.ndarray, above: float) -> list[float]:
        x, y = point
        return [x - width / 4, y - above, x + width / 4, y - above + height / 2]

    boxes = np.array(
        [
            body_box(points[NOSE], HEADROOM * size),
            body_box(points[FUSELAGE], HEADROOM * size),
            body_box(points[TAIL], 3 * height / 8),
            _wing_box(points[LEFT_WING], points[FUSELAGE], points[TAIL]),
            _wing_box(points[RIGHT_WING], points[FUSELAGE], points[TAIL]),
        ]
    )
    # A straight wing would give a box of no height.
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = np.maximum(boxes[:, 2:] - boxes[:, :2], SMALLEST_SIDE) / 2
    return np.hstack([centres - halves, centres + halves]).astype(np.float32)


def part_outlines(points: np.ndarray, size: int, posture: str) -> np.ndarray:
    """(5, 4, 2): the corners of each part's box in the chip that has these `points`."""
    matrix = upright(points, size, posture)
    boxes = part_boxes(transform(matrix, points), size)
    return transform_back(matrix, boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])


def _wing_box(tip: np.ndarray, fuselage: np.ndarray, tail: np.ndarray) -> list[float]:
    (left, top), (right, bottom) = np.minimum(tip, fuselage), np.maximum(tip, fuselage)
    wing, body = tip - fuselage, tail - fuselage
    is_swept = wing @ body >= np.cos(np.radians(SWEPT_WING_DEGREES)) * np.linalg.norm(wing) * np.linalg.norm(body)
    # The engines of a spread wing lie outside the rectangle from fuselage to tip.
    padding = 0 if is_swept else (bottom - top) / 2
    return [left, top - padding, right, bottom + padding]
