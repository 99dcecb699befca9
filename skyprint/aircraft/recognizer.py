"""Naming the type of the aircraft in a chip."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from skyprint.aircraft.detector import detect_points
from skyprint.aircraft.geometry import heading, mirror_points
from skyprint.aircraft.parts import aircraft_view, part_boxes
from skyprint.data.images import Images, list_sources, read_batches, source_file
from skyprint.data.points import POINTS
from skyprint.data.saved_model import SavedModel
from skyprint.networks.nlffnet import NLFFNet
from skyprint.networks.pose import PoseNet


@dataclass(frozen=True)
class Recognition:
    file: str | None  # None for an image given in memory
    type: str
    confidence: float
    heading_deg: float
    points: dict[str, tuple[float, float]]
    probabilities: dict[str, float]

    def point_array(self) -> np.ndarray:
        return np.array([self.points[name] for name in POINTS], np.float32)


class Recognizer:
    """A detector that finds five points, and a classifier that looks at the parts around them."""

    def __init__(self, detector: PoseNet, classifier: NLFFNet) -> None:
        self.detector, self.classifier = detector, classifier

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str | None = None) -> Self:
        """Open a model that `train-aircraft` wrote. It runs on a GPU if there is one, unless `device` is given."""
        return cls.from_saved(SavedModel.load(path, "aircraft"), device)

    @classmethod
    def from_saved(cls, saved: SavedModel, device: str | None = None) -> Self:
        return cls(PoseNet.from_saved(saved, device), NLFFNet.from_saved(saved, device))

    @property
    def types(self) -> list[str]:
        return self.classifier.classes

    def predict(self, images: Images) -> list[Recognition]:
        """One answer for each image, in order. Images are files, folders, arrays or PIL images."""
        return list(self.stream(images))

    def stream(self, images: Images) -> Iterator[Recognition]:
        """As `predict`, yielding each answer as it is ready."""
        sources = list_sources(images)
        files = map(source_file, sources)
        for batch in read_batches(sources, "Recognizing"):
            found = detect_points(self.detector, batch)
            for points, probabilities in zip(found, self.classify(batch, found), strict=True):
                yield Recognition(
                    file=next(files),
                    type=self.types[probabilities.argmax()],
                    confidence=float(probabilities.max()),
                    heading_deg=float(heading(points)),
                    points={name: (x, y) for name, (x, y) in zip(POINTS, points.tolist(), strict=True)},
                    probabilities=dict(zip(self.types, probabilities.tolist(), strict=True)),
                )

    @torch.inference_mode()
    def classify(self, images: Sequence[np.ndarray], points: np.ndarray) -> np.ndarray:
        """The probabilities (N, types) for RGB chips whose points (N, 5, 2) are known."""
        spec = self.classifier.spec
        views = [aircraft_view(i, p, spec.size, spec.posture) for i, p in zip(images, points, strict=True)]
        batch = self.classifier.as_batch([view.image for view in views])
        looks = [(batch, [view.points for view in views])]
        if spec.mirror_average:
            looks.append((batch.flip(3), [mirror_points(view.points, spec.size) for view in views]))
        logits = [
            self.classifier(
                pixels, torch.from_numpy(np.stack([part_boxes(p, spec.size) for p in seen])).to(batch.device)
            )
            for pixels, seen in looks
        ]
        return torch.stack(logits).mean(0).softmax(1).cpu().numpy()
