"""Anti-aliased drawing in ground coordinates."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

FRACTION_BITS = 4  # OpenCV takes sub-pixel positions as fixed-point integers.
CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def rotation(angle: float) -> np.ndarray:
    """`points @ rotation(angle)` turns them clockwise on screen, by radians."""
    return np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])


def grid(step_x: float, step_y: float, reach: float = 0.8) -> np.ndarray:
    """(n, 2) regular points that cover a view one unit wide at any rotation."""
    x, y = np.meshgrid(np.arange(-reach, reach, step_x), np.arange(-reach, reach, step_y))
    return np.stack([x.ravel(), y.ravel()], axis=1)


class Canvas:
    """A view of the ground: turned by `angle`, `scale` pixels a unit, with (0, 0) at pixel `origin`.

    Shapes are drawn enlarged and then averaged down, because OpenCV's own anti-aliasing fattens them.
    Methods take one shape or many; sizes and colours broadcast.
    """

    def __init__(self, ground: np.ndarray, angle: float, scale: float, origin: ArrayLike, enlarge: int = 3):
        self.size, self.scale, self.enlarge = len(ground), scale, enlarge
        self.matrix, self.origin = rotation(angle) * scale, np.asarray(origin)
        self.pixels = cv2.resize(np.clip(ground, 0, 255).astype(np.uint8), None, fx=enlarge, fy=enlarge)

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """Positions in the finished image, (0, 0) being the top left corner of its first pixel."""
        return np.asarray(np.asarray(points) @ self.matrix + self.origin)

    def polygon(self, outline: ArrayLike, colour: ArrayLike) -> None:
        cv2.fillPoly(self.pixels, [self._fixed(outline)], np.asarray(colour).tolist(), shift=FRACTION_BITS)

    def shade(self, outlines: list[np.ndarray], darkness: float) -> None:
        """One soft shadow, no darker where the outlines overlap."""
        light = np.full(self.pixels.shape[:2], 255, np.uint8)
        for outline in outlines:
            cv2.fillPoly(light, [self._fixed(outline)], [255 * (1 - darkness)], shift=FRACTION_BITS)
        soft = cv2.blur(light, (len(light) // 100 * 2 + 1,) * 2)
        self.pixels = cv2.multiply(self.pixels, cv2.merge([soft] * 3), scale=1 / 255)

    def boxes(self, centres: ArrayLike, sizes: ArrayLike, colours: ArrayLike) -> None:
        outlines = self._fixed(np.reshape(centres, (-1, 1, 2)) + CORNERS * np.reshape(sizes, (-1, 1, 2)))
        for outline, fill in zip(outlines, _rows(colours, len(outlines)), strict=True):
            cv2.fillConvexPoly(self.pixels, outline, fill, shift=FRACTION_BITS)

    def discs(self, centres: ArrayLike, radii: ArrayLike, colours: ArrayLike) -> None:
        places = self._fixed(np.reshape(centres, (-1, 2))).tolist()
        reaches = np.broadcast_to(radii, len(places)) * self.scale * self.enlarge * 2**FRACTION_BITS
        for place, reach, fill in zip(places, reaches.tolist(), _rows(colours, len(places)), strict=True):
            cv2.circle(self.pixels, place, round(reach), fill, cv2.FILLED, shift=FRACTION_BITS)

    def image(self) -> np.ndarray:
        return np.asarray(cv2.resize(self.pixels, (self.size, self.size), interpolation=cv2.INTER_AREA))

    def _fixed(self, points: ArrayLike) -> np.ndarray:
        # OpenCV counts from the centre of the first pixel, half a pixel in from its corner.
        return np.asarray(np.rint((self.to_pixels(points) * self.enlarge - 0.5) * 2**FRACTION_BITS), np.int32)


def _rows(colours: ArrayLike, count: int) -> list[list[float]]:
    return list(np.broadcast_to(colours, (count, 3)).tolist())
