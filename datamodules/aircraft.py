"""Aircraft, as chips or in scenes, with Labelme, COCO or YOLO annotations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skyprint.aircraft.detector import detect_points
from skyprint.aircraft.geometry import extent
from skyprint.aircraft.parts import aircraft_view, part_boxes
from skyprint.console import console
from skyprint.data.batches import map_batches
from skyprint.data.labels.names import PointNames
from skyprint.data.points import FUSELAGE, POINTS, fill_missing, is_known, with_fuselage
from skyprint.data.samples import Sample
from skyprint.data.saved_model import SavedModel
from skyprint.engines import TorchEngine, load_engine
from skyprint.errors import SkyprintError
from skyprint.networks.nlffnet import Posture

from .adaptation import Adaptation, lookalikes, mixed
from .augment import ChipAugmentation
from .base import FolderDataModule, Prepare

GENERATED_VALIDATION = 64


class _Chips(FolderDataModule):
    def __init__(self, points: str | None = None, **kwargs: Any) -> None:
        """
        Args:
            points: Names for the points, as in "bow=nose,stern=tail", or the order of points that have none.
        """
        super().__init__(**kwargs)
        self.point_names = PointNames(points)


class KeypointDataModule(_Chips):
    def __init__(
        self,
        augment: ChipAugmentation = ChipAugmentation(),
        upright: float = 0.0,
        adaptation: Adaptation = Adaptation(),
        **kwargs: Any,
    ) -> None:
        """Whole chips with their points, for the detector.

        Args:
            augment: How training chips vary.
            upright: The share of training views that are about nose up, as the detector's second look is.
            adaptation: What makes up for too few points. Otherwise, chips without points are left out.
        """
        super().__init__(**kwargs)
        self.augment, self.upright, self.adaptation = augment, upright, adaptation

    @cached_property
    def adapts(self) -> bool:
        return len(_with_points(self.splits.train)) < min(self.adaptation.enough, len(self.splits.train))

    def prepare_data(self) -> None:
        super().prepare_data()
        if self.adapts:
            console.print(
                f"{len(_with_points(self.splits.train))} of {len(self.splits.train)} training chips have points, so "
                "the detector learns from generated aircraft, and then from what it finds in these chips."
            )

    def setup(self, stage: str) -> None:
        if self.adapts and self.trainer:  # each epoch brings new proposals
            self.trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]

    def samples(self, part: str) -> list[Sample]:
        labelled = self._labelled(part)
        if self.adapts and part == "train":
            return mixed(self._generated[GENERATED_VALIDATION:], labelled, self._proposed())
        if self.adapts and part == "val":  # a chip or two would choose the best epoch by chance
            return labelled + self._generated[:GENERATED_VALIDATION]
        if not labelled:
            raise SkyprintError(f"No {part} chip of {self.root} has points. Label more, or raise data.{part}_fraction.")
        return labelled

    def preparer(self) -> Prepare:
        return _WholeChip(self.size, self.augment, self.upright)

    def _labelled(self, part: str) -> list[Sample]:
        known = is_known(np.stack([sample.points for sample in self.splits.train])).sum(axis=0)
        missing = [name for i, name in enumerate(POINTS) if not known[i] and i != FUSELAGE]
        if missing and (known.any() or not self.adapts):
            raise SkyprintError(
                f"No training chip in {self.root} has a point named {' or '.join(missing)}. "
                f"Label the points {', '.join(POINTS)} on some of the chips, in Labelme, COCO or YOLO files. "
                "For points that are the corners of polygons, give their order with --points."
            )
        samples = _with_points(getattr(self.splits, part))
        if part == "train" and not known[FUSELAGE]:
            return [replace(sample, points=with_fuselage(sample.points)) for sample in samples]
        return samples

    @cached_property
    def _generated(self) -> list[Sample]:
        return lookalikes(self.splits.train, GENERATED_VALIDATION + self.adaptation.generated, self.size, self.seed)

    def _proposed(self) -> list[Sample]:
        if not (self.trainer and self.trainer.current_epoch):
            return []
        epoch, network = self.trainer.current_epoch, self.trainer.lightning_module.get_submodule("network")
        bare = [sample for sample in self.splits.train if not is_known(sample.points).any()]
        with self.trainer.precision_plugin.forward_context():
            detector = TorchEngine(network.eval())  # type: ignore[arg-type]
            proposed = self.adaptation.proposed(detector, bare, epoch / (self.trainer.max_epochs or 1), epoch)
        network.train()
        return proposed


def _with_points(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if is_known(sample.points).any()]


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
        self.augment, self.point_jitter = augment, point_jitter
        self.posture, self.detector = posture, detector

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
        device = str(self.trainer.strategy.root_device) if self.trainer else None
        detector = load_engine(SavedModel.load(self.detector, "aircraft", "detector"), "detector", device)

        def detect(batch: list[Sample]) -> np.ndarray:
            return detect_points(detector, [sample.read() for sample in batch]).points

        return dict(zip(samples, map_batches(detect, samples, detector.pace, "Detecting points"), strict=True))


@dataclass
class _WholeChip:
    size: int
    augment: ChipAugmentation
    upright: float

    def __post_init__(self) -> None:
        self.augment_upright = replace(self.augment, rotate=6, scale=(0.85, 1.1), shift=0.04)

    def __call__(self, sample: Sample, rng: np.random.Generator | None) -> dict[str, np.ndarray]:
        is_upright = rng is not None and rng.random() < self.upright and is_known(sample.points).all()
        image, points, _ = aircraft_view(sample.read(), sample.points, self.size, "nose_tail" if is_upright else "none")
        if rng is not None:
            image, points = (self.augment_upright if is_upright else self.augment)(image, points, rng)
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
        image, points, _ = aircraft_view(sample.read(), points, self.size, self.posture)
        if rng is not None:  # a tip just past the frame still places its box
            image, points = self.augment(image, points, rng, mask=False)
        return {"image": image, "boxes": part_boxes(points, self.size)}
