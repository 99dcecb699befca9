"""What every annotation format comes down to."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skyprint.data.picture import Picture
from skyprint.data.points import is_known, no_points
from skyprint.errors import SkyprintError


@dataclass
class Mark:
    """One object. Positions are in pixels, or in shares of the image if its annotation is `relative`."""

    points: np.ndarray = field(default_factory=no_points)
    outline: np.ndarray | None = None  # (N, 2): the corners of a box, or a polygon
    label: str = ""

    @property
    def has_points(self) -> bool:
        return bool(is_known(self.points).any())


@dataclass
class Annotation:
    """What one file says about one image."""

    file: Path
    marks: list[Mark]
    size: tuple[int, int] | None = None  # of the image that was labelled, where the file states it
    relative: bool = False
    embedded: bytes | None = None  # the image, where it exists nowhere else
    is_proposed: bool = False  # by a model, and not yet accepted by a person

    def check_size(self, picture: Picture) -> None:
        if self.size not in (None, (picture.width, picture.height)):
            raise SkyprintError(
                f"{self.file} describes an image of {' x '.join(map(str, self.size or ()))} px, but {picture.name} is "
                f"{picture.width} x {picture.height}. Label the image again at its present size."
            )

    def in_pixels(self, width: int, height: int) -> list[Mark]:
        scale = np.array((width, height) if self.relative else (1, 1), np.float32)
        return [Mark(m.points * scale, None if m.outline is None else m.outline * scale, m.label) for m in self.marks]


def positions(numbers: object) -> np.ndarray:
    """Any nesting of x and y values as (N, 2)."""
    array = np.array(numbers, np.float32).reshape(-1, 2)
    if not (len(array) and np.isfinite(array).all()):
        raise ValueError(f"{numbers} are not positions")
    return array
