"""Sheets of images, for reports and for W&B runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from PIL import Image

from skyprint.data.points import LEFT_WING, NOSE, POINTS, RIGHT_WING, TAIL
from skyprint.data.samples import Sample
from skyprint.reports.drawing import INK, RIGHT, WRONG, render, show, style, tile_grid

POINT_COLOURS = ("#ffd60a", "#ffffff", "#4cc9f0", "#ff4d4d", "#38e54d")  # the wings as navigation lights
SHEET_COLUMNS = 6
SHEET_CHIPS = 18


class Chip(NamedTuple):
    image: np.ndarray
    found: np.ndarray
    labelled: np.ndarray
    title: str
    colour: str = INK
    boxes: np.ndarray | None = None  # (5, 4, 2)


@style()
def keypoint_sheet(chips: Sequence[Chip]) -> Image.Image:
    figure, grid = tile_grid(-(-len(chips) // SHEET_COLUMNS), SHEET_COLUMNS, title_inches=0.45, footer_inches=0.4)
    for axes, chip in zip(grid.flat, chips, strict=False):
        show(axes, chip.image, chip.title, chip.colour)
        axes.scatter(*chip.labelled.T, s=90, facecolors="none", edgecolors=POINT_COLOURS, linewidths=0.9)
        for corners, colour in zip([] if chip.boxes is None else chip.boxes, POINT_COLOURS, strict=False):
            axes.add_patch(Polygon(corners, fill=False, color=colour, linewidth=0.6, alpha=0.7))
        draw_points(axes, chip.found)
    legend = [
        Line2D([], [], marker="o", ls="", mfc=c, mec=INK, label=n) for n, c in zip(POINTS, POINT_COLOURS, strict=True)
    ]
    legend.append(Line2D([], [], marker="o", ls="", ms=10, mfc="none", mec=INK, label="ring: as labelled"))
    figure.legend(handles=legend, loc="lower center", ncols=len(legend), frameon=False)
    return render(figure)


def draw_points(axes: Axes, points: np.ndarray) -> None:
    axes.plot(*points[[NOSE, LEFT_WING, TAIL, RIGHT_WING, NOSE]].T, color="white", linewidth=0.6, alpha=0.6)
    axes.scatter(points[:, 0], points[:, 1], s=20, c=POINT_COLOURS, edgecolors=INK, linewidths=0.5, zorder=3)


@style()
def result_sheet(rows: Sequence[Sequence[Sample]]) -> Image.Image:
    """Each row is a query, then its hits."""
    figure, grid = tile_grid(len(rows), SHEET_COLUMNS)
    for row, (query, *hits) in zip(grid, rows, strict=True):
        show(row[0], query.read(), f"Query: {query.label}".removesuffix(": "))
        for axes, hit in zip(row[1:], hits, strict=False):
            show(axes, hit.read(), hit.label, RIGHT if hit.label == query.label else WRONG)
    return render(figure)
