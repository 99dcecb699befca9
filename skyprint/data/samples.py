"""One example to learn from: a scene, a chip, or an aircraft in a scene."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skyprint.data.images import open_image
from skyprint.data.points import no_points
from skyprint.data.reading import Reading
from skyprint.data.windows import Window


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    label: str = ""  # "" if it has none
    points: np.ndarray = field(default_factory=no_points)  # in the pixels that `read` gives
    window: Window | None = None  # None for the whole image
    reading: Reading = field(default_factory=Reading)
    embedded: bytes | None = None
    pixels: np.ndarray | None = None  # kept while the cache has room

    @property
    def name(self) -> str:
        if self.window is None:
            return str(self.path)
        left, top, width, height = self.window
        return f"{self.path} at ({left + width // 2}, {top + height // 2})"

    def read(self) -> np.ndarray:
        if self.pixels is not None:
            return self.pixels
        with open_image(self.embedded or self.path, self.reading, str(self.path)) as picture:
            return picture.read(self.window)


def at_most[T](items: Sequence[T], count: int) -> Sequence[T]:
    """Evenly spaced ones."""
    return items if len(items) <= count else [items[len(items) * step // count] for step in range(count)]


def has_classes(labels: Iterable[str]) -> bool:
    """One class tells nothing apart, and "" is none."""
    return len(set(labels) - {""}) > 1
