"""The classifier's view of chips whose points are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyprint.aircraft.geometry import mirror_points
from skyprint.aircraft.parts import aircraft_view, part_boxes
from skyprint.engines import Engine


class Classifications(NamedTuple):
    logits: np.ndarray  # (N, types)
    features: np.ndarray  # (N, width): what the parts and the whole give to the combined layer


def classify(classifier: Engine, images: Sequence[np.ndarray], points: np.ndarray) -> Classifications:
    spec = classifier.spec
    views = [aircraft_view(image, own, spec.size, spec.posture) for image, own in zip(images, points, strict=True)]
    batch, seen = np.stack([view.image for view in views]), np.stack([view.points for view in views])
    looks = [(batch, seen)] + [(batch[:, :, ::-1], mirror_points(seen, spec.size))] * spec.mirror_average
    outputs = [classifier(pixels, np.stack([part_boxes(own, spec.size) for own in places])) for pixels, places in looks]
    return Classifications(*(np.mean(output, axis=0) for output in zip(*outputs, strict=True)))
