"""What the backbone sees of a scene."""

import cv2
import numpy as np

SQUARE_VIEWS = slice(8)  # of a query's


def scene_view(image: np.ndarray, size: int) -> np.ndarray:
    """The square input. A scene of another shape keeps it, and is continued by its mirror image."""
    scale = size / max(image.shape[:2])
    height, width = (max(round(scale * side), 1) for side in image.shape[:2])
    view = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    top, left = (size - height) // 2, (size - width) // 2
    return cv2.copyMakeBorder(view, top, size - height - top, left, size - width - left, cv2.BORDER_REFLECT)


def all_orientations(view: np.ndarray) -> list[np.ndarray]:
    """Its four quarter turns, and their mirror images."""
    return [np.rot90(side, turns) for side in (view, view[:, ::-1]) for turns in range(4)]


def query_views(view: np.ndarray) -> list[np.ndarray]:
    """Its eight orientations; then the four diagonal ones, by which a copy at any angle finds its original."""
    return all_orientations(view) + all_orientations(_turned(view, 45, cv2.BORDER_REFLECT))[:4]


def varied_view(image: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The same place as another photograph might frame it: in any orientation, and at times closer or askew."""
    kind = rng.random()
    if kind < 0.35:
        height, width = (max(round(rng.uniform(0.72, 0.8) * side), 1) for side in image.shape[:2])
        top, left = rng.integers(image.shape[0] - height + 1), rng.integers(image.shape[1] - width + 1)
        image = image[top : top + height, left : left + width]
    view = scene_view(image, size)
    if kind > 0.65:
        # Black corners are like a nodata collar.
        view = _turned(view, rng.uniform(10, 80), cv2.BORDER_REFLECT if rng.random() < 0.6 else cv2.BORDER_CONSTANT)
    return all_orientations(view)[rng.integers(1, 8)]


def _turned(view: np.ndarray, degrees: float, border: int) -> np.ndarray:
    turn = cv2.getRotationMatrix2D(((len(view) - 1) / 2,) * 2, degrees, 1)
    return cv2.warpAffine(view, turn, view.shape[:2], borderMode=border)
