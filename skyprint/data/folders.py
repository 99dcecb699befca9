"""DATA: class folders, alone or under train/, val/ and test/."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from skyprint.data.files import absolute, images_under, is_hidden
from skyprint.data.images import read_batches
from skyprint.data.labelme import read_points
from skyprint.data.points import no_points
from skyprint.errors import SkyprintError

PART_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    label: str
    points: np.ndarray = field(default_factory=no_points)


def read_parts(root: Path) -> dict[str, list[Sample]]:
    """The samples by part: "train", "val" and "test", as far as they exist. Bare class folders are "train"."""
    if not root.is_dir():
        raise SkyprintError(f"{root} is not a folder. Give a folder that holds one folder of images a class.")
    # A class may be called "train" too, but it holds its images directly.
    parts = {
        PART_NAMES[folder.name.lower()]: folder
        for folder in _subfolders(root)
        if folder.name.lower() in PART_NAMES and _subfolders(folder)
    }
    return {name: _read_classes(folder) for name, folder in (parts or {"train": root}).items()}


def with_points(samples: Sequence[Sample]) -> list[Sample]:
    """Read every chip and the Labelme file beside it, so that a bad one stops the work before it starts."""
    images = chain.from_iterable(read_batches([sample.path for sample in samples], "Reading chips"))
    return [
        replace(sample, points=read_points(sample.path, image.shape[1], image.shape[0]))
        for sample, image in zip(samples, images, strict=True)
    ]


def _read_classes(root: Path) -> list[Sample]:
    samples = [Sample(path, folder.name) for folder in _subfolders(absolute(root)) for path in images_under(folder)]
    if not samples:
        raise SkyprintError(f"{root} has no class folders with images. Lay it out as {root}/<class>/<image>.")
    return samples


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))
