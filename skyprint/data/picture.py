"""An open image, from which any window can be read as upright 8-bit RGB."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from skyprint.data.reading import COLOURS, Reading
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

FILL = (115, 115, 115)  # where a view reaches past the image
MOST_DECODED_PIXELS = 400_000_000
STRIP_PIXELS = 2**22
SAMPLE_SIDE = 512


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn what a decoder raises into a message."""
    try:
        yield
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, struct.error) as error:
        raise SkyprintError(f"{name} cannot be read ({error.__cause__ or error}). Replace or remove it.") from error


class Picture:
    """Pixels that are transparent, nodata or NaN read as black."""

    def __init__(self, name: str, width: int, height: int) -> None:
        self.name, self.width, self.height = name, width, height

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def read(self, window: Window | None = None) -> np.ndarray:
        """(height, width, 3), smaller by the window's `reduction`."""
        window = window or self.whole
        inside, step = window.within(self.width, self.height), window.reduction
        if inside is None:
            raise SkyprintError(
                f"{self.name} is {self.width} x {self.height} px, so the window at {window.left},{window.top} lies "
                "outside it. Give x and y in pixels from the top left corner."
            )
        with explained(self.name):
            pixels = self.pixels(inside) if step == 1 else self._reduced(inside, step)
        if inside == window:
            return pixels
        top, left = (inside.top - window.top) // step, (inside.left - window.left) // step
        bottom = max(window.height // step - top - pixels.shape[0], 0)
        right = max(window.width // step - left - pixels.shape[1], 0)
        return cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=FILL)

    def pixels(self, window: Window) -> np.ndarray:
        raise NotImplementedError

    def _reduced(self, window: Window, step: int) -> np.ndarray:
        """A strip at a time, so that a huge raster is never in memory."""
        rows = step * max(STRIP_PIXELS // (window.width * step), 1)
        strips = []
        for top in range(0, window.height, rows):
            strip = self.pixels(window._replace(top=window.top + top, height=min(rows, window.height - top)))
            strips.append(np.asarray(Image.fromarray(strip).reduce(step)))
        return np.vstack(strips)


class Photo(Picture):
    """An 8-bit image that Pillow decodes whole."""

    def __init__(self, name: str, image: Image.Image) -> None:
        check_decoded_size(name, *image.size)
        self.image = image
        is_on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        super().__init__(name, *(image.size[::-1] if is_on_its_side else image.size))

    def pixels(self, window: Window) -> np.ndarray:
        return self._rgb[window.top : window.top + window.height, window.left : window.left + window.width]

    @cached_property
    def _rgb(self) -> np.ndarray:
        image = ImageOps.exif_transpose(self.image)
        if not image.has_transparency_data:
            return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
        rgba = np.asarray(image.convert("RGBA"))
        return rgba[..., :3] * (rgba[..., 3:] > 0)


class Banded(Picture):
    """Bands of any number and depth. One scale, found on the whole image, serves all its windows."""

    def __init__(self, name: str, width: int, height: int, tags: Sequence[str], dtype: str, reading: Reading) -> None:
        super().__init__(name, width, height)
        if dtype.startswith(("complex", "object", "str", "bytes")) or not width * height:
            raise SkyprintError(f"{name} holds {width} x {height} {dtype} values. Give real values, such as amplitude.")
        self.tags, self.reading, self.dtype, self.is_deep = tags, reading, dtype, dtype != "uint8"
        self.bands = reading.choose_bands(tags, name)

    def values(self, window: Window, step: int = 1) -> np.ma.MaskedArray:
        """(height, width, 1 or 3): every `step`-th pixel of the chosen bands, masked where it has no data."""
        raise NotImplementedError

    @cached_property
    def black_and_white(self) -> tuple[float, float]:
        with explained(self.name):
            values = self.values(self.whole, -(-max(self.width, self.height) // SAMPLE_SIDE)).compressed()
        return self.reading.black_and_white(values)

    def pixels(self, window: Window) -> np.ndarray:
        values = self.values(window)
        pixels = values.data
        if self.is_deep:
            black, white = self.black_and_white
            scaled = (np.clip(pixels.astype(np.float64), black, white) - black) * (255 / (white - black))
            pixels = np.nan_to_num(scaled, copy=False).round().astype(np.uint8)
        if (
            mask := np.ma.getmaskarray(values)
        ).any():  # nodata in one band alone is a colour that happens to have that value
            pixels = pixels * ~mask.all(axis=2, keepdims=True)
        return np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))


class Array(Banded):
    """(height, width) or (height, width, bands). As in Pillow, a fourth band of 8 bits is alpha."""

    def __init__(self, name: str, array: np.ndarray, reading: Reading) -> None:
        if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[0] <= 4 < min(array.shape[1:])):
            raise SkyprintError(f"{name} has the shape {array.shape}. Give it as (height, width, bands).")
        array = array * np.uint8(255) if array.dtype == bool else array
        self.array = np.ma.asarray(array[..., None] if array.ndim == 2 else array)
        height, width, count = self.array.shape
        tags = [*COLOURS, "alpha"] if count == 4 and array.dtype == np.uint8 else [""] * count
        super().__init__(name, width, height, tags, array.dtype.name, reading)

    def values(self, window: Window, step: int = 1) -> np.ma.MaskedArray:
        left, top, width, height = window
        cut = self.array[top : top + height : step, left : left + width : step]
        values = cut[..., self.bands]
        if self.tags[-1] == "alpha" and 3 not in self.bands:
            values[cut.data[..., 3] == 0] = np.ma.masked
        return values


def check_decoded_size(name: str, width: int, height: int) -> None:
    if width * height > MOST_DECODED_PIXELS:
        raise SkyprintError(
            f"{name} is {width} x {height} px, past the limit of {MOST_DECODED_PIXELS:,} pixels for its format. "
            "Save it as an upright, tiled GeoTIFF, which is read by windows."
        )
