"""A retrieval model on labelled scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyprint.data.folders import Sample
from skyprint.reduction.distances import squared_distances
from skyprint.reports.pictures import result_sheet
from skyprint.reports.report import Report
from skyprint.retrieval.scores import Distance, average_precisions, mean_average_precision


class Embedded(NamedTuple):
    samples: Sequence[Sample]
    vectors: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.array([sample.label for sample in self.samples])


def retrieval_figures(
    queries: Embedded, gallery: Embedded | None, distance: Distance = squared_distances
) -> dict[str, float]:
    """mAP by both protocols: against the gallery, if there is one, and against the other queries."""
    searches = {"map_gallery": (gallery.vectors, gallery.labels)} if gallery else {}
    return {
        name: mean_average_precision(average_precisions(queries.vectors, queries.labels, *searched, distance))
        for name, searched in {**searches, "map_within": (None, None)}.items()
    }


def retrieval_report(queries: Embedded, gallery: Embedded | None) -> Report:
    figures = {"images": len(queries.samples), **retrieval_figures(queries, gallery)}
    return Report(figures, {"matches": result_sheet(*queries, *(gallery or queries))})
