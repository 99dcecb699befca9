"""Which bands of an image are its colours, and which values are black and white."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from skyprint.data.saved_model import SavedModel
from skyprint.errors import SkyprintError

COMPONENT = "reading"
COLOURS = ("red", "green", "blue")
WHITES = (1, 255, 2047, 4095, 10_000, 65_535)  # floats, 8, 11 and 12 bits, scaled reflectance, 16 bits
WIDENINGS = (257, 256, 64, 16, 8, 4)  # what an 8-bit picture is multiplied by to save it deeper
DARKEST_FIT = 16  # a white this many times the brightest values is not theirs
BRIGHTEST_FIT = 4  # clouds may outshine the usual white by this much
FILL_VALUES = (-9999, -32_767, -32_768)


@dataclass(frozen=True)
class Reading:
    """The rule that turns an image into 8-bit RGB. A model keeps the one that it was trained with.

    Args:
        bands: The numbers, from 1, of the bands that are red, green and blue, or of the one that is grey.
        value_range: The values of black and white in images of more than 8 bits.
        band_count: If set, `bands` is only for images with this many.
        usual_whites: The white of the deep training images by data type, which a dark tile alone would not show.
    """

    bands: Sequence[int] | None = None
    value_range: Sequence[float] | None = None
    band_count: int | None = None
    usual_whites: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.bands is not None and (len(self.bands) not in (1, 3) or min(self.bands) < 1):
            raise SkyprintError("Give one or three band numbers, counted from 1, as in --bands 3,2,1.")
        limits = self.value_range
        if limits is not None and not (len(limits) == 2 and -np.inf < limits[0] < limits[1] < np.inf):
            raise SkyprintError("Give the values of black and then of white, as in --range 0,3000.")

    @classmethod
    def of(
        cls, saved: SavedModel, bands: Sequence[int] | None = None, value_range: Sequence[float] | None = None
    ) -> Self:
        """The model's rule, with what the user asks for in its place."""
        own = cls(**saved.settings.get(COMPONENT, {}))
        own = replace(own, bands=bands, band_count=None) if bands else own
        return replace(own, value_range=value_range) if value_range else own

    def add_to(self, saved: SavedModel) -> SavedModel:
        saved.add(COMPONENT, asdict(self), {})
        return saved

    def choose_bands(self, tags: Sequence[str], name: str) -> list[int]:
        """The indices, from 0, of one or three of the bands that have these colour `tags`."""
        if self.bands and self.band_count in (None, len(tags)):
            if max(self.bands) <= len(tags):
                return [band - 1 for band in self.bands]
            if len(tags) > len(COLOURS):
                raise SkyprintError(f"{name} has {len(tags)} bands, so no band {max(self.bands)}. Correct --bands.")
        if all(colour in tags for colour in COLOURS):
            return [tags.index(colour) for colour in COLOURS]
        bands = [index for index, tag in enumerate(tags) if tag != "alpha"]
        if len(bands) not in (1, 3):
            raise SkyprintError(
                f"{name} has {len(bands)} bands and does not say which are red, green and blue. "
                "Name three, or one, as in --bands 3,2,1."
            )
        return bands

    def black_and_white(self, values: np.ndarray) -> tuple[float, float]:
        """For a deep image, from `values` that were drawn from all over it."""
        if self.value_range:
            return self.value_range[0], self.value_range[1]
        values = _without_fill(values)
        if not values.size:
            return 0, 1
        low, high, brightest = np.percentile(values.astype(np.float64), [1, 99, 99.9]).tolist()
        if low < -0.1 * abs(high):  # decibels or indices, which have no standard range
            return low, high if high > low else low + 1
        is_integer = values.dtype.kind != "f"
        for factor in WIDENINGS if is_integer else ():
            if values.max() <= 255 * factor and not (values.astype(np.int64) % factor).any():
                return 0, 255 * factor
        if (usual := self.usual_whites.get(values.dtype.name)) and brightest <= BRIGHTEST_FIT * usual:
            return 0, usual
        whites = WHITES[1:] if is_integer else WHITES
        white = next((white for white in whites if brightest <= white), np.inf)
        return 0, white if white == whites[0] or white < DARKEST_FIT * brightest else max(high, 1)


def _without_fill(values: np.ndarray) -> np.ndarray:
    """Many rasters have a collar of an extreme value, and no tag that says so."""
    wide = values.astype(np.float64)
    keep = (np.abs(wide) < 1e30) & ~np.isin(wide, FILL_VALUES)
    below_top = keep & (wide != WHITES[-1])
    return values[below_top if below_top.any() and wide[below_top].max() < WHITES[-1] / 2 else keep]
