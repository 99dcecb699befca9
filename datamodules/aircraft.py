"""Aircraft chips: type folders, with a Labelme file beside each chip that has points."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from skyprint.aircraft.detector import detect_points
from skyprint.aircraft.geometry import extent
from skyprint.aircraft.parts import aircraft_view, part_boxes
from skyprint.data.folders import Sample, with_points
from skyprint.data.images import read_batches, read_image
from skyprint.data.points import POINTS, fill_missing, is_known
from skyprint.data.saved_model import SavedModel
from skyprint.data.splits import Splits
from skyprint.errors import SkyprintError
from skyprint.networks.nlffnet import Posture
from skyprint.networks.pose import PoseNet

from .augment import ChipAugmentation
from .base import FolderDataModule, Prepare


class _Chips(FolderDataModule):
    def inspect(self, splits: Splits) -> Splits:
        return Splits(with_points(splits.train), with_points(splits.val), with_points(splits.test))


class KeypointDataModule(_Chips):
    def __init__(self, augment: ChipAugmentation = ChipAugmentation(), **kwargs: Any) -> None:
        """Whole chips with their points, for the detector. Chips without points are left out.

        Args:
            augment: How training chips vary.
        """
        super().__init__(**kwargs)
        self.augment = augment

    def inspect(self, splits: Splits) -> Splits:
        splits = super().inspect(splits)
        labelled = is_known(np.stack([sample.points for sample in splits.train]))
        if missing := [name for name, found in zip(POINTS, labelled.T, strict=True) if not found.any()]:
            raise SkyprintError(
                f"No training chip in {self.root} has a point named {' or '.join(missing)}. "
                f"Put a Labelme file with the points {', '.join(POINTS)} beside some of the chips."
            )
        if not _labelled(splits.val):
            raise SkyprintError(
                f"No validation chip of {self.root} has points. Label more chips, or raise data.val_fraction."
            )
        return splits

    def samples(self, part: str) -> list[Sample]:
        return _labelled(super().samples(part))

    def preparer(self) -> Prepare:
        return _WholeChip(self.size, self.augment)


class AircraftDataModule(_Chips):
    def __init__(
        self,
        augment: ChipAugmentation = ChipAugmentation(),
        point_jitter: float = 0.015,
        posture: Posture = "nose_tail",
        detector: str | None = None,
        **kwargs: Any,
    ) -> None:
        """Upright chips with their part boxes and types, for the classifier.

        Args:
            augment: How the upright training views vary.
            point_jitter: Noise on training points, like a detector's, as a share of the aircraft's size.
            posture: The line that is turned upright.
            detector: An aircraft model, or a detector run's network/ folder, to find the points that are missing.
        """
        super().__init__(**kwargs)
        self.augment, self.point_jitter, self.posture, self.detector = (
            augment,
            point_jitter,
            posture,
            detector,
        )

    def samples(self, part: str) -> list[Sample]:
        samples = super().samples(part)
        detected = self._detect([sample for sample in samples if not is_known(sample.points).all()])
        return [replace(s, points=fill_missing(s.points, detected[s])) if s in detected else s for s in samples]

    def preparer(self) -> Prepare:
        return _UprightChip(self.size, self.posture, self.augment, self.point_jitter)

    def _detect(self, samples: list[Sample]) -> dict[Sample, np.ndarray]:
        if not samples:
            return {}
        if self.detector is None:
            raise SkyprintError(
                f"{samples[0].path} lacks points. Label it, or give a trained detector with --data.detector=MODEL."
            )
        device = self.trainer.strategy.root_device if self.trainer else None
        network = PoseNet.from_saved(SavedModel.load(self.detector, "aircraft", PoseNet.component), device)
        batches = read_batches([sample.path for sample in samples], "Detecting points")
        return dict(zip(samples, chain.from_iterable(detect_points(network, b) for b in batches), strict=True))


@dataclass
class _WholeChip:
    size: int
    augment: ChipAugmentation

    def __call__(self, sample: Sample, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        image, points, _ = aircraft_view(read_image(sample.path), sample.points, self.size, "none")
        if rng is not None:
            image, points = self.augment(image, points, rng)
        return {"image": image, "points": points}


@dataclass
class _UprightChip:
    size: int
    posture: Posture
    augment: ChipAugmentation
    point_jitter: float

    def __call__(self, sample: Sample, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        points = sample.points
        if rng is not None:
            points = points + rng.normal(0, self.point_jitter * extent(points), points.shape)
        image, points, _ = aircraft_view(read_image(sample.path), points, self.size, self.posture)
        if rng is not None:  # a tip just past the frame still places its box
            image, points = self.augment(image, points, rng, mask=False)
        return {"image": image, "boxes": part_boxes(points, self.size)}


def _labelled(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if is_known(sample.points).any()]
