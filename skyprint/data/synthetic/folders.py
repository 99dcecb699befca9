"""Generated pictures written as class folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from skyprint.data.labels.labelme import write_labelme

from .airframes import AIRFRAMES
from .chips import draw_chip
from .scenes import SCENES, draw_scene

JPEG_QUALITY = 92


def write_aircraft(folder: Path, per_type: int, types: int = 8, size: int = 128, seed: int = 0) -> None:
    """Write `folder/<type>/*.jpg` for the first `types` airframes, with a Labelme file beside each."""
    for name, path, rng in _files(folder, AIRFRAMES, types, per_type, seed):
        chip, points = draw_chip(AIRFRAMES[name], rng, size)
        Image.fromarray(chip).save(path, quality=JPEG_QUALITY)
        write_labelme(path, points, size, size)


def write_scenes(folder: Path, per_class: int, classes: int = 8, size: int = 128, seed: int = 0) -> None:
    """Write `folder/<class>/*.jpg` for the first `classes` scenes."""
    for name, path, rng in _files(folder, SCENES, classes, per_class, seed):
        Image.fromarray(draw_scene(name, rng, size)).save(path, quality=JPEG_QUALITY)


def _files(
    folder: Path, known: Iterable[str], classes: int, per_class: int, seed: int
) -> Iterator[tuple[str, Path, np.random.Generator]]:
    names = list(known)
    if not 1 <= classes <= len(names):
        raise ValueError(f"Can generate 1 to {len(names)} classes, not {classes}.")
    for label, name in enumerate(names[:classes]):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(per_class):
            # One stream a picture, so that asking for more leaves the earlier ones as they were.
            rng = np.random.default_rng([seed, label, number])
            yield name, folder / name / f"{name}_s{seed}_{number:04d}.jpg", rng
