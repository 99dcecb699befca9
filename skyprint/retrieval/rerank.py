"""Ordering the candidates of a search.

The 64 dimensions tell the trained classes apart, and little else. So where a query lands among scenes that the
model finds unfamiliar, the order comes from appearance instead, spread along the candidates' neighbour graph.
Whatever looks like a copy of the query comes first.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from skyprint.reduction.distances import row_chunks, unit_rows
from skyprint.retrieval.cues import Cues
from skyprint.retrieval.embedder import Embedding
from skyprint.retrieval.views import SQUARE_VIEWS

NEIGHBOURS, SEEDS, SURROUNDINGS = 15, 5, 20
CONTINUATION = 0.95  # the chance that the walk on the graph takes another step
UNFAMILIAR, FAMILIAR = 0.7, 0.85
LEAST_APPEARANCE_WEIGHT = 0.01
COPY_RATIO = 0.7  # a copy differs from the query by less than this share of what its tenth best match does
LEADING = 0.02  # how far behind the best hit those of its class, or of its look, lie
VIEW_PREFERENCE = 20
LEAST_CHANCE = 1e-6
LARGEST_DISTANCE = 1 + LEAST_APPEARANCE_WEIGHT


class Candidates:
    def __init__(self, cues: Cues, vectors: np.ndarray, familiarity: np.ndarray, appearances: np.ndarray) -> None:
        self.cues, self.familiarity, self.kinship = cues, familiarity, cues.kinship(vectors, familiarity)
        self.appearances = unit_rows(appearances.astype(np.float32))
        graph = _neighbour_graph(self.appearances)
        self.scale = (graph.sum(axis=1) + 1e-12) ** -0.5
        self.system = (sparse.eye_array(len(vectors)) - CONTINUATION * graph * self.scale * self.scale[:, None]).tocsr()

    def distances(self, query: Embedding) -> np.ndarray:
        """From 0, for the query's own image, to about 1."""
        likeness = self.appearances @ query.appearances.T
        square = likeness[:, SQUARE_VIEWS]
        order = self._by_diffusion(square.mean(axis=1))
        rank = np.empty(len(order))
        rank[order] = np.arange(1, len(order) + 1) / len(order)
        trust = np.interp(self.familiarity[order[:SURROUNDINGS]].mean(), (UNFAMILIAR, FAMILIAR), (0, 1))
        # Shadows and street grids give an archive usual orientations, so the views that match it best count most.
        views = np.exp(VIEW_PREFERENCE * square.max(axis=0))
        kinship = views @ self.cues.kinship(query.vectors, query.familiarity)[SQUARE_VIEWS] / views.sum()
        distances = trust * _class_distance(self.kinship @ kinship) + (1 - trust + LEAST_APPEARANCE_WEIGHT) * rank
        return _with_copies_first(distances, np.maximum(1 - likeness.max(axis=1), 0))

    def _by_diffusion(self, likeness: np.ndarray) -> np.ndarray:
        seeds = np.zeros(len(likeness))
        nearest = np.argsort(-likeness)[:SEEDS]
        seeds[nearest] = np.maximum(likeness[nearest], 0) ** 3
        reached = cg(self.system, seeds, rtol=1e-5)[0] * self.scale
        return np.lexsort((-likeness, -np.maximum(reached, 0)))  # likeness orders those that no walk reaches


def _with_copies_first(distances: np.ndarray, unlikeness: np.ndarray) -> np.ndarray:
    """Clear copies; and after them the most alike of the leading hits, which may be a copy that was changed more."""
    tenth = min(10, len(distances) - 1)
    ratio = unlikeness / (COPY_RATIO * np.partition(unlikeness, tenth)[tenth] + 1e-4)
    likeliest = np.where(distances < distances.min() + LEADING, unlikeness, np.inf).argmin()
    ratio[likeliest] = min(ratio[likeliest], 0.99)
    return np.where(ratio < 1, ratio * distances.min(), distances)


def _class_distance(same_class: np.ndarray) -> np.ndarray:
    """From 0 to 1 on a logarithmic scale, so that a query's second class still comes before its third."""
    return np.log(same_class.clip(LEAST_CHANCE, 1)) / np.log(LEAST_CHANCE)


def _neighbour_graph(appearances: np.ndarray) -> sparse.csr_array:
    count = len(appearances)
    k = min(NEIGHBOURS, count)
    neighbours, weights = np.empty((count, k), np.int64), np.empty((count, k))
    for rows in row_chunks(count, count):
        likeness = appearances[rows] @ appearances.T
        np.fill_diagonal(likeness[:, rows], -1)
        neighbours[rows] = np.argpartition(likeness, -k, axis=1)[:, -k:]
        weights[rows] = np.maximum(np.take_along_axis(likeness, neighbours[rows], axis=1), 0) ** 3
    directed = sparse.csr_array((weights.ravel(), neighbours.ravel(), k * np.arange(count + 1)), shape=(count, count))
    return (directed + directed.T) / 2
