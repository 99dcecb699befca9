"""Cutting a scene into tiles."""

from typing import NamedTuple

import numpy as np

from skyprint.data.windows import LONGEST_SIDE, Window
from skyprint.errors import SkyprintError

SMALLEST_TILE = 16
EMPTY_SHARE = 0.9  # of a tile's pixels have no data


class Tiling(NamedTuple):
    """In pixels. With a `tile` of 0, each image is one tile."""

    tile: int = 0
    overlap: int = 0

    @classmethod
    def asked(cls, tile: int | None, overlap: float | None = None) -> Tiling | None:
        """An `overlap` below 1 is a share of the tile. None if no `tile` is asked for."""
        if tile and not SMALLEST_TILE <= tile <= LONGEST_SIDE:
            raise SkyprintError(f"Give a tile of {SMALLEST_TILE} to {LONGEST_SIDE} px, or 0 for whole images.")
        overlap = overlap or 0
        pixels = overlap * (tile or 1) if overlap < 1 else overlap
        if overlap and not (tile and pixels > 0 and pixels <= tile - 1):
            raise SkyprintError("An overlap needs a larger tile, as in --tile 256 --overlap 64, or --overlap 0.25.")
        return None if tile is None else cls(tile, round(pixels))

    def windows(self, width: int, height: int) -> list[Window]:
        """Row by row. The last of a row or a column is moved inwards, so that all have one size and scale."""
        across, down = (min(self.tile or side, side) for side in (width, height))
        lefts, tops = (
            [*range(0, last, self.tile - self.overlap or 1), last] for last in (width - across, height - down)
        )
        return [Window(left, top, across, down) for top in tops for left in lefts]


def is_worth_indexing(pixels: np.ndarray, tiles_in_image: int) -> bool:
    """An image that is one tile always is: the user chose it."""
    return tiles_in_image == 1 or not _is_empty(pixels)


def _is_empty(pixels: np.ndarray) -> bool:
    """Nearly all nodata, which reads as black, or all of one colour, as a collar without a tag is."""
    sample = pixels[::3, ::3].reshape(-1, 3)
    return bool((sample.max(axis=1) == 0).mean() >= EMPTY_SHARE or np.ptp(sample, axis=0).max() <= 1)
