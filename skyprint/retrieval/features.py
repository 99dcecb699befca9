"""From scenes to the backbone's features."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from skyprint.data.images import ImageSource, read_batches
from skyprint.networks.scene_net import SceneNet


def scene_view(image: np.ndarray, size: int) -> np.ndarray:
    is_shrunk = min(image.shape[:2]) > size
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA if is_shrunk else cv2.INTER_LINEAR)


@torch.no_grad()
def pooled_batches(network: SceneNet, sources: Sequence[ImageSource]) -> Iterator[Tensor]:
    for images in read_batches(sources, "Embedding"):
        yield network.pool(network.as_batch([scene_view(image, network.spec.size) for image in images]))


@torch.no_grad()
def describe(network: SceneNet, pooled: Tensor) -> np.ndarray:
    """The unit-length features that the reducer takes."""
    return network.normalise(network.standardise(pooled)).cpu().numpy()
