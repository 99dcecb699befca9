"""Running a recognizer on labelled samples, and fitting its doubt to them."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from skyprint.aircraft.doubt import MOST_REFERENCES, Doubt, Evidence
from skyprint.aircraft.recognizer import Recognizer
from skyprint.data.batches import map_batches
from skyprint.data.samples import Sample

MOST_VALIDATION_CHIPS = 1000


def gather_evidence(
    recognizer: Recognizer, samples: Sequence[Sample], change: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Evidence:
    def work(batch: list[Sample]) -> list[Evidence]:
        return [recognizer.evidence([change(sample.read()) for sample in batch])]

    return _joined(list(map_batches(work, samples, recognizer.detector.pace, "Recognizing")))


def calibrate(recognizer: Recognizer, train: Sequence[Sample], val: Sequence[Sample]) -> Doubt:
    """The validation chips are few and easy, so each is also shown turned and at half its resolution."""
    train, val = _at_most(train, MOST_REFERENCES if recognizer.types else 1), _at_most(val, MOST_VALIDATION_CHIPS)
    seen = [gather_evidence(recognizer, val, change) for change in (np.asarray, _turned_and_coarser)]
    labels = label_indices(recognizer, val)
    return Doubt.fit(gather_evidence(recognizer, train), _joined(seen), np.tile(labels, len(seen)), len(val))


def label_indices(recognizer: Recognizer, samples: Sequence[Sample]) -> np.ndarray:
    """-1 for a sample that has none of the model's types."""
    return np.array([recognizer.types.index(s.label) if s.label in recognizer.types else -1 for s in samples])


def _turned_and_coarser(image: np.ndarray) -> np.ndarray:
    size = max(image.shape[0] // 2, 1), max(image.shape[1] // 2, 1)
    return cv2.resize(cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), size, interpolation=cv2.INTER_AREA)


def _at_most(samples: Sequence[Sample], count: int) -> Sequence[Sample]:
    return samples[:: -(-len(samples) // count)]


def _joined(parts: list[Evidence]) -> Evidence:
    return Evidence(*(np.concatenate(column) for column in zip(*parts, strict=True)))
