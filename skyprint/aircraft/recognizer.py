"""Naming the type of the aircraft in a chip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from skyprint.aircraft.classifier import classify
from skyprint.aircraft.detector import detect_points
from skyprint.aircraft.doubt import Doubt, Evidence
from skyprint.aircraft.geometry import heading
from skyprint.data.batches import Cut, OnError, map_images
from skyprint.data.files import PathName
from skyprint.data.images import Images, list_files, list_sources
from skyprint.data.labels.boxes import Box, Boxes
from skyprint.data.points import POINTS
from skyprint.data.reading import Reading
from skyprint.data.saved_model import SavedModel
from skyprint.engines import load_engine


@dataclass(frozen=True)
class Recognition:
    file: str | None  # None for an image given in memory
    type: str | None  # None, like the confidence, from a model that was trained without types
    confidence: float | None
    heading_deg: float
    points: dict[str, tuple[float, float]]
    probabilities: dict[str, float]
    doubt: float
    box: Box | None = None

    @property
    def uncertain(self) -> bool:
        """Whether the chip seems to show no aircraft, implausible points or a type that the model never saw."""
        return self.doubt > 0.5

    def point_array(self) -> np.ndarray:
        return np.array([self.points[name] for name in POINTS], np.float32)


class Recognizer:
    """A detector that finds five points, and a classifier that looks at the parts around them."""

    def __init__(self, saved: SavedModel, device: str | None = None, reading: Reading | None = None) -> None:
        self.saved, self.reading = saved, reading or Reading.of(saved)
        self.detector = load_engine(saved, "detector", device)
        self.classifier = load_engine(saved, "classifier", device) if "classifier" in saved.settings else None
        self.types: list[str] = saved.settings.get("classifier", {}).get("classes", [])
        self.doubt = Doubt.from_saved(saved)

    @classmethod
    def load(
        cls,
        path: PathName,
        device: str | None = None,
        bands: Sequence[int] | None = None,
        value_range: Sequence[float] | None = None,
    ) -> Self:
        """Open a model that `train-aircraft` wrote. It runs on a GPU if there is one, unless `device` is given."""
        saved = SavedModel.load(path, "aircraft")
        return cls(saved, device, Reading.of(saved, bands, value_range))

    def predict(
        self, images: Images, boxes: PathName | None = None, box_classes: Sequence[str] = ()
    ) -> list[Recognition]:
        """One answer for each image, in order. Images are files, folders, arrays or PIL images.

        With `boxes`, a COCO, YOLO or DOTA file or a folder of them, there is one answer for each box instead.
        """
        return list(self.stream(images, boxes, box_classes))

    def stream(
        self,
        images: Images,
        boxes: PathName | None = None,
        box_classes: Sequence[str] = (),
        on_error: OnError | None = None,
    ) -> Iterator[Recognition]:
        """As `predict`, yielding each answer as it is ready. With `on_error`, a bad file goes to it and is skipped."""
        sources = list_sources(images) if boxes is None else list_files(images)
        windows = None if boxes is None else Boxes(boxes, sources, box_classes).windows  # type: ignore[arg-type]
        return map_images(self._recognize, sources, self.reading, self.detector.pace, "Recognizing", on_error, windows)

    def evidence(self, images: Sequence[np.ndarray]) -> Evidence:
        """What the networks make of RGB chips."""
        found = detect_points(self.detector, images)
        nothing = np.zeros((len(images), 0), np.float32)
        return Evidence(
            *found, *(classify(self.classifier, images, found.points) if self.classifier else [nothing] * 2)
        )

    def _recognize(self, cuts: list[Cut]) -> Iterator[Recognition]:
        evidence = self.evidence([cut.pixels for cut in cuts])
        rows = zip(cuts, evidence.points, self.doubt.probabilities(evidence.logits), self.doubt(evidence), strict=True)
        for cut, points, probabilities, doubt in rows:
            yield Recognition(
                file=cut.file,
                type=self.types[probabilities.argmax()] if self.types else None,
                confidence=float(probabilities.max()) if self.types else None,
                heading_deg=float(heading(points)),
                points={
                    name: (x, y) for name, (x, y) in zip(POINTS, cut.window.to_image(points).tolist(), strict=True)
                },
                probabilities=dict(zip(self.types, probabilities.tolist(), strict=True)),
                doubt=float(doubt),
                box=cut.tag if isinstance(cut.tag, Box) else None,
            )
