"""Finding the five points in chips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyprint.aircraft.geometry import extent, letterbox, transform_back, turned, upright, warp
from skyprint.aircraft.heatmaps import decode, sharpness
from skyprint.data.points import MIRRORED_ORDER
from skyprint.engines import Engine

SETTLED = 0.12  # a second look that moves no point by more than this share of the aircraft confirms the first
OTHER_STARTS = [(90, 1.0), (180, 1.4), (270, 1.4), (45, 2.0)]  # turns and zooms
VOTING_TURNS = (0, 112, 225, 337)


class Detections(NamedTuple):
    points: np.ndarray  # (N, 5, 2), in each chip's own pixels
    sharpness: np.ndarray  # (N,)


def detect_points(detector: Engine, images: Sequence[np.ndarray]) -> Detections:
    size = detector.spec.size
    first = _look(detector, images, [letterbox(image, size) for image in images], mirror_too=False)
    if not detector.spec.refine:
        return first
    found = _look_upright(detector, images, first.points)
    for index in np.flatnonzero(point_gaps(first.points, found.points) > SETTLED).tolist():
        found.points[index], found.sharpness[index] = _search(detector, images[index], found.points[index])
    return found


def agreed_points(detector: Engine, images: Sequence[np.ndarray]) -> tuple[Detections, np.ndarray]:
    """The points that most of several turned views find, and the share of the views that do."""
    size = detector.spec.size
    views = ([turned(letterbox(image, size), size, degrees, 1) for image in images] for degrees in VOTING_TURNS)
    looks = [_look(detector, images, own, mirror_too=False) for own in views]
    points, sharp = (np.stack(column) for column in zip(*looks, strict=True))
    support = (point_gaps(points[:, None], points[None]) < SETTLED).sum(axis=1) + np.exp(sharp)
    found = _look_upright(detector, images, points[support.argmax(axis=0), np.arange(len(images))])
    return found, (point_gaps(points, found.points) < SETTLED).mean(axis=0)


def point_gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The farthest that a point lies from its counterpart, as a share of the aircraft's size."""
    return np.linalg.norm(points - others, axis=-1).max(axis=-1) / np.maximum(extent(others), 1e-6)


def _search(detector: Engine, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
    """For the few hard chips: start again from other views, and keep what ends the sharpest."""
    size = detector.spec.size
    views = [turned(letterbox(image, size), size, degrees, zoom) for degrees, zoom in OTHER_STARTS]
    starts = _look(detector, [image] * len(views), views, mirror_too=False)
    ends = _look_upright(detector, [image] * 2, np.stack([points, starts.points[starts.sharpness.argmax()]]))
    best = ends.sharpness.argmax()
    return ends.points[best], ends.sharpness[best]


def _look_upright(detector: Engine, images: Sequence[np.ndarray], points: np.ndarray) -> Detections:
    return _look(detector, images, [upright(own, detector.spec.size) for own in points], mirror_too=True)


def _look(detector: Engine, images: Sequence[np.ndarray], views: list[np.ndarray], mirror_too: bool) -> Detections:
    batch = np.stack([warp(image, view, detector.spec.size) for image, view in zip(images, views, strict=True)])
    (heatmaps,) = detector(batch)
    if mirror_too:
        heatmaps = (heatmaps + detector(batch[:, :, ::-1])[0][:, MIRRORED_ORDER, :, ::-1]) / 2
    points = [transform_back(view, found) for view, found in zip(views, decode(heatmaps), strict=True)]
    return Detections(np.stack(points), sharpness(heatmaps))
