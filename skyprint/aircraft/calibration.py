"""Running a recognizer on labelled samples, and fitting its doubt to them."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from skyprint.aircraft.doubt import MOST_REFERENCES, Doubt, Evidence
from skyprint.aircraft.recognizer import Recognizer
from skyprint.data.batches import map_batches
from skyprint.data.samples import Sample, at_most

MOST_VALIDATION_CHIPS = 1000


def gather_evidence(
    recognizer: Recognizer, samples: Sequence[Sample], change: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Evidence:
    def work(batch: list[Sample]) -> list[Evidence]:
        return [recognizer.evidence([change(sample.read()) for sample in batch])]

    return _joined(list(map_batches(work, samples, recognizer.detector.pace, "Recognizing")))


def hard_evidence(recognizer: Recognizer, val: Sequence[Sample]) -> Evidence:
    """The validation chips are few and easy, so each is also shown turned and at half its resolution."""
    return _joined([gather_evidence(recognizer, val, change) for change in CHANGES])


def calibrate(recognizer: Recognizer, train: Sequence[Sample], val: Sequence[Sample]) -> Doubt:
    train, val = at_most(train, MOST_REFERENCES if recognizer.types else 1), at_most(val, MOST_VALIDATION_CHIPS)
    labels = np.tile(label_indices(recognizer, val), len(CHANGES))
    return Doubt.fit(gather_evidence(recognizer, train), hard_evidence(recognizer, val), labels, len(val))


def label_indices(recognizer: Recognizer, samples: Sequence[Sample]) -> np.ndarray:
    """-1 for a sample that has none of the model's types."""
    return np.array([recognizer.types.index(s.label) if s.label in recognizer.types else -1 for s in samples])


def _turned_and_coarser(image: np.ndarray) -> np.ndarray:
    size = max(image.shape[0] // 2, 1), max(image.shape[1] // 2, 1)
    return cv2.resize(cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), size, interpolation=cv2.INTER_AREA)


CHANGES = (np.asarray, _turned_and_coarser)


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(*(np.concatenate(column) for column in zip(*parts, strict=True)))
