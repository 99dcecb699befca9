"""Finding the five points in chips."""

from collections.abc import Sequence

import numpy as np
import torch

from skyprint.aircraft.geometry import letterbox, transform_back, upright, warp
from skyprint.aircraft.heatmaps import decode
from skyprint.data.points import MIRRORED_ORDER
from skyprint.networks.pose import PoseNet


@torch.inference_mode()
def detect_points(network: PoseNet, images: Sequence[np.ndarray]) -> np.ndarray:
    """(N, 5, 2), in each chip's own pixels."""
    size = network.spec.size
    points = _look(network, images, [letterbox(image, size) for image in images], mirror_too=False)
    for _ in range(network.spec.refinements):
        points = _look(network, images, [upright(found, size) for found in points], mirror_too=True)
    return points


def _look(network: PoseNet, images: Sequence[np.ndarray], views: list[np.ndarray], mirror_too: bool) -> np.ndarray:
    batch = network.as_batch([warp(i, view, network.spec.size) for i, view in zip(images, views, strict=True)])
    heatmaps = network(batch)
    if mirror_too:
        heatmaps = heatmaps + network(batch.flip(3)).flip(3)[:, MIRRORED_ORDER]
    found = decode(heatmaps).cpu().numpy()
    return np.stack([transform_back(view, points) for view, points in zip(views, found, strict=True)])
