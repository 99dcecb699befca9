"""What the backbone sees of a scene."""

import cv2
import numpy as np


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
