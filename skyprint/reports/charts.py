"""The plots of reports."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

from skyprint.aircraft.scores import confidence_bins
from skyprint.reports.drawing import INK, WRONG, render, style

MOST_NAMED_CLASSES = 60
MARKERS = "o^sDvP"


@style()
def confusion_matrix(true: Sequence[str], predicted: Sequence[str]) -> Image.Image:
    classes = sorted({*true, *predicted})
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (np.searchsorted(classes, true), np.searchsorted(classes, predicted)), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = 2.5 + 0.3 * min(len(classes), MOST_NAMED_CLASSES)
    figure = Figure((side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Answer", ylabel="Label")
    if len(classes) <= MOST_NAMED_CLASSES:
        axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else INK if row == column else WRONG
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return render(figure)


@style()
def reliability_plot(confidences: np.ndarray, is_right: np.ndarray) -> Image.Image:
    counts, confidence, accuracy = confidence_bins(confidences, is_right)
    figure = Figure((4.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="grey", linewidth=0.8, linestyle="--")
    axes.scatter(100 * confidence, 100 * accuracy, s=15 + 200 * np.sqrt(counts / counts.sum()), zorder=3)
    for count, x, y in zip(counts, 100 * confidence, 100 * accuracy, strict=True):
        axes.annotate(str(count), (x, y), xytext=(0, 9), textcoords="offset points", ha="center")
    axes.set(xlabel="Confidence", ylabel="Answers that are right", xlim=(0, 106), ylim=(-4, 110))
    return render(figure)


@style()
def precision_recall_plot(recalls: np.ndarray, precisions: np.ndarray) -> Image.Image:
    figure = Figure((5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(100 * recalls, 100 * precisions)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 100), ylim=(0, 102))
    axes.grid(alpha=0.3)
    return render(figure)


@style()
def layout_plot(positions: np.ndarray, labels: np.ndarray) -> Image.Image:
    figure = Figure((8.5, 6), layout="constrained")
    axes = figure.subplots()
    names, dots = np.unique(labels).tolist(), []
    for number, name in enumerate(names):
        x, y = positions[labels == name].T
        marker = MARKERS[number // 10 % len(MARKERS)]
        dots.append(axes.scatter(x, y, s=14, color=colormaps["tab10"](number % 10), marker=marker, linewidths=0))
    axes.set_axis_off()
    if 1 < len(names) <= MOST_NAMED_CLASSES:
        figure.legend(dots, names, loc="outside right center", frameon=False, ncols=1 + len(names) // 31, markerscale=2)
    return render(figure)
