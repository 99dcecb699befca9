"""The one reader of images, for training and for use."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from skyprint.console import track
from skyprint.data.files import find_images
from skyprint.errors import SkyprintError

ImageSource = str | os.PathLike[str] | np.ndarray | Image.Image
Images = ImageSource | Sequence[ImageSource]

BATCH_SIZE = 16


def list_sources(images: Images) -> list[ImageSource]:
    """One image or many, with each folder replaced by the images under it."""
    is_stack = isinstance(images, np.ndarray) and images.ndim == 4
    is_single = isinstance(images, str | os.PathLike | np.ndarray | Image.Image) and not is_stack
    sources: list[ImageSource] = []
    for source in [images] if is_single else images:  # type: ignore[union-attr]
        sources += find_images(Path(source)) if isinstance(source, str | os.PathLike) else [source]  # type: ignore[list-item]
    return sources


def source_file(source: ImageSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_image(source: ImageSource) -> np.ndarray:
    """The upright image as uint8 RGB, of shape (height, width, 3)."""
    name = source_file(source) or "An image given in memory"
    try:
        if isinstance(source, np.ndarray):
            return _to_rgb(Image.fromarray(source), name)
        if isinstance(source, Image.Image):
            return _to_rgb(source, name)
        with Image.open(source) as image:
            return _to_rgb(image, name)
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError) as error:
        raise SkyprintError(
            f"{name} cannot be read ({error}). Replace it with an 8-bit RGB or grey image, or remove it."
        ) from error


def read_batches(sources: Sequence[ImageSource], description: str) -> Iterator[list[np.ndarray]]:
    """The images in order, a batch at a time, with progress shown."""
    starts = range(0, len(sources), BATCH_SIZE)
    with ThreadPoolExecutor() as pool:
        for start in track(starts, len(starts), description):
            yield list(pool.map(read_image, sources[start : start + BATCH_SIZE]))


def _to_rgb(image: Image.Image, name: str) -> np.ndarray:
    # Pillow would clip or truncate deep samples without a word.
    tiff_bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (8,))
    is_deep_png = any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
    if image.mode.startswith(("I", "F")) or max(tiff_bits) > 8 or is_deep_png:
        raise SkyprintError(f"{name} has more than 8 bits a sample. Convert it to 8-bit RGB or grey.")
    return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
