"""Where on Earth the windows of an image lie."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyprint.data.picture import Banded, Picture
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

WGS_84 = "EPSG:4326"
PLACING_TAGS = re.compile(rb'<(SRS|GeoTransform|GCPList|GeodataXform)\b|domain="RPC"')
CENTRE_AND_CORNERS = np.array([(0.5, 0.5), (0, 0), (0, 1), (1, 1), (1, 0)])


class Place(NamedTuple):
    """In degrees of WGS 84."""

    lon: float
    lat: float
    corners: list[float]  # longitude and latitude of each of the four in turn


def side_files(image: Path) -> list[str]:
    """Those beside `image` that GDAL, or we, take its georeference from. Not pathlib: this runs for millions."""
    stem, suffix = os.path.splitext(image)  # noqa: PTH122
    endings = ".prj", ".wld", f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w"
    names = dict.fromkeys(stem + cased(ending) for ending in endings for cased in (str.lower, str.upper))
    found = list(filter(os.path.isfile, names))
    # A GIS leaves statistics there when it shows a raster, and those change no place.
    if os.path.isfile(notes := f"{image}.aux.xml") and PLACING_TAGS.search(Path(notes).read_bytes()):  # noqa: PTH113
        found.insert(0, notes)
    return found


def described_file(image: Path) -> Path:
    """The target of a link that has no side files of its own."""
    return image.resolve() if image.is_symlink() and not side_files(image) else image


def places(picture: Picture, file: Path, windows: Sequence[Window]) -> Sequence[Place | None]:
    """None for a window of an image without a georeference, or off the globe."""
    file = described_file(file)
    if not (isinstance(picture, Banded) or side_files(file)):  # most chips, which so need no GDAL
        return [None] * len(windows)

    from rasterio._err import CPLE_BaseError

    from skyprint.data.rasters import open_description

    boxes = np.array(windows, float).reshape(-1, 1, 4)
    columns, rows = (boxes[..., :2] + CENTRE_AND_CORNERS * boxes[..., 2:]).reshape(-1, 2).T
    try:
        with open_description(file) as dataset:
            projection = next((Path(name) for name in side_files(file) if name.lower().endswith(".prj")), None)
            degrees = _to_degrees(dataset, projection, columns, rows)
    except (ValueError, OSError, CPLE_BaseError) as error:
        raise SkyprintError(
            f"The georeference of {file} cannot be read ({error}). Correct or remove it, and any .prj or .aux.xml."
        ) from error
    return [None] * len(windows) if degrees is None else list(map(_place, degrees.reshape(-1, 5, 2)))


def _to_degrees(dataset: Any, projection: Path | None, columns: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    from rasterio import crs, transform, warp
    from rasterio._err import CPLE_BaseError

    system, placing = dataset.crs, dataset.transform
    if placing.is_identity:
        placing, system = dataset.gcps
        if not placing and dataset.rpcs:
            placing, system = dataset.rpcs, crs.CRS.from_string(WGS_84)
    if not system and projection:
        system = crs.CRS.from_wkt(projection.read_text(encoding="utf-8-sig"))
    if not (placing and system and (system.is_geographic or system.is_projected)):
        return None
    heights = np.full(len(rows), getattr(placing, "height_off", 0))
    x, y = transform.xy(placing, rows, columns, heights, offset="ul")

    def transformed(part: slice) -> np.ndarray:
        try:
            return np.transpose(warp.transform(system, WGS_84, x[part], y[part]))
        except CPLE_BaseError:  # past the edge of the disc, or on another planet
            return np.full((len(x[part]), 2), np.nan)

    if np.isfinite(degrees := transformed(slice(None))).any():
        return degrees
    return np.concatenate([transformed(slice(first, first + 5)) for first in range(0, len(x), 5)])


def _place(degrees: np.ndarray) -> Place | None:
    if not np.isfinite(degrees).all() or np.abs(degrees[:, 1]).max() > 90:
        return None
    degrees[0, 0] = (degrees[0, 0] + 180) % 360 - 180
    degrees[:, 0] -= 360 * np.round((degrees[:, 0] - degrees[0, 0]) / 360)  # a tile on the antimeridian stays small
    (lon, lat), *corners = degrees.round(7).tolist()
    return Place(lon, lat, [value for corner in corners for value in corner])
