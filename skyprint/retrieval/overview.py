"""A whole index at a glance: its labels, and a 2-D map."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from skyprint.data.samples import at_most
from skyprint.retrieval.searching import CUE_COLUMNS, cues_in
from skyprint.retrieval.store import Store

MOST_LABELS = 200
MOST_MAPPED = 3000


@dataclass
class MapPoint:
    id: str
    label: str
    x: float  # from 0 to 1
    y: float


def labels_of(store: Store) -> list[str]:
    """The commonest, by name."""
    counts = Counter(label for batch in store.batches(["label"]) for label in batch["label"].to_pylist())
    return sorted(label for label, _ in counts.most_common(MOST_LABELS))


def map_of(store: Store) -> list[MapPoint]:
    """Evenly spaced rows, laid out by LargeVis."""
    from skyprint.reduction.elargevis import ELargeVis  # numba, which searching does without

    if not (count := store.count()):
        return []
    rows = store.rows_at(at_most(range(count), MOST_MAPPED), ["id", "label", *CUE_COLUMNS])
    vectors, _, appearances = cues_in(rows)  # the vectors part the classes, and appearance orders each within
    layout = ELargeVis(2).lay_out(np.hstack([vectors, appearances])) if count > 1 else np.zeros((1, 2))
    # LargeVis leaves wide gaps between tight clusters. Ranks close the gaps, and keep each cluster together.
    spread = (layout - layout.min(axis=0)) / (np.ptp(layout, axis=0) + 1e-9)
    places = 0.3 * spread + 0.7 * (rankdata(layout, axis=0) - 0.5) / len(layout)
    return list(
        map(MapPoint, rows["id"].to_pylist(), rows["label"].to_pylist(), *places.round(5).T.tolist(), strict=True)
    )
