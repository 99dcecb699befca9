"""TIFF, JPEG 2000 and 16-bit PNG, through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning

from skyprint.data.picture import SAMPLE_SIDE, Banded
from skyprint.data.reading import COLOURS, Reading
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

MOST_PIXELS = 10**10
MOST_BLOCK_BYTES = 2**31
MOST_FILLED_BITS = 12  # deeper samples, such as Sentinel-2's 15 bits, use a small part of their range

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@contextmanager
def open_raster(name: str, source: Path | bytes, driver: str, reading: Reading) -> Iterator[Raster]:
    # One driver, no side files and no overviews: each could point GDAL at another file, or at a URL.
    options = {"driver": driver, "OVERVIEW_LEVEL": "NONE"}
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED=False, GDAL_CACHEMAX=2**27):
        if isinstance(source, bytes):
            with rasterio.MemoryFile(source) as file, file.open(**options) as dataset:
                yield Raster(name, dataset, reading)
        else:
            with rasterio.open(source, **options) as dataset:
                yield Raster(name, dataset, reading)


@contextmanager
def open_description(file: Path) -> Iterator[Any]:
    """An image of any of our formats, for its georeference. No pixels are read, so GDAL may look at side files."""
    with (
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE", GDAL_PAM_ENABLED=True),
        rasterio.io.DatasetReader(
            file, driver=["GTiff", "JP2OpenJPEG", "JPEG", "PNG", "BMP", "GIF", "WEBP"]
        ) as dataset,
    ):
        yield dataset


class Raster(Banded):
    def __init__(self, name: str, dataset: Any, reading: Reading) -> None:
        tags = [colour.name for colour in dataset.colorinterp]
        described = [(description or "").strip().lower() for description in dataset.descriptions]
        if set(COLOURS) <= set(described):  # GDAL tags the first three bands as RGB unasked
            tags = ["alpha" if tag == "alpha" and not text else text for tag, text in zip(tags, described, strict=True)]
        super().__init__(name, dataset.width, dataset.height, tags, dataset.dtypes[0], reading)
        block_bytes = np.prod(dataset.block_shapes[0]) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        if self.width * self.height > MOST_PIXELS or block_bytes > MOST_BLOCK_BYTES:
            raise SkyprintError(
                f"{name} is {self.width} x {self.height} px, past the limit of {MOST_PIXELS:,} pixels, or of 2 GB "
                "a block. Cut it into smaller, tiled files."
            )
        self.dataset, self.palette = dataset, None
        bits = dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS")
        if [tags[band] for band in self.bands] == ["palette"]:
            colours = dataset.colormap(self.bands[0] + 1)
            rgba = np.array([colours[index] for index in range(len(colours))], np.uint8)
            self.palette, self.is_deep = rgba[:, :3] * (rgba[:, 3:] > 0), False
        elif bits and int(bits) <= MOST_FILLED_BITS and "int" in dataset.dtypes[0] and not reading.value_range:
            self.is_deep, self.black_and_white = True, (0, 2 ** int(bits) - 1)

    def values(self, window: Window, step: int = 1) -> np.ma.MaskedArray:
        numbers = [band + 1 for band in self.bands]
        place = {
            "window": ((window.top, window.top + window.height), (window.left, window.left + window.width)),
            "out_shape": (-(-window.height // step), -(-window.width // step)),
        }
        values = np.moveaxis(self.dataset.read(numbers, **place), 0, 2)
        flags = self.dataset.mask_flag_enums[self.bands[0]]
        mask = np.zeros(values.shape, bool)
        if MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags:
            mask |= np.moveaxis(self.dataset.read_masks(numbers, **place), 0, 2) == 0
        # Not GDAL's mask for alpha, which takes deep alpha to be full-range.
        if self._alpha:
            mask |= self.dataset.read(self._alpha, **place)[..., None] == 0
        if self.palette is None and self.dataset.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") == "YES":
            values = ~values if values.dtype.kind == "u" else -values
        if self.palette is not None:
            values, mask = self.palette.take(values[..., 0], axis=0, mode="clip"), mask.repeat(3, axis=2)
        return np.ma.MaskedArray(values, mask, shrink=False)

    @cached_property
    def _alpha(self) -> int | None:
        """The alpha band's number. GDAL tags any fourth band so, but true alpha is mostly one value where not zero."""
        if "alpha" not in self.tags or (band := self.tags.index("alpha")) in self.bands:
            return None
        sample = self.dataset.read(band + 1, out_shape=(min(self.height, SAMPLE_SIDE), min(self.width, SAMPLE_SIDE)))
        return band + 1 if 2 * np.count_nonzero(sample == sample.max()) >= np.count_nonzero(sample) else None
