"""Rectangles of an image, in its pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from skyprint.errors import SkyprintError

LONGEST_SIDE = 4096  # a larger window is read at a lower resolution
CHIP_LOOSENESS = 1.4  # the side of a chip that is cut from a scene, over the side of the aircraft's box


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, corners: np.ndarray) -> Self:
        """The square chip around the positions (N, 2). It may reach past the image."""
        low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
        side = max(round(CHIP_LOOSENESS * float((high - low).max())), 1)
        left, top = (round(float(value)) for value in (low + high - side) / 2)
        return cls(left, top, side, side)

    @classmethod
    def asked(cls, numbers: Sequence[int]) -> Self:
        if len(numbers) != 4 or min(numbers[2:]) < 1:
            raise SkyprintError("Give the window as x, y, width and height in pixels, as in --window 1024,512,256,256.")
        return cls(*map(int, numbers))

    @property
    def reduction(self) -> int:
        """How many of the image's pixels, along a side, make one of those that are read."""
        return math.ceil(max(self.width, self.height) / LONGEST_SIDE)

    def within(self, width: int, height: int) -> Window | None:
        left, top = max(self.left, 0), max(self.top, 0)
        right, bottom = min(self.left + self.width, width), min(self.top + self.height, height)
        return Window(left, top, right - left, bottom - top) if right > left and bottom > top else None

    def overlap(self, other: Window) -> float:
        """The share of the smaller one that both cover."""
        moved = other._replace(left=other.left - self.left, top=other.top - self.top)
        both = moved.within(self.width, self.height)
        return both.width * both.height / min(self.width * self.height, other.width * other.height) if both else 0

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return (points * self.reduction + (self.left, self.top)).astype(np.float32)

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return ((points - (self.left, self.top)) / self.reduction).astype(np.float32)
