"""How far an answer can be trusted: calibrated probabilities, and a measure of how unlike the training a chip is."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from skyprint.data.points import has_aircraft_shape
from skyprint.data.saved_model import SavedModel
from skyprint.reduction.distances import unit_rows

COMPONENT = "doubt"
TEMPERATURES = np.geomspace(0.1, 10, 201)
SLIP = 0.25  # of an error is added to the validation chips, or a few right answers would claim 100%
MOST_REFERENCES = 4000
# How far above the median of the validation chips, in standard deviations, a chip becomes uncertain.
BLUR_LIMIT, NOVELTY_LIMIT = 4.0, 2.0
IMPLAUSIBLE = 0.5  # the least excess over a limit that points of the wrong shape count for
LEAST_SPREAD = 0.15  # a handful of validation chips may agree by chance


class Evidence(NamedTuple):
    """A row for each chip. A model without types has logits and features of no width."""

    points: np.ndarray
    sharpness: np.ndarray
    logits: np.ndarray
    features: np.ndarray


@dataclass
class Doubt:
    """Unfitted, it leaves the probabilities as they are and doubts only implausible points."""

    temperature: float = 1
    usual: list[float] = field(default_factory=lambda: [0] * 3)  # the median of each sign
    spreads: list[float] = field(default_factory=lambda: [np.inf] * 3)
    centre: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    references: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    @classmethod
    def fit(cls, training: Evidence, validation: Evidence, labels: np.ndarray, chips: int) -> Self:
        """`validation` may show each of its `chips` several times. A label of -1 is no type of the model's."""
        doubt = cls()
        if training.features.size:
            features = training.features[:: -(-len(training.features) // MOST_REFERENCES)]
            doubt.centre = features.mean(axis=0)
            doubt.references = unit_rows(features - doubt.centre)
        if validation.logits.size and (labels >= 0).any():
            doubt.temperature = _temperature(validation.logits[labels >= 0], labels[labels >= 0], chips)
        low, median, high = np.percentile(doubt._signs(validation), [16, 50, 84], axis=0)
        doubt.usual = median.tolist()
        doubt.spreads = np.maximum((high - low) / 2, LEAST_SPREAD).tolist()
        return doubt

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return _softmax(logits / self.temperature) if logits.size else logits

    def __call__(self, evidence: Evidence) -> np.ndarray:
        """(N,), from 0 to 1. Above a half, the chip shows no aircraft, implausible points or an unknown type."""
        blur, distance, weakness = ((self._signs(evidence) - self.usual) / self.spreads).T
        excess = np.maximum(blur - BLUR_LIMIT, (distance + weakness) / 2 - NOVELTY_LIMIT)
        excess = np.where(has_aircraft_shape(evidence.points), excess, np.maximum(excess, IMPLAUSIBLE))
        return (1 + np.tanh(excess / 2)) / 2

    def _signs(self, evidence: Evidence) -> np.ndarray:
        """(N, 3): how blurred the heatmaps are, how far the nearest training chip is, and how weak the best logit."""
        signs = np.zeros((len(evidence.points), 3))
        signs[:, 0] = -evidence.sharpness
        if self.references.size:
            nearest = (unit_rows(evidence.features - self.centre) @ self.references.T).max(axis=1)
            signs[:, 1], signs[:, 2] = np.log(np.maximum(1 - nearest, 1e-3)), -evidence.logits.max(axis=1)
        return signs

    def add_to(self, saved: SavedModel) -> SavedModel:
        settings = {"temperature": self.temperature, "usual": self.usual, "spreads": self.spreads}
        saved.add(COMPONENT, settings, {"centre": self.centre, "references": self.references})
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        return cls(**saved.settings.get(COMPONENT, {}), **saved.arrays_of(COMPONENT))  # type: ignore[arg-type]


def _temperature(logits: np.ndarray, labels: np.ndarray, chips: int) -> float:
    """The best by cross-entropy, with the targets softened as in Platt's method."""
    types, slip = logits.shape[1], SLIP / (chips + 2)
    targets = np.where(np.arange(types) == labels[:, None], 1 - slip, slip / (types - 1))
    losses = [-(targets * np.log(_softmax(logits / temperature) + 1e-30)).sum() for temperature in TEMPERATURES]
    return float(TEMPERATURES[np.argmin(losses)])


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
