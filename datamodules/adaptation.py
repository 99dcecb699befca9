"""Training a detector on few points or none: first on generated aircraft, then on what it finds in the real chips."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyprint.aircraft.detector import agreed_points
from skyprint.data.batches import chunked, cores, in_threads
from skyprint.data.points import has_aircraft_shape
from skyprint.data.samples import Sample
from skyprint.data.synthetic import draw_lookalike
from skyprint.engines import Engine

MOST_PROPOSALS = 600  # an epoch
LEAST_AGREEMENT = 0.5
FIRST_SHARE, LAST_SHARE = 0.4, 0.95  # of each type's chips whose proposed points are trained on
GENERATED_WEIGHT, LABELLED_WEIGHT, PROPOSED_WEIGHT = 1, 0.6, 2
POOL = 4000


@dataclass
class Adaptation:
    """
    Args:
        enough: With fewer training chips than this that have points, and some without, the detector adapts.
        generated: How many aircraft are generated for it.
        start: The share of the training after which it also learns from its own surest points.
    """

    enough: int = 100
    generated: int = 1500
    start: float = 0.3

    def proposed(self, detector: Engine, bare: list[Sample], progress: float, seed: int) -> list[Sample]:
        """The surest chips of each type, with the detector's points; more of them as `progress` goes to 1."""
        if progress < self.start:
            return []
        bare = [bare[i] for i in np.random.default_rng(seed).permutation(len(bare))[:MOST_PROPOSALS]]
        by_type = defaultdict(list)
        for batch in chunked(bare, 32):
            found, agreements = agreed_points(detector, [sample.read() for sample in batch])
            for sample, points, sharpness, agreement in zip(batch, *found, agreements, strict=True):
                is_sound = agreement >= LEAST_AGREEMENT and has_aircraft_shape(points)
                by_type[sample.label].append((is_sound, agreement, sharpness, replace(sample, points=points)))
        share = np.interp(progress, (self.start, 0.8), (FIRST_SHARE, LAST_SHARE))
        ranked = (sorted(own, key=lambda entry: entry[:3], reverse=True) for own in by_type.values())
        return [sample for own in ranked for is_sound, *_, sample in own[: round(share * len(own))] if is_sound]


def lookalikes(real: Sequence[Sample], count: int, size: int, seed: int) -> list[Sample]:
    def draw(number: int) -> Sample:
        rng = np.random.default_rng([seed, 2, number])
        model = real[int(rng.integers(len(real)))]
        pixels, points = draw_lookalike(model.read(), rng, size)
        return Sample(model.path, "generated", points, pixels=pixels)

    return list(in_threads(draw, range(count), cores()))


def mixed(generated: list[Sample], labelled: list[Sample], proposed: list[Sample]) -> list[Sample]:
    """A pool in which each kind is repeated to its share."""
    kinds = [(generated, GENERATED_WEIGHT), (labelled, LABELLED_WEIGHT), (proposed, PROPOSED_WEIGHT)]
    return [sample for own, weight in kinds if own for sample in own * max(round(weight * POOL / len(own)), 1)]
