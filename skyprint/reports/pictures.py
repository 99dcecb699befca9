"""The pictures of reports and of W&B runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from skyprint.data.folders import Sample
from skyprint.data.images import read_image
from skyprint.data.points import LEFT_WING, NOSE, POINTS, RIGHT_WING, TAIL
from skyprint.reduction.distances import squared_distances
from skyprint.reports.drawing import INK, RIGHT, WRONG, render, show, style, tile_grid

POINT_COLOURS = ("#ffd60a", "#ffffff", "#4cc9f0", "#ff4d4d", "#38e54d")  # the wings as navigation lights
SHEET_COLUMNS = 6
SHEET_CHIPS = 18
SHEET_QUERIES = 6


class Chip(NamedTuple):
    image: np.ndarray
    found: np.ndarray
    labelled: np.ndarray
    title: str
    colour: str = INK


@style()
def keypoint_sheet(chips: Sequence[Chip]) -> Image.Image:
    figure, grid = tile_grid(-(-len(chips) // SHEET_COLUMNS), SHEET_COLUMNS, title_inches=0.4)
    for axes, chip in zip(grid.flat, chips, strict=False):
        show(axes, chip.image, chip.title, chip.colour)
        axes.scatter(*chip.labelled.T, s=90, facecolors="none", edgecolors=POINT_COLOURS, linewidths=0.9)
        draw_points(axes, chip.found)
    legend = [
        Line2D([], [], marker="o", ls="", mfc=c, mec=INK, label=n) for n, c in zip(POINTS, POINT_COLOURS, strict=True)
    ]
    legend.append(Line2D([], [], marker="o", ls="", ms=10, mfc="none", mec=INK, label="ring: as labelled"))
    figure.legend(handles=legend, loc="outside lower center", ncols=len(legend), frameon=False)
    return render(figure)


def draw_points(axes: Axes, points: np.ndarray) -> None:
    axes.plot(*points[[NOSE, LEFT_WING, TAIL, RIGHT_WING, NOSE]].T, color="white", linewidth=0.6, alpha=0.6)
    axes.scatter(points[:, 0], points[:, 1], s=20, c=POINT_COLOURS, edgecolors=INK, linewidths=0.5, zorder=3)


@style()
def confusion_matrix(true: Sequence[str], predicted: Sequence[str]) -> Image.Image:
    classes = sorted({*true, *predicted})
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (np.searchsorted(classes, true), np.searchsorted(classes, predicted)), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = 2.5 + 0.3 * len(classes)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
    axes.set_yticks(range(len(classes)), classes)
    axes.set(xlabel="Answer", ylabel="Label")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else INK if row == column else WRONG
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return render(figure)


@style()
def result_sheet(
    queries: Sequence[Sample],
    query_vectors: np.ndarray,
    gallery: Sequence[Sample],
    gallery_vectors: np.ndarray,
) -> Image.Image:
    """A row for each of a few evenly spaced queries: the query, then its nearest other images."""
    shown = np.unique(np.linspace(0, len(queries) - 1, SHEET_QUERIES).astype(int))
    distances = squared_distances(query_vectors[shown].astype(np.float64), gallery_vectors.astype(np.float64))
    figure, grid = tile_grid(len(shown), SHEET_COLUMNS)
    for row, index, order in zip(grid, shown, distances.argsort(axis=1), strict=True):
        query = queries[index]
        show(row[0], read_image(query.path), f"Query: {query.label}")
        hits = (gallery[i] for i in order if gallery[i].path != query.path)
        for axes, hit in zip(row[1:], hits, strict=False):
            show(axes, read_image(hit.path), hit.label, RIGHT if hit.label == query.label else WRONG)
    return render(figure)
