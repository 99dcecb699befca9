"""The figures, tables and pictures that describe a model on labelled images, and their one HTML page."""

import base64
import io
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from PIL import Image

PAGE = "report.html"
TITLES = {
    "top1": "top-1",
    "top1_labelled_points": "top-1 with the labelled points",
    "pck": "PCK@0.05",
    "heading_within_10": "heading within 10 degrees",
    "heading_error": "median heading error",
    "ece": "calibration error",
    "uncertain": "flagged as uncertain",
    "unknown_auroc": "AUROC for unknown types",
    "map_gallery": "mAP against the gallery",
    "map_within": "mAP against each other",
    "val_loss": "validation loss",
    "val_accuracy": "validation top-1",
}
Z_95 = 1.96


class Section(NamedTuple):
    name: str  # of the picture's own file
    title: str
    text: str
    picture: Image.Image | None = None
    table: Sequence[Sequence[object]] = ()  # the headings, then the rows


@dataclass
class Report:
    title: str
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    draw: Callable[[], Iterable[Section]] = tuple  # called when the pictures are wanted, as they take seconds

    def __post_init__(self) -> None:
        # A figure is undefined when, say, no class has two images.
        self.figures = {name: value for name, value in self.figures.items() if np.isfinite(value)}

    @cached_property
    def sections(self) -> list[Section]:
        return list(self.draw())

    @property
    def pictures(self) -> dict[str, Image.Image]:
        return {section.name: section.picture for section in self.sections if section.picture}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "figures.json").write_text(json.dumps(self.figures, indent=2) + "\n")
        addresses = {}
        for name, picture in self.pictures.items():
            buffer = io.BytesIO()
            picture.save(buffer, "png", compress_level=3)
            (folder / f"{name}.png").write_bytes(buffer.getvalue())
            addresses[name] = "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
        template = jinja2.Template((files("skyprint.reports") / PAGE).read_text("utf-8"), autoescape=True)
        (folder / PAGE).write_text(template.render(report=self, titles=TITLES, addresses=addresses), "utf-8")


def describe_figures(figures: dict[str, float]) -> str:
    listed = ", ".join(f"{title} {figures[name]:.1f}" for name, title in TITLES.items() if name in figures)
    return f"{figures['images']:.0f} images: {listed or 'no labels to score against'}"


def interval(scores: np.ndarray) -> tuple[float, float]:
    """Wilson's 95% interval, in percent, for the mean of one score from 0 to 1 an image. NaN is no score.

    Scores that are not all 0 or 1 vary less, and count as more images: up to three each.
    """
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        return np.nan, np.nan
    mean, variance = float(scores.mean()), float(scores.var())
    count = len(scores) * (min(mean * (1 - mean) / variance, 3) if variance > 1e-9 else 1)
    centre, half = mean + Z_95**2 / (2 * count), Z_95 * (mean * (1 - mean) / count + (Z_95 / count / 2) ** 2) ** 0.5
    return 100 * (centre - half) / (1 + Z_95**2 / count), 100 * (centre + half) / (1 + Z_95**2 / count)


def class_table(labels: np.ndarray, scores: np.ndarray, heading: str) -> Section:
    """A row for each class, the worst first."""
    rows = []
    for label in np.unique(labels[np.isfinite(scores)]):
        own = scores[(labels == label) & np.isfinite(scores)]
        rows.append(
            (own.mean(), [label, len(own), f"{100 * own.mean():.1f}", "{:.1f} to {:.1f}".format(*interval(own))])
        )
    table: list[Sequence[object]] = [
        ["class", "images", heading, "95% interval"],
        *(row for _, row in sorted(rows, key=lambda row: row[0])),
    ]
    return Section("classes", "By class", "The worst class comes first.", table=table)
