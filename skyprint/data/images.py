"""The one reader of images, for training and for use. A file's content decides its format, not its suffix."""

import io
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from skyprint.data.files import IMAGE_SUFFIXES, absolute, images_under
from skyprint.data.picture import Array, Photo, Picture, check_decoded_size, explained
from skyprint.data.reading import Reading
from skyprint.errors import SkyprintError

ImageSource = str | os.PathLike[str] | bytes | np.ndarray | Image.Image
Images = ImageSource | Sequence[ImageSource]

GDAL_DRIVERS = {
    rb"II[*+]\x00|MM\x00[*+]": "GTiff",
    rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51": "JP2OpenJPEG",
    rb"\x89PNG.{20}\x10": "PNG",  # Pillow would drop the low 8 of its 16 bits
}
# Not Image.open, whose limit on size is lower than ours and is the whole program's to set.
PILLOW_FORMATS: dict[bytes, Callable[[BinaryIO], Image.Image]] = {
    rb"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    rb"\x89PNG": PngImagePlugin.PngImageFile,
    rb"RIFF.{4}WEBP": WebPImagePlugin.WebPImageFile,
    rb"BM": BmpImagePlugin.BmpImageFile,
    rb"GIF8": GifImagePlugin.GifImageFile,
}


def list_sources(images: Images) -> list[ImageSource]:
    """One image or many, with each folder replaced by the images under it. A wrong path fails when it is read."""
    is_stack = isinstance(images, np.ndarray) and images.ndim == 4
    is_single = isinstance(images, str | os.PathLike | bytes | np.ndarray | Image.Image) and not is_stack
    sources: list[ImageSource] = []
    for source in [images] if is_single else images:  # type: ignore[union-attr]
        if isinstance(source, str | os.PathLike):
            sources += images_under(absolute(source)) or [absolute(source)]
        else:
            sources.append(source)  # type: ignore[arg-type]
    return sources


def list_files(images: Images) -> list[Path]:
    """For work whose results name their files."""
    sources = list_sources(images)
    if not all(isinstance(source, Path) for source in sources):
        raise SkyprintError("This needs files, not images in memory. Save the images, and give their paths.")
    return sources  # type: ignore[return-value]


def source_file(source: ImageSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_image(source: ImageSource, reading: Reading = Reading()) -> np.ndarray:
    """The upright image as uint8 RGB, of shape (height, width, 3)."""
    with open_image(source, reading) as picture:
        return picture.read()


@contextmanager
def open_image(
    source: ImageSource, reading: Reading = Reading(), name: str | None = None, most_pixels: float = math.inf
) -> Iterator[Picture]:
    """A file of more than `most_pixels` is refused before it is decoded."""
    name = name or source_file(source) or "An image given in memory"
    with ExitStack() as stack:
        with explained(name):
            if isinstance(source, np.ndarray):
                picture: Picture = Array(name, source, reading)
            elif isinstance(source, Image.Image):
                is_deep = source.mode.startswith(("I", "F"))
                picture = Array(name, np.asarray(source), reading) if is_deep else Photo(name, source)
            else:
                picture = _decode(
                    name, source if isinstance(source, bytes) else _existing(source), reading, stack, most_pixels
                )
        yield picture


def _existing(source: str | os.PathLike[str]) -> Path:
    path = absolute(source)
    if re.search("[\ud800-\udfff]", str(path)):
        raise SkyprintError(f"The name {str(path)!a} is not valid Unicode, so no result can hold it. Rename it.")
    if path.is_dir():
        raise SkyprintError(f"{path} holds no images. Give a folder of {', '.join(sorted(IMAGE_SUFFIXES))} files.")
    if not path.is_file():
        raise SkyprintError(f"{path} does not exist. Check the path.")
    return path


def _decode(name: str, source: Path | bytes, reading: Reading, stack: ExitStack, most_pixels: float) -> Picture:
    def checked[Sized: (Picture, Image.Image)](image: Sized) -> Sized:
        if image.width * image.height > most_pixels:
            raise SkyprintError(
                f"{name} is {image.width} x {image.height} px, past the limit of {most_pixels:,} pixels. Crop it."
            )
        return image

    file: BinaryIO = io.BytesIO(source) if isinstance(source, bytes) else stack.enter_context(source.open("rb"))
    start = file.read(32)
    file.seek(0)
    for signature, driver in GDAL_DRIVERS.items():
        if re.match(signature, start, re.DOTALL):
            from skyprint.data.rasters import open_raster  # slow to import, and most chips do without

            raster = stack.enter_context(open_raster(name, source, driver, reading))
            return _upright(checked(raster), file, driver)
    for signature, decoder in PILLOW_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return Photo(name, checked(decoder(file)))
    raise ValueError("it is no JPEG, PNG, TIFF, JPEG 2000, WebP, BMP or GIF" if start else "it is empty")


def _upright(raster: Picture, file: BinaryIO, driver: str) -> Picture:
    """GDAL ignores the orientation tag."""
    tags: Any = Image.Exif()
    if driver == "GTiff":
        header = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
        if not header.startswith(b"MM\x00+"):  # Pillow cannot read a big-endian BigTIFF, which no camera writes
            file.seek(tags.next)
            tags.load(file)
    elif driver == "PNG":
        tags.load(PngImagePlugin.PngImageFile(file).info.get("exif", b""))
    if (orientation := tags.get(ExifTags.Base.Orientation, 1)) == 1:
        return raster
    check_decoded_size(raster.name, raster.width, raster.height)
    image = Image.fromarray(raster.pixels(raster.whole))
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return Photo(raster.name, image)
