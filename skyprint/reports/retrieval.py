"""A retrieval model on labelled scenes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skyprint.data.samples import Sample
from skyprint.reduction.distances import row_chunks, squared_distances
from skyprint.reduction.elargevis import ELargeVis
from skyprint.reports.charts import confusion_matrix, layout_plot, precision_recall_plot
from skyprint.reports.pictures import result_sheet
from skyprint.reports.report import Report, Section, class_table, interval
from skyprint.retrieval.scores import RECALLS, Distance, average_precisions, mean_average_precision, precision_curve

SHEET_QUERIES = 6
VOTERS = 10
SURE_VOTES = 0.9  # of the nearest images in one other class make a label suspect
MOST_MAPPED = 3000


class Embedded(NamedTuple):
    samples: Sequence[Sample]
    vectors: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.array([sample.label for sample in self.samples])


def retrieval_figures(
    queries: Embedded, gallery: Embedded | None, distance: Distance = squared_distances
) -> dict[str, float]:
    return {name: mean_average_precision(own) for name, own in _precisions(queries, gallery, distance).items()}


def retrieval_report(queries: Embedded, gallery: Embedded | None) -> Report:
    precisions = _precisions(queries, gallery) if len(set(queries.labels) | set(_labels(gallery))) > 1 else {}
    figures = {"images": len(queries.samples), **{name: mean_average_precision(p) for name, p in precisions.items()}}
    intervals = {name: interval(own) for name, own in precisions.items()}
    return Report("Scene retrieval", figures, intervals, partial(_draw, queries, gallery, [*precisions.values()][:1]))


def _labels(part: Embedded | None) -> np.ndarray:
    return part.labels if part else np.array([])


def _precisions(
    queries: Embedded, gallery: Embedded | None, distance: Distance = squared_distances
) -> dict[str, np.ndarray]:
    """By both protocols: against the gallery, if there is one, and against the other queries."""
    searches = {"map_gallery": (gallery.vectors, gallery.labels)} if gallery else {}
    return {
        name: average_precisions(queries.vectors, queries.labels, *searched, distance)
        for name, searched in {**searches, "map_within": (None, None)}.items()
    }


def _draw(queries: Embedded, gallery: Embedded | None, precisions: list[np.ndarray]) -> Iterator[Section]:
    searched, labels = gallery or queries, queries.labels
    nearest = _nearest(queries, gallery)

    def sheet(name: str, title: str, text: str, shown: np.ndarray) -> Section:
        rows = [[queries.samples[i], *(searched.samples[j] for j in nearest[i])] for i in shown]
        return Section(name, title, text, result_sheet(rows))

    spread = np.unique(np.linspace(0, len(labels) - 1, SHEET_QUERIES).astype(int))
    yield sheet("matches", "Results", "Evenly spaced queries, each with its nearest images.", spread)
    if precisions and np.isfinite(precisions[0]).any():
        worst = np.argsort(precisions[0])[:SHEET_QUERIES]
        yield sheet("worst", "Worst cases", "The queries with the lowest average precision.", worst)
        yield class_table(labels, precisions[0], "mAP")
        curve = precision_curve(queries.vectors, labels, *((gallery.vectors, gallery.labels) if gallery else ()))
        text = "The mean over the queries."
        yield Section("precision_recall", "Precision and recall", text, precision_recall_plot(RECALLS, curve))
        yield from _votes(
            queries, searched.labels[nearest], np.linalg.norm(queries.vectors - searched.vectors[nearest[:, 0]], axis=1)
        )
    if len(labels) > 2:
        shown = np.random.default_rng(0).permutation(len(labels))[:MOST_MAPPED]
        picture = layout_plot(ELargeVis(2).lay_out(queries.vectors[shown]), labels[shown])
        yield Section("map", "Map", "The queries' vectors, laid out by LargeVis without their labels.", picture)


def _votes(queries: Embedded, near_labels: np.ndarray, gaps: np.ndarray) -> Iterator[Section]:
    votes = [Counter(row).most_common(1)[0] for row in near_labels.tolist()]
    picture = confusion_matrix(queries.labels.tolist(), [answer for answer, _ in votes])
    yield Section("confusion", "Confusion", "Queries by label and by the commonest class among their hits.", picture)
    rows = [
        [sample.name, sample.label, answer]
        for sample, (answer, count), is_close in zip(
            queries.samples, votes, gaps <= np.percentile(gaps, 85), strict=True
        )
        if answer != sample.label and count >= SURE_VOTES * near_labels.shape[1] and is_close
    ]
    text = "These lie well inside another class."
    yield Section("suspects", "Likely wrong labels", text, table=[["file", "label", "its hits"], *rows])


def _nearest(queries: Embedded, gallery: Embedded | None) -> np.ndarray:
    """(queries, up to 10): the indices of each query's nearest images, but for itself."""
    searched = (gallery or queries).vectors.astype(np.float64)
    count, nearest = min(VOTERS, len(searched) - (gallery is None)), []
    for rows in row_chunks(len(queries.vectors), len(searched)):
        distances = squared_distances(queries.vectors[rows].astype(np.float64), searched)
        if gallery is None:
            np.fill_diagonal(distances[:, rows], np.inf)
        nearest.append(distances.argsort(axis=1)[:, :count].copy())
    return np.concatenate(nearest)
