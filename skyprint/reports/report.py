"""The figures and pictures that describe a model on labelled images."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

TITLES = {
    "top1": "top-1",
    "top1_labelled_points": "top-1 with the labelled points",
    "pck": "PCK@0.05",
    "heading_within_10": "heading within 10 degrees",
    "heading_error": "median heading error",
    "map_gallery": "mAP against the gallery",
    "map_within": "mAP against each other",
    "val_loss": "validation loss",
    "val_accuracy": "validation top-1",
}


@dataclass
class Report:
    figures: dict[str, float]
    pictures: dict[str, Image.Image]

    def __post_init__(self) -> None:
        # A figure is undefined when, say, no class has two images.
        self.figures = {name: value for name, value in self.figures.items() if np.isfinite(value)}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "figures.json").write_text(json.dumps(self.figures, indent=2) + "\n")
        for name, picture in self.pictures.items():
            picture.save(folder / f"{name}.png")


def describe_figures(figures: dict[str, float]) -> str:
    listed = ", ".join(f"{title} {figures[name]:.1f}" for name, title in TITLES.items() if name in figures)
    return f"{figures['images']:.0f} images: {listed}"
