"""The LargeVis layout: gradient descent on sampled edges, with sampled non-edges pushing back."""

import numba
import numpy as np
from scipy import sparse

from skyprint.data.batches import in_threads

NEGATIVE_POWER = 0.75
REPULSION_EPSILON = 0.1
GRADIENT_CLIP = 5.0
LOWEST_RATE = 1e-4
CHUNK_SAMPLES = 100_000


def layout(
    graph: sparse.coo_array,
    n_components: int,
    n_edge_samples: int,
    n_negatives: int,
    repulsion: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A position for each node of `graph`. One thread does the descent, so that a seed repeats it; another draws."""
    positions = rng.uniform(-5e-5, 5e-5, (graph.shape[0], n_components)).astype(np.float32)
    edges = AliasTable(graph.data)
    nodes = AliasTable(graph.sum(axis=1) ** NEGATIVE_POWER)

    def draw(start: int, own: np.random.Generator) -> tuple[np.ndarray, ...]:
        steps = np.arange(start, min(start + CHUNK_SAMPLES, n_edge_samples))
        rates = np.maximum(1 - steps / n_edge_samples, LOWEST_RATE).astype(np.float32)
        drawn = edges.draw(len(steps), own)
        negatives = nodes.draw(len(steps) * n_negatives, own).reshape(len(steps), n_negatives)
        return graph.row[drawn], graph.col[drawn], negatives, rates

    starts = range(0, n_edge_samples, CHUNK_SAMPLES)
    for chunk in in_threads(lambda pair: draw(*pair), zip(starts, rng.spawn(len(starts)), strict=True), workers=1):
        _descend(positions, *chunk, repulsion)
    return positions


class AliasTable:
    """Draws indices in proportion to their weights, each in constant time (Walker's method)."""

    def __init__(self, weights: np.ndarray) -> None:
        self.keep = weights * (len(weights) / weights.sum())
        self.alias = _pair_up(self.keep)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return _look_up(rng.random(count), self.keep, self.alias)


@numba.njit(cache=True)
def _pair_up(keep: np.ndarray) -> np.ndarray:
    """Top up each slot that is under 1 from one that is over; `keep` becomes the share a slot keeps."""
    alias = np.arange(len(keep))
    light, heavy = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while light and heavy:
        slot = light.pop()
        alias[slot] = heavy[-1]
        keep[heavy[-1]] -= 1 - keep[slot]
        if keep[heavy[-1]] < 1:
            light.append(heavy.pop())
    return alias


@numba.njit(cache=True, nogil=True)
def _look_up(uniform: np.ndarray, keep: np.ndarray, alias: np.ndarray) -> np.ndarray:
    drawn = np.empty(len(uniform), np.int64)
    for i in range(len(uniform)):
        place = uniform[i] * len(keep)
        slot = int(place)
        drawn[i] = slot if place - slot < keep[slot] else alias[slot]
    return drawn


@numba.njit(cache=True, fastmath=True, nogil=True)
def _descend(
    positions: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    negatives: np.ndarray,
    rates: np.ndarray,
    repulsion: float,
) -> None:
    """Ascend log f(d) along each edge and repulsion * log(1 - f(d)) to its negatives; f(d) = 1 / (1 + d^2)."""
    dimensions = positions.shape[1]
    clip = np.float32(GRADIENT_CLIP)
    here, moved = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    for step in range(len(sources)):
        source, target, rate = sources[step], targets[step], rates[step]
        for d in range(dimensions):
            here[d] = moved[d] = positions[source, d]
        for k in range(-1, negatives.shape[1]):
            other = target if k < 0 else negatives[step, k]
            if k >= 0 and (other == source or other == target):  # noqa: SIM109
                continue
            there = positions[other]
            squared = np.float32(0)
            for d in range(dimensions):
                squared += (here[d] - there[d]) ** 2
            push = -1 if k < 0 else repulsion / (REPULSION_EPSILON + squared)
            force = np.float32(2 * push / (1 + squared))
            for d in range(dimensions):
                shift = rate * min(max(force * (here[d] - there[d]), -clip), clip)
                moved[d] += shift
                there[d] -= shift
        for d in range(dimensions):
            positions[source, d] = moved[d]
